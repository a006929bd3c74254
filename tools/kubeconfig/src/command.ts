import { takesConfig } from '@winnode/cluster/command';
import { defineCommand, type Tool } from '@winnode/core/cli';
import manifest from '../package.json' with { type: 'json' };
import { flags } from './cli/flags.js';

const kubeconfig = defineCommand({
  name: 'kubeconfig',
  summary: "Make a node's kubeconfig from a token, a CA, a cluster or Ignition",
  details:
    "With --kubeconfig alone it mints a short-lived bootstrap token. On OpenShift it reads the node bootstrapper's token instead.",
  flags,
  changes: true,
  examples: [
    'winnode kubeconfig --kubeconfig admin.conf --node-name win-1 -o bootstrap.conf',
    'winnode kubeconfig --kubeconfig admin.conf --node-name win-1 --delete-token',
    'winnode kubeconfig --server https://cp.example.com:6443 --ca ca.crt --token-file token',
    'winnode kubeconfig --server https://cp.example.com:6443 --ca ca.crt --ca-key ca.key --node-name win-1',
    'winnode kubeconfig --ignition worker.ign -o bootstrap.conf',
  ],
  async run(args, context) {
    const { runKubeconfig } = await import('./cli/run.js');
    return runKubeconfig(args, context);
  },
});

export const tool: Tool = {
  version: manifest.version,
  commands: [
    takesConfig(kubeconfig, {
      fields: { nodeApiServer: 'nodeApiServer' },
      needsCluster: ({ server, tokenFile, ignition, deleteToken }) =>
        deleteToken === true || !(server ?? tokenFile ?? ignition),
    }),
  ],
};
