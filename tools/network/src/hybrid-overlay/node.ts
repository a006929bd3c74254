import { endpointPolicy, formatJson, ipv4Of } from '../host/settings.js';
import { kubeProxyConfig } from '../kube-proxy.js';
import type { HostSide, NetworkInput } from '../plugin.js';

const name = 'OVNKubernetesHybridOverlayNetwork';
/** In the order of removal. */
export const hybridOverlayNetworks: readonly string[] = [`Base${name}`, name];
export const hybridOverlayCniConfig = 'C:\\k\\cni\\config\\cni.conf';

export function hybridOverlayHostSide(input: NetworkInput): HostSide {
  const serviceCidr = ipv4Of(input.serviceCidrs);
  const cni = {
    cniVersion: '0.2.0',
    name,
    type: 'win-overlay',
    apiVersion: 2,
    capabilities: { portMappings: true, dns: true },
    ipam: { type: 'host-local', subnet: '@SUBNET@' },
    policies: [
      endpointPolicy('OutBoundNAT', {
        exceptionList: [serviceCidr],
        destinationPrefix: '',
        needEncap: false,
      }),
      endpointPolicy('SDNRoute', { exceptionList: [], destinationPrefix: serviceCidr, needEncap: true }),
      endpointPolicy('ProviderAddress', { providerAddress: '@MANAGEMENT_IP@' }),
    ],
  };
  return {
    name,
    overlayService: 'hybrid-overlay-node',
    configs: [
      ...kubeProxyConfig(input, name, true),
      { path: hybridOverlayCniConfig, template: formatJson(cni), service: null },
    ],
    certificateFolder: 'C:\\k\\cni\\config',
  };
}
