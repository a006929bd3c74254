import { dirname } from 'node:path';
import { coreError, definedFields, labelOf, parseYaml, readText, validate } from '@winnode/core';
import { applyGroups, type HostEntry } from '@winnode/fleet';
import { z } from 'zod';
import { loadSettings, locate, type LoadedSettings } from './load-settings.js';
import { mergeSettings } from './merge-settings.js';
import type { RenderInput } from './node-context.js';
import { nodeSettingsSchema } from './settings.js';
import { filterKeys, isObject } from './values.js';

const factsFile = z.object({
  target: z.string().optional(),
  facts: z.object({
    hostName: z.string(),
    dnsSuffix: z.string(),
    cloudName: z.string().optional(),
    addresses: z.array(z.string()),
    primaryAddress: z.union([z.ipv4(), z.ipv6()]).optional(),
    memoryBytes: z.number(),
    os: z.object({ build: z.number() }),
  }),
});

const level = z.object({
  ...nodeSettingsSchema.shape,
  payload: z.string().optional(),
  kubernetesVersion: z.string().optional(),
  nodeApiServer: z.string().optional(),
});

const configFile = level.extend({
  groups: z
    .record(
      z.string(),
      level.nullable().transform((group) => group ?? {}),
    )
    .optional(),
  hosts: z
    .array(
      z.union([
        z.string().transform((target) => ({ target })),
        level.extend({ target: z.string(), hostname: z.string().optional(), group: z.string().optional() }),
      ]),
    )
    .optional(),
});

/** What `winnode connect --json` printed. */
interface Connected {
  target?: string;
  facts: RenderInput['facts'];
}

export async function readFacts(path: string): Promise<Connected> {
  const label = labelOf({ path }, 'The facts file');
  const content = await parseYaml(await readText({ path }, 'The facts file'), label);
  const hint = 'Make it with `winnode connect TARGET --json > FILE`.';
  if (isObject(content) && content.ok === false) {
    throw coreError('BAD_INPUT', `${label} holds the error of a failed \`winnode connect\`.`, { hint });
  }
  return validate(factsFile, content, label, hint);
}

function findEntry(
  entries: HostEntry[],
  { target, facts }: Connected,
  nodeName: string | undefined,
): HostEntry | undefined {
  const withoutUser = (text = ''): string => text.slice(text.lastIndexOf('@') + 1).toLowerCase();
  const { hostName, dnsSuffix, addresses } = facts;
  const names = [target, nodeName, hostName, `${hostName}.${dnsSuffix}`, ...addresses]
    .filter(Boolean)
    .map(withoutUser);
  const isNamed = (name: string) => (entry: HostEntry) =>
    [entry.target, entry.nodeName, entry.hostname].map(withoutUser).includes(name);
  return names.map((name) => entries.find(isNamed(name))).find(Boolean);
}

export interface Configured
  extends LoadedSettings, Pick<HostEntry, 'hostname' | 'payload' | 'nodeApiServer'> {
  warning?: string;
}

/** The node's settings in a winnode.yaml, with those of its group and its own entry. The other fields belong to `winnode bootstrap`. */
export async function readSettings(
  path: string,
  connected: Connected,
  nodeName: string | undefined,
): Promise<Configured> {
  const label = labelOf({ path }, 'The config');
  const content = (await parseYaml(await readText({ path }, 'The config'), label)) ?? {};
  const given = isObject(content) ? filterKeys(content, (key) => content[key] !== null) : content;
  const { groups, hosts = [], ...shared } = validate(configFile, given, label);
  const entry = findEntry(hosts, connected, nodeName);
  const own: Partial<HostEntry> = entry ? applyGroups(entry, groups) : {};
  const all = mergeSettings(shared, own);
  const { payload } = own.kubernetesVersion === undefined ? all : own;
  const baseDir = dirname(path);
  const configured = {
    ...(await loadSettings(all, { baseDir })),
    ...definedFields(all, ['hostname', 'nodeApiServer']),
    ...(payload && { payload: locate(payload, baseDir) }),
  };
  if (entry || hosts.every((each) => Object.keys(each).length === 1)) return configured;
  const warning = `No host in ${path} is ${connected.target ?? connected.facts.hostName}, so the node gets the settings of no host and no group.`;
  return { ...configured, warning };
}
