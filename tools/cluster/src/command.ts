import { isatty } from 'node:tty';
import {
  flagGroup,
  networkFlags,
  networkOptionsFrom,
  type CommandContext,
  type FlagArguments,
} from '@winnode/core/cli';
import type { PluginTerminal } from './exec-plugin.js';
import type { Cluster } from './types.js';

export { takesConfig } from './takes-config.js';

export const clusterFlags = flagGroup('Cluster', {
  kubeconfig: {
    type: 'string',
    placeholder: 'FILE',
    describe: "The cluster's kubeconfig",
    defaultText: 'KUBECONFIG, ~/.kube/config',
  },
  context: { type: 'string', describe: 'A context of the kubeconfig', defaultText: 'its current one' },
  ...networkFlags,
});

/** As under kubectl, a plugin's words are shown even with --quiet, since it may be waiting for the user. */
export function pluginTerminalOf({ write }: Pick<CommandContext, 'write'>): PluginTerminal {
  return { write: (text) => void write('stderr', text), interactive: isatty(0) };
}

export async function withCluster<Result>(
  args: FlagArguments<typeof clusterFlags>,
  context: CommandContext,
  work: (cluster: Cluster) => Promise<Result>,
): Promise<Result> {
  const { openCluster } = await import('./open-cluster.js');
  const { logger, signal } = context;
  const kubeconfig = args.kubeconfig === undefined ? undefined : { path: args.kubeconfig };
  const cluster = await openCluster(
    { kubeconfig, context: args.context },
    { logger, signal, network: networkOptionsFrom(args), terminal: pluginTerminalOf(context) },
  );
  try {
    return await work(cluster);
  } finally {
    await cluster.close();
  }
}
