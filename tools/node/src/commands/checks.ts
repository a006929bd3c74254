import { clusterFlags, withCluster } from '@winnode/cluster/command';
import { defineCommand } from '@winnode/core/cli';
import { namePositional } from './name.js';

export const waitCommand = defineCommand({
  name: 'node wait',
  summary: 'Wait until a node is registered or Ready',
  details:
    'A node that lacks only a network plugin ends the wait with a warning, unless --for ready is given. ' +
    'On a cloud it also waits until the Node is initialised, unless --for registered is given. ' +
    'It gives up after --timeout, by default 5m.',
  positionals: namePositional,
  flags: {
    for: {
      type: 'string',
      placeholder: 'STATE',
      describe: 'What to wait for',
      choices: ['registered', 'joined', 'ready'],
      defaultText: 'joined',
    },
    kubeletVersion: { type: 'string', describe: 'Also wait for this kubelet version' },
    annotation: { type: 'string', placeholder: 'KEY', describe: 'Also wait for an annotation with this key' },
    networkPluginGrace: {
      type: 'duration',
      describe: 'How long to wait for a network plugin',
      defaultText: '10s',
    },
    ...clusterFlags,
  },
  examples: ['winnode node wait win-1', 'winnode node wait win-1 --for ready --timeout 10m'],
  async run(args, context) {
    const { waitForNode } = await import('../wait.js');
    const { outcome, node } = await withCluster(args, context, (cluster) =>
      waitForNode(cluster, args.name, {
        ...context,
        until: args.for === 'registered' ? 'registered' : 'ready',
        kubeletVersion: args.kubeletVersion,
        annotation: args.annotation,
        knownToCloud: args.for !== 'registered',
        networkPluginGraceMs: args.for === 'ready' ? Infinity : args.networkPluginGrace,
      }),
    );
    if (outcome === 'no-network-plugin') {
      context.logger.warn(
        `Node ${args.name} will turn Ready once the cluster runs a Windows network plugin on it.`,
      );
    }
    const text = `Node ${args.name} is ${node.ready ? 'Ready' : 'registered'}.`;
    return { changed: false, data: { name: args.name, outcome, node }, text };
  },
});

export const verifyCommand = defineCommand({
  name: 'node verify',
  summary: 'Run a test pod on a node, which checks a ClusterIP and cluster DNS',
  details: 'It always removes the pod, and gives up after --timeout, by default 10m.',
  positionals: namePositional,
  rest: 'command',
  flags: {
    image: { type: 'string', describe: "The pod's image", defaultText: "Nano Server for the node's build" },
    namespace: { type: 'string', alias: 'n', describe: "The pod's namespace", defaultText: 'default' },
    clusterDomain: { type: 'string', describe: "The cluster's DNS domain", defaultText: 'cluster.local' },
    ...clusterFlags,
  },
  changes: true,
  examples: [
    'winnode node verify win-1',
    'winnode node verify win-1 --image registry.example.com/nanoserver:ltsc2022',
  ],
  async run({ name, image, namespace, clusterDomain, ...args }, context) {
    const { verifyNode } = await import('../verify/verify.js');
    const command = context.rest.length > 0 ? context.rest : undefined;
    const result = await withCluster(args, context, (cluster) =>
      verifyNode(cluster, name, { ...context, image, namespace, clusterDomain, command }),
    );
    const checked = command ? 'its command passed' : 'it reached a ClusterIP and cluster DNS';
    const text = context.dryRun
      ? `Would run ${result.image} on ${name}.`
      : `A pod of ${result.image} ran on ${name}, and ${checked}.`;
    return { changed: false, data: { name, ...result }, text };
  },
});
