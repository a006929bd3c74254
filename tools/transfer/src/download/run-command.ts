import { join } from 'node:path';
import { coreError, count, formatBytes, printable, type Host } from '@winnode/core';
import type { CommandContext, CommandResult } from '@winnode/core/cli';
import { checkDownloadSpec, download, type DownloadResult, type DownloadSpec } from './download.js';

/** The target without its user, as a name that every system allows. */
export function folderNameOf(target: string): string {
  return target.slice(target.lastIndexOf('@') + 1).replace(/[^\p{L}\p{N}._-]|^\./gu, '_');
}

function refuseSharedFolders(targets: readonly string[]): void {
  const targetByFolder = new Map<string, string>();
  for (const target of targets) {
    const folder = folderNameOf(target).toLowerCase();
    const earlier = targetByFolder.get(folder);
    if (earlier !== undefined) {
      throw coreError('USAGE', `${earlier} and ${target} would share the folder ${folder}.`, {
        hint: 'Download from them in separate runs.',
      });
    }
    targetByFolder.set(folder, target);
  }
}

function summarize({ changed, plan, receivedBytes }: DownloadResult, dryRun: boolean): string {
  if (!changed) return `No change: ${count(plan.files.length, 'file')} up to date.`;
  const wanted = plan.files.filter(({ action }) => action !== 'none');
  const copied = `${wanted.length} of ${count(plan.files.length, 'file')}`;
  return printable(
    [
      ...wanted.map(({ action, localPath, size }) => `${action} ${localPath} (${formatBytes(size)})`),
      dryRun ? `Would download ${copied}.` : `Downloaded ${copied}, receiving ${formatBytes(receivedBytes)}.`,
    ].join('\n'),
  );
}

/** Checks all local input, and gives the work to do once there is a login. */
export function prepareDownload(
  spec: DownloadSpec,
  { targets, many }: { targets: string[]; many: boolean },
): (host: Host, context: CommandContext) => Promise<CommandResult> {
  checkDownloadSpec(spec);
  refuseSharedFolders(targets);
  return async (host, context) => {
    const to = many ? join(spec.to, folderNameOf(host.name)) : spec.to;
    const result = await download(host, { ...spec, to }, context);
    const { changed, plan, receivedBytes } = result;
    return { changed, data: { to, plan, receivedBytes }, text: summarize(result, context.dryRun) };
  };
}
