import { sshFlags } from '@winnode/connect/command';
import { flagGroup, type FlagArguments } from '@winnode/core/cli';
import { clusterFlags, drainFlags } from '@winnode/node/command';

export const targets = {
  targets: {
    describe:
      '[user@]host[:port], or an alias from the SSH config. With a config or an inventory, it picks from their hosts, also by a node name or a group',
    variadic: true,
    optional: true,
  },
} as const;

export const fleetFlags = flagGroup('Host', {
  config: {
    type: 'string',
    placeholder: 'FILE',
    alias: 'c',
    describe: 'The config file',
    defaultText: 'winnode.yaml, if no host is named',
  },
  inventory: {
    type: 'string',
    placeholder: 'FILE',
    describe: "A file of targets, an Ansible inventory, terraform output -json, or WMCO's ConfigMap",
  },
  group: {
    type: 'list',
    placeholder: 'NAME',
    variable: false,
    describe: 'The hosts of this group of the config or the inventory',
  },
  parallel: { type: 'integer', describe: 'How many hosts to work on at once', defaultText: '10' },
  nodeName: {
    type: 'string',
    group: 'Node',
    describe: "The Node's name",
    defaultText: "the host's name in lower case",
  },
  ...clusterFlags,
  server: {
    type: 'string',
    group: 'Cluster',
    placeholder: 'URL',
    describe: "In place of a kubeconfig: a kubeadm join line's API server",
  },
  tokenFile: {
    type: 'string',
    group: 'Cluster',
    describe: "A file with that line's token or the whole line, or - for standard input",
  },
  caHash: { type: 'list', group: 'Cluster', describe: "That line's sha256:HEX" },
  payload: {
    type: 'string',
    group: 'Payload',
    placeholder: 'DIR',
    describe: 'The payload folder, for the commands that compare or copy files',
  },
  nodeIp: {
    type: 'string',
    group: 'Node',
    describe: "The Node's address",
    defaultText: 'that of the default route',
  },
  nodeApiServer: {
    type: 'string',
    group: 'Node',
    placeholder: 'URL',
    describe: "The API server's URL as nodes reach it",
    defaultText: "the cluster's own",
  },
  ...sshFlags,
});

export const nodeFlags = flagGroup('Node', {
  hostname: { type: 'string', describe: 'The name that the computer should have' },
  address: {
    type: 'list',
    describe: "A further name or IP for the serving certificate, such as a cloud's public IP",
  },
  label: { type: 'list', describe: 'A label for the Node, as KEY=VALUE' },
  taint: { type: 'list', describe: 'A taint, as KEY[=VALUE]:EFFECT', defaultText: 'os=Windows:NoSchedule' },
  ignition: {
    type: 'string',
    group: 'Cluster',
    placeholder: 'FILE|URL',
    describe: "OpenShift: the worker's Ignition config, as a file or a URL",
    defaultText: 'read from the API',
  },
  ca: {
    type: 'string',
    group: 'Cluster',
    placeholder: 'FILE',
    describe: "The Machine Config Server's CA, for --ignition",
  },
  cacheDir: {
    type: 'string',
    group: 'Payload',
    describe: 'Where downloads and compressed copies are kept',
    defaultText: "the user's cache folder",
  },
});

export const fetchFlags = flagGroup('Payload', {
  kubernetesVersion: {
    type: 'string',
    describe: 'With no --payload: the version to fetch',
    defaultText: "the cluster's",
  },
  mirror: { type: 'string', placeholder: 'URL', describe: 'A mirror to fetch or download from' },
  downloadOnHost: { type: 'boolean', describe: 'Have each host download the programs itself' },
});

export const checkFlags = {
  skip: {
    type: 'list',
    group: 'Check',
    placeholder: 'NAME',
    describe: 'A preflight check to leave out, or one of the steps features, trust, images and labels',
  },
} as const;

export const replaceFlag = {
  replace: {
    type: 'boolean',
    group: 'Node',
    describe: "Let a rebuilt machine take over its old Node's name",
  },
} as const;

export const evictionFlags = flagGroup('Drain', {
  force: { type: 'boolean', describe: 'Evict pods that no controller would start again' },
  ...drainFlags,
  ignoreDaemonsets: { type: 'boolean', describe: "Always on: DaemonSets' pods keep running" },
  drainTimeout: { type: 'duration', describe: 'How long a drain may take', defaultText: '10m' },
});

export const downgradeFlag = {
  allowDowngrade: {
    type: 'boolean',
    group: 'Payload',
    describe: 'Let the payload take a node back to an earlier version',
  },
} as const;

export const networkSetupFlag = {
  setupNetwork: {
    type: 'boolean',
    group: 'Cluster',
    describe: 'First run `winnode network setup`, which asks before it changes the cluster',
  },
} as const;

export const limitFlag = {
  maxUnavailable: {
    type: 'integer',
    group: 'Rollout',
    describe: 'How many nodes may be out of service at once',
    defaultText: '1',
  },
} as const;

export const rolloutFlags = flagGroup('Rollout', {
  ...limitFlag,
  readyTimeout: { type: 'duration', describe: 'How long a node has to become Ready', defaultText: '5m' },
  rebootTimeout: {
    type: 'duration',
    describe: 'How long a reboot may take',
    defaultText: '15m, and 90m for maintain',
  },
  verify: { type: 'boolean', group: 'Check', describe: 'Succeed only once a pod has run on the node' },
  verifyImage: {
    type: 'string',
    group: 'Check',
    describe: "That pod's image",
    defaultText: "one for the host's Windows build",
  },
  ...evictionFlags,
});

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
