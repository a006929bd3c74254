// The hosts that a config and an inventory list together.
import { coreError, labelOf, type Logger } from '@winnode/core';
import {
  applyGroups,
  findHost,
  readInventory,
  selectHosts,
  type ConfigOptions,
  type HostEntry,
} from '@winnode/fleet';

export async function inventoryFrom(
  { inventory: path, targets }: { inventory: string | undefined; targets: readonly string[] },
  logger: Logger,
): Promise<HostEntry[] | undefined> {
  if (path === undefined) return undefined;
  const hosts = await readInventory({ path }, { logger });
  if (hosts.length === 0 && targets.length === 0)
    throw coreError('BAD_INPUT', `${labelOf({ path }, 'The inventory')} lists no Windows host.`);
  return hosts;
}

/**
 * The config may list an inventory's host by its address or by its alias, and its settings win.
 * `others` are the config's hosts that the inventory lacks, which only their own names pick.
 */
export function combineHosts(
  inventory: readonly HostEntry[],
  { hosts, groups }: ConfigOptions,
): { listed: HostEntry[]; others: HostEntry[] } {
  const others = new Set(hosts);
  const listed = inventory.map((entry) => {
    const byTarget = findHost(hosts, entry.target);
    const own = byTarget ?? (entry.alias === undefined ? undefined : findHost(hosts, entry.alias));
    if (own) others.delete(own);
    const [{ target } = entry] = byTarget ? selectHosts([byTarget], { names: [entry.target] }) : [];
    return applyGroups({ ...entry, ...own, target, ssh: { ...entry.ssh, ...own?.ssh } }, groups);
  });
  // They have their group's settings already, and its name must not reach beyond the inventory.
  return { listed, others: [...others].map((entry) => ({ ...entry, group: undefined })) };
}
