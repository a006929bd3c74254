import coerce from 'semver/functions/coerce.js';

export type Json = Record<string, unknown>;

export function isObject(value: unknown): value is Json {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** As a JSON merge patch: maps merge, null removes, and anything else replaces. */
export function merge(base: Json, ...patches: Json[]): Json {
  const result = new Map(Object.entries(base));
  for (const [key, value] of patches.flatMap((patch) => Object.entries(patch))) {
    const old = result.get(key);
    if (value === null) result.delete(key);
    else if (value !== undefined)
      result.set(key, isObject(value) ? merge(isObject(old) ? old : {}, value) : value);
  }
  return Object.fromEntries(result);
}

export function filterKeys<Value>(
  record: Record<string, Value>,
  keep: (key: string) => boolean,
): Record<string, Value> {
  return Object.fromEntries(Object.entries(record).filter(([key]) => keep(key)));
}

export function sortKeys<Value>(record: Record<string, Value>): Record<string, Value> {
  return Object.fromEntries(Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function unique<Value>(values: readonly Value[]): Value[] {
  return [...new Set(values)];
}

export function formatJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

/** Negative if `a` is an earlier release than `b`. Only the first two numbers count. */
export function compareMinor(a: string, b: string): number {
  const rank = (version: string): number => {
    const { major = 0, minor = 0 } = coerce(version) ?? {};
    return major * 1000 + minor;
  };
  return rank(a) - rank(b);
}
