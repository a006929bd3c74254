import { clusterFlags } from '@winnode/cluster/command';
import type { FlagArguments } from '@winnode/core/cli';

export const flags = {
  server: { type: 'string', placeholder: 'URL', describe: "The API server's URL, or HOST:PORT" },
  ca: {
    type: 'string',
    placeholder: 'FILE',
    describe: "A file with the cluster's CA. With --ignition, the config server's",
  },
  caHash: { type: 'list', describe: 'The sha256:HEX of a `kubeadm join` line, in place of --ca' },
  tokenFile: {
    type: 'string',
    describe: 'A file with a token or a whole join line, or - for standard input',
  },
  caKey: {
    type: 'string',
    placeholder: 'FILE',
    describe: "A file with the CA's key, to issue the node's certificate",
  },
  nodeName: { type: 'string', describe: 'The node that the certificate or the minted token is for' },
  // Not a duration flag, since those stop at the 24 days that a timer can hold.
  ttl: {
    type: 'string',
    placeholder: 'DURATION',
    describe: 'How long a new token or certificate lasts',
    defaultText: '1h, 365d',
  },
  ...clusterFlags,
  secret: {
    type: 'string',
    describe: "A service account's Secret to take the token from, as NAMESPACE/NAME",
  },
  ignition: {
    type: 'string',
    placeholder: 'FILE|URL',
    describe: 'An Ignition config to take the kubeconfig from: a file, a URL or -',
  },
  nodeApiServer: {
    type: 'string',
    placeholder: 'URL',
    describe: 'The server to write, if the node reaches it by another address',
  },
  output: {
    type: 'string',
    placeholder: 'FILE',
    alias: 'o',
    describe: 'The file to write, for its owner alone',
    defaultText: 'stdout',
  },
  deleteToken: {
    type: 'boolean',
    describe: 'Delete the token minted for --node-name, or the one with --token-id',
  },
  tokenId: { type: 'string', describe: 'The token to delete, if it was minted with no --node-name' },
} as const;

export type Arguments = FlagArguments<typeof flags>;
