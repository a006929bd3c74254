import { normalizeWindowsPath, resumeAfterDrop, type ChangeOptions, type Host } from '@winnode/core';
import removeScript from '../../../powershell/transfer/files-remove.ps1';
import filesScript from '../../../powershell/transfer/files.ps1';
import { errorCatalog } from './errors.js';
import { refuseSystemFolder } from './layout.js';
import { withFilesTurn } from './turn.js';

export interface Removal {
  /** Their temporary, staged and previous copies go too. */
  files?: readonly string[];
  /** Folders to remove with all that they hold. A link inside is removed, and what it points to stays. */
  trees?: readonly string[];
  /** Folders to remove if nothing is left in them. */
  emptyFolders?: readonly string[];
}

export interface Removed {
  removed: string[];
  /** Those of `emptyFolders` that hold something. */
  kept: string[];
  /** What is still there, and why. */
  failed: { path: string; reason: string }[];
}

/** Removes all that it can in one exec, and checks that each path is gone. */
export async function removeFiles(
  host: Host,
  { files = [], trees = [], emptyFolders = [] }: Removal,
  options: ChangeOptions = {},
): Promise<Removed> {
  const { dryRun = false, signal } = options;
  const normalize = (paths: readonly string[]): string[] => paths.map((path) => normalizeWindowsPath(path));
  const args = {
    Files: normalize(files),
    Trees: normalize(trees),
    // Children before their parents.
    EmptyFolders: normalize(emptyFolders).sort((a, b) => b.length - a.length),
    DryRun: dryRun,
  };
  for (const tree of args.Trees) refuseSystemFolder(tree, 'remove');
  const call = (): Promise<Removed> =>
    host.call<Removed>({
      scripts: [filesScript, removeScript],
      function: 'Remove-Files',
      args,
      lock: dryRun ? undefined : 'files',
      timeoutMs: 15 * 60_000,
      errors: errorCatalog,
      signal,
    });
  return dryRun ? resumeAfterDrop(host, options, call) : withFilesTurn(host, options, call);
}
