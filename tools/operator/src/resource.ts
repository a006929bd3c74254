// The WindowsHost resource. Every host that the operator manages is one, whatever source named it.
import { apiPath } from '@winnode/cluster';
import type { HostState } from '@winnode/fleet';

export const group = 'winnode.io';
export const version = 'v1alpha1';
export const apiVersion = `${group}/${version}`;
export const finalizer = `${group}/reset`;
export const sourceLabel = `${group}/source`;
export const pausedAnnotation = `${group}/paused`;
/** `force` goes on when the host is gone, and `orphan` leaves the host and its Node as they are. */
export const onDeleteAnnotation = `${group}/on-delete`;

/** The operator's own objects, in its namespace. */
export const names = {
  operator: 'winnode-operator',
  config: 'winnode-config',
  files: 'winnode-files',
  hold: 'winnode-hold',
  instances: 'windows-instances',
  privateKey: 'cloud-private-key',
} as const;

/** Where the Secret `winnode-files` is mounted, and so where the config's relative paths start. */
export const filesFolder = '/etc/winnode';

export interface Condition {
  type: 'Ready' | 'Reconciled';
  status: 'True' | 'False';
  reason: string;
  message: string;
  lastTransitionTime: string;
}

export interface HostStatus {
  state?: HostState;
  nodeName?: string;
  kubeletVersion?: string;
  /** The fingerprint that the host showed at the first contact. */
  hostKey?: string;
  observedGeneration?: number;
  /** The shared input that the host last agreed with. */
  observedInput?: string;
  conditions?: Condition[];
}

export interface WindowsHost {
  metadata: {
    name: string;
    uid?: string;
    generation?: number;
    resourceVersion?: string;
    creationTimestamp?: string;
    deletionTimestamp?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    finalizers?: string[];
  };
  /** A host entry of winnode.yaml. */
  spec: { target: string; group?: string; hostKey?: string; [setting: string]: unknown };
  status?: HostStatus;
}

export function hostsPath(namespace: string, name?: string): string {
  return `/apis/${apiVersion}${apiPath`/namespaces/${namespace}`}/windowshosts${name ? apiPath`/${name}` : ''}`;
}

export function inNamespace(namespace: string, resource: string): string {
  return apiPath`/api/v1/namespaces/${namespace}/${resource}`;
}

export function isPaused({ metadata }: WindowsHost): boolean {
  const value = metadata.annotations?.[pausedAnnotation];
  return value !== undefined && value.toLowerCase() !== 'false';
}

/** Two entries with one address are one machine, whatever their users. */
export function addressOf(target: string): string {
  return target.replace(/^.*@|:22$/g, '').toLowerCase();
}
