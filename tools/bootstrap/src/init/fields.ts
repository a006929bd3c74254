// The flags and hosts of `init` as the fields of a winnode.yaml. A secret is named by its file, or left out.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { coreError, definedFields, holdsUrlLogin, withoutUndefined, type Logger } from '@winnode/core';
import type { ConfigDraft, HostEntry } from '@winnode/fleet';
import { ignitionSourceFrom } from '@winnode/ignition';
import { labelsFrom } from '../cli/options.js';
import type { InitArguments } from './flags.js';

type Fields = ConfigDraft['fields'];
type Spell = (path: string | undefined) => string | undefined;

/** A file in the config's folder moves with it, and one in the user's home is found in a colleague's too. */
export function pathsFrom(folder: string | undefined): Spell {
  const within = (parent: string | undefined, path: string): string | undefined => {
    const rest = parent === undefined ? '..' : relative(parent, path).replaceAll(sep, '/') || '.';
    return /^\.\.(?:\/|$)/.test(rest) || isAbsolute(rest) ? undefined : rest;
  };
  return (given) => {
    if (given === undefined) return undefined;
    if (/^(?:-$|\/dev\/(?:stdin$|fd\/)|\/proc\/self\/fd\/)/.test(given)) {
      throw coreError('USAGE', `A config can name only files that stay, and "${given}" is a pipe.`, {
        hint: 'Save its content to a file that only you can read, and give that file.',
      });
    }
    const path = resolve(given);
    const [local, inHome] = [within(folder, path), within(homedir(), path)];
    // The config's reader gives these two a meaning of their own.
    if (local !== undefined) return /^(?:~|none$)/.test(local) ? `./${local}` : local;
    return inHome === undefined ? path : `~/${inHome}`;
  };
}

const oneOrMore = <Item>(items: readonly Item[]): Item | readonly Item[] | undefined =>
  items.length > 1 ? items : items[0];
const unlessEmpty = <Value extends object>(value: Value): Value | undefined =>
  Object.keys(value).length > 0 ? value : undefined;

/** A host of the config has one group, so it gets the smallest of the inventory's. */
function chooseGroups(hosts: readonly HostEntry[], logger: Logger): (string | undefined)[] {
  const sizes = new Map<string, number>();
  for (const name of hosts.flatMap(({ groups = [] }) => groups)) sizes.set(name, (sizes.get(name) ?? 0) + 1);
  const lost = new Set<string>();
  const chosen = hosts.map(({ groups = [] }) => {
    const [smallest] = groups
      .filter((name) => /^\w[\w.-]*$/.test(name))
      .sort((a, b) => sizes.get(a)! - sizes.get(b)!);
    for (const name of groups) if (name !== smallest && sizes.get(name)! < hosts.length) lost.add(name);
    return smallest;
  });
  if (lost.size > 0)
    logger.warn(
      `A host of winnode.yaml has one group, so these lose some of their hosts: ${[...lost].join(', ')}.`,
    );
  return chosen;
}

function hostFields(
  { target, ssh = {} }: HostEntry,
  group: string | undefined,
  args: InitArguments,
  spell: Spell,
): unknown {
  const keys = [ssh.identity ?? []].flat().filter((key) => typeof key === 'string');
  const own = withoutUndefined({
    group,
    // A flag beats an inventory, but in a config a host would beat the top level.
    identity: args.identity.length > 0 ? undefined : oneOrMore(keys.map(spell)),
    jump: args.jump === undefined ? ssh.jump : undefined,
    hostKey: args.hostKey,
  });
  return unlessEmpty(own) ? { target, ...own } : target;
}

function sshFields(args: InitArguments, spell: Spell): Fields {
  return withoutUndefined({
    user: args.user,
    identity: oneOrMore(args.identity.map(spell)),
    jump: args.jump,
    passwordFile: spell(args.passwordFile),
    passphraseFile: spell(args.passphraseFile),
    sshConfig: args.sshConfig === 'none' ? 'none' : spell(args.sshConfig),
    knownHosts: spell(args.knownHosts),
    hostKeyPolicy: args.hostKeyPolicy,
    connectTimeout:
      args.connectTimeout === undefined ? undefined : `${Math.ceil(args.connectTimeout / 1000)}s`,
  });
}

function refuseWhatCannotBeWritten(args: InitArguments, hosts: readonly HostEntry[]): void {
  if (args.hostKey !== undefined && hosts.length !== 1)
    throw coreError('USAGE', '--host-key is for exactly one host.', {
      hint: 'Add hostKey to each host in the file afterwards.',
    });
  for (const flag of ['server', 'nodeApiServer', 'mirror', 'ignition'] as const) {
    if (!holdsUrlLogin(args[flag] ?? '')) continue;
    throw coreError('USAGE', `The URL for ${flag} holds a login, and init writes no secret.`, {
      hint: 'Leave it out here, and give it to each command as a flag or a WINNODE_ variable.',
    });
  }
}

export function draftFrom(
  args: InitArguments,
  hosts: readonly HostEntry[],
  spell: Spell,
  logger: Logger,
): ConfigDraft {
  refuseWhatCannotBeWritten(args, hosts);
  if (args.passwordFile === undefined && hosts.some(({ ssh }) => ssh?.password !== undefined))
    logger.warn("The inventory's passwords are not copied. Put each in a file, and name it as passwordFile.");
  for (const path of [...args.identity, args.passwordFile, args.passphraseFile, args.payload])
    if (path !== undefined && path !== '-' && !existsSync(path))
      logger.warn(`${path} does not exist yet, and bootstrap will need it.`);
  const groups = chooseGroups(hosts, logger);
  const fields = withoutUndefined({
    version: 1,
    ...definedFields(args, ['context', 'server', 'nodeApiServer', 'kubernetesVersion', 'mirror']),
    kubeconfig: spell(args.kubeconfig),
    tokenFile: spell(args.tokenFile),
    caHash: oneOrMore(args.caHash),
    extraCas: oneOrMore(args.extraCa.map(spell)),
    ignition:
      args.ignition && 'url' in ignitionSourceFrom(args.ignition) ? args.ignition : spell(args.ignition),
    ignitionCa: spell(args.ca),
    payload: spell(args.payload),
    downloadOnHost: args.downloadOnHost || undefined,
    ssh: unlessEmpty(sshFields(args, spell)),
    labels: unlessEmpty(labelsFrom(args.label)),
    taints: unlessEmpty(args.taint),
    groups: unlessEmpty(
      Object.fromEntries(groups.flatMap((name) => (name === undefined ? [] : [[name, {}]]))),
    ),
    hosts: unlessEmpty(hosts.map((host, index) => hostFields(host, groups[index], args, spell))),
  });
  return { fields, aliases: hosts.map(({ alias }) => alias) };
}
