import { withoutUndefined } from '@winnode/core';
import type { NodeSettings } from './settings.js';
import { isObject, type Json } from './values.js';

/** Unlike a merge patch it keeps null, which has yet to remove a field from the cluster's kubelet config. */
function mergeMaps(below: Json, above: Json): Json {
  const merged = Object.entries(withoutUndefined(above)).map(([key, value]): [string, unknown] => {
    const old = below[key];
    return [key, isObject(old) && isObject(value) ? mergeMaps(old, value) : value];
  });
  return { ...below, ...Object.fromEntries(merged) };
}

/** `labels`, `kubelet` and `proxy` merge key by key. Any other field, and any list, is replaced whole. */
export function mergeSettings<Below extends NodeSettings, Above extends NodeSettings>(
  below: Below,
  above: Above,
): Below & Above {
  const maps = (['labels', 'kubelet', 'proxy'] as const).flatMap((key): [string, Json][] =>
    below[key] && above[key] ? [[key, mergeMaps(below[key], above[key])]] : [],
  );
  return { ...below, ...(withoutUndefined(above) as Above), ...Object.fromEntries(maps) };
}
