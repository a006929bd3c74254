import coerce from 'semver/functions/coerce.js';
import { formatJson, type HostConfig } from './host/settings.js';
import type { NetworkInput } from './plugin.js';

export const kubeProxyConfigPath = 'C:\\k\\kube-proxy.conf';
// Calico deletes a service named kube-proxy whenever its pod starts.
const serviceOnKubeadm = 'winnode-kube-proxy';

/** It logs in as the kubelet does, with a certificate that the kubelet renews. */
export function kubeProxyConfig(
  { record, nodeName, kubeletVersion, paths }: NetworkInput,
  networkName: string,
  enableDSR: boolean,
): HostConfig[] {
  if (record && !record.kubeProxy) return [];
  const config = {
    apiVersion: 'kubeproxy.config.k8s.io/v1alpha1',
    kind: 'KubeProxyConfiguration',
    mode: 'kernelspace',
    // Later versions have the gate on, and will drop it.
    ...(enableDSR && Number(coerce(kubeletVersion)?.minor) < 33 && { featureGates: { WinDSR: true } }),
    hostnameOverride: nodeName,
    clusterCIDR: '@SUBNET@',
    clientConnection: { kubeconfig: paths.kubeconfig },
    winkernel: { networkName, sourceVip: '@SOURCE_VIP@', enableDSR },
  };
  const service = record ? serviceOnKubeadm : 'kube-proxy';
  return [{ path: kubeProxyConfigPath, template: formatJson(config), service }];
}
