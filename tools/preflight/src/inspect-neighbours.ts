import type { Cluster, KubeNode } from '@winnode/cluster';
import { isWinnodeError, type OperationOptions } from '@winnode/core';
import { summarizeNode, type NodeSummary } from '@winnode/node';

/** What else on OpenShift deals with Windows Nodes. A part is undefined where the caller has no right to read it. */
export interface Neighbours {
  /** The Nodes on the hybrid overlay. */
  overlayNodes?: Pick<NodeSummary, 'name' | 'machineId'>[];
  runsWmco?: boolean;
}

/** Read it once for all hosts. */
export async function inspectNeighbours(
  cluster: Cluster,
  { signal }: OperationOptions = {},
): Promise<Neighbours> {
  const list = <Item>(path: string, query: Record<string, string>): Promise<Item[] | undefined> =>
    cluster.list<Item>(path, { query, signal }).catch((error: unknown) => {
      if (isWinnodeError(error, 'API_FORBIDDEN')) return undefined;
      throw error;
    });
  const [nodes, operators] = await Promise.all([
    list<KubeNode>('/api/v1/nodes', { labelSelector: 'kubernetes.io/os=windows' }),
    list<{ spec: { replicas?: number } }>('/apis/apps/v1/deployments', {
      fieldSelector: 'metadata.name=windows-machine-config-operator',
    }),
  ]);
  const summaries = nodes?.map(summarizeNode);
  const hasWmcoNodes = summaries?.some(({ managedByWmco }) => managedByWmco) || undefined;
  return {
    overlayNodes: summaries?.map(({ name, machineId }) => ({ name, machineId })),
    runsWmco: operators?.some(({ spec }) => spec.replicas !== 0) ?? hasWmcoNodes,
  };
}
