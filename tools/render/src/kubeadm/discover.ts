import type { Cluster, KubeConfigMap } from '@winnode/cluster';
import { parseYaml, validate } from '@winnode/core';
import { apiServerForNodes } from '@winnode/kubeconfig';
import { z } from 'zod';
import { renderError } from '../errors.js';
import type { ClusterInfo, DiscoverOptions } from '../cluster/cluster-info.js';
import { isNodeLocalAddress, readDnsServiceIp } from './dns.js';

const clusterConfiguration = z.object({
  kubernetesVersion: z.string().optional(),
  networking: z.object({ serviceSubnet: z.string().optional(), podSubnet: z.string().optional() }).optional(),
});

function splitCidrs(list = ''): string[] {
  return list.split(/[\s,]+/).filter((cidr) => cidr !== '');
}

/** Needs only what a bootstrap token may read, so that every caller gets the same node. */
export async function discoverKubeadm(
  cluster: Cluster,
  { signal, logger }: DiscoverOptions,
): Promise<ClusterInfo> {
  const read = async <Value>(
    namespace: string,
    name: string,
    key: string,
    schema: z.ZodType<Value>,
  ): Promise<Value | undefined> => {
    const path = `/api/v1/namespaces/${namespace}/configmaps/${name}`;
    const text = (await cluster.get<KubeConfigMap>(path, { signal }))?.data?.[key];
    const label = `The ConfigMap ${namespace}/${name}`;
    return text === undefined ? undefined : validate(schema, await parseYaml(text, label), label);
  };
  const [{ server, ca: caPem }, kubeletConfig, configuration] = await Promise.all([
    apiServerForNodes(cluster, { signal, logger }),
    read('kube-system', 'kubelet-config', 'kubelet', z.record(z.string(), z.unknown())),
    read('kube-system', 'kubeadm-config', 'ClusterConfiguration', clusterConfiguration),
  ]);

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
    apiServer: server,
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
