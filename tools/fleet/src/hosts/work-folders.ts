import { hostLogger, lockFolder, workFolder, type Host } from '@winnode/core';
import type { HostRun } from './host-run.js';

async function removeTree(host: Host, folder: string, signal: AbortSignal): Promise<void> {
  const entries = (await host.files.list(folder, { signal })) ?? [];
  await Promise.all(
    entries.map(({ name, isFolder }) =>
      isFolder
        ? removeTree(host, `${folder}\\${name}`, signal)
        : host.files.remove(`${folder}\\${name}`, { signal }),
    ),
  );
  await host.files.removeFolder(folder, { signal });
}

/** winnode's own scripts and locks go last and by SFTP, as a script cannot remove the folder that it runs from. */
export async function removeWorkFolders({ host, options: { signal, logger } }: HostRun): Promise<void> {
  async function removeLocks(): Promise<void> {
    // Any user can make this folder, so only known names go and nothing below it is entered.
    const entries = (await host.files.list(lockFolder, { signal })) ?? [];
    if (entries.some(({ name }) => name === 'lease.json')) return;
    const locks = entries.filter(({ name }) => name.endsWith('.lock'));
    await Promise.all(locks.map(({ name }) => host.files.remove(`${lockFolder}\\${name}`, { signal })));
    await host.files.removeFolder(lockFolder, { signal });
  }
  for (const result of await Promise.allSettled([removeTree(host, workFolder, signal), removeLocks()])) {
    if (result.status === 'rejected')
      hostLogger(logger, host.name).debug('left a work folder that is in use');
  }
}
