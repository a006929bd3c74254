import type { Cluster, KubeConfigMap } from '@winnode/cluster';
import { isWinnodeError, type OperationOptions } from '@winnode/core';
import { clusterInfoPath } from './discovery.js';
import { clusterFields, fromBase64 } from './file.js';

async function readClusterInfo(cluster: Cluster, signal?: AbortSignal): Promise<KubeConfigMap | undefined> {
  try {
    return await cluster.get(clusterInfoPath, { signal });
  } catch (error) {
    if (!isWinnodeError(error, 'API_FORBIDDEN')) throw error;
    // kubeadm opens cluster-info to anonymous callers alone.
    // Where they are shut out too, the first refusal is the one that names the missing right.
    return cluster
      .get<KubeConfigMap>(clusterInfoPath, { signal, anonymous: true })
      .catch((second: unknown) => {
        throw isWinnodeError(second, 'API_FORBIDDEN', 'API_UNAUTHORIZED') ? error : second;
      });
  }
}

/**
 * The server and CA for nodes: those in kube-public/cluster-info, since the caller's own may be a tunnel's or a
 * front's. Only what the cluster does not publish comes from the caller's kubeconfig.
 */
export async function apiServerForNodes(
  cluster: Cluster,
  { signal, logger }: OperationOptions = {},
): Promise<{ server: string; ca: string | undefined }> {
  const text = (await readClusterInfo(cluster, signal))?.data?.kubeconfig;
  const field = await clusterFields(text ?? '', 'The ConfigMap kube-public/cluster-info');
  const [server, ca] = [field('server'), field('certificate-authority-data')];
  if ((!server || !ca) && /^\w+:\/\/[^/]+\/./.test(cluster.server)) {
    logger?.warn(
      `The cluster publishes no ${server ? 'CA' : 'address'} for nodes, and ${cluster.server} looks like a front, which nodes cannot join through. Use a kubeconfig for the API server itself.`,
    );
  }
  return { server: server ?? cluster.server, ca: ca ? fromBase64(ca) : cluster.ca };
}
