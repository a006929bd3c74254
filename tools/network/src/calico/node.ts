import { kubeProxyConfig } from '../kube-proxy.js';
import type { HostSide, NetworkInput } from '../plugin.js';

/** Calico's own pod makes the network and the CNI config, which expects direct server return. */
export function calicoHostSide(input: NetworkInput): HostSide {
  return {
    name: 'Calico',
    overlayService: 'kubelet',
    configs: kubeProxyConfig(input, 'Calico', true),
    vipEndpoint: 'Calico_ep',
    certificateFolder: '',
  };
}
