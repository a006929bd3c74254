import { choosesByFlag, withNamedHosts, type HostArguments } from '@winnode/connect/command';
import { coreError, count, formatBytes, windowsPathKey, type FolderSpec, type Host } from '@winnode/core';
import type { CommandContext, CommandResult } from '@winnode/core/cli';
import { createTransferCache, type TransferCache } from './cache.js';
import { describeFiles } from './describe.js';
import { prepareDownload } from './download/run-command.js';
import { readFolderList } from './folder-list.js';
import { layOut } from './layout.js';
import { byPath, changedPaths, describeTransferPlan } from './plan.js';
import { filesFromSources } from './sources.js';
import { transfer, type TransferResult } from './transfer.js';

interface TransferArguments extends HostArguments {
  target: string | undefined;
  download: boolean;
  source: string[];
  to: string;
  private: boolean;
  folders: string | undefined;
  cacheDir: string | undefined;
}

function summarize({ changed, plan, sentBytes }: TransferResult, dryRun: boolean): string {
  if (!changed) return `No change: ${count(plan.files.length, 'file')} up to date.`;
  const copied = `${changedPaths(plan).length} of ${count(plan.files.length, 'file')}`;
  const summary = dryRun ? `Would copy ${copied}.` : `Copied ${copied}, sending ${formatBytes(sentBytes)}.`;
  return [...describeTransferPlan(plan), summary].join('\n');
}

/** Checks all local input, and gives the work to do once there is a login. */
async function prepareUpload(
  sources: readonly string[],
  args: TransferArguments,
  cache: TransferCache,
  dialling: Promise<unknown>,
): Promise<(host: Host, context: CommandContext) => Promise<CommandResult>> {
  const found = await filesFromSources(sources, args.to);
  const destination: FolderSpec = { path: args.to, access: args.private ? 'private' : 'inherited' };
  const files = found.files.map((file) => ({ ...file, secret: args.private }));
  const listed = args.folders === undefined ? [] : await readFolderList({ path: args.folders });
  const implied = [destination, ...found.folders].filter(
    ({ path, access }) => access !== 'inherited' || !byPath(listed).has(windowsPathKey(path)),
  );
  const folders = [...implied, ...listed];
  layOut(files, folders);
  // Hashing fills the login's round trips, but would delay its start. The transfer meets any failure again.
  void dialling.then(() => describeFiles(files, { cache })).catch(() => undefined);
  return async (host, context) => {
    const result = await transfer(host, { files, folders }, { ...context, cache });
    const { changed, plan, sentBytes } = result;
    return { changed, data: { plan, sentBytes }, text: summarize(result, context.dryRun) };
  };
}

export function runTransfer(args: TransferArguments, context: CommandContext): Promise<CommandResult> {
  const sources = args.target === undefined ? [] : [args.target, ...args.source];
  const names = choosesByFlag(args) ? [] : sources.splice(0, 1);
  if (sources.length === 0) {
    const missing = names.length > 0 || choosesByFlag(args) ? 'SOURCE' : 'TARGET';
    throw coreError('USAGE', `${missing} is missing.`, {
      hint: 'Usage: winnode transfer (TARGET | --all | --group NAME) SOURCE... --to DIR',
    });
  }
  if (args.download && args.folders !== undefined) {
    throw coreError('USAGE', '--folders is for uploads only.', { hint: 'Leave it out.' });
  }
  const cache = createTransferCache({ folder: args.cacheDir });
  let { onProgress } = context;
  const dialling = new Promise((resolve) => {
    onProgress = (event): void => {
      context.onProgress?.(event);
      resolve(event);
    };
  });
  return withNamedHosts(names, args, { ...context, onProgress }, async (chosen) =>
    args.download
      ? prepareDownload({ sources, to: args.to, private: args.private }, chosen)
      : prepareUpload(sources, args, cache, dialling),
  ).finally(() => cache.stopHashing());
}
