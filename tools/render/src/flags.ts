import { clusterFlags } from '@winnode/cluster/command';

export const renderFlags = {
  facts: {
    type: 'string',
    placeholder: 'FILE',
    required: true,
    describe: 'What `winnode connect --json` printed, or - for stdin',
  },
  payload: {
    type: 'string',
    placeholder: 'DIR',
    describe: 'The payload folder',
    defaultText: "the config's",
  },
  output: { type: 'string', placeholder: 'DIR', required: true, alias: 'o', describe: 'The folder to write' },
  config: {
    type: 'string',
    placeholder: 'FILE',
    alias: 'c',
    describe: "A winnode.yaml with the node's settings",
  },
  nodeName: {
    type: 'string',
    describe: "The Node's name",
    defaultText: "the cloud's name for it, or the host's",
  },
  nodeIp: { type: 'string', describe: "The Node's address", defaultText: "that of the host's default route" },
  nodeApiServer: {
    type: 'string',
    placeholder: 'URL',
    describe: "The API server's URL for the node",
    defaultText: 'the one that the cluster publishes',
  },
  ignition: {
    type: 'string',
    placeholder: 'FILE|URL',
    describe: "An OpenShift worker's Ignition config, as a file or URL",
  },
  ignitionCa: { type: 'string', placeholder: 'FILE', describe: 'The CA file that verifies the Ignition URL' },
  ...clusterFlags,
} as const;
