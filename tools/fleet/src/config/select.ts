// Which of the listed hosts a command is for.
import { coreError, printable, type Logger } from '@winnode/core';
import { closest } from 'fastest-levenshtein';
import { fleetError } from '../errors.js';
import type { HostEntry } from '../options.js';
import { groupsOf } from './groups.js';

export interface HostSelection {
  /** Each is a target, a node name, a computer's name, an inventory's alias or a group. */
  names?: readonly string[];
  groups?: readonly string[];
}

const userOf = (target: string): string => target.slice(0, target.lastIndexOf('@') + 1);
export const withoutUser = (target: string): string => target.slice(userOf(target).length);

/** The surest name comes first. */
const nameKinds: readonly ((host: HostEntry) => string | undefined)[] = [
  ({ target }) => withoutUser(target),
  ({ nodeName, registeredAs }) => nodeName ?? registeredAs,
  ({ alias }) => alias,
  ({ hostname }) => hostname,
];

const allGroups = (hosts: readonly HostEntry[]): string[] => [...new Set(hosts.flatMap(groupsOf))];

/** By its target, with or without a user, or by its node name, its alias or its computer's name. */
export function findHost(hosts: readonly HostEntry[], name: string): HostEntry | undefined {
  const bare = withoutUser(name).toLowerCase();
  return nameKinds.reduce(
    (found, nameOf) => found ?? hosts.find((host) => nameOf(host)?.toLowerCase() === bare),
    hosts.find(({ target }) => target === name),
  );
}

function membersOf(hosts: readonly HostEntry[], group: string): HostEntry[] {
  return hosts.filter((host) => groupsOf(host).includes(group));
}

/** A host beats a group of the same name, so that a slip touches one machine and not many. */
export function hostsNamed(hosts: readonly HostEntry[], name: string): HostEntry[] {
  const host = findHost(hosts, name);
  return host ? [host] : membersOf(hosts, withoutUser(name));
}

function requireMembers(hosts: readonly HostEntry[], group: string): HostEntry[] {
  const members = membersOf(hosts, group);
  if (members.length > 0) return members;
  const known = allGroups(hosts);
  throw coreError('BAD_INPUT', `No host is in the group "${printable(group)}".`, {
    hint:
      known.length > 0
        ? `Did you mean "${closest(group, known)}"?`
        : 'Give hosts "group: NAME" in winnode.yaml, and pass that file with -c.',
  });
}

function warnOfStranger(hosts: readonly HostEntry[], name: string, logger: Logger): void {
  const known = [
    ...hosts.flatMap((host) => nameKinds.flatMap((nameOf) => nameOf(host) ?? [])),
    ...allGroups(hosts),
  ];
  const nearest = closest(withoutUser(name).toLowerCase(), known);
  logger.warn(
    `"${printable(withoutUser(name))}" is none of the listed hosts or groups, so it is dialled as a plain target. Did you mean "${nearest}"?`,
  );
}

/**
 * The hosts that are named or are in one of the groups, each once and in the order asked for. With no name and no group, all.
 * A name that matches nothing becomes a plain target. A user before a name replaces the host's own.
 */
export function selectHosts(
  hosts: readonly HostEntry[],
  { names = [], groups = [] }: HostSelection,
  { logger }: { logger?: Logger } = {},
): HostEntry[] {
  if (names.length === 0 && groups.length === 0) return [...hosts];
  const members = groups.flatMap((group) => requireMembers(hosts, group));
  const users = new Map<HostEntry, string>();
  const choose = (host: HostEntry, user = ''): void => {
    const earlier = users.get(host);
    if (user && earlier && user !== earlier) {
      const address = withoutUser(host.target);
      throw fleetError('DUPLICATE_HOST', `${earlier}${address} and ${user}${address} are the same host.`);
    }
    users.set(host, earlier || user);
  };
  for (const name of new Set(names)) {
    const found = hostsNamed(hosts, name);
    for (const host of found) choose(host, userOf(name));
    if (found.length > 0) continue;
    if (logger && hosts.length > 0) warnOfStranger(hosts, name, logger);
    choose({ target: name });
  }
  for (const host of members) choose(host);
  return [...users].map(([host, user]) =>
    user ? { ...host, target: user + withoutUser(host.target) } : host,
  );
}
