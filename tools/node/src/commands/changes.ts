import { clusterFlags } from '@winnode/cluster/command';
import { defineCommand, type CommandContext, type CommandResult } from '@winnode/core/cli';
import { changeNode } from './change-node.js';
import { namePositional } from './name.js';

function outcome(name: string, state: string, changed: boolean, { dryRun }: CommandContext): CommandResult {
  const verb = dryRun ? 'would be' : 'is';
  return { changed, data: { name }, text: `Node ${name} ${changed ? verb : 'is already'} ${state}.` };
}

export const labelCommand = defineCommand({
  name: 'node label',
  summary: "Set or remove a node's labels, annotations and taints",
  positionals: {
    ...namePositional,
    labels: { describe: 'KEY=VALUE to set, or KEY- to remove', variadic: true, optional: true },
  },
  flags: {
    annotation: { type: 'list', describe: 'KEY=VALUE to set, or KEY- to remove' },
    taint: { type: 'list', describe: 'KEY=VALUE:EFFECT to set, or KEY- to remove' },
    ...clusterFlags,
  },
  changes: true,
  examples: [
    'winnode node label win-1 node-role.kubernetes.io/worker= team=web',
    'winnode node label win-1 --taint os-',
  ],
  async run(args, context) {
    const [{ updateFromWords }, { updateNode }] = await Promise.all([
      import('./label-words.js'),
      import('../update.js'),
    ]);
    const wanted = updateFromWords(args);
    const { changed, changes } = await changeNode(
      args,
      context,
      (cluster) => updateNode(cluster, args.name, wanted, context),
      (result) => ({ reason: 'Updated', message: `winnode node label: ${result.changes.join(', ')}` }),
    );
    const lines = changes.map((change) => `${args.name}: ${context.dryRun ? 'would ' : ''}${change}`);
    return {
      changed,
      data: { name: args.name, changes },
      text: lines.join('\n') || `Node ${args.name} needs no change.`,
    };
  },
});

export const cordonCommand = defineCommand({
  name: 'node cordon',
  summary: 'Keep new pods off a node',
  positionals: namePositional,
  flags: clusterFlags,
  changes: true,
  examples: ['winnode node cordon win-1'],
  async run(args, context) {
    const { cordonNode } = await import('../cordon.js');
    const { changed } = await changeNode(
      args,
      context,
      (cluster) => cordonNode(cluster, args.name, context),
      () => ({ reason: 'Cordoned', message: 'winnode node cordon: new pods are kept off' }),
    );
    return outcome(args.name, 'cordoned', changed, context);
  },
});

export const uncordonCommand = defineCommand({
  name: 'node uncordon',
  summary: 'Let pods onto a node again',
  positionals: namePositional,
  flags: clusterFlags,
  changes: true,
  examples: ['winnode node uncordon win-1'],
  async run(args, context) {
    const { uncordonNode } = await import('../cordon.js');
    const { changed } = await changeNode(
      args,
      context,
      (cluster) => uncordonNode(cluster, args.name, context),
      () => ({ reason: 'Uncordoned', message: 'winnode node uncordon: new pods are let on' }),
    );
    return outcome(args.name, 'schedulable', changed, context);
  },
});

export const deleteCommand = defineCommand({
  name: 'node delete',
  summary: 'Delete a Node from the cluster',
  details: 'It neither drains the node nor touches the host. `winnode reset` does both.',
  positionals: namePositional,
  flags: clusterFlags,
  changes: true,
  confirms: true,
  examples: ['winnode node delete win-1 --yes'],
  async run(args, context) {
    const { deleteNode } = await import('../update.js');
    const { changed } = await changeNode(
      args,
      context,
      async (cluster) => {
        if (!context.dryRun) await context.confirm(`Delete Node ${args.name} from ${cluster.server}?`);
        return deleteNode(cluster, args.name, context);
      },
      () => ({ reason: 'Deleted', message: 'winnode node delete: the Node is deleted' }),
    );
    return outcome(args.name, 'gone', changed, context);
  },
});
