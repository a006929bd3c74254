import { dirname } from 'node:path';
import {
  coreError,
  isMapping,
  labelOf,
  parseYaml,
  readText,
  validate,
  type Logger,
  type TextSource,
} from '@winnode/core';
import { z } from 'zod';
import type { HostEntry } from '../options.js';
import { entriesOf } from './ansible/entries.js';
import type { Groups } from './ansible/groups.js';
import { parseIni } from './ansible/ini.js';
import { withAllVariables } from './ansible/variable-files.js';
import { isAnsibleYaml, parseAnsibleYaml } from './ansible/yaml.js';
import { inventoryError } from './inventory-terms.js';
import { hostsFromTerraform, isAllOutputs } from './terraform.js';

const configMap = z.looseObject({
  kind: z.literal('ConfigMap'),
  data: z.record(z.string(), z.string()).nullish(),
});
const configMapList = z.looseObject({
  items: z.tuple([configMap], 'expected one ConfigMap, windows-instances'),
});

/** The entries of WMCO's windows-instances ConfigMap: an address, and `username=NAME`. */
export function hostsFromInstances(
  data: Readonly<Record<string, string>>,
  label = 'windows-instances',
): HostEntry[] {
  return Object.entries(data).map(([address, value]) => {
    const user = /^\s*username\s*=\s*(\S(?:.*\S)?)\s*$/i.exec(value)?.[1];
    if (user === undefined)
      throw coreError('BAD_INPUT', `${label}: the value of ${address} must be username=NAME.`);
    return { target: `${user}@${address}` };
  });
}

function hostsFromList(text: string, label: string): HostEntry[] {
  return text.split('\n').flatMap((line, index) => {
    const target = line
      .replace(/(?:^|\s)#.*/, '')
      .trim()
      .replace(/^-\s+/, '');
    if (target === '' || target === '---') return [];
    // A Windows user's name may hold a space, but a host's may not.
    if (/[\s,;]/.test(target.slice(target.lastIndexOf('@') + 1)) || /[,;]/.test(target)) {
      throw coreError('BAD_INPUT', `${label}, line ${index + 1}, is not one [user@]host[:port].`, {
        hint: 'Put one target on each line. Settings for a host go in winnode.yaml.',
      });
    }
    return [{ target }];
  });
}

const listHint = 'Give what `ansible-inventory -i FILE --list` prints for it.';

const refusedKinds: readonly [RegExp, problem: string, hint: string][] = [
  [/^\$ANSIBLE_VAULT/, 'is encrypted', listHint],
  [/^plugin: /m, 'is the config of an Ansible plugin', listHint],
  [/^\[[\w.-]+\.(?:hosts|vars)\b/m, 'is TOML', listHint],
  [/^"?version"?: /m, 'looks like a winnode.yaml', 'Pass it with -c.'],
  [
    /^[\w-]+ = (?:[[{"<]|to(?:list|map|set)\()/,
    'is what `terraform output` prints without -json',
    'Add -json.',
  ],
];
const yamlShape = /^(?:[{"]|\[\s*["{\]]|\[[^\]\n]*,)|^[ \t]*(?:- +)?["']?[\w.-]+["']?:(?:\s|$)/m;
// A section, a variable, a range or a comment. A plain list has brackets only around an IPv6 address.
const iniShape = /=|^[ \t]*;|\[(?![\da-f]*:[\da-f]*:[\da-f:.]*(?:%\w+)?\](?::\d+)?\s*$)|\w\[/im;

function hostsFromConfigMap(parsed: object, label: string): HostEntry[] {
  const { data } =
    'items' in parsed ? validate(configMapList, parsed, label).items[0] : validate(configMap, parsed, label);
  return hostsFromInstances(data ?? {}, label);
}

/**
 * Reads one target a line, an Ansible inventory, `terraform output -json`, or WMCO's windows-instances ConfigMap.
 * Of Ansible's and Terraform's hosts it gives the Windows machines, and tells the logger what it leaves out.
 */
export async function readInventory(
  source: TextSource,
  { logger }: { logger?: Logger } = {},
): Promise<HostEntry[]> {
  const label = labelOf(source, 'The inventory');
  const text = await readText(source, 'The inventory');
  const bare = text.replace(/(?:^|[ \t])#.*/gm, '').trim();
  if (text.startsWith('#!')) throw inventoryError(label, 'is a program', listHint);
  if (bare === '') throw inventoryError(label, 'is empty', 'Put one [user@]host[:port] on each line.');
  const [, problem, hint] = refusedKinds.find(([shape]) => shape.test(bare)) ?? [];
  if (problem) throw inventoryError(label, problem, hint);

  async function fromAnsible(groups: Groups): Promise<HostEntry[]> {
    const folder = 'path' in source && source.path !== '-' ? dirname(source.path) : undefined;
    return entriesOf(await withAllVariables(groups.hosts(), folder, logger), label, logger);
  }
  if (!yamlShape.test(bare.replace(/^[ \t]*;.*/gm, '')))
    return iniShape.test(bare) ? fromAnsible(parseIni(text, label)) : hostsFromList(text, label);

  const parsed = await parseYaml(text, label);
  if (isMapping(parsed) && !isAllOutputs(parsed)) {
    if ('kind' in parsed || 'apiVersion' in parsed) return hostsFromConfigMap(parsed, label);
    if (isAnsibleYaml(parsed)) return fromAnsible(parseAnsibleYaml(parsed, label));
  }
  return hostsFromTerraform(parsed, label, logger);
}
