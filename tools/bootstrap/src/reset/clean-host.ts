import { count, resumeAfterDrop } from '@winnode/core';
import { nodeLayout } from '@winnode/render';
import { removeFiles } from '@winnode/transfer';
import script from '../../../../powershell/fleet/reset.ps1';
import { bootstrapError } from '../errors.js';
import { removeNetwork, removeTrust } from '../extras/index.js';
import type { HostRun } from '../fleet/host-run.js';
import { removeMaintenanceTask } from '../steps/system-script.js';
import type { Identity } from '../survey/identity.js';
import { findOwnFiles } from './own-files.js';

/** All that is left once the services are gone. */
export async function cleanHost(run: HostRun, identity: Identity): Promise<void> {
  const { host, options } = run;
  const layout = nodeLayout(identity.state.record?.profile);
  if (!options.dryRun) {
    const call = {
      scripts: [script],
      function: 'Stop-ContainerShim',
      args: { Folder: layout.paths.installFolder },
    };
    const stopShims = resumeAfterDrop(host, options, () =>
      host.call({ ...call, lock: 'services', signal: options.signal }),
    );
    await Promise.all([stopShims, removeMaintenanceTask(run)]);
  }
  run.note(...(await removeNetwork(host, layout, options)).plan.changes);
  run.note(...(await removeTrust(host, layout, options)).plan.changes);
  const own = await resumeAfterDrop(host, options, () => findOwnFiles(run, identity));
  const { removed, failed } = await removeFiles(host, own, options);
  run.note(...removed.map((path) => `remove ${path}`));
  if (failed.length > 0) {
    const lines = failed.slice(0, 5).map(({ path, reason }) => `${path}: ${reason}`);
    throw bootstrapError(
      'RESET_INCOMPLETE',
      [`Could not remove ${count(failed.length, 'item')}:`, ...lines].join('\n'),
    );
  }
}
