import { configFlag, type FlagArguments } from '@winnode/core/cli';
import { sshFlags } from '../ssh-flags.js';

export const hostPositional = {
  describe: "[user@]host[:port], or an alias from the SSH config. With -c, also a node's name or a group",
} as const;

const config = {
  ...configFlag,
  group: 'Host',
  describe: 'A winnode.yaml to look TARGET up in, for its SSH settings. Flags beat it',
} as const;

export const hostFlags = { config, ...sshFlags } as const;

export const manyHostFlags = {
  config: { ...config, defaultText: 'with --all or --group, WINNODE_CONFIG or winnode.yaml' },
  all: { type: 'boolean', group: 'Host', variable: false, describe: 'Every host of the config' },
  group: {
    type: 'list',
    group: 'Host',
    placeholder: 'NAME',
    variable: false,
    describe: "The hosts of one of the config's groups",
  },
  parallel: {
    type: 'integer',
    group: 'Host',
    describe: 'How many hosts to work on at once',
    defaultText: '10',
  },
  ...sshFlags,
} as const;

export type HostArguments = Partial<FlagArguments<typeof manyHostFlags>>;

/** Whether flags choose the hosts, so that no TARGET is given. */
export function choosesByFlag({ all, group = [] }: HostArguments): boolean {
  return all === true || group.length > 0;
}
