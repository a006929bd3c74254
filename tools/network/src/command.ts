import { clusterFlags, takesConfig, withCluster } from '@winnode/cluster/command';
import { count, ExitCode } from '@winnode/core';
import { defineCommand, type Tool } from '@winnode/core/cli';
import manifest from '../package.json' with { type: 'json' };
import { confirmOnTerminal, describeChanges, describeStatus } from './describe.js';

export { confirmOnTerminal, describeChanges };

const statusCommand = defineCommand({
  name: 'network status',
  summary: "Name the cluster's network plugin, and what stands between it and a Windows pod",
  details: 'It exits with 6 unless the cluster is ready.',
  flags: clusterFlags,
  advises: true,
  examples: ['winnode network status --kubeconfig admin.conf'],
  async run(args, context) {
    const { inspectNetwork } = await import('./inspect.js');
    const status = await withCluster(args, context, (cluster) => inspectNetwork(cluster, context));
    const exitCode = status.ready ? ExitCode.done : ExitCode.notDone;
    return { changed: false, data: status, text: describeStatus(status), exitCode };
  },
});

const setupCommand = defineCommand({
  name: 'network setup',
  summary: 'Make Calico or Flannel ready for Windows nodes, once for a cluster',
  details:
    'It shows each change, says which ones disturb Linux pods, and asks. If the plugin refuses them, the old values are put back.',
  flags: {
    readyTimeout: {
      type: 'duration',
      describe: 'How long the plugin may go without progress',
      defaultText: '10m',
    },
    ...clusterFlags,
  },
  changes: true,
  confirms: true,
  advises: true,
  examples: [
    'winnode network setup --kubeconfig admin.conf --dry-run',
    'winnode network setup --kubeconfig admin.conf --yes',
  ],
  async run(args, context) {
    const { setUpNetwork } = await import('./setup.js');
    const { changed, ...status } = await withCluster(args, context, (cluster) =>
      setUpNetwork(cluster, {
        ...context,
        readyTimeoutMs: args.readyTimeout,
        confirm: (planned) => confirmOnTerminal(planned, context),
      }),
    );
    if (changed && context.dryRun) return { changed, data: status, text: describeChanges(status) };
    const lines = [
      changed ? `Made ${count(status.changes.length, 'change')}.` : 'Nothing to change.',
      describeStatus(status),
      ...(changed && status.record
        ? ['Next, run `winnode bootstrap`, also for hosts that have joined already.']
        : []),
    ];
    return { changed, data: status, text: lines.join('\n') };
  },
});

export const tool: Tool = {
  version: manifest.version,
  groups: { network: "Check and set up the cluster's pod network for Windows" },
  commands: [takesConfig(statusCommand), takesConfig(setupCommand)],
};
