import { coreError, type ProxySettings } from '@winnode/core';
import { proxyVariables } from './configs/proxy.js';
import { flagRemovedIn } from './kubelet-facts.js';
import { kubeletMaySet } from './labels.js';
import { logRunnerFlags } from './log-rotation.js';
import type { NodeContext } from './node-context.js';
import { phases, type NodeService } from './node-spec.js';
import { serviceExe, type Part, type PartService } from './profile.js';

type Variables = Record<string, string | undefined>;

export interface ServiceContext extends NodeContext {
  /** The path of each generated file that this node has, by its name in the profile. */
  configPaths: Record<string, string>;
  proxy: ProxySettings | undefined;
}

const restartAfterMs = [10_000, 30_000, 60_000];

/** winnode relies on these flags' values. Some can be changed through a setting. */
const reservedFlags = new Map([
  ['config', 'kubelet'],
  ['hostname-override', 'nodeName'],
  ['node-ip', 'nodeIp'],
  ['node-labels', 'labels'],
  ['register-with-taints', 'taints'],
  ...['kubeconfig', 'bootstrap-kubeconfig', 'cert-dir', 'windows-service'].map((flag) => [flag, ''] as const),
]);

const flagName = (argument: string): string => argument.replace(/^-+|=.*/g, '').replaceAll('_', '-');

function variablesOf({ cluster, profile, nodeName, nodeIp, labels, configPaths }: ServiceContext): Variables {
  const ownLabels = Object.entries(labels).filter(([key]) => kubeletMaySet(key));
  return {
    ...Object.fromEntries(Object.entries(configPaths).map(([name, path]) => [`config.${name}`, path])),
    nodeName,
    nodeIp,
    nodeLabels: ownLabels.map(([key, value]) => `${key}=${value}`).join(','),
    apiServer: cluster.apiServer,
    vxlanPort: cluster.vxlanPort?.toString(),
    verbosity: cluster.kubeletVerbosity,
    cloudProvider: cluster.cloudProvider,
    cloudKubeconfig: configPaths.cloudKubeconfig ?? profile.paths.kubeconfig,
    credentialProviderFolder: configPaths.credentialProvider && profile.paths.installFolder,
  };
}

function expand(args: string[], variables: Variables): string[] {
  return args.flatMap((argument) => {
    const [placeholder, name = ''] = /\$\{([\w.]+)\}/.exec(argument) ?? [];
    if (placeholder === undefined) return [argument];
    const value = variables[name];
    return value ? [argument.replace(placeholder, () => value)] : [];
  });
}

function withUserFlags(
  args: string[],
  { settings: { kubeletArgs = [] }, kubeletVersion }: NodeContext,
): string[] {
  const names = kubeletArgs.map(flagName);
  for (const name of names) {
    const removal = flagRemovedIn(name, kubeletVersion);
    const setting = reservedFlags.get(name);
    if (removal === undefined && setting === undefined) continue;
    const reason = removal
      ? `was removed in ${removal}, and kubelet ${kubeletVersion} would not start`
      : 'is set by winnode';
    throw coreError('BAD_INPUT', `kubeletArgs: --${name} ${reason}.`, {
      hint: setting ? `Use the setting ${setting}.` : 'Remove it from the config.',
    });
  }
  return [...args.filter((argument) => !names.includes(flagName(argument))), ...kubeletArgs];
}

function defineService(part: Part, service: PartService, context: ServiceContext): NodeService {
  const { phase, description, dependsOn, allowPorts, logFile, startUpLog, underLogRunner } = service;
  const [program] = part.programs;
  const profileArgs = expand(service.args, { ...variablesOf(context), logFile });
  const args = part.name === 'kubelet' ? withUserFlags(profileArgs, context) : profileArgs;
  const configs = (service.reads ?? []).filter((path) => Object.values(context.configPaths).includes(path));
  const env = Object.entries(service.env ?? {}).flatMap(([name, text]) =>
    expand([text], variablesOf(context)).map((value) => [name, value] as const),
  );
  return {
    name: part.name,
    phase,
    exe: serviceExe(context.profile, part),
    args: underLogRunner ? [...logRunnerFlags(logFile, context), program, ...args] : args,
    description: `${description} (set up by winnode)`,
    start: 'auto',
    dependsOn: dependsOn ?? [],
    env: {
      ...(service.usesProxy && context.proxy && proxyVariables(context.proxy)),
      ...Object.fromEntries(env),
    },
    allowPorts: allowPorts ?? [],
    restartAfterMs: [...restartAfterMs],
    logFile,
    ...(startUpLog && { startUpLog }),
    reads: underLogRunner ? [program, ...configs] : configs,
  };
}

export function defineServices(parts: Part[], context: ServiceContext): NodeService[] {
  return parts
    .flatMap((part) => (part.service ? [defineService(part, part.service, context)] : []))
    .sort((a, b) => phases.indexOf(a.phase) - phases.indexOf(b.phase));
}
