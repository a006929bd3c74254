import { dirname } from 'node:path';
import { coreError, definedFields, labelOf, parseYaml, readText, validate } from '@winnode/core';
import { z } from 'zod';
import { loadSettings, type LoadedSettings } from './load-settings.js';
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

const hostEntries = z.looseObject({
  hosts: z
    .array(
      z.union([
        z.string().transform((target) => ({ target })),
        nodeSettingsSchema
          .pick({ nodeName: true, nodeIp: true, labels: true, taints: true })
          .extend({ target: z.string(), hostname: z.string().optional() })
          .strip(),
      ]),
    )
    .nullish(),
});

type HostEntry = Pick<LoadedSettings, 'nodeName' | 'nodeIp' | 'labels' | 'taints'> & {
  target: string;
  hostname?: string;
};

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

/** The node's settings in a winnode.yaml, with those of its own entry. The other fields belong to `winnode bootstrap`. */
export async function readSettings(
  path: string,
  connected: Connected,
  nodeName: string | undefined,
): Promise<LoadedSettings & { hostname?: string; warning?: string }> {
  const label = labelOf({ path }, 'The config');
  const content = (await parseYaml(await readText({ path }, 'The config'), label)) ?? {};
  const own = isObject(content)
    ? filterKeys(content, (key) => Object.hasOwn(nodeSettingsSchema.shape, key))
    : content;
  const shared = await loadSettings(validate(nodeSettingsSchema, own, label), { baseDir: dirname(path) });

  const entries: HostEntry[] = validate(hostEntries, content, label).hosts ?? [];
  const entry = findEntry(entries, connected, nodeName);
  if (entry) {
    const fields = definedFields(entry, ['nodeName', 'nodeIp', 'taints', 'hostname']);
    return { ...shared, ...fields, labels: { ...shared.labels, ...entry.labels } };
  }
  if (entries.every((each) => Object.keys(each).length === 1)) return shared;
  const warning = `No host in ${path} is ${connected.target ?? connected.facts.hostName}, so the node gets no host's own name, labels or taints.`;
  return { ...shared, warning };
}
