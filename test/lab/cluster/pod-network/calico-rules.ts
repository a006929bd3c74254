// How Calico's operator fills in, merges and validates an Installation's spec, for a cluster with no provider.
import type { Json } from '../api-client.js';

/** The API server's address, from the ConfigMap kubernetes-services-endpoint. */
export interface Endpoint {
  KUBERNETES_SERVICE_HOST?: string;
  KUBERNETES_SERVICE_PORT?: string;
}

export const windowsFolders = {
  cniBinDir: '/opt/cni/bin',
  cniConfigDir: '/etc/cni/net.d',
  cniLogDir: '/var/log/calico/cni',
};

export const hasWindows = (spec: Json): boolean => spec.calicoNetwork?.windowsDataplane === 'HNS';
export const isIPv4Pool = ({ cidr }: Json): boolean => !cidr.includes(':');

function poolWithDefaults(pool: Json): Json {
  const family = isIPv4Pool(pool)
    ? { name: 'default-ipv4-ippool', encapsulation: 'IPIP', natOutgoing: 'Enabled', blockSize: 26 }
    : { name: 'default-ipv6-ippool', encapsulation: 'None', natOutgoing: 'Disabled', blockSize: 122 };
  return {
    allowedUses: ['Workload', 'Tunnel'],
    assignmentMode: 'Automatic',
    disableBGPExport: false,
    disableNewAllocations: false,
    nodeSelector: 'all()',
    ...family,
    ...pool,
  };
}

export function withDefaults(spec: Json): Json {
  const cni = { type: 'Calico', ...spec.cni, ipam: { type: 'Calico', ...spec.cni?.ipam } };
  return {
    variant: 'Calico',
    controlPlaneReplicas: 2,
    flexVolumePath: '/usr/libexec/kubernetes/kubelet-plugins/volume/exec/',
    kubeletVolumePluginPath: '/var/lib/kubelet',
    nodeUpdateStrategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 1 } },
    ...spec,
    cni,
    calicoNetwork: {
      bgp: cni.type === 'Calico' ? 'Enabled' : 'Disabled',
      hostPorts: 'Enabled',
      linuxDataplane: 'Iptables',
      multiInterfaceMode: 'None',
      nodeAddressAutodetectionV4: { firstFound: true },
      windowsDataplane: 'Disabled',
      ...spec.calicoNetwork,
      ipPools: (spec.calicoNetwork?.ipPools ?? []).map(poolWithDefaults),
    },
    ...(hasWindows(spec) && { windowsNodes: { ...windowsFolders, ...spec.windowsNodes } }),
  };
}

/** Each field that the Installation named `overlay` sets replaces that of `default`. */
export const withOverlay = (spec: Json, overlay: Json = {}): Json => ({
  ...spec,
  ...overlay,
  cni: { ...spec.cni, ...overlay.cni },
  calicoNetwork: { ...spec.calicoNetwork, ...overlay.calicoNetwork },
});

function poolProblem({ cni, calicoNetwork: { bgp } }: Json, pool: Json): string | undefined {
  const { encapsulation = '' } = pool;
  const isIpip = encapsulation.startsWith('IPIP');
  if (isIpip && !isIPv4Pool(pool))
    return `IPIP encapsulation is not supported by IPv6 pools, but it is set for ${pool.cidr}`;
  if (cni.type !== 'Calico') {
    if (!['', 'None'].includes(encapsulation))
      return `${encapsulation} is invalid for ipPool.encapsulation when using non-Calico CNI, should be None`;
    return bgp === 'Enabled' ? 'BGP is not supported when using non-Calico CNI' : undefined;
  }
  if (cni.ipam.type === 'HostLocal') {
    if (!encapsulation.startsWith('VXLAN')) return undefined;
    return `${encapsulation} is invalid for ipPool.encapsulation with Calico CNI and HostLocal IPAM`;
  }
  if (bgp === 'Enabled') return undefined;
  if (isIpip) return 'with BIRD cluster routing mode, IPIP encapsulation requires that BGP is enabled';
  if (encapsulation !== 'None') return undefined;
  return 'with BIRD cluster routing mode, unencapsulated IP pools require that BGP is enabled';
}

function windowsProblem(spec: Json, endpoint: Endpoint): string | undefined {
  if (!hasWindows(spec)) {
    if (!spec.windowsNodes) return undefined;
    return 'installation spec.WindowsNodes is not valid and should not be provided when Calico for Windows is disabled';
  }
  if (!endpoint.KUBERNETES_SERVICE_HOST || !endpoint.KUBERNETES_SERVICE_PORT)
    return "services endpoint configmap 'kubernetes-services-endpoint' does not have all required information for Calico Windows daemonset configuration";
  if (spec.cni.type !== 'Calico') return undefined;
  if (!spec.serviceCIDRs?.length)
    return 'installation spec.ServiceCIDRs must be provided when using Calico CNI on Windows';
  const pool = spec.calicoNetwork.ipPools.find(isIPv4Pool);
  if (!pool || ['VXLAN', 'None'].includes(pool.encapsulation)) return undefined;
  return `IPv4 IPPool encapsulation ${pool.encapsulation} is not supported by Calico for Windows`;
}

/** The first broken rule, in the operator's order and words. */
export function problemOf(spec: Json, endpoint: Endpoint): string | undefined {
  const pools: Json[] = spec.calicoNetwork.ipPools;
  return [
    ...pools.map((pool) => poolProblem(spec, pool)),
    !/^(None$|\/)/.test(spec.flexVolumePath) &&
      `installation spec.FlexVolumePath '${spec.flexVolumePath}' is not an absolute path`,
    spec.controlPlaneReplicas <= 0 && 'installation spec.ControlPlaneReplicas should be greater than 0',
    windowsProblem(spec, endpoint),
  ].find((problem) => typeof problem === 'string');
}

export function ipPoolOf({
  name,
  cidr,
  encapsulation,
  natOutgoing,
  blockSize,
  nodeSelector,
  allowedUses,
}: Json): object {
  const mode = (kind: string): string =>
    ({ [kind]: 'Always', [`${kind}CrossSubnet`]: 'CrossSubnet' })[encapsulation] ?? 'Never';
  return {
    apiVersion: 'projectcalico.org/v3',
    kind: 'IPPool',
    metadata: { name, labels: { 'app.kubernetes.io/managed-by': 'tigera-operator' } },
    spec: {
      cidr,
      blockSize,
      nodeSelector,
      allowedUses,
      natOutgoing: natOutgoing === 'Enabled',
      ipipMode: mode('IPIP'),
      vxlanMode: mode('VXLAN'),
    },
  };
}
