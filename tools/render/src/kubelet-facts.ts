import { parse } from 'yaml';
import text from '../../../payload/kubelet.yaml';
import { compareMinor } from './values.js';

const facts = parse(text) as {
  oldest: string;
  removedFlags: Record<string, string>;
  linuxFields: string;
  fields: Record<string, string>;
  gatedFields: Record<string, [gate: string, onFrom: string]>;
  addedFields: Record<string, string>;
};

export const oldestKubelet = facts.oldest;
export const gatedFields = facts.gatedFields;
export const linuxFields: readonly string[] = facts.linuxFields.split(' ');

const eachField = (lists: Record<string, string>): [field: string, heading: string][] =>
  Object.entries(lists).flatMap(([heading, list]) =>
    list.split(' ').map((field): [string, string] => [field, heading]),
  );

export const fieldTypes: ReadonlyMap<string, string> = new Map(eachField(facts.fields));
const fieldAdditions = new Map(eachField(facts.addedFields));

/** The release that added a field, if a kubelet of this version lacks it. */
export function fieldAddedIn(field: string, kubeletVersion: string): string | undefined {
  const addition = fieldAdditions.get(field);
  return addition !== undefined && compareMinor(kubeletVersion, addition) < 0 ? addition : undefined;
}

/** The release that removed a flag, if a kubelet of this version lacks it. */
export function flagRemovedIn(flag: string, kubeletVersion: string): string | undefined {
  const removal = Object.hasOwn(facts.removedFlags, flag) ? facts.removedFlags[flag] : undefined;
  return removal !== undefined && compareMinor(kubeletVersion, removal) >= 0 ? removal : undefined;
}
