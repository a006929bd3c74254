// What kubeadm publishes of its cluster.
import type { KubeConfigMap } from '@winnode/cluster';
import { parseYaml } from '@winnode/core';
import { ipv4Of } from '../host/settings.js';
import type { Survey } from './survey.js';

export const noServiceCidr = {
  problem: 'The cluster publishes no IPv4 service CIDR, which Windows nodes must know.',
  fix: 'Set networking.serviceSubnet in the ConfigMap kube-system/kubeadm-config.',
};

async function published<Value>(
  survey: Survey,
  namespace: string,
  name: string,
  key: string,
): Promise<Value | undefined> {
  const text = (await survey.find<KubeConfigMap>({ api: 'v1', kind: 'ConfigMap', namespace, name }))?.data?.[
    key
  ];
  return text ? ((await parseYaml(text, `The ConfigMap ${namespace}/${name}`)) as Value) : undefined;
}

export async function serviceCidrOf(survey: Survey): Promise<string | undefined> {
  type Configuration = { networking?: { serviceSubnet?: string } };
  const found = await published<Configuration>(
    survey,
    'kube-system',
    'kubeadm-config',
    'ClusterConfiguration',
  );
  return ipv4Of(found?.networking?.serviceSubnet?.match(/[^\s,]+/g) ?? []);
}

/** The caller's own address for the API server may be a tunnel that no node can use. */
export async function apiServerOf(survey: Survey): Promise<string> {
  type Kubeconfig = { clusters?: { cluster?: { server?: string } }[] };
  const found = await published<Kubeconfig>(survey, 'kube-public', 'cluster-info', 'kubeconfig');
  return found?.clusters?.[0]?.cluster?.server ?? survey.cluster.server;
}
