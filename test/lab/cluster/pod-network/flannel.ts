// Flannel as its kube-flannel.yml installs it, and the flanneld of the Linux node.
import { isDeepStrictEqual } from 'node:util';
import type { Json } from '../api-client.js';
import { applyManifests, clusterRoleBinding, serviceAccount } from '../manifests.js';
import { covers } from './addresses.js';
import type { Control } from './control.js';
import { linuxNode, runLinuxNode } from './linux-node.js';
import { leaseAnnotations, parseNetConf, type NetConf } from './net-conf.js';

export type FlannelBackend = 'vxlan' | 'host-gw';
export const flannelVersion = 'v0.28.9';

const namespace = 'kube-flannel';
const labels = { tier: 'node', app: 'flannel', 'k8s-app': 'flannel' };
const asFile = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

const onlyLinux = { matchExpressions: [{ key: 'kubernetes.io/os', operator: 'In', values: ['linux'] }] };
const podSpec = {
  affinity: {
    nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [onlyLinux] } },
  },
  hostNetwork: true,
  priorityClassName: 'system-node-critical',
  tolerations: [{ operator: 'Exists', effect: 'NoSchedule' }],
  serviceAccountName: 'flannel',
  initContainers: [
    { name: 'install-cni-plugin', image: 'ghcr.io/flannel-io/flannel-cni-plugin:v1.9.1-flannel3' },
  ],
  containers: [
    {
      name: 'kube-flannel',
      image: `ghcr.io/flannel-io/flannel:${flannelVersion}`,
      command: ['/opt/bin/flanneld'],
      args: ['--ip-masq', '--kube-subnet-mgr', '--healthz-port=8081'],
      volumeMounts: [{ name: 'flannel-cfg', mountPath: '/etc/kube-flannel/' }],
    },
  ],
  volumes: [{ name: 'flannel-cfg', configMap: { name: 'kube-flannel-cfg' } }],
};

export function installFlannel({ api, wire }: Control, backend: FlannelBackend): Promise<void> {
  const plugins = [
    { type: 'flannel', delegate: { hairpinMode: true, isDefaultGateway: true } },
    { type: 'portmap', capabilities: { portMappings: true } },
  ];
  return applyManifests(api, [
    {
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: {
        name: namespace,
        labels: { 'k8s-app': 'flannel', 'pod-security.kubernetes.io/enforce': 'privileged' },
      },
    },
    {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRole',
      metadata: { name: 'flannel', labels: { 'k8s-app': 'flannel' } },
      rules: [
        { apiGroups: [''], resources: ['pods'], verbs: ['get'] },
        { apiGroups: [''], resources: ['nodes'], verbs: ['get', 'list', 'watch'] },
        { apiGroups: [''], resources: ['nodes/status'], verbs: ['patch'] },
      ],
    },
    clusterRoleBinding('flannel', 'flannel', { kind: 'ServiceAccount', namespace, name: 'flannel' }),
    serviceAccount(namespace, 'flannel'),
    {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { namespace, name: 'kube-flannel-cfg', labels },
      data: {
        'cni-conf.json': asFile({ name: 'cbr0', cniVersion: '0.3.1', plugins }),
        'net-conf.json': asFile({ Network: wire.podCidr, EnableNFTables: false, Backend: { Type: backend } }),
      },
    },
    {
      apiVersion: 'apps/v1',
      kind: 'DaemonSet',
      metadata: { namespace, name: 'kube-flannel-ds', labels },
      spec: {
        selector: { matchLabels: { app: 'flannel' } },
        template: { metadata: { labels: { tier: 'node', app: 'flannel' } }, spec: podSpec },
      },
    },
  ]);
}

function readConfig({ wire, faults }: Control, text: string, podCidr: string): NetConf {
  const conf = parseNetConf(text, 'linux');
  if (!covers(conf.network, podCidr))
    throw new Error(
      `subnet "${conf.network}" specified in the flannel net config doesn't contain "${podCidr}"`,
    );
  if (conf.vni < 0 || conf.vni >= 2 ** 24) throw new Error('numerical result out of range');
  if (faults.has('flannel-rollout-fails') && wire.flannel && !isDeepStrictEqual(conf, wire.flannel))
    throw new Error('failed to create the vxlan device: address already in use');
  return conf;
}

/** flanneld reads its config once, so a change needs a new pod. After a crash the kernel keeps the old device. */
async function startFlanneld(control: Control): Promise<string | undefined> {
  const { api, wire } = control;
  const podCidr = wire.nodes.find(({ metadata }) => metadata.name === linuxNode.name)?.spec.podCIDR;
  if (!podCidr) return `node "${linuxNode.name}" pod cidr not assigned`;
  const { data } = await api.call('GET', `/api/v1/namespaces/${namespace}/configmaps/kube-flannel-cfg`);
  try {
    wire.flannel = readConfig(control, data['net-conf.json'], podCidr);
  } catch (error) {
    return (error as Error).message;
  }
  const annotations = leaseAnnotations(wire.flannel, linuxNode.address, '02:00:00:00:00:01');
  await api.call('PATCH', `/api/v1/nodes/${linuxNode.name}/status`, { metadata: { annotations } });
  return undefined;
}

export const runFlannel = (control: Control): Promise<void> =>
  runLinuxNode(control, async (pod: Json) =>
    pod.metadata.labels?.app === 'flannel' ? startFlanneld(control) : undefined,
  );
