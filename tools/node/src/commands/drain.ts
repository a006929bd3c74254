import type { Cluster } from '@winnode/cluster';
import { clusterFlags } from '@winnode/cluster/command';
import { count, messageOf } from '@winnode/core';
import { defineCommand, type FlagArguments } from '@winnode/core/cli';
import type { DrainOptions, DrainResult } from '../drain/drain.js';
import { changeNode } from './change-node.js';
import { namePositional } from './name.js';

/** Without --force, which means more than this to some commands that drain. */
export const drainFlags = {
  ignoreDaemonsets: { type: 'boolean', describe: "Leave DaemonSets' pods running" },
  deleteEmptydirData: { type: 'boolean', describe: 'Evict pods with an emptyDir, whose data is lost' },
  gracePeriod: {
    type: 'integer',
    describe: 'Seconds that each pod gets to stop',
    defaultText: "the pod's own",
  },
  podSelector: { type: 'string', describe: 'Evict only the pods that match this label selector' },
  disableEviction: { type: 'boolean', describe: 'Delete pods, which ignores their disruption budgets' },
  skipWaitForDeleteTimeout: {
    type: 'integer',
    describe: 'Pass over pods deleted more than this many seconds ago',
  },
} as const;

export function drainOptionsFrom(args: FlagArguments<typeof drainFlags>): DrainOptions {
  return {
    ignoreDaemonsets: args.ignoreDaemonsets,
    deleteEmptydirData: args.deleteEmptydirData,
    gracePeriodSeconds: args.gracePeriod,
    podSelector: args.podSelector,
    disableEviction: args.disableEviction,
    skipWaitForDeleteTimeoutSeconds: args.skipWaitForDeleteTimeout,
  };
}

/** A dry run comes first, so that a pod under two budgets is refused before the node is cordoned. */
async function tryThenDrain(cluster: Cluster, name: string, options: DrainOptions): Promise<DrainResult> {
  const [{ drainNode }, { recordNodeEvent }] = await Promise.all([
    import('../drain/drain.js'),
    import('../event.js'),
  ]);
  const planned = await drainNode(cluster, name, { ...options, dryRun: true });
  if (options.dryRun) return planned;
  try {
    return await drainNode(cluster, name, options);
  } catch (error) {
    const message = `winnode node drain: ${messageOf(error)}`;
    await recordNodeEvent(cluster, name, {
      type: 'Warning',
      reason: 'DrainFailed',
      message,
      logger: options.logger,
    });
    throw error;
  }
}

export const drainCommand = defineCommand({
  name: 'node drain',
  summary: 'Cordon a node and evict its pods',
  details: 'It honours disruption budgets and grace periods, and gives up after --timeout, by default 10m.',
  positionals: namePositional,
  flags: {
    force: { type: 'boolean', describe: 'Evict pods that no controller would start again' },
    ...drainFlags,
    ...clusterFlags,
  },
  changes: true,
  examples: ['winnode node drain win-1 --ignore-daemonsets --timeout 15m'],
  async run(args, context) {
    const options = { ...context, ...drainOptionsFrom(args), force: args.force };
    const { changed, ...data } = await changeNode(
      args,
      context,
      (cluster) => tryThenDrain(cluster, args.name, options),
      ({ evicted }) => ({
        reason: 'Drained',
        message: `winnode node drain: evicted ${count(evicted.length, 'pod')}`,
      }),
    );
    const lines = [
      ...data.evicted.map((pod) => `${context.dryRun ? 'Would evict' : 'Evicted'} ${pod}.`),
      `Node ${args.name} ${context.dryRun ? 'would be' : 'is'} cordoned and drained.`,
    ];
    return { changed, data: { name: args.name, ...data }, text: lines.join('\n') };
  },
});
