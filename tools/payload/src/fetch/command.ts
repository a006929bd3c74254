import { clusterFlags } from '@winnode/cluster/command';
import { defineCommand, type FlagArguments } from '@winnode/core/cli';
import { optionalParts } from './parts.js';

const flags = {
  kubernetesVersion: { type: 'string', describe: "The kubelet's version", defaultText: "the cluster's" },
  containerdVersion: {
    type: 'string',
    describe: "containerd's version",
    defaultText: 'one that suits the kubelet',
  },
  with: { type: 'list', choices: optionalParts, describe: 'An optional part to fetch as well' },
  mirror: {
    type: 'string',
    describe: "A URL in place of each maker's scheme and host. {host} in it stands for that host",
  },
  cacheDir: {
    type: 'string',
    describe: 'Where payloads go when no DIR is given',
    defaultText: "the user's cache",
  },
  ...clusterFlags,
} as const;

export type FetchArguments = FlagArguments<typeof flags> & { dir: string | undefined };

export const fetchCommand = defineCommand({
  name: 'payload fetch',
  summary: "Download a node's programs, verify them against their published checksums and lock them",
  positionals: { dir: { describe: "The payload folder (default: one in the user's cache)", optional: true } },
  flags,
  changes: true,
  examples: [
    'winnode payload fetch payload --kubernetes-version v1.34.3',
    'winnode payload fetch payload --kubeconfig admin.conf --with windows_exporter',
  ],
  async run(args, context) {
    const { runFetch } = await import('./run.js');
    return runFetch(args, context);
  },
});
