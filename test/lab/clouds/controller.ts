// Plays a cloud controller manager. Each rule is that of the cloud's own repository, under the function's name.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Json } from '../cluster/api-client.js';
import type { Cluster } from '../cluster/index.js';
import type { Machine } from '../windows/machine.js';
import { keys } from '../windows/registry.js';
import { awsHostname, instanceOf, type Instance } from './instance.js';

export const cloudTaint = 'node.cloudprovider.kubernetes.io/uninitialized';
export const schemes = { aws: 'aws', gcp: 'gce', azure: 'azure', vsphere: 'vsphere' };

function isFoundBy(name: string, machine: Machine, instance: Instance): boolean {
  const [firstLabel] = name.split('.');
  switch (instance.cloud) {
    // getInstanceByNodeName
    case 'aws':
      return name.startsWith('i-') ? firstLabel === instance.id : name === awsHostname(machine, instance);
    // canonicalizeInstanceName
    case 'gcp':
      return firstLabel === instance.name;
    // GetInstanceIDByNodeName. Azure's resource names ignore case.
    case 'azure':
      return name === (instance.scaleSet ? instance.computerName : instance.name).toLowerCase();
    // instances.InstanceID, which looks in a map by what VMware Tools reports, or by the address that found the VM.
    case 'vsphere': {
      const guestName = [machine.hostName, machine.registry.get(keys.tcpip, 'Domain')]
        .filter(Boolean)
        .join('.');
      return name === guestName || name === machine.address;
    }
  }
}

export const isUninitialized = (node: Json): boolean =>
  node.spec.taints?.some(({ key }: Json) => key === cloudTaint) ?? false;

/** The providerID, the label and the end of the taint go in one update. */
export function initialized(node: Json, cloud: Instance['cloud']): Json {
  const labels = { ...node.metadata.labels, 'node.kubernetes.io/instance-type': 'large' };
  const taints = node.spec.taints.filter(({ key }: Json) => key !== cloudTaint);
  const providerID = `${schemes[cloud]}:///${node.metadata.uid}`;
  return { ...node, metadata: { ...node.metadata, labels }, spec: { ...node.spec, providerID, taints } };
}

export async function runController(
  cluster: Cluster,
  cloud: Instance['cloud'],
  machines: () => Machine[],
  signal: AbortSignal,
): Promise<void> {
  async function reconcile(node: Json): Promise<void> {
    const { name } = node.metadata;
    const path = `/api/v1/nodes/${name}`;
    const isFound = machines().some((machine) => {
      const instance = instanceOf(machine);
      return instance?.cloud === cloud && isFoundBy(name, machine, instance);
    });
    const isReady = node.status.conditions?.some(
      ({ type, status }: Json) => type === 'Ready' && status === 'True',
    );
    // InstanceExists: AWS and vSphere answer a miss with an error, and the Node stays.
    if (!isFound && !isReady && (cloud === 'gcp' || cloud === 'azure')) await cluster.request('DELETE', path);
    // On Azure a node manager on each node does this, whatever the name. Only upstream's chart runs one on Windows.
    else if (isUninitialized(node) && (cloud === 'azure' ? cluster.kind === 'kubeadm' : isFound))
      await cluster.request('PUT', path, initialized(node, cloud));
  }

  while (!signal.aborted) {
    const { items } = await cluster.get('/api/v1/nodes');
    for (const node of items) if (!node.spec.providerID) await reconcile(node);
    await sleep(500, undefined, { signal }).catch(() => undefined);
  }
}
