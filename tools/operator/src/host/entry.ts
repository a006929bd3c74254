// A WindowsHost's spec as a host entry.
import { relative } from 'node:path';
import { coreError, definedFields } from '@winnode/core';
import { applyGroups, readConfig, type HostEntry } from '@winnode/fleet';
import { levelsOf, nodeFilesOf, pathsOf } from '../config-levels.js';
import type { Input } from '../input.js';
import { sourceLabel, type WindowsHost } from '../resource.js';

type Surroundings = Pick<Input, 'config' | 'source' | 'baseDir'>;

/**
 * Whoever may write a WindowsHost could otherwise have the operator's own token sent to their server,
 * or have the operator fetch from an address of their choice into the cache that all nodes are served from.
 */
function refuseOtherSources(entry: HostEntry, { config, baseDir }: Surroundings): void {
  const isConfigured = (field: 'payload' | 'mirror'): boolean =>
    entry[field] === undefined || levelsOf(config).some((level) => level[field] === entry[field]);
  const hint = "Put the setting in a group of the operator's config, and name that group here.";
  if (!isConfigured('mirror'))
    throw coreError('BAD_INPUT', "A WindowsHost may name only a mirror that the operator's config names.", {
      hint,
    });
  const { identity, password, passphrase } = entry.ssh ?? {};
  const payload = isConfigured('payload') ? undefined : entry.payload;
  for (const path of [...pathsOf([identity, password, passphrase, payload].flat()), ...nodeFilesOf(entry)]) {
    if (/^\.\.(?:[\\/]|$)|^[A-Za-z]:/.test(relative(baseDir, path)))
      throw coreError('BAD_INPUT', `A WindowsHost may name only files in ${baseDir}, and ${path} is not.`, {
        hint,
      });
  }
}

/** A host often leaves together with its group or its files, and a reset needs neither. */
function forRemoval(entry: HostEntry, groups: Input['config']['groups'] = {}): HostEntry {
  const own = applyGroups({ ...entry, group: undefined, groups: entry.group ? [entry.group] : [] }, groups);
  return { target: own.target, ...definedFields(own, ['ssh', 'hostname', 'nodeName', 'nodeIp', 'cloud']) };
}

export async function entryOf({ metadata, spec }: WindowsHost, input: Surroundings): Promise<HostEntry> {
  const { config, source, baseDir } = input;
  const origin = metadata.labels?.[sourceLabel];
  const listed = origin === source && config.hosts.find(({ target }) => target === spec.target);
  if (listed) return listed;
  const isLeaving = metadata.deletionTimestamp !== undefined;
  // Its spec is a copy without the secrets, so going by it would take a proxy or a pull secret off the node.
  if (!isLeaving && (origin === 'config' || origin === 'file')) {
    throw coreError('BAD_INPUT', `The config no longer lists ${spec.target}, so its node is left as it is.`, {
      hint: 'List the host again, or delete its WindowsHost.',
    });
  }
  // The group comes after the check, as the config may name what a WindowsHost may not.
  const { group, ...own } = spec;
  const { hosts } = await readConfig({ content: JSON.stringify({ version: 1, hosts: [own] }) }, { baseDir });
  const entry = { ...hosts[0]!, group };
  refuseOtherSources(isLeaving ? forRemoval(entry) : entry, input);
  return (isLeaving ? forRemoval : applyGroups)(entry, config.groups);
}
