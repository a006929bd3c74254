import { resumeAfterDrop, type ChangeOptions, type Host } from '@winnode/core';
import daemonScript from '../../../../powershell/network/daemon.ps1';
import script from '../../../../powershell/network/network.ps1';
import { flannelPaths } from '../flannel/node.js';
import { taskNames } from './settings.js';
import type { HostNetworkChange } from './state.js';
import { inspectTask, unregisterTask } from './task.js';

/** Removes these tasks, with the daemon that one of them runs, and then these HNS networks, which cuts SSH. */
export function removeHostNetwork(
  host: Host,
  { tasks, networks }: { tasks: readonly string[]; networks: readonly string[] },
  options: ChangeOptions = {},
): Promise<HostNetworkChange[]> {
  const { signal } = options;
  const common = { scripts: [script], args: { Names: networks }, signal };
  const removal = (what: string) => (name: string) =>
    ({ action: 'remove', subject: name, text: `Remove the ${what} ${name}.` }) as const;
  let first: HostNetworkChange[] | undefined;
  return resumeAfterDrop(host, options, async () => {
    const [{ names: foundNetworks }, ...states] = await Promise.all([
      host.call<{ names: string[] }>({ ...common, function: 'Get-PresentHnsNetwork' }),
      ...tasks.map((name) => inspectTask(host, name, options)),
    ]);
    const foundTasks = tasks.filter((_, index) => states[index]?.exists);
    first ??= [...foundTasks.map(removal('start-up task')), ...foundNetworks.map(removal('HNS network'))];
    if (options.dryRun) return first;
    const args = { Exe: flannelPaths.exe, Task: taskNames.daemon, CniConfig: flannelPaths.cniConfig };
    await Promise.all([
      ...foundTasks.map((name) => unregisterTask(host, name, options)),
      tasks.includes(taskNames.daemon) &&
        host.call({
          scripts: [script, daemonScript],
          function: 'Remove-Daemon',
          args,
          lock: 'network',
          signal,
        }),
      foundNetworks.length > 0 &&
        host.call({ ...common, function: 'Remove-NamedHnsNetwork', lock: 'network' }),
    ]);
    return first;
  });
}
