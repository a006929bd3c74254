// The folders group_vars and host_vars beside an inventory, where most people keep their logins.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { parseYaml, readText, systemCodeOf, unreadableError, validate, type Logger } from '@winnode/core';
import { z } from 'zod';
import type { AnsibleHost, Variables } from './groups.js';

export const vaultHeader = '$ANSIBLE_VAULT';

const extensions = ['', '.yml', '.yaml', '.json'];
const fileSchema = z.record(z.string(), z.unknown()).optional();

/** Undefined for what is no folder. */
function list(path: string): Promise<string[] | undefined> {
  return readdir(path).catch((cause: unknown) => {
    if (['ENOENT', 'ENOTDIR'].includes(systemCodeOf(cause) ?? '')) return undefined;
    throw unreadableError(`The folder ${path}`, cause);
  });
}

async function readVariables(path: string, logger: Logger | undefined): Promise<Variables> {
  const names = await list(path);
  if (names) {
    let merged = {};
    for (const name of names.sort().filter((each) => /^[^.](?:[^.]*|.*\.(?:ya?ml|json))(?<!~)$/.test(each)))
      merged = { ...merged, ...(await readVariables(join(path, name), logger)) };
    return merged;
  }
  const label = `The variable file ${path}`;
  const text = await readText({ path }, 'The variable file');
  if (!text.startsWith(vaultHeader)) return validate(fileSchema, await parseYaml(text, label), label) ?? {};
  logger?.warn(`${label} is encrypted, so its variables are not used.`);
  return {};
}

async function readFolder(
  folder: string,
  names: string[],
  logger: Logger | undefined,
): Promise<Map<string, Variables>> {
  const entries = new Set(await list(folder));
  const found = new Map<string, Variables>();
  for (const name of new Set(names)) {
    const entry = extensions.map((extension) => name + extension).find((each) => entries.has(each));
    if (entry) found.set(name, await readVariables(join(folder, entry), logger));
  }
  return found;
}

/** Each host with all of its variables, by Ansible's precedence. */
export async function withAllVariables(
  hosts: AnsibleHost[],
  folder: string | undefined,
  logger?: Logger,
): Promise<AnsibleHost[]> {
  const read = async (
    name: string,
    members: { name: string }[],
  ): Promise<Map<string, Variables> | undefined> =>
    folder === undefined
      ? undefined
      : readFolder(
          join(folder, name),
          members.map((member) => member.name),
          logger,
        );
  const ofGroups = await read(
    'group_vars',
    hosts.flatMap(({ groups }) => groups),
  );
  const ofHosts = await read('host_vars', hosts);
  return hosts.map((host) => {
    const layers = [
      ...host.groups.map(({ variables }) => variables),
      ...host.groups.map(({ name }) => ofGroups?.get(name)),
      host.variables,
      ofHosts?.get(host.name),
    ];
    return { ...host, variables: Object.fromEntries(layers.flatMap((layer) => Object.entries(layer ?? {}))) };
  });
}
