import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { ConnectOptions } from '@winnode/connect';
import {
  coreError,
  definedFields,
  labelOf,
  parseDuration,
  parseYaml,
  readText,
  validate,
  withoutUndefined,
  type TextSource,
} from '@winnode/core';
import { ignitionSourceFrom } from '@winnode/ignition';
import { nodeSettingsSchema, type NodeSettings } from '@winnode/render';
import type { DisruptionOptions, HostEntry, HostSettings, JoinValues, NodeOptions } from '../options.js';
import { applyGroups } from './groups.js';
import { configSchema, type Config, type GroupConfig } from './schema.js';

/** A config file as the options that every command takes. Each host has its group's settings already. */
export type ConfigOptions = Omit<NodeOptions, 'hosts'> & DisruptionOptions & { hosts: HostEntry[] };

/** They have the same name and value as a config field, as a flag and as an option. */
export const plainOptions = [
  'context',
  'nodeApiServer',
  'kubernetesVersion',
  'mirror',
  'parallel',
  'maxUnavailable',
  'verifyImage',
] as const;

type Locate = (path: string) => string;

export function joinValuesFrom(
  server: string | undefined,
  tokenFile: string | undefined,
  caHashes: string[],
): JoinValues | undefined {
  if (tokenFile !== undefined) return { server: server ?? '', token: { path: tokenFile }, caHashes };
  if (server === undefined && caHashes.length === 0) return undefined;
  throw coreError('USAGE', 'A join line has three values: the server, the token file and the CA hash.', {
    hint: 'Give --token-file (in a config: tokenFile), which may hold the whole line, or a kubeconfig.',
  });
}

function sshFrom(given: NonNullable<Config['ssh']> & { hostKey?: string }, locate: Locate): ConnectOptions {
  const {
    user,
    jump,
    hostKey,
    hostKeyPolicy,
    identity,
    sshConfig,
    knownHosts,
    passwordFile,
    passphraseFile,
    connectTimeout,
  } = given;
  return withoutUndefined({
    user,
    jump,
    hostKey,
    hostKeyPolicy,
    identity: identity === undefined ? undefined : [identity].flat().map(locate),
    sshConfig: sshConfig === 'none' ? sshConfig : sshConfig && locate(sshConfig),
    knownHosts: knownHosts && locate(knownHosts),
    password: passwordFile === undefined ? undefined : { path: locate(passwordFile) },
    passphrase: passphraseFile === undefined ? undefined : { path: locate(passphraseFile) },
    connectTimeoutMs:
      connectTimeout === undefined ? undefined : parseDuration(connectTimeout, 'ssh.connectTimeout'),
  });
}

/** The node's settings of the top level, of a group or of a host. */
function settingsFrom(level: GroupConfig, locate: Locate): NodeSettings {
  const own = Object.entries(level).filter(([key]) => Object.hasOwn(nodeSettingsSchema.shape, key));
  const located = <Content>(value: string | Content): string | Content =>
    typeof value === 'string' ? locate(value) : value;
  return withoutUndefined({
    ...Object.fromEntries(own),
    trustedCas: level.trustedCas?.map(located),
    pullSecret: located(level.pullSecret),
    cloudKubeconfig: located(level.cloudKubeconfig),
  });
}

function filesFrom(paths: string | string[] | undefined, locate: Locate): TextSource[] | undefined {
  return paths === undefined ? undefined : [paths].flat().map((path) => ({ path: locate(path) }));
}

function inputFrom(level: GroupConfig, locate: Locate): Omit<HostSettings, keyof NodeSettings> {
  return withoutUndefined({
    ...definedFields(level, [
      'nodeApiServer',
      'kubernetesVersion',
      'mirror',
      'downloadOnHost',
      'skip',
      'verifyImage',
    ]),
    payload: level.payload && locate(level.payload),
    authorizedKeys: filesFrom(level.authorizedKeys, locate),
  });
}

function groupFrom(level: GroupConfig, locate: Locate): HostSettings {
  return { ssh: sshFrom(level, locate), ...settingsFrom(level, locate), ...inputFrom(level, locate) };
}

function hostFrom(host: NonNullable<Config['hosts']>[number], locate: Locate): HostEntry {
  if (typeof host === 'string') return { target: host };
  const own = definedFields(host, ['group', 'hostname', 'addresses']);
  return { target: host.target, ...own, ...groupFrom(host, locate) };
}

function optionsFrom(config: Config, locate: Locate): ConfigOptions {
  const file = (path: string | undefined): TextSource | undefined =>
    path === undefined ? undefined : { path: locate(path) };
  const ignition = config.ignition === undefined ? undefined : ignitionSourceFrom(config.ignition);
  const groups =
    config.groups &&
    Object.fromEntries(
      Object.entries(config.groups).map(([name, group]) => [name, groupFrom(group ?? {}, locate)]),
    );
  return {
    ...definedFields(config, [...plainOptions, 'verify']),
    ...inputFrom(config, locate),
    ...withoutUndefined({
      kubeconfig: file(config.kubeconfig),
      join: joinValuesFrom(
        config.server,
        config.tokenFile && locate(config.tokenFile),
        [config.caHash ?? []].flat(),
      ),
      ignition: ignition && 'path' in ignition ? file(ignition.path) : ignition,
      ignitionCa: file(config.ignitionCa),
      extraCas: filesFrom(config.extraCas, locate),
      groups,
      timeoutMs: config.timeout === undefined ? undefined : parseDuration(config.timeout, 'timeout'),
    }),
    ssh: sshFrom(config.ssh ?? {}, locate),
    settings: settingsFrom(config, locate),
    hosts: (config.hosts ?? []).map((host) => applyGroups(hostFrom(host, locate), groups)),
  };
}

/** A key with nothing after it, such as `hosts:` above a list that is commented out, means that it is not set. */
function withoutEmptyFields(value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== null));
}

/** Reads winnode.yaml. Paths in it start in its own folder, or for a config in memory at `baseDir`. */
export async function readConfig(
  source: TextSource,
  { baseDir }: { baseDir?: string } = {},
): Promise<ConfigOptions> {
  const label = labelOf(source, 'The config');
  const parsed = await parseYaml(await readText(source, 'The config'), label);
  if (parsed === undefined)
    throw coreError('BAD_INPUT', `${label} is empty.`, { hint: 'Start it with "version: 1".' });
  const hint = "Check the field's exact name and its type. See docs/reference.md for every field.";
  const config = validate(configSchema, withoutEmptyFields(parsed), label, hint);
  const folder = baseDir ?? ('path' in source ? dirname(source.path) : '.');
  return optionsFrom(config, (path) =>
    /^~[\\/]/.test(path) ? join(homedir(), path.slice(2)) : resolve(folder, path),
  );
}
