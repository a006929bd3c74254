export function isMapping(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Options are laid over one another by spreading, where a field that is undefined would erase the one below. */
export function withoutUndefined<Value extends object>(value: Value): Partial<Value> {
  return Object.fromEntries(
    Object.entries(value).filter(([, field]) => field !== undefined),
  ) as Partial<Value>;
}

export function definedFields<Value extends object, Key extends keyof Value>(
  value: Value,
  keys: readonly Key[],
): Partial<Pick<Value, Key>> {
  return withoutUndefined(Object.fromEntries(keys.map((key) => [key, value[key]]))) as Partial<
    Pick<Value, Key>
  >;
}
