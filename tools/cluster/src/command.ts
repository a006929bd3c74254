import { networkFlags, networkOptionsFrom, type CommandContext, type FlagArguments } from '@winnode/core/cli';
import type { Cluster } from './types.js';

export const clusterFlags = {
  kubeconfig: {
    type: 'string',
    describe: "The cluster's kubeconfig",
    defaultText: 'KUBECONFIG, ~/.kube/config',
  },
  context: { type: 'string', describe: 'A context of the kubeconfig', defaultText: 'its current one' },
  ...networkFlags,
} as const;

export async function withCluster<Result>(
  args: FlagArguments<typeof clusterFlags>,
  { logger, signal }: CommandContext,
  work: (cluster: Cluster) => Promise<Result>,
): Promise<Result> {
  const { openCluster } = await import('./open-cluster.js');
  const kubeconfig = args.kubeconfig === undefined ? undefined : { path: args.kubeconfig };
  const cluster = await openCluster(
    { kubeconfig, context: args.context },
    { logger, signal, network: networkOptionsFrom(args) },
  );
  try {
    return await work(cluster);
  } finally {
    await cluster.close();
  }
}
