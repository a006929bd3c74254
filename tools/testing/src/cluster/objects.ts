export interface Metadata {
  name?: string;
  generateName?: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: object[];
  managedFields?: object[];
}

export interface NodeStatus {
  conditions?: { type: string; status: string }[];
  [field: string]: unknown;
}

/** An object of any kind, with the fields that the simulation reads. */
export interface Stored {
  metadata: Metadata;
  spec?: { unschedulable?: boolean; nodeName?: string; [field: string]: unknown };
  status?: NodeStatus;
  data?: Record<string, string>;
  stringData?: Record<string, string>;
}

export const nodePath = (name: string): string => `/api/v1/nodes/${name}`;

export function isReady(node: Stored | undefined): boolean {
  return node?.status?.conditions?.find(({ type }) => type === 'Ready')?.status === 'True';
}

/** As it would be after a trip as JSON. */
export function copy<Value>(value: Value): Value {
  return value && (JSON.parse(JSON.stringify(value)) as Value);
}

export function mergePatch(target: unknown, patch: unknown): unknown {
  if (typeof patch !== 'object' || patch === null || Array.isArray(patch)) return patch;
  const merged: Record<string, unknown> = { ...(target as object | undefined) };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else merged[key] = mergePatch(merged[key], value);
  }
  return merged;
}
