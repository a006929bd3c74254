import type {
  V1CertificateSigningRequest,
  V1ConfigMap,
  V1Lease,
  V1Node,
  V1Pod,
  V1Secret,
  // The build copies these into our own declarations, so users need not install the package.
} from '@kubernetes/client-node/dist/gen/models/all.js';

/** A model of @kubernetes/client-node as it travels in JSON, where a date is a string. */
export type Wire<Model> = Model extends Date
  ? string
  : Model extends object
    ? { [Key in keyof Model]: Wire<Model[Key]> }
    : Model;

export type KubeNode = Wire<V1Node>;
export type KubePod = Wire<V1Pod>;
export type KubeSecret = Wire<V1Secret>;
export type KubeConfigMap = Wire<V1ConfigMap>;
export type KubeLease = Wire<V1Lease>;
export type KubeCsr = Wire<V1CertificateSigningRequest>;

export interface RequestOptions {
  /** Replaces the signal that the cluster was opened with, so a clean-up can outlive that one. */
  signal?: AbortSignal;
  query?: Readonly<Record<string, string | undefined>>;
  /** How long to keep trying while the API server is down or throttles. */
  outageMs?: number;
  /** Sends no credential. kubeadm opens cluster-info to anonymous callers, but not to a join token. */
  anonymous?: boolean;
}

export interface ListOptions extends RequestOptions {
  /** For a resource that not every cluster has. A 404 is then an empty list, and otherwise API_NOT_FOUND. */
  mayBeAbsent?: boolean;
  /** Gives what to keep of each item as its page arrives, to save memory. An implementation may ignore it. */
  trim?: (item: object) => object;
}

export interface ApplyOptions extends RequestOptions {
  /** Owns the fields that it applies. Those that it applied before and now leaves out are removed. */
  fieldManager: string;
  /** Takes over fields that another manager owns, which are otherwise API_CONFLICT. */
  force?: boolean;
  dryRun?: boolean;
}

export type WatchEvent<Item> =
  /** The whole collection. It comes first, and again when changes were missed, and replaces all that was known. */
  { type: 'LISTED'; items: Item[] } | { type: 'ADDED' | 'MODIFIED' | 'DELETED'; item: Item };

/**
 * One API server. A request whose answer is lost is sent again, so give what you create a name of your
 * own, and expect API_CONFLICT for it.
 */
export interface Cluster {
  readonly server: string;
  /** The kubeconfig's context, where it was opened from one. */
  readonly context?: string;
  /** As PEM. Undefined where the kubeconfig relies on the system's CAs. */
  readonly ca: string | undefined;
  /** Undefined if it is missing. */
  get<Item>(path: string, options?: RequestOptions): Promise<Item | undefined>;
  /** Every page. */
  list<Item>(path: string, options?: ListOptions): Promise<Item[]>;
  create<Item>(path: string, body: object, options?: RequestOptions): Promise<Item>;
  replace<Item>(path: string, body: object, options?: RequestOptions): Promise<Item>;
  /** A JSON merge patch, unless `patchType` names another kind. */
  patch<Item>(
    path: string,
    body: object,
    options?: RequestOptions & { patchType?: 'merge' | 'strategic' | 'json' },
  ): Promise<Item>;
  /** False if it was missing. `body` is a DeleteOptions. */
  delete(path: string, options?: RequestOptions & { body?: object }): Promise<boolean>;
  /** See `listAndWatch`. An implementation may leave it out. */
  watch?<Item>(path: string, options?: RequestOptions): AsyncIterable<WatchEvent<Item>>;
  /** See `serverSideApply`. An implementation may leave it out. */
  apply?<Item>(path: string, body: object, options: ApplyOptions): Promise<Item>;
  close(): Promise<void>;
}

/** A template tag that keeps each value within its own segment of the path. */
export function apiPath(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}
