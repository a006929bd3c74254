import { takesConfig } from '@winnode/cluster/command';
import { defineCommand, type Tool } from '@winnode/core/cli';
import manifest from '../package.json' with { type: 'json' };
import { fetchCommand } from './fetch/command.js';

const positionals = { dir: { describe: 'The payload folder (default: payload)', optional: true } } as const;
const cacheDir = { type: 'string', describe: "Where a WMCO image's packed files are unpacked" } as const;

const lock = defineCommand({
  name: 'payload lock',
  summary: 'Record the versions and checksums of the files in a payload folder',
  positionals,
  flags: {
    kubernetesVersion: {
      type: 'string',
      describe: "The kubelet's version",
      defaultText: 'read from the file',
    },
    containerdVersion: {
      type: 'string',
      describe: "containerd's version",
      defaultText: 'read from the file',
    },
    logRunnerVersion: { type: 'string', describe: "kube-log-runner's version", defaultText: "the kubelet's" },
    cacheDir,
  },
  changes: true,
  examples: ['winnode payload lock payload --kubernetes-version v1.34.3 --containerd-version 1.7.27'],
  async run({ dir = 'payload', ...flags }, context) {
    const { runLock } = await import('./run-commands.js');
    return runLock(dir, { ...context, ...flags });
  },
});

const verify = defineCommand({
  name: 'payload verify',
  summary: 'Check a payload folder offline, and list the images that a node still needs',
  positionals,
  flags: {
    kubernetesVersion: { type: 'string', describe: 'Fail unless the payload is for this version' },
    sandboxImage: { type: 'string', describe: 'The sandbox image, if your config names another' },
    image: { type: 'list', describe: "A further image that nodes need, such as the network plugin's" },
    cacheDir,
  },
  examples: ['winnode payload verify payload'],
  async run({ dir = 'payload', ...flags }, context) {
    const { runVerify } = await import('./run-commands.js');
    return runVerify(dir, { ...context, ...flags });
  },
});

export const tool: Tool = {
  version: manifest.version,
  commands: [
    takesConfig(fetchCommand, {
      fields: { dir: 'payload', kubernetesVersion: 'kubernetesVersion', mirror: 'mirror' },
      needsCluster: ({ kubernetesVersion }) => kubernetesVersion === undefined,
    }),
    ...[lock, verify].map((command) =>
      takesConfig(command, { fields: { dir: 'payload' }, needsCluster: () => false }),
    ),
  ],
  groups: { payload: "Fetch, pin and verify a node's programs" },
};
