// A YAML inventory, or the JSON of `ansible-inventory --list`, which has lists of names where YAML has maps.
import { isMapping, validate } from '@winnode/core';
import { z } from 'zod';
import { Groups, type Variables } from './groups.js';

interface Group {
  hosts?: Record<string, Variables | null> | null;
  children?: Record<string, Group | null> | null;
  vars?: Variables | null;
}

function byName<Value>(value: z.ZodType<Value>): z.ZodType<Record<string, Value | null> | null | undefined> {
  const asMap = (given: unknown): unknown => {
    const names = [given].flat();
    return names.every((name) => typeof name === 'string')
      ? Object.fromEntries(names.map((name) => [name, null]))
      : given;
  };
  return z.preprocess(asMap, z.record(z.string(), value.nullable()).nullish());
}

const variables = z.record(z.string(), z.unknown());
const group: z.ZodType<Group> = z.preprocess(
  (given) => (Array.isArray(given) ? { hosts: given } : given),
  z.strictObject({
    hosts: byName(variables),
    children: byName(z.lazy(() => group)),
    vars: variables.nullish(),
  }),
);
const listing = z.object({ hostvars: z.record(z.string(), variables).default({}) }).prefault({});

export function isAnsibleYaml(parsed: Variables): boolean {
  return Object.values(parsed).some(
    (value) =>
      Array.isArray(value) ||
      (isMapping(value) && ['hosts', 'children', 'vars', 'hostvars'].some((key) => key in value)),
  );
}

export function parseAnsibleYaml({ _meta, ...top }: Variables, label: string): Groups {
  const groups = new Groups(label);
  const { hostvars } = validate(listing, _meta, label);

  function add(children: Group['children'], parent?: string): void {
    for (const [name, child] of Object.entries(children ?? {})) {
      groups.addGroup(name, { variables: child?.vars ?? {}, parent });
      for (const [pattern, own] of Object.entries(child?.hosts ?? {}))
        groups.addHosts(pattern, name, own ?? hostvars[pattern]);
      add(child?.children, name);
    }
  }
  add(validate(byName(group), top, label, 'A group has only hosts, children and vars.'));
  return groups;
}
