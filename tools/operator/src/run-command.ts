import { openCluster } from '@winnode/cluster';
import type { clusterFlags } from '@winnode/cluster/command';
import { coreError, networkOptionsOf } from '@winnode/core';
import {
  networkOptionsFrom,
  type CommandContext,
  type CommandResult,
  type FlagArguments,
} from '@winnode/core/cli';
import { readConfig } from '@winnode/fleet';
import type { OperatorLogger } from './context.js';
import type { runFlags } from './flags.js';
import { checkNamespace } from './manifests/index.js';
import { hostsPath } from './resource.js';
import { runOperator } from './run.js';

type Arguments = FlagArguments<typeof runFlags & typeof clusterFlags>;

export async function runCommand(args: Arguments, context: CommandContext): Promise<CommandResult> {
  const {
    config: configPath,
    namespace = 'winnode',
    metricsAddress,
    resync: resyncMs,
    allowDowngrade,
  } = args;
  checkNamespace(namespace);
  // A command's logger is winston's.
  const { logger, signal } = context as CommandContext & { logger: OperatorLogger };
  const config = configPath === undefined ? undefined : await readConfig({ path: configPath });
  const source = {
    kubeconfig: args.kubeconfig === undefined ? config?.kubeconfig : { path: args.kubeconfig },
    context: args.context ?? config?.context,
  };
  const flagged = networkOptionsFrom(args);
  const network = { ...flagged, extraCas: [...(config?.extraCas ?? []), ...(flagged.extraCas ?? [])] };
  // Without the signal, as the operator still needs the cluster while it stops.
  const cluster = await openCluster(source, { logger, network: networkOptionsOf(network) });
  try {
    if (!(await cluster.get(hostsPath(namespace), { signal, query: { limit: '1' } }))) {
      throw coreError('USAGE', 'The cluster does not know the resource WindowsHost.', {
        hint: 'Run `winnode operator manifests | kubectl apply -f -` first.',
      });
    }
    const drain = { force: args.force, deleteEmptydirData: args.deleteEmptydirData };
    await runOperator({
      cluster,
      namespace,
      configPath,
      metricsAddress,
      resyncMs,
      allowDowngrade,
      drain,
      logger,
      signal,
    });
  } finally {
    await cluster.close();
  }
  return { changed: false };
}
