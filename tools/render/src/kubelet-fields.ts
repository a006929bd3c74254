// Checks a user's KubeletConfiguration fields against payload/kubelet.yaml.
import { isIP } from 'node:net';
import { z } from 'zod';
import { fieldTypes } from './kubelet-facts.js';
import type { Json } from './values.js';

/** A type's name, or what a map, list or structure holds. */
type Shape = string | Map<string, Shape>;

const amount = String.raw`(?:\d+\.?\d*|\.\d+)`;
const quantity = String.raw`[-+]?${amount}(?:[KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?`;
const text = (shape: string, expected: string): z.ZodType =>
  z.string().regex(new RegExp(`^(?:${shape})$`), `expected ${expected}`);

const types: Readonly<Record<string, z.ZodType>> = {
  text: z.string(),
  boolean: z.boolean(),
  integer: z.int(),
  number: z.number(),
  duration: text(`[-+]?(?:0|(?:${amount}(?:[nuµμm]?s|m|h))+)`, 'a duration such as 90s or 1h30m'),
  quantity: text(quantity, 'a quantity such as 500m or 2Gi'),
  threshold: text(`${quantity}|${amount}%`, 'a quantity or a share, such as 500Mi or 10%'),
  address: z.string().refine((address) => isIP(address) !== 0, 'expected an IP address'),
  any: z.unknown(),
};

const configuration = new Map<string, Shape>();
for (const [field, type] of fieldTypes) {
  const path = field.split(/\.|(?=\[\])/);
  let parent = configuration;
  for (const name of path.slice(0, -1)) {
    if (!parent.has(name)) parent.set(name, new Map());
    parent = parent.get(name) as typeof parent;
  }
  parent.set(path.at(-1)!, type);
}

/** null is allowed in any map, where it removes the value below. */
function schemaOf(shape: Shape): z.ZodType {
  if (typeof shape === 'string') return types[shape]!;
  const [item, value] = [shape.get('[]'), shape.get('*')];
  if (item) return z.array(schemaOf(item));
  if (value) return z.object({}).catchall(schemaOf(value).nullish());
  return z.object(Object.fromEntries([...shape].map(([name, inner]) => [name, schemaOf(inner).nullish()])));
}

export function checkKubeletTypes(fields: Json, context: z.RefinementCtx): void {
  const { error } = schemaOf(configuration).safeParse(fields, { reportInput: true });
  for (const issue of error?.issues ?? []) context.addIssue({ ...issue });
}

function likelyMeant(name: string, known: string[]): string | undefined {
  const plain = (each: string): string => each.toLowerCase().replace(/[-_]|s$/g, '');
  return known.find((each) => plain(each) === plain(name));
}

/** At any depth, each with the field that it resembles. */
export function unknownKubeletFields(
  value: unknown,
  shape: Shape = configuration,
): { path: string; meant?: string }[] {
  if (typeof shape === 'string' || typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([name, inner]) => {
    const known = shape.get('[]') ?? shape.get('*') ?? shape.get(name);
    if (!known) return [{ path: name, meant: likelyMeant(name, [...shape.keys()]) }];
    return unknownKubeletFields(inner, known).map((field) => ({ ...field, path: `${name}.${field.path}` }));
  });
}
