import type { Cluster, KubeConfigMap } from '@winnode/cluster';
import { isWinnodeError, parseYaml, validate } from '@winnode/core';
import { z } from 'zod';
import { renderError } from '../errors.js';
import type { ClusterInfo, DiscoverOptions } from '../cluster/cluster-info.js';
import { isNodeLocalAddress, readDnsServiceIp } from './dns.js';

const publishedKubeconfig = z.object({
  clusters: z.array(
    z.object({
      cluster: z.object({ server: z.string(), 'certificate-authority-data': z.string().optional() }),
    }),
  ),
});

const clusterConfiguration = z.object({
  kubernetesVersion: z.string().optional(),
  networking: z.object({ serviceSubnet: z.string().optional(), podSubnet: z.string().optional() }).optional(),
});

function splitCidrs(list = ''): string[] {
  return list.split(/[\s,]+/).filter((cidr) => cidr !== '');
}

async function getConfigMap(
  cluster: Cluster,
  path: string,
  signal?: AbortSignal,
): Promise<KubeConfigMap | undefined> {
  try {
    return await cluster.get(path, { signal });
  } catch (error) {
    if (!isWinnodeError(error, 'API_FORBIDDEN') || !path.includes('/kube-public/')) throw error;
    // kubeadm opens cluster-info to anonymous callers alone.
    // Where they are shut out too, the first refusal is the one that names the missing right.
    return cluster.get<KubeConfigMap>(path, { signal, anonymous: true }).catch((second: unknown) => {
      throw isWinnodeError(second, 'API_FORBIDDEN', 'API_UNAUTHORIZED') ? error : second;
    });
  }
}

/** Needs only what a bootstrap token may read, so that every caller gets the same node. */
export async function discoverKubeadm(cluster: Cluster, { signal }: DiscoverOptions): Promise<ClusterInfo> {
  const read = async <Value>(
    namespace: string,
    name: string,
    key: string,
    schema: z.ZodType<Value>,
  ): Promise<Value | undefined> => {
    const path = `/api/v1/namespaces/${namespace}/configmaps/${name}`;
    const text = (await getConfigMap(cluster, path, signal))?.data?.[key];
    const label = `The ConfigMap ${namespace}/${name}`;
    return text === undefined ? undefined : validate(schema, await parseYaml(text, label), label);
  };
  const [published, kubeletConfig, configuration] = await Promise.all([
    read('kube-public', 'cluster-info', 'kubeconfig', publishedKubeconfig),
    read('kube-system', 'kubelet-config', 'kubelet', z.record(z.string(), z.unknown())),
    read('kube-system', 'kubeadm-config', 'ClusterConfiguration', clusterConfiguration),
  ]);

  // The caller's own address for the API server may be a tunnel that no node can use.
  const endpoint = published?.clusters[0]?.cluster;
  const publishedCa = endpoint?.['certificate-authority-data'];
  const caPem = publishedCa ? Buffer.from(publishedCa, 'base64').toString() : cluster.ca;
  if (caPem === undefined) {
    throw renderError(
      'CLUSTER_UNSUPPORTED',
      "Neither kube-public/cluster-info nor the kubeconfig has the cluster's CA.",
      {
        hint: 'Use a kubeconfig with certificate-authority-data.',
      },
    );
  }
  const hasDnsCache = [kubeletConfig?.clusterDNS].flat().some(isNodeLocalAddress);
  const noConfig =
    'The cluster has no ConfigMap kube-system/kubelet-config, as kubeadm would leave. ' +
    'Set kubelet.clusterDNS and kubelet.clusterDomain in the config, or pods get no cluster DNS.';
  return {
    profile: 'kubeadm',
    apiServer: endpoint?.server ?? cluster.server,
    caPem,
    kubeletCaPem: caPem,
    serviceCidrs: splitCidrs(configuration?.networking?.serviceSubnet),
    podCidrs: splitCidrs(configuration?.networking?.podSubnet),
    kubeletConfig: kubeletConfig ?? {},
    kubeletConfigVersion: configuration?.kubernetesVersion,
    dnsServiceIp: hasDnsCache ? await readDnsServiceIp(cluster, signal) : undefined,
    warnings: kubeletConfig ? [] : [noConfig],
  };
}
