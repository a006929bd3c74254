import { coreError, labelOf, parseYaml, readText, validate, type TextSource } from '@winnode/core';
import { z } from 'zod';
import type { HostEntry } from '../options.js';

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
    if (/[\s,;]/.test(target.slice(target.lastIndexOf('@') + 1)) || /[,;=]/.test(target)) {
      throw coreError('BAD_INPUT', `${label}, line ${index + 1}, is not one [user@]host[:port].`, {
        hint: 'Put one target on each line. Settings for a host go in winnode.yaml.',
      });
    }
    return [{ target }];
  });
}

/** Reads one target a line, or the windows-instances ConfigMap as `oc get -o yaml` prints it. */
export async function readInventory(source: TextSource): Promise<HostEntry[]> {
  const label = labelOf(source, 'The inventory');
  const text = await readText(source, 'The inventory');
  if (!/^[ \t]*(?:\{|"?(?:apiVersion|kind)"?: ?["A-Za-z])/m.test(text)) return hostsFromList(text, label);
  const parsed = await parseYaml(text, label);
  const isList = typeof parsed === 'object' && parsed !== null && 'items' in parsed;
  const { data } = isList
    ? validate(configMapList, parsed, label).items[0]
    : validate(configMap, parsed, label);
  return hostsFromInstances(data ?? {}, label);
}
