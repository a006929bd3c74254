import { sshFlags } from '@winnode/connect/command';
import type { FlagArguments } from '@winnode/core/cli';
import { clusterFlags, drainFlags } from '@winnode/node/command';

export const targets = {
  targets: {
    describe:
      '[user@]host[:port], or an alias from the SSH config. With a config or an inventory, it picks from their hosts',
    variadic: true,
    optional: true,
  },
} as const;

export const fleetFlags = {
  config: {
    type: 'string',
    alias: 'c',
    describe: 'The config file',
    defaultText: 'winnode.yaml, if no host is named',
  },
  inventory: {
    type: 'string',
    describe: "A file of targets, an Ansible inventory, terraform output -json, or WMCO's ConfigMap",
  },
  parallel: { type: 'integer', describe: 'How many hosts to work on at once', defaultText: '10' },
  nodeName: { type: 'string', describe: "The Node's name", defaultText: "the host's name in lower case" },
  ...clusterFlags,
  server: { type: 'string', describe: "In place of a kubeconfig: a kubeadm join line's API server" },
  tokenFile: {
    type: 'string',
    describe: "A file with that line's token or the whole line, or - for standard input",
  },
  caHash: { type: 'list', describe: "That line's sha256:HEX" },
  payload: { type: 'string', describe: 'The payload folder, for the commands that compare or copy files' },
  nodeIp: { type: 'string', describe: "The Node's address", defaultText: 'that of the default route' },
  nodeApiServer: {
    type: 'string',
    describe: "The API server's URL as nodes reach it",
    defaultText: "the cluster's own",
  },
  ...sshFlags,
} as const;

export const nodeFlags = {
  hostname: { type: 'string', describe: 'The name that the computer should have' },
  address: {
    type: 'list',
    describe: "A further name or IP for the serving certificate, such as a cloud's public IP",
  },
  label: { type: 'list', describe: 'A label for the Node, as KEY=VALUE' },
  taint: { type: 'list', describe: 'A taint, as KEY[=VALUE]:EFFECT', defaultText: 'os=Windows:NoSchedule' },
  ignition: {
    type: 'string',
    describe: "OpenShift: the worker's Ignition config, as a file or a URL",
    defaultText: 'read from the API',
  },
  ca: { type: 'string', describe: "The Machine Config Server's CA, for --ignition" },
  cacheDir: {
    type: 'string',
    describe: 'Where downloads and compressed copies are kept',
    defaultText: "the user's cache folder",
  },
} as const;

export const fetchFlags = {
  kubernetesVersion: {
    type: 'string',
    describe: 'With no --payload: the version to fetch',
    defaultText: "the cluster's",
  },
  mirror: { type: 'string', describe: 'With no --payload: a mirror to fetch from' },
} as const;

export const checkFlags = {
  skip: {
    type: 'list',
    describe: 'A preflight check to leave out, or one of the steps features, trust, images and labels',
  },
} as const;

export const replaceFlag = {
  replace: { type: 'boolean', describe: "Let a rebuilt machine take over its old Node's name" },
} as const;

export const evictionFlags = {
  force: { type: 'boolean', describe: 'Evict pods that no controller would start again' },
  ...drainFlags,
  ignoreDaemonsets: { type: 'boolean', describe: "Always on: DaemonSets' pods keep running" },
  drainTimeout: { type: 'duration', describe: 'How long a drain may take', defaultText: '10m' },
} as const;

export const downgradeFlag = {
  allowDowngrade: { type: 'boolean', describe: 'Let the payload take a node back to an earlier version' },
} as const;

export const networkSetupFlag = {
  setupNetwork: {
    type: 'boolean',
    describe: 'First run `winnode network setup`, which asks before it changes the cluster',
  },
} as const;

export const limitFlag = {
  maxUnavailable: {
    type: 'integer',
    describe: 'How many nodes may be out of service at once',
    defaultText: '1',
  },
} as const;

export const rolloutFlags = {
  ...limitFlag,
  readyTimeout: { type: 'duration', describe: 'How long a node has to become Ready', defaultText: '5m' },
  rebootTimeout: {
    type: 'duration',
    describe: 'How long a reboot may take',
    defaultText: '15m, and 90m for maintain',
  },
  verify: { type: 'boolean', describe: 'Succeed only once a pod has run on the node' },
  verifyImage: {
    type: 'string',
    describe: "That pod's image",
    defaultText: "one for the host's Windows build",
  },
  ...evictionFlags,
} as const;

/** Every command has the fleet's flags, and some of the others. */
export type Arguments = { targets: string[] } & FlagArguments<typeof fleetFlags> &
  Partial<
    FlagArguments<
      typeof nodeFlags &
        typeof fetchFlags &
        typeof checkFlags &
        typeof replaceFlag &
        typeof downgradeFlag &
        typeof networkSetupFlag &
        typeof rolloutFlags
    >
  >;
