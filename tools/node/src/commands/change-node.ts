import type { Cluster } from '@winnode/cluster';
import { withCluster, type clusterFlags } from '@winnode/cluster/command';
import type { CommandContext, FlagArguments } from '@winnode/core/cli';
import type { NodeEvent } from '../event.js';

/** Makes a change to the named Node, and leaves an Event if there was something to change. */
export function changeNode<Result extends { changed: boolean }>(
  args: FlagArguments<typeof clusterFlags> & { name: string },
  context: CommandContext,
  change: (cluster: Cluster) => Promise<Result>,
  eventOf: (result: Result) => NodeEvent,
): Promise<Result> {
  return withCluster(args, context, async (cluster) => {
    const result = await change(cluster);
    if (result.changed && !context.dryRun) {
      const { recordNodeEvent } = await import('../event.js');
      await recordNodeEvent(cluster, args.name, { ...eventOf(result), logger: context.logger });
    }
    return result;
  });
}
