import { errorFactory } from '@winnode/core';
import { errorCatalog } from '@winnode/cluster';

export const apiError = errorFactory(errorCatalog);

// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Stored = Record<string, any>;

export const copy = <Value>(value: Value): Value => value && JSON.parse(JSON.stringify(value));

function mergePatch(target: Stored | undefined, patch: unknown) {
  if (typeof patch !== 'object' || Array.isArray(patch)) return patch;
  const merged = { ...target };
  for (const [key, value] of Object.entries(patch!)) {
    if (value === null) delete merged[key];
    else merged[key] = mergePatch(merged[key], value);
  }
  return merged;
}

function matches(selector: string | undefined, valueOf: (key: string) => unknown): boolean {
  const terms = selector ? selector.split(',').map((term) => term.split('=')) : [];
  return terms.every(([key, value]) => String(valueOf(key)) === value);
}

/** Objects by the path of their collection and their name, with versions and conflicts. */
export class ApiServer {
  /** How many outages of each kind are under way. */
  readonly outages = { everything: 0, leaseWrites: 0 };
  lastOutageEndedAt = 0;
  readonly #objects = new Map<string, Stored>();
  /** By uid: the paths under which an object is listed. */
  readonly #collections = new Map<string, string[]>();
  #version = 0;

  constructor(private readonly onChange: (path: string) => void) {}

  get down(): boolean {
    return this.outages.everything > 0;
  }

  /** The stored object itself, which the caller must not change. */
  get(path: string): Stored | undefined {
    return this.#objects.get(path);
  }

  /** A collection with no namespace covers them all. */
  list(
    collection: string,
    { fieldSelector, labelSelector }: Record<string, string | undefined> = {},
  ): Stored[] {
    return [...this.#objects.values()].filter(
      (item) =>
        this.#collections.get(item.metadata.uid)!.includes(collection) &&
        matches(fieldSelector, (field) => field.split('.').reduce((part, key) => part?.[key], item)) &&
        matches(labelSelector, (label) => item.metadata.labels?.[label]),
    );
  }

  create(collection: string, body: Stored): Stored {
    const uid = `uid-${this.#version}`;
    const name = body.metadata.name ?? body.metadata.generateName + uid;
    const path = `${collection}/${name}`;
    if (this.get(path))
      throw apiError('API_CONFLICT', `${path} already exists.`, { details: { status: 409 } });
    this.#collections.set(uid, [collection, collection.replace(/\/namespaces\/[^/]+/, '')]);
    const { stringData, ...rest } = body;
    for (const [key, text] of Object.entries<string>(stringData ?? {})) (rest.data ??= {})[key] = btoa(text);
    const creationTimestamp = new Date().toISOString();
    return this.#store(path, { ...rest, metadata: { ...body.metadata, name, uid, creationTimestamp } });
  }

  replace(path: string, body: Stored): Stored {
    const { uid, creationTimestamp } = this.#current(path, body).metadata;
    return this.#store(path, { ...body, metadata: { ...body.metadata, uid, creationTimestamp } });
  }

  /** Of the managed fields, it keeps who set `spec.unschedulable`. */
  patch(path: string, patch: Stored, manager?: string): Stored {
    const current = this.#current(path, patch);
    const patched = mergePatch(current, patch) as Stored;
    if (patched.spec?.unschedulable !== current.spec?.unschedulable) {
      const fieldsV1 = { 'f:spec': { 'f:unschedulable': {} } };
      const managedFields = patched.spec.unschedulable ? [{ manager, operation: 'Update', fieldsV1 }] : [];
      patched.metadata = { ...patched.metadata, managedFields };
    }
    return this.#store(path, patched);
  }

  delete(path: string): boolean {
    const existed = this.#objects.delete(path);
    if (existed) this.onChange(path);
    return existed;
  }

  #current(path: string, { metadata }: Stored): Stored {
    const current = this.get(path);
    if (!current) throw apiError('API_NOT_FOUND', `${path} was not found.`, { details: { status: 404 } });
    if (metadata?.resourceVersion && metadata.resourceVersion !== current.metadata.resourceVersion)
      throw apiError('API_CONFLICT', `${path} has been modified.`, { details: { status: 409 } });
    return current;
  }

  #store(path: string, item: Stored): Stored {
    const stored = { ...item, metadata: { ...item.metadata, resourceVersion: String(++this.#version) } };
    this.#objects.set(path, stored);
    this.onChange(path);
    return stored;
  }
}
