// A change to one object of the cluster, with its rights and the way back.
import { apiPath, type Cluster, type Right } from '@winnode/cluster';
import { isMapping, isWinnodeError } from '@winnode/core';

export interface ObjectName {
  /** Its apiVersion. */
  api: string;
  kind: string;
  namespace?: string;
  name: string;
}

export interface Amendment {
  /** What is wrong without it. One that no pod depends on has none. */
  problem?: string;
  text: string;
  disturbsLinux?: boolean;
  /** A JSON merge patch, or the fields of a new object. */
  patch: object;
  /** For fields that a controller adds in answer to the patch. */
  alsoRestore?: object;
  /** What is left for a person to do once it has been taken back. */
  afterRestore?: string;
}

export interface Edit {
  object: ObjectName;
  amendments: Amendment[];
  body: object;
  /** A merge patch. An object that is created has none. */
  restore?: object;
  /** Those beyond writing the object. */
  rights?: Right[];
  /** It must wait while the plugin is `lagging`. */
  waits?: boolean;
}

const resourceOf = ({ kind }: ObjectName): string => kind.toLowerCase().replace(/s$/, 'se') + 's';

function collectionOf(object: ObjectName): string {
  const { api, namespace } = object;
  const within = namespace === undefined ? '' : apiPath`/namespaces/${namespace}`;
  return `${api === 'v1' ? '/api' : '/apis'}/${api}${within}/${resourceOf(object)}`;
}

export function pathOf(object: ObjectName): string {
  return collectionOf(object) + apiPath`/${object.name}`;
}

export function describeObject({ kind, namespace, name }: ObjectName): string {
  return `${kind} ${namespace === undefined ? '' : `${namespace}/`}${name}`;
}

function combine(one: unknown, other: unknown): unknown {
  if (!isMapping(one) || !isMapping(other)) return other === undefined ? one : other;
  const keys = Object.keys({ ...one, ...other });
  return Object.fromEntries(keys.map((key) => [key, combine(one[key], other[key])]));
}

/** The merge patch that takes `patch` back. */
function inverse(before: unknown, patch: unknown): unknown {
  if (!isMapping(patch)) return before ?? null;
  const old = isMapping(before) ? before : {};
  return Object.fromEntries(Object.keys(patch).map((key) => [key, inverse(old[key], patch[key])]));
}

/** The server adds defaults, so fields beyond the wanted ones do not count. */
function includes(found: unknown, wanted: unknown): boolean {
  if (Array.isArray(wanted))
    return Array.isArray(found) && wanted.every((item) => found.some((each) => includes(each, item)));
  if (!isMapping(wanted)) return found === wanted;
  return isMapping(found) && Object.entries(wanted).every(([key, value]) => includes(found[key], value));
}

/** One write for all of an object's amendments, so that its controller never sees half of them. */
export function patchEdit(object: ObjectName, before: object, candidates: (Amendment | false)[]): Edit[] {
  const amendments = candidates.filter((each) => each !== false);
  if (amendments.length === 0) return [];
  const body = amendments.map(({ patch }) => patch).reduce<unknown>(combine, {}) as object;
  const restore = amendments.map(({ alsoRestore }) => alsoRestore).reduce(combine, inverse(before, body));
  return [{ object, amendments, body, restore: restore as object }];
}

function createEdit(object: ObjectName, amendment: Amendment): Edit {
  const { api, kind, name } = object;
  const metadata = { name, labels: { 'app.kubernetes.io/managed-by': 'winnode' } };
  return { object, amendments: [amendment], body: { apiVersion: api, kind, metadata, ...amendment.patch } };
}

export function ensureEdit(object: ObjectName, existing: object | undefined, amendment: Amendment): Edit[] {
  if (!existing) return [createEdit(object, amendment)];
  return patchEdit(object, existing, [!includes(existing, amendment.patch) && amendment]);
}

/** With the right to take it back. */
export function rightsFor({ object, restore, rights = [] }: Edit): Right[] {
  const { api, namespace, name } = object;
  const resource = {
    group: api === 'v1' ? undefined : api.split('/')[0],
    resource: resourceOf(object),
    namespace,
  };
  const verbs = restore ? [{ verb: 'patch', name }] : [{ verb: 'create' }, { verb: 'delete', name }];
  return [...verbs.map((verb) => ({ ...resource, ...verb })), ...rights];
}

export async function applyEdit(
  cluster: Cluster,
  { object, body, restore }: Edit,
  signal?: AbortSignal,
): Promise<void> {
  if (restore) return cluster.patch(pathOf(object), body, { signal });
  await cluster.create(collectionOf(object), body, { signal }).catch((error: unknown) => {
    // A request whose answer was lost is sent again.
    if (!isWinnodeError(error, 'API_CONFLICT')) throw error;
  });
}

export async function restoreEdit(
  cluster: Cluster,
  { object, restore }: Edit,
  signal: AbortSignal,
): Promise<void> {
  await (restore
    ? cluster.patch(pathOf(object), restore, { signal })
    : cluster.delete(pathOf(object), { signal }));
}
