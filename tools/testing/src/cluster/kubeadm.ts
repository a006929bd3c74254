// What kubeadm leaves in a cluster for its nodes.
import type { Stored } from './objects.js';
import { createAuthority, issueCertificate, type Authority } from './pki.js';

export const server = 'https://api.test.invalid:6443';
export const defaultVersion = 'v1.34.3';

export class Kubeadm {
  readonly #authority: Authority = createAuthority('kubernetes');
  readonly ca = this.#authority.cert;
  readonly caData = Buffer.from(this.ca).toString('base64');

  constructor(readonly version: string) {}

  nodeCertificate(name: string): string {
    const subject = { commonName: `system:node:${name}`, organizations: ['system:nodes'] };
    return issueCertificate(this.#authority, { ...subject, usage: 'client' }).cert;
  }

  /** Those of a cluster whose own agents give Windows nodes a pod network. */
  daemonSets(): Stored[] {
    return ['calico-node-windows', 'kube-proxy-windows'].map((name) => ({
      metadata: { name },
      spec: {
        template: { spec: { nodeSelector: { 'kubernetes.io/os': 'windows' }, containers: [{ name }] } },
      },
    }));
  }

  configMaps(): Stored[] {
    const configMap = (namespace: string, name: string, key: string, value: object): Stored => ({
      metadata: { namespace, name },
      data: { [key]: JSON.stringify(value) },
    });
    return [
      configMap('kube-public', 'cluster-info', 'kubeconfig', {
        clusters: [{ cluster: { server, 'certificate-authority-data': this.caData } }],
      }),
      configMap('kube-system', 'kubelet-config', 'kubelet', {
        clusterDNS: ['10.96.0.10'],
        clusterDomain: 'cluster.local',
      }),
      configMap('kube-system', 'kubeadm-config', 'ClusterConfiguration', {
        kubernetesVersion: this.version,
        networking: { serviceSubnet: '10.96.0.0/12', podSubnet: '10.244.0.0/16' },
      }),
    ];
  }
}
