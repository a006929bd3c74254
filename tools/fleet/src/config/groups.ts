// How a host's settings lie over its groups', and those over the shared ones.
import { coreError, printable, withoutUndefined } from '@winnode/core';
import { mergeSettings } from '@winnode/render';
import { closest } from 'fastest-levenshtein';
import type { HostEntry, HostSettings, NodeOptions } from '../options.js';

/** A version asks for a download, so it also beats a payload folder from further down. */
export function overlay<Above extends HostSettings>(below: HostSettings, above: Above): Above {
  const kept =
    above.kubernetesVersion === undefined ? below : withoutUndefined({ ...below, payload: undefined });
  const merged = mergeSettings(kept, above);
  return below.ssh && above.ssh
    ? { ...merged, ssh: { ...below.ssh, ...withoutUndefined(above.ssh) } }
    : merged;
}

/**
 * The entry with its groups' settings beneath its own. `group` must be defined, and beats those in `groups`, which need not be.
 * Applying the same groups again changes nothing.
 */
export function applyGroups(entry: HostEntry, groups: NodeOptions['groups'] = {}): HostEntry {
  const { group, target } = entry;
  const defined = Object.keys(groups);
  if (group !== undefined && !defined.includes(group)) {
    throw coreError('BAD_INPUT', `${target} has the group "${printable(group)}", which is not defined.`, {
      hint:
        defined.length > 0
          ? `Did you mean "${closest(group, defined)}"?`
          : `Add "${printable(group)}:" under "groups:" in winnode.yaml. It needs no settings.`,
    });
  }
  return groupsOf(entry)
    .filter((name) => defined.includes(name))
    .reduceRight((above, name) => overlay(groups[name] ?? {}, above), entry);
}

/** From the weakest to the strongest. */
export function groupsOf({ group, groups = [] }: HostEntry): string[] {
  return group === undefined ? groups : [...groups.filter((name) => name !== group), group];
}
