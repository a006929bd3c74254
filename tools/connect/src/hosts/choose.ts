// Which hosts a command is for, and how to log in to each.
import { existsSync } from 'node:fs';
import { coreError, withoutUndefined } from '@winnode/core';
import { explainMissingFleet, type CommandContext } from '@winnode/core/cli';
import type { ConnectOptions } from '../options.js';
import { sshOptionsFrom } from '../ssh-flags.js';
import { choosesByFlag, type HostArguments } from './flags.js';

export interface ChosenHost {
  target: string;
  login: ConnectOptions;
}

export interface Choice {
  hosts: [ChosenHost, ...ChosenHost[]];
  /** Also for a group of one, so that a script's output keeps its shape as the group grows. */
  many: boolean;
  parallel: number;
}

interface Listed {
  entries: { target: string; ssh?: ConnectOptions }[];
  namesGroup?: boolean;
  parallel?: number;
}

const defaultConfig = 'winnode.yaml';

function configPathOf(args: HostArguments): string | undefined {
  if (args.config !== undefined || !choosesByFlag(args)) return args.config;
  const path = process.env.WINNODE_CONFIG?.trim() || (existsSync(defaultConfig) && defaultConfig);
  if (path) return path;
  throw coreError('USAGE', `--all and --group need a config, and this folder has no ${defaultConfig}.`, {
    hint: 'Name one with -c FILE.',
  });
}

async function lookUp(
  path: string,
  names: readonly string[],
  args: HostArguments,
  flags: ConnectOptions,
): Promise<Listed> {
  const { readConfig, resolveHosts, selectHosts } = await import('@winnode/fleet').catch(explainMissingFleet);
  const config = await readConfig({ path });
  const { logger, signal } = flags;
  const selection = { names, groups: args.group };
  // Finding a host by the name that it registered with may take a login, and standard input can be read only once.
  const selected = [args.passwordFile, args.passphraseFile, args.identity].flat().includes('-')
    ? selectHosts(config.hosts, selection, { logger })
    : await resolveHosts(
        {
          ...config,
          logger,
          signal,
          hosts: config.hosts.map((host) => ({ ...host, ssh: { ...host.ssh, ...flags } })),
        },
        selection,
      );
  const bareNames = names.map((name) => name.slice(name.lastIndexOf('@') + 1));
  return {
    entries: selected.map(({ target, ssh }) => ({ target, ssh: { ...config.ssh, ...ssh } })),
    namesGroup: selected.some(({ group }) => group !== undefined && bareNames.includes(group)),
    parallel: config.parallel,
  };
}

export async function chooseHosts(
  names: readonly string[],
  args: HostArguments,
  context: CommandContext,
): Promise<Choice> {
  const ways = [names.length > 0, args.all, args.group?.length].filter(Boolean).length;
  if (ways !== 1) {
    const problem = ways === 0 ? 'TARGET is missing.' : 'TARGET, --all and --group do not go together.';
    throw coreError('USAGE', problem, {
      hint: 'Name a TARGET such as Administrator@vm, or use -c FILE with --all or --group NAME.',
    });
  }
  if (args.parallel === 0) throw coreError('USAGE', '--parallel must be 1 or more.', { hint: 'Try 10.' });
  // Without --connect-timeout, this one is --timeout, which yields to the config.
  const { connectTimeoutMs, ...flags } = sshOptionsFrom(args, context);
  const path = configPathOf(args);
  const { entries, namesGroup, parallel }: Listed =
    path === undefined
      ? { entries: [...new Set(names)].map((target) => ({ target })) }
      : await lookUp(path, names, args, flags);

  const [first, ...others] = entries.map(({ target, ssh }) => ({
    target,
    login: withoutUndefined({
      ...ssh,
      ...flags,
      connectTimeoutMs: args.connectTimeout ?? ssh?.connectTimeoutMs ?? connectTimeoutMs,
    }),
  }));
  if (!first)
    throw coreError('BAD_INPUT', `The config ${path} lists no host.`, { hint: 'Add them under "hosts:".' });
  return {
    hosts: [first, ...others],
    many: choosesByFlag(args) || namesGroup === true || names.length > 1 || others.length > 0,
    parallel: args.parallel ?? parallel ?? 10,
  };
}

/** For a command that works on one host. */
export async function chooseHost(
  name: string,
  args: HostArguments,
  context: CommandContext,
): Promise<ChosenHost> {
  const { hosts } = await chooseHosts([name], args, context);
  if (hosts.length === 1) return hosts[0];
  throw coreError('USAGE', `The group ${name} has ${hosts.length} hosts, and this command takes one.`, {
    hint: `Name one of them: ${hosts.map(({ target }) => target).join(', ')}`,
  });
}
