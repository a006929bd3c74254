// What `network setup` leaves for hosts. Every caller may read it, so a join token renders the same node as an administrator.
import type { Cluster, KubeConfigMap } from '@winnode/cluster';
import { isWinnodeError, parseYaml, validate, type OperationOptions } from '@winnode/core';
import { z } from 'zod';
import { describeObject, pathOf, type ObjectName } from './edits.js';

export interface NetworkRecord {
  version: 1;
  plugin: 'calico' | 'flannel';
  /** Whether winnode runs these on each host. A DaemonSet of the cluster's own may do so instead. */
  kubeProxy: boolean;
  flanneld?: boolean;
  /** Flannel's net-conf.json. */
  netConf?: string;
}

export const recordObject: ObjectName = {
  api: 'v1',
  kind: 'ConfigMap',
  namespace: 'kube-system',
  name: 'winnode-network',
};
export const recordKey = 'network.json';

export const networkRecordSchema: z.ZodType<NetworkRecord> = z.object({
  version: z.literal(1),
  plugin: z.enum(['calico', 'flannel']),
  kubeProxy: z.boolean(),
  flanneld: z.boolean().optional(),
  netConf: z.string().optional(),
});

/** Undefined before `network setup` has run, which also grants the right to read it. */
export async function readNetworkRecord(
  cluster: Cluster,
  { signal }: OperationOptions = {},
): Promise<NetworkRecord | undefined> {
  const found = await cluster.get<KubeConfigMap>(pathOf(recordObject), { signal }).catch((error: unknown) => {
    if (!isWinnodeError(error, 'API_FORBIDDEN')) throw error;
    return undefined;
  });
  const text = found?.data?.[recordKey];
  const label = `The ${describeObject(recordObject)}`;
  return text === undefined ? undefined : validate(networkRecordSchema, await parseYaml(text, label), label);
}
