import { clusterFlags } from '@winnode/cluster/command';
import type { FlagArguments } from '@winnode/core/cli';
import { optionalParts } from './parts.js';

export const flags = {
  kubernetesVersion: { type: 'string', describe: "The kubelet's version", defaultText: "the cluster's" },
  containerdVersion: {
    type: 'string',
    describe: "containerd's version",
    defaultText: 'one that suits the kubelet',
  },
  with: {
    type: 'list',
    placeholder: 'PART',
    choices: optionalParts,
    describe: 'An optional part to fetch as well',
  },
  mirror: {
    type: 'string',
    placeholder: 'URL',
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
