// Brings a lab that several tests share to the state that one of them needs, whatever ran before it.
import { waitFor } from '../lab/cluster/index.js';
import type { Lab, LabHost } from '../lab/index.js';
import { mintedTokens, nodeOf } from './winnode.js';

const pods = '/api/v1/namespaces/default/pods';
export const budgets = '/apis/policy/v1/namespaces/default/poddisruptionbudgets';

const allNodes = async (lab: Lab) => (await lab.cluster.get('/api/v1/nodes')).items;
const belongsTo = (host: LabHost, node) => node.status.nodeInfo.systemUUID === host.machine.systemUuid;

/** The Node that this very machine registered, under any name. */
export async function nodeOfHost(lab: Lab, host: LabHost) {
  return (await allNodes(lab)).find((node) => belongsTo(host, node));
}

function clearFaults(host: LabHost): void {
  host.intercept(undefined);
  for (const name of host.machine.faults.active) host.setFault(name, false);
}

/** A new VM with no faults, of which the cluster knows nothing. With `containers` it joins with no reboot. */
export async function rebuildHost(lab: Lab, host: LabHost, { containers = false } = {}): Promise<void> {
  const nodeName = lab.cluster && (await nodeOfHost(lab, host))?.metadata.name;
  clearFaults(host);
  await host.rebuild();
  await host.setOnline(true);
  if (containers) host.features.set('Containers', 'Installed');
  if (!lab.cluster) return;
  await lab.cluster.request('DELETE', `/api/v1/nodes/${nodeName ?? host.nodeName}`);
  for (const name of await mintedTokens(lab))
    await lab.cluster.request('DELETE', `/api/v1/namespaces/kube-system/secrets/${name}`);
}

/**
 * Leaves alone each host that is a node in service, with this kubelet `version` if one is given, and has `join`
 * bootstrap the others anew. A test that spoils a node in any other way mends or rebuilds it itself.
 */
export async function ensureJoined(
  lab: Lab,
  hosts: LabHost[],
  { join, version }: { join(hosts: LabHost[]): Promise<{ outcome: string }>; version?: string },
): Promise<void> {
  const unfit = [];
  for (const host of hosts) {
    const node = await nodeOfHost(lab, host);
    const inService = node && !node.spec.unschedulable && host.services.get('kubelet')?.state === 'Running';
    if (inService && (!version || node.status.nodeInfo.kubeletVersion === version)) continue;
    await rebuildHost(lab, host, { containers: true });
    unfit.push(host);
  }
  const outcome = unfit.length > 0 ? (await join(unfit)).outcome : 'ok';
  if (outcome !== 'ok') throw new Error(`The hosts that this test needs did not join. ${outcome}`);
  for (const host of hosts) {
    const { name } = (await nodeOfHost(lab, host)).metadata;
    await waitFor(`${name} to be Ready`, async () => (await nodeOf(lab, name)).ready);
  }
}

/** For afterEach: takes away hooks, faults, pods, budgets and the slots of a rollout. */
export async function tidyUp(lab: Lab): Promise<void> {
  lab.cluster.intercept(undefined);
  for (const host of lab.hosts) {
    clearFaults(host);
    await host.setOnline(true);
  }
  const lease = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/winnode-rollout';
  for (const path of [budgets, `${pods}?gracePeriodSeconds=0`, lease])
    await lab.cluster.request('DELETE', path);
}

/** A running pod with no controller, so that a drain needs --force. */
export async function addPod(lab: Lab, name: string, host: LabHost): Promise<void> {
  const spec = {
    nodeName: host.nodeName,
    containers: [{ name, image: 'example.com/app' }],
    tolerations: [{ operator: 'Exists' }],
    terminationGracePeriodSeconds: 1,
  };
  await lab.cluster.request('POST', pods, { metadata: { name, labels: { app: name } }, spec });
  await waitFor(name, async () => (await lab.cluster.get(`${pods}/${name}`)).status.phase === 'Running');
}

export async function hasPod(lab: Lab, name: string): Promise<boolean> {
  return (await lab.cluster.request('GET', `${pods}/${name}`)).status === 200;
}
