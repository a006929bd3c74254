import { existsSync } from 'node:fs';
import { hostLogger, messageOf, type Logger } from '@winnode/core';
import { readConfig, type ConfigOptions, type HostEntry } from '@winnode/fleet';

export const defaultConfig = 'winnode.yaml';

// The host remembers its name and its address.
const forgottenFields = ['labels', 'taints', 'addresses'] as const;

function withoutUser(target: string): string {
  return target.slice(target.lastIndexOf('@') + 1).toLowerCase();
}

export function findEntry(target: string, listed: readonly HostEntry[]): HostEntry | undefined {
  return (
    listed.find((entry) => entry.target === target) ??
    listed.find((entry) => withoutUser(entry.target) === withoutUser(target)) ??
    listed.find(({ nodeName }) => nodeName === target) ??
    listed.find(({ alias }) => alias?.toLowerCase() === withoutUser(target))
  );
}

function settingsFor(entry: HostEntry, { settings = {}, payload }: ConfigOptions): string[] {
  const own = forgottenFields.filter((field) => entry[field] !== undefined);
  return [...new Set([...Object.keys(settings), ...own, ...(payload ? ['payload'] : [])])];
}

/** Naming a host leaves winnode.yaml unread, and a node loses each setting that a run leaves out. */
export async function warnOfUnusedConfig(hosts: readonly HostEntry[], logger: Logger): Promise<string[]> {
  if (!existsSync(defaultConfig)) return [];
  const config = await readConfig({ path: defaultConfig }).catch((error: unknown) => {
    logger.warn(`${defaultConfig} in this folder is not used, and could not be read. ${messageOf(error)}`);
  });
  return hosts.map(({ target }) => {
    const entry = config && findEntry(target, config.hosts);
    if (!entry) return '';
    const lost = settingsFor(entry, config);
    const loss = lost.length > 0 ? ` The node would be without its ${lost.join(', ')}.` : '';
    const warning = `${defaultConfig} lists this host, but is not used when hosts are named.${loss} To use it, pass -c ${defaultConfig}.`;
    hostLogger(logger, target).warn(warning);
    return warning;
  });
}
