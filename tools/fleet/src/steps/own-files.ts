// The files that `reset` removes.
import { win32 } from 'node:path';
import { count, resumeAfterDrop } from '@winnode/core';
import { hostRecordPath, nodeLayout, type NodeLayout } from '@winnode/render';
import { removeFiles, type Removal } from '@winnode/transfer';
import script from '../../../../powershell/fleet/reset.ps1';
import { removal } from '../engine/removal.js';
import { fleetError } from '../errors.js';
import type { Io } from '../session/io.js';
import type { Identity } from '../survey/found.js';
import { maintenanceFolder } from './script.js';

/** Logs, certificates and address records get their names from what writes them: kubelet-20260101-120000.log. */
function runTimePrefixes({ services }: NodeLayout): string[] {
  const logs = services.map(({ logFile }) => win32.parse(logFile).name.toLowerCase());
  return [...logs, 'ovnkube-client-', 'network', 'flanneld'];
}

async function runTimeEntries({ host, options }: Io, layout: NodeLayout): Promise<string[]> {
  const prefixes = runTimePrefixes(layout);
  const listings = layout.ownedFolders.map(async (folder) => {
    const entries = (await host.files.list(folder, options)) ?? [];
    return entries
      .filter(({ name }) => prefixes.some((prefix) => name.toLowerCase().startsWith(prefix)))
      .map(({ name }) => `${folder}\\${name}`);
  });
  return (await Promise.all(listings)).flat();
}

/** What winnode and its services wrote, and nothing else that shares their folders. */
async function findOwnFiles(io: Io, { state: { record, placedFiles } }: Identity): Promise<Removal> {
  const layout = nodeLayout(record?.profile, record?.network);
  const placed = placedFiles ?? layout.files;
  const folders = new Set([...placed.map((path) => win32.dirname(path)), ...layout.folders]);
  return {
    files: [...new Set([...placed, ...layout.stateFiles, hostRecordPath])],
    trees: [
      maintenanceFolder(),
      ...(await runTimeEntries(io, layout)),
      ...layout.volumeFolders,
      // Only the record knows the names of mirrors' folders and image archives.
      ...(record ? [] : layout.prunedFolders),
    ],
    emptyFolders: [...folders].sort((one, other) => other.length - one.length),
  };
}

export const removeFilesAndShims = removal('files', async (io, want) => {
  if (!want.setUp) return [];
  const { host, options } = io;
  const { removed, failed } = await io.step('remove files', () =>
    resumeAfterDrop(host, options, async () => {
      const args = { Folder: nodeLayout().paths.installFolder };
      if (!options.dryRun)
        await host.call({
          scripts: [script],
          function: 'Stop-ContainerShim',
          args,
          lock: 'services',
          signal: options.signal,
        });
      return removeFiles(host, await findOwnFiles(io, want), options);
    }),
  );
  if (failed.length === 0)
    return removed.map((path) => ({ action: 'remove', subject: path, text: `remove ${path}` }));
  const lines = failed.slice(0, 5).map(({ path, reason }) => `${path}: ${reason}`);
  throw fleetError(
    'RESET_INCOMPLETE',
    [`Could not remove ${count(failed.length, 'item')}:`, ...lines].join('\n'),
  );
});
