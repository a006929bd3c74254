import { existsSync } from 'node:fs';
import type { ConnectOptions } from '@winnode/connect';
import { sshOptionsFrom } from '@winnode/connect/command';
import { coreError, definedFields, withoutUndefined, type Logger } from '@winnode/core';
import { networkOptionsFrom, type CommandContext } from '@winnode/core/cli';
import { ignitionSourceFrom } from '@winnode/ignition';
import { confirmOnTerminal } from '@winnode/network/command';
import { drainOptionsFrom, pluginTerminalOf } from '@winnode/node/command';
import {
  joinValuesFrom,
  plainOptions,
  readConfig,
  resolveHosts,
  selectHosts,
  type BootstrapOptions,
  type ConfigOptions,
  type HostEntry,
} from '@winnode/fleet';
import type { Arguments } from './flags.js';
import { combineHosts, inventoryFrom } from './hosts.js';
import { defaultConfig } from './unused-config.js';

type Options = ConfigOptions & Omit<BootstrapOptions, 'hosts'>;

export function labelsFrom(pairs: readonly string[] = []): Record<string, string> {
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

/** A flag beats a host's own settings and its group's, so each host gets it. */
function withFlags(entry: HostEntry, args: Arguments): HostEntry {
  return {
    ...entry,
    ...definedFields(args, [
      'nodeName',
      'nodeIp',
      'hostname',
      'payload',
      'kubernetesVersion',
      'mirror',
      'nodeApiServer',
      'verifyImage',
    ]),
    ...withoutUndefined({
      addresses: args.address?.length ? args.address : undefined,
      downloadOnHost: args.downloadOnHost || undefined,
      taints: args.taint?.length ? args.taint : undefined,
      skip: entry.skip && [...entry.skip, ...(args.skip ?? [])],
    }),
    ...(args.kubernetesVersion !== undefined && { payload: args.payload }),
    labels: { ...entry.labels, ...labelsFrom(args.label) },
  };
}

async function hostsFrom(
  args: Arguments,
  options: Options,
  login: ConnectOptions,
  logger: Logger,
): Promise<HostEntry[]> {
  const withLogin = (entry: HostEntry): HostEntry => ({ ...entry, ssh: { ...entry.ssh, ...login } });
  const inventory = await inventoryFrom(args, logger);
  const { listed, others } = inventory
    ? combineHosts(inventory, options)
    : { listed: options.hosts, others: [] };
  const hosts = [...listed, ...(args.targets.length > 0 ? others : [])].map(withLogin);
  const selection = { names: args.targets, groups: args.group };
  // Standard input can be read only once, and the command itself needs it.
  const isPiped = [
    args.kubeconfig,
    args.tokenFile,
    args.passwordFile,
    args.passphraseFile,
    ...args.identity,
    ...args.extraCa,
  ].includes('-');
  const chosen = isPiped
    ? selectHosts(hosts, selection, { logger })
    : await resolveHosts({ ...options, hosts }, selection, { nodeBeatsGroup: true });
  return chosen.map((entry) => withFlags(withLogin(entry), args));
}

/** A flag or its variable beats the config file, a host's own settings included. */
export async function optionsFrom(args: Arguments, context: CommandContext): Promise<Options> {
  const path = configPathOf(args);
  const config: ConfigOptions = path === undefined ? { hosts: [] } : await readConfig({ path });
  const { connectTimeoutMs, ...login } = sshOptionsFrom(args, context);
  const options: Options = {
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
  return { ...options, hosts: await hostsFrom(args, options, login, context.logger) };
}
