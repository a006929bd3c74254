import { errorCatalog } from '@winnode/cluster';
import { errorFactory } from '@winnode/core';
import { mergePatch, type Stored } from './objects.js';

export const apiError = errorFactory(errorCatalog);

/** Objects by the path of their collection and their name, with versions, conflicts and finalizers. */
export class ApiServer {
  /** How many outages of each kind are under way. */
  readonly outages = { everything: 0, leaseWrites: 0 };
  lastOutageEndedAt = 0;
  readonly #objects = new Map<string, Stored>();
  /** By an object's path: those under which it is listed. */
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
  list(collection: string): Stored[] {
    return [...this.#objects]
      .filter(([path]) => this.#collections.get(path)!.includes(collection))
      .map(([, item]) => item);
  }

  create(collection: string, { stringData, ...body }: Stored): Stored {
    const uid = `uid-${this.#version}`;
    const name = body.metadata.name ?? `${body.metadata.generateName}${uid}`;
    const path = `${collection}/${name}`;
    if (this.get(path))
      throw apiError('API_CONFLICT', `${path} already exists.`, { details: { status: 409 } });
    this.#collections.set(path, [collection, collection.replace(/\/namespaces\/[^/]+/, '')]);
    for (const [key, text] of Object.entries(stringData ?? {}))
      (body.data ??= {})[key] = Buffer.from(text).toString('base64');
    const namespace = /\/namespaces\/([^/]+)/.exec(collection)?.[1];
    const creationTimestamp = new Date().toISOString();
    return this.#store(path, {
      ...body,
      metadata: { ...body.metadata, name, namespace, uid, creationTimestamp },
    });
  }

  replace(path: string, body: Stored): Stored {
    const { namespace, uid, creationTimestamp, deletionTimestamp } = this.#current(path, body).metadata;
    const metadata = { ...body.metadata, namespace, uid, creationTimestamp, deletionTimestamp };
    return this.#store(path, { ...body, metadata });
  }

  /** Of the managed fields, it keeps who set `spec.unschedulable`. */
  patch(path: string, patch: Partial<Stored>, manager?: string): Stored {
    const current = this.#current(path, patch);
    const patched = mergePatch(current, patch) as Stored;
    if (patched.spec?.unschedulable !== current.spec?.unschedulable) {
      const fieldsV1 = { 'f:spec': { 'f:unschedulable': {} } };
      const managedFields = patched.spec?.unschedulable ? [{ manager, operation: 'Update', fieldsV1 }] : [];
      patched.metadata = { ...patched.metadata, managedFields };
    }
    return this.#store(path, patched);
  }

  /** False if it was missing. */
  delete(path: string): boolean {
    const current = this.get(path);
    if (!current) return false;
    const { finalizers = [], deletionTimestamp = new Date().toISOString() } = current.metadata;
    if (finalizers.length > 0) this.patch(path, { metadata: { deletionTimestamp } });
    else this.#remove(path);
    return true;
  }

  #remove(path: string): void {
    this.#objects.delete(path);
    this.#collections.delete(path);
    this.onChange(path);
  }

  #current(path: string, { metadata }: Partial<Stored>): Stored {
    const current = this.get(path);
    if (!current) throw apiError('API_NOT_FOUND', `${path} was not found.`, { details: { status: 404 } });
    if (metadata?.resourceVersion && metadata.resourceVersion !== current.metadata.resourceVersion)
      throw apiError('API_CONFLICT', `${path} has been modified.`, { details: { status: 409 } });
    return current;
  }

  #store(path: string, item: Stored): Stored {
    const stored = { ...item, metadata: { ...item.metadata, resourceVersion: String(++this.#version) } };
    const { deletionTimestamp, finalizers } = stored.metadata;
    if (deletionTimestamp && this.get(path)?.metadata.finalizers?.length && !finalizers?.length) {
      this.#remove(path);
    } else {
      this.#objects.set(path, stored);
      this.onChange(path);
    }
    return stored;
  }
}
