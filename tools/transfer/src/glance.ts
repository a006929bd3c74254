import { win32 } from 'node:path';
import { isWinnodeError, windowsPathKey, type Cancellable, type Host } from '@winnode/core';
import type { FilesState } from './inspect.js';
import { layOut } from './layout.js';
import { findLocalFile } from './local-file.js';
import type { TransferSpec } from './options.js';

/** A glance that settles nothing delays the inspection, so it is for transfers that take far longer anyway. */
const minBytes = 16 * 1024 * 1024;
const maxFolders = 32;

async function sizeOf({ files = [] }: TransferSpec): Promise<number> {
  const sizes = await Promise.all(
    files.map(async ({ source }) =>
      'content' in source ? source.content.length : (await findLocalFile(source.path)).size,
    ),
  );
  return sizes.reduce((sum, size) => sum + size, 0);
}

/**
 * The host's state, if SFTP shows that none of the files is there. Then there is nothing to hash, and PowerShell
 * need not start before the first byte is sent. The call that receives the files checks every folder itself.
 */
export async function glanceAtFiles(
  host: Host,
  spec: TransferSpec,
  { signal }: Cancellable,
): Promise<FilesState | undefined> {
  const { files, folders } = layOut(spec.files ?? [], spec.folders ?? []);
  const paths = [...files, ...folders].map(({ path }) => path);
  // SFTP shows no ACLs and no junctions. A drive's root is not listed, so a file in it would go unseen.
  const unsuited =
    folders.length > maxFolders ||
    folders.some(({ guarded }) => guarded) ||
    files.some(({ path }) => win32.dirname(path).length === 3);
  if (unsuited || (await sizeOf(spec)) < minBytes) return undefined;

  const listings = await Promise.all(folders.map(({ path }) => host.files.list(path, { signal }))).catch(
    (error: unknown) => {
      if (!isWinnodeError(error, 'REMOTE_FILE_FAILED')) throw error;
    },
  );
  if (!listings) return undefined;
  const missing = new Set(paths.map(windowsPathKey));
  for (const [index, { path }] of folders.entries())
    if (listings[index]) missing.delete(windowsPathKey(path));
  const contradicts = folders.some(({ path }, index) =>
    listings[index]?.some(
      ({ name }) => /\.winnode-/i.test(name) || missing.has(windowsPathKey(`${path}\\${name}`)),
    ),
  );
  if (contradicts) return undefined;
  return {
    files: files.map(({ path }) => ({
      path,
      kind: 'missing',
      exposed: false,
      staged: false,
      previous: false,
    })),
    folders: folders.map(({ path }, index) => ({ path, problems: listings[index] ? [] : ['missing'] })),
    leftovers: [],
  };
}
