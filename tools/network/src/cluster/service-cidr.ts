import type { KubeConfigMap } from '@winnode/cluster';
import { parseYaml } from '@winnode/core';
import { ipv4Of } from '../host/settings.js';
import { describeObject } from './edits.js';
import type { Survey } from './survey.js';

export const noServiceCidr = {
  problem: 'The cluster publishes no IPv4 service CIDR, which Windows nodes must know.',
  fix: 'Set networking.serviceSubnet in the ConfigMap kube-system/kubeadm-config.',
};

export async function serviceCidrOf(survey: Survey): Promise<string | undefined> {
  const object = { api: 'v1', kind: 'ConfigMap', namespace: 'kube-system', name: 'kubeadm-config' };
  const text = (await survey.find<KubeConfigMap>(object))?.data?.ClusterConfiguration ?? '';
  const found = (await parseYaml(text, `The ${describeObject(object)}`)) as
    { networking?: { serviceSubnet?: string } } | undefined;
  return ipv4Of(found?.networking?.serviceSubnet?.match(/[^\s,]+/g) ?? []);
}
