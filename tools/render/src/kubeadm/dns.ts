import type { Cluster } from '@winnode/cluster';
import { isWinnodeError } from '@winnode/core';

// kubeadm's name for it, and kubespray's.
const serviceNames = ['kube-dns', 'coredns'];

export function isNodeLocalAddress(address: unknown): boolean {
  return typeof address === 'string' && /^(?:169\.254\.|fe[89ab][\da-f]:)/i.test(address);
}

/** Undefined where there is no such Service, or the caller may not read it, as with a join token. */
export async function readDnsServiceIp(cluster: Cluster, signal?: AbortSignal): Promise<string | undefined> {
  for (const name of serviceNames) {
    const service = await cluster
      .get<{ spec?: { clusterIP?: string } }>(`/api/v1/namespaces/kube-system/services/${name}`, { signal })
      .catch((error: unknown) => {
        if (!isWinnodeError(error, 'API_FORBIDDEN')) throw error;
      });
    const address = service?.spec?.clusterIP;
    if (address && address !== 'None') return address;
  }
  return undefined;
}
