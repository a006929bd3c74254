import { clusterFlags } from '@winnode/cluster/command';
import { defineCommand, type Tool } from '@winnode/core/cli';
import manifest from '../package.json' with { type: 'json' };
import { runFlags, namespaceFlag } from './flags.js';
import { monitoringCommand } from './monitoring/command.js';

const manifestsCommand = defineCommand({
  name: 'operator manifests',
  summary: "Print the operator's resource definition, rights and Deployment",
  flags: {
    ...namespaceFlag,
    image: {
      type: 'string',
      describe: 'The image that you built from the Containerfile',
      defaultText: `localhost/winnode:${manifest.version}`,
    },
    profile: {
      type: 'string',
      choices: ['kubeadm', 'openshift'],
      describe: 'Grant only what this kind of cluster needs',
      defaultText: 'both',
    },
  },
  examples: ['winnode operator manifests --image registry.example.com/winnode:1 | kubectl apply -f -'],
  async run(args) {
    const { formatManifests, operatorManifests } = await import('./manifests/index.js');
    const objects = operatorManifests(args);
    return { changed: false, data: { objects }, text: formatManifests(objects) };
  },
});

const runCommand = defineCommand({
  name: 'operator run',
  summary: 'Keep WindowsHosts joined and up to date, until stopped',
  details: 'It logs JSON to stderr. On SIGTERM it first brings back any node that it has out of service.',
  flags: { ...runFlags, ...clusterFlags },
  logFormat: 'json',
  examples: ['winnode operator run -c winnode.yaml --kubeconfig admin.conf --metrics-address 127.0.0.1:8080'],
  run: async (args, context) => (await import('./run-command.js')).runCommand(args, context),
});

export const tool: Tool = {
  version: manifest.version,
  groups: { operator: 'Keep a fleet right with nobody watching' },
  commands: [manifestsCommand, runCommand, monitoringCommand],
};
