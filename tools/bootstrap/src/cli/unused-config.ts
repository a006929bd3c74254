import { existsSync } from 'node:fs';
import { hostLogger, messageOf, type Logger } from '@winnode/core';
import { findHost, readConfig, type ConfigOptions, type HostEntry } from '@winnode/fleet';

export const defaultConfig = 'winnode.yaml';

// The host remembers its name and its address, and the rest shape no node.
const harmlessFields = [
  'target',
  'ssh',
  'group',
  'nodeName',
  'nodeIp',
  'hostname',
  'nodeApiServer',
  'mirror',
  'downloadOnHost',
  'skip',
  'verifyImage',
];

function settingsFor(entry: HostEntry, { settings = {}, payload }: ConfigOptions): string[] {
  const own = Object.keys(entry).filter((field) => !harmlessFields.includes(field));
  return [...new Set([...Object.keys(settings), ...own, ...(payload ? ['payload'] : [])])];
}

function warningFor(target: string, config: ConfigOptions): string {
  const entry = findHost(config.hosts, target);
  if (!entry && !Object.hasOwn(config.groups ?? {}, target)) return '';
  const lost = entry ? settingsFor(entry, config) : [];
  const loss = lost.length > 0 ? ` The node would be without its ${lost.join(', ')}.` : '';
  const mention = entry ? 'lists this host' : 'has a group of this name';
  return `${defaultConfig} ${mention}, but is not used when hosts are named.${loss} To use it, pass -c ${defaultConfig}.`;
}

/** Naming a host leaves winnode.yaml unread, and a node loses each setting that a run leaves out. */
export async function warnOfUnusedConfig(hosts: readonly HostEntry[], logger: Logger): Promise<string[]> {
  if (!existsSync(defaultConfig)) return [];
  const config = await readConfig({ path: defaultConfig }).catch((error: unknown) => {
    logger.warn(`${defaultConfig} in this folder is not used, and could not be read. ${messageOf(error)}`);
  });
  return hosts.map(({ target }) => {
    const warning = config ? warningFor(target, config) : '';
    if (warning) hostLogger(logger, target).warn(warning);
    return warning;
  });
}
