// What the host has, where each file belongs on this machine, and which of them are there already.
import type { Stats } from 'node:fs';
import { lstat, stat } from 'node:fs/promises';
import { join } from 'node:path';
import {
  coreError,
  messageOf,
  printableLine,
  systemCodeOf,
  throwIfAborted,
  windowsNameProblem,
  windowsPathKey,
  type Cancellable,
  type Host,
  type WinnodeError,
} from '@winnode/core';
import listScript from '../../../../powershell/transfer/files-list.ps1';
import filesScript from '../../../../powershell/transfer/files.ps1';
import { errorCatalog, transferError } from '../errors.js';
import { maxEntries } from '../layout.js';
import { findLocalFile, hashLocalFile } from '../local-file.js';

export interface PlannedDownload {
  /** On the host. */
  path: string;
  localPath: string;
  size: number;
  sha256: string;
  action: 'create' | 'replace' | 'none';
}

export interface DownloadPlan {
  files: PlannedDownload[];
  /** The local folders to make, each after its parent. */
  folders: string[];
  /** Links, and names that are no ordinary ones. */
  skipped: { path: string; reason: string }[];
}

export type Listed = { path: string; names: string[] } & (
  { kind: 'file'; size: number; sha256: string } | { kind: 'folder' | 'link' | 'missing' }
);

const hashingTimeoutMs = 60 * 60_000;

export async function listRemote(
  host: Host,
  paths: readonly string[],
  { signal }: Cancellable,
): Promise<Listed[]> {
  const { entries, missing, tooMany } = await host.call<{
    entries: Listed[];
    missing: string[];
    tooMany: boolean;
  }>({
    scripts: [filesScript, listScript],
    function: 'Get-DownloadList',
    args: { Paths: paths, MaxEntries: maxEntries },
    alone: true,
    timeoutMs: hashingTimeoutMs,
    errors: errorCatalog,
    signal,
  });
  if (missing.length > 0) {
    throw transferError('SOURCE_MISSING', `The host has no ${missing.map(printableLine).join(' and no ')}.`);
  }
  if (!tooMany) return entries;
  throw coreError('INPUT_TOO_LARGE', `A transfer is limited to ${maxEntries} files and folders.`, {
    hint: 'Fetch them in several runs, or as an archive.',
  });
}

export function unwritable(path: string, reason: string, hint?: string): WinnodeError {
  return coreError('OUTPUT_UNWRITABLE', `Cannot write ${printableLine(path)}: ${reason}.`, { hint });
}

async function existing(path: string, kind: 'file' | 'folder', look = lstat): Promise<Stats | undefined> {
  const found = await look(path).catch((cause: unknown) => {
    if (systemCodeOf(cause) !== 'ENOENT') throw unwritable(path, messageOf(cause));
  });
  if (!found || (kind === 'file' ? found.isFile() : found.isDirectory())) return found ?? undefined;
  const reason = found.isSymbolicLink() ? 'it is a link, which could lead anywhere' : `it is not a ${kind}`;
  throw unwritable(path, reason, 'Move it out of the way, or choose another folder.');
}

/** The names come from the host. One that Windows allows holds no separator or drive, and is not `..`. */
function reasonToSkip({ kind, names }: Listed): string | undefined {
  const problem = (names.length > 0 ? names : ['']).map(windowsNameProblem).find(Boolean);
  if (problem) return `its name ${problem}`;
  if (kind === 'link') return 'it is a link';
  return kind === 'missing' ? 'it cannot be opened' : undefined;
}

export async function planDownload(
  listed: readonly Listed[],
  to: string,
  { signal }: Cancellable = {},
): Promise<DownloadPlan> {
  const plan: DownloadPlan = { files: [], folders: [], skipped: [] };
  // The user's own folder may be a link.
  if (!(await existing(to, 'folder', stat))) plan.folders.push(to);
  const taken = new Map<string, { path: string; localPath: string; isFolder: boolean }>();

  /** False for a folder that is claimed already, as two sources' folders of one name merge. */
  function claim(path: string, names: readonly string[], isFolder: boolean): boolean {
    const localPath = join(to, ...names);
    const key = windowsPathKey(names.join('\\'));
    const rival = taken.get(key);
    if (!rival) taken.set(key, { path, localPath, isFolder });
    else if (!(isFolder && rival.isFolder && rival.localPath === localPath)) {
      const message = `${rival.path} and ${path} would both land at ${localPath}.`;
      throw coreError('BAD_INPUT', printableLine(message), { hint: 'Download them into different folders.' });
    }
    return !rival;
  }

  for (const entry of listed) {
    throwIfAborted(signal);
    const { path, names } = entry;
    const reason = reasonToSkip(entry);
    if (reason) {
      plan.skipped.push({ path, reason });
      continue;
    }
    // Every folder on the way is checked here, whether the host listed it or not.
    for (let depth = 1; depth <= names.length - (entry.kind === 'file' ? 1 : 0); depth++) {
      const folder = join(to, ...names.slice(0, depth));
      if (claim(path, names.slice(0, depth), true) && !(await existing(folder, 'folder')))
        plan.folders.push(folder);
    }
    if (entry.kind !== 'file') continue;
    claim(path, names, false);
    const { size, sha256 } = entry;
    const localPath = join(to, ...names);
    const found = await existing(localPath, 'file');
    const isSame = found?.size === size && (await hashLocalFile(await findLocalFile(localPath))) === sha256;
    plan.files.push({
      path,
      localPath,
      size,
      sha256,
      action: isSame ? 'none' : found ? 'replace' : 'create',
    });
  }
  return plan;
}
