// What kubeadm leaves in a cluster for its nodes.
import { createAuthority, issueCertificate } from '../../lab/cluster/pki.js';

export const server = 'https://api.model.invalid:6443';
export const kubernetesVersion = 'v1.34.3';

const authority = createAuthority('kubernetes');
export const ca = authority.cert;
export const caData = Buffer.from(ca).toString('base64');

// Signing is slow, and every story starts on the same day.
const certificates: Record<string, string> = {};

export function nodeCertificate(name: string): string {
  const subject = { commonName: `system:node:${name}`, organizations: ['system:nodes'] };
  return (certificates[name] ??= issueCertificate(authority, { ...subject, usage: 'client' }).cert);
}

const configMap = (namespace: string, name: string, key: string, value: object) => ({
  metadata: { namespace, name },
  data: { [key]: JSON.stringify(value) },
});

export const configMaps = [
  configMap('kube-public', 'cluster-info', 'kubeconfig', {
    clusters: [{ cluster: { server, 'certificate-authority-data': caData } }],
  }),
  configMap('kube-system', 'kubelet-config', 'kubelet', {
    clusterDNS: ['10.96.0.10'],
    clusterDomain: 'cluster.local',
  }),
  configMap('kube-system', 'kubeadm-config', 'ClusterConfiguration', {
    kubernetesVersion,
    networking: { serviceSubnet: '10.96.0.0/12', podSubnet: '10.244.0.0/16' },
  }),
];
