import { checkAccess, type Cluster, type Right } from '@winnode/cluster';
import { isWinnodeError, type OperationOptions } from '@winnode/core';
import { inspectNetwork, listWindowsDaemonSets, type NetworkStatus } from '@winnode/network';

/** A part is undefined where the caller has no right to read it. */
export interface ClusterInspection {
  /** The API server's, such as v1.34.3. */
  version?: string;
  missingRights?: Right[];
  /** The DaemonSets that are meant for Windows nodes. `name` is NAMESPACE/NAME. */
  windowsDaemonSets?: { name: string; images: string[] }[];
  /** What `winnode network status` finds. */
  network?: NetworkStatus;
}

async function unlessForbidden<Result>(work: Promise<Result>): Promise<Result | undefined> {
  try {
    return await work;
  } catch (error) {
    if (isWinnodeError(error, 'API_FORBIDDEN')) return undefined;
    throw error;
  }
}

/** Read it once for all hosts. */
export async function inspectClusterForPreflight(
  cluster: Cluster,
  { rights = [], signal }: OperationOptions & { rights?: readonly Right[] } = {},
): Promise<ClusterInspection> {
  const [version, missingRights, network] = await Promise.all([
    unlessForbidden(cluster.get<{ gitVersion?: string }>('/version', { signal })),
    unlessForbidden(checkAccess(cluster, rights, { signal })),
    unlessForbidden(inspectNetwork(cluster, { signal })),
  ]);
  return {
    version: version?.gitVersion,
    missingRights,
    network,
    windowsDaemonSets:
      network?.windowsDaemonSets ?? (await unlessForbidden(listWindowsDaemonSets(cluster, { signal }))),
  };
}
