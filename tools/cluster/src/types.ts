import type {
  V1CertificateSigningRequest,
  V1ConfigMap,
  V1Lease,
  V1Node,
  V1Pod,
  V1Secret,
  // The package's main entry leads to types of ws, which it does not install.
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

/**
 * One API server. A request whose answer is lost is sent again, so give what you create a name of your
 * own, and expect API_CONFLICT for it.
 */
export interface Cluster {
  readonly server: string;
  /** As PEM. Undefined where the kubeconfig relies on the system's CAs. */
  readonly ca: string | undefined;
  /** Undefined if it is missing. */
  get<Item>(path: string, options?: RequestOptions): Promise<Item | undefined>;
  /** Every page. Empty if the cluster has no such resource. */
  list<Item>(path: string, options?: RequestOptions): Promise<Item[]>;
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
  close(): Promise<void>;
}

/** A template tag that keeps each value within its own segment of the path. */
export function apiPath(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}
