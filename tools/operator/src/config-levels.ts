// The top level, the groups and the hosts of a config can each hold a node's settings.
import type { ConfigOptions, HostSettings } from '@winnode/fleet';

export function levelsOf(config: ConfigOptions): HostSettings[] {
  return [{ ...config.settings, ...config }, ...Object.values(config.groups ?? {}), ...config.hosts];
}

export function pathsOf(sources: readonly unknown[]): string[] {
  return sources
    .map((source) => (typeof source === 'object' && source && 'path' in source ? source.path : source))
    .filter((path) => typeof path === 'string');
}

/** The files whose contents go to a node. */
export function nodeFilesOf({
  trustedCas = [],
  authorizedKeys = [],
  pullSecret,
  cloudKubeconfig,
}: HostSettings): string[] {
  return pathsOf([...trustedCas, ...authorizedKeys, pullSecret, cloudKubeconfig]);
}
