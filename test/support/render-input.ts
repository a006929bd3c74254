// Inputs for renderNode that need no cluster, host or disk.
import { sha256 } from '@winnode/core';
import type { Payload } from '@winnode/payload';
import type { ClusterInfo, NodeSpec, RenderInput } from '@winnode/render';

export const facts: RenderInput['facts'] = {
  hostName: 'WIN-1',
  dnsSuffix: 'Corp.Example.com',
  addresses: ['192.0.2.11', '198.51.100.11'],
  primaryAddress: '192.0.2.11',
  memoryBytes: 8 * 1024 ** 3,
  os: { build: 20348 },
};

export const kubeadmPrograms = ['kubelet', 'kube-log-runner', 'containerd', 'containerd-shim-runhcs-v1'];
export const overlayPrograms = [
  ...kubeadmPrograms,
  'kube-proxy',
  'hybrid-overlay-node',
  'host-local',
  'win-overlay',
];
export const openshiftPrograms = [...overlayPrograms, 'windows_exporter', 'csi-proxy'];

export function payloadOf(programs: string[], components: Record<string, string> = {}): Payload {
  const names = programs.map((name) => (name.includes('.') ? name : `${name}.exe`));
  return {
    dir: '/payload',
    components: { kubernetes: 'v1.34.3', containerd: '1.7.27', ...components },
    files: names.map((name) => ({ name, path: `/payload/${name}`, sha256: sha256(name), size: 1 })),
  };
}

export const kubeadmCluster: ClusterInfo = {
  profile: 'kubeadm',
  apiServer: 'https://api.example.com:6443',
  caPem: 'cluster CA',
  kubeletCaPem: 'kubelet CA',
  serviceCidrs: ['10.96.0.0/12'],
  podCidrs: ['10.244.0.0/16'],
  kubeletConfig: { clusterDNS: ['10.96.0.10'] },
  warnings: [],
};

export const openshiftCluster: ClusterInfo = {
  ...kubeadmCluster,
  profile: 'openshift',
  bootstrapToken: 'bootstrapper-token',
  serviceCidrs: ['172.30.0.0/16'],
};

export const networkPrograms = [
  ...kubeadmPrograms,
  'kube-proxy',
  'flanneld',
  'host-local',
  'win-bridge',
  'win-overlay',
];

export const calicoCluster: ClusterInfo = {
  ...kubeadmCluster,
  network: { version: 1, plugin: 'calico', kubeProxy: true },
};

export function flannelClusterWith(Backend: object): ClusterInfo {
  const netConf = JSON.stringify({ Network: '10.244.0.0/16', Backend });
  return {
    ...kubeadmCluster,
    network: { version: 1, plugin: 'flannel', kubeProxy: true, flanneld: true, netConf },
  };
}

export const flannelCluster = flannelClusterWith({ Type: 'vxlan', VNI: 4096, Port: 4789 });

export function textOf(spec: NodeSpec, path: string): string {
  const source = spec.files.find((file) => file.path === path)?.source;
  if (!source || !('content' in source)) throw new Error(`The spec has no generated file ${path}.`);
  return String(source.content);
}

export function serviceOf(spec: NodeSpec, name: string): NodeSpec['services'][number] {
  const service = spec.services.find((candidate) => candidate.name === name);
  if (!service) throw new Error(`The spec has no service ${name}.`);
  return service;
}
