import { existsSync } from 'node:fs';
import { sshOptionsFrom } from '@winnode/connect/command';
import { coreError, definedFields, labelOf, withoutUndefined } from '@winnode/core';
import { networkOptionsFrom, type CommandContext } from '@winnode/core/cli';
import { ignitionSourceFrom } from '@winnode/ignition';
import { confirmOnTerminal } from '@winnode/network/command';
import { drainOptionsFrom, pluginTerminalOf } from '@winnode/node/command';
import {
  joinValuesFrom,
  plainOptions,
  readConfig,
  readInventory,
  type BootstrapOptions,
  type ConfigOptions,
  type HostEntry,
} from '@winnode/fleet';
import type { Arguments } from './flags.js';
import { defaultConfig, findEntry } from './unused-config.js';

/** A named host keeps its settings from the config, which is what makes a retry of some hosts exact. */
function pick(named: HostEntry, listed: readonly HostEntry[]): HostEntry {
  const match = findEntry(named.target, listed);
  if (!match) return named;
  const user = named.target.slice(0, named.target.lastIndexOf('@') + 1);
  return {
    ...match,
    target: user ? user + match.target.slice(match.target.lastIndexOf('@') + 1) : match.target,
  };
}

/** The config may list an inventory's host by its address or by its alias, and its settings win. */
function withConfigured(entry: HostEntry, configured: readonly HostEntry[]): HostEntry {
  const ofAlias = entry.alias === undefined ? undefined : findEntry(entry.alias, configured);
  const own = findEntry(entry.target, configured)
    ? pick(entry, configured)
    : { ...ofAlias, target: entry.target };
  return { ...entry, ...own, ssh: { ...entry.ssh, ...own.ssh } };
}

async function hostsFrom(
  args: Arguments,
  configured: HostEntry[],
  { logger }: CommandContext,
): Promise<HostEntry[]> {
  const source = args.inventory === undefined ? undefined : { path: args.inventory };
  const inventory = source && (await readInventory(source, { logger }));
  if (source && inventory?.length === 0 && args.targets.length === 0)
    throw coreError('BAD_INPUT', `${labelOf(source, 'The inventory')} lists no Windows host.`);
  const listed = inventory?.map((entry) => withConfigured(entry, configured)) ?? configured;
  return args.targets.length > 0
    ? args.targets.map((target) => pick({ target }, findEntry(target, listed) ? listed : configured))
    : listed;
}

function labelsFrom(pairs: readonly string[] = []): Record<string, string> {
  return Object.fromEntries(
    pairs.map((pair) => {
      if (!pair.includes('=')) throw coreError('USAGE', `--label takes KEY=VALUE, not "${pair}".`);
      return [pair.slice(0, pair.indexOf('=')), pair.slice(pair.indexOf('=') + 1)];
    }),
  );
}

/** Either way of reaching the cluster, given as flags, replaces the config's. */
function clusterFrom(args: Arguments): Pick<ConfigOptions, 'kubeconfig' | 'join'> {
  const join = joinValuesFrom(args.server, args.tokenFile, args.caHash);
  const kubeconfig = args.kubeconfig === undefined ? undefined : { path: args.kubeconfig };
  return (join ?? kubeconfig) ? { join, kubeconfig } : {};
}

export function configPathOf({ config, targets, inventory }: Arguments): string | undefined {
  const namesNoHost = targets.length === 0 && inventory === undefined;
  return config ?? (namesNoHost && existsSync(defaultConfig) ? defaultConfig : undefined);
}

/** A flag or its variable beats the config file, a host's own settings included. */
export async function optionsFrom(
  args: Arguments,
  context: CommandContext,
): Promise<ConfigOptions & Omit<BootstrapOptions, 'hosts'>> {
  const path = configPathOf(args);
  const config: ConfigOptions = path === undefined ? { hosts: [] } : await readConfig({ path });

  const { connectTimeoutMs, ...ssh } = sshOptionsFrom(args, context);
  const ownFlags = withoutUndefined({
    nodeName: args.nodeName,
    nodeIp: args.nodeIp,
    hostname: args.hostname,
    addresses: args.address?.length ? args.address : undefined,
    taints: args.taint?.length ? args.taint : undefined,
  });
  const hosts = (await hostsFrom(args, config.hosts, context)).map((entry) => ({
    ...entry,
    ...ownFlags,
    labels: { ...entry.labels, ...labelsFrom(args.label) },
    ssh: { ...entry.ssh, ...ssh },
  }));
  return {
    ...config,
    ...definedFields(args, [
      ...plainOptions,
      'payload',
      'cacheDir',
      'replace',
      'allowDowngrade',
      'setupNetwork',
    ]),
    ...definedFields(context, ['logger', 'onProgress', 'signal', 'dryRun', 'timeoutMs']),
    ...withoutUndefined({
      ignition: args.ignition === undefined ? undefined : ignitionSourceFrom(args.ignition),
      ignitionCa: args.ca === undefined ? undefined : { path: args.ca },
      readyTimeoutMs: args.readyTimeout,
      rebootTimeoutMs: args.rebootTimeout,
      verify: args.verify || undefined,
    }),
    // A version on the command line asks for a download, whatever folder the config names.
    ...(args.kubernetesVersion !== undefined && { payload: args.payload }),
    ...clusterFrom(args),
    confirmNetwork: (planned) => confirmOnTerminal(planned, context),
    terminal: pluginTerminalOf(context),
    hosts,
    ssh: {
      ...withoutUndefined({ connectTimeoutMs }),
      ...config.ssh,
      ...withoutUndefined({ connectTimeoutMs: args.connectTimeout }),
    },
    extraCas: [...(config.extraCas ?? []), ...(networkOptionsFrom(args).extraCas ?? [])],
    skip: [...(config.skip ?? []), ...(args.skip ?? [])],
    drain: {
      ...drainOptionsFrom(args as Parameters<typeof drainOptionsFrom>[0]),
      force: args.force,
      timeoutMs: args.drainTimeout,
    },
  };
}
