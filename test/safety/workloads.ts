// Pods and disruption budgets for a drain to meet.
import { waitFor } from '../lab/cluster/index.js';
import type { LabHost } from '../lab/index.js';
import type { TestFleet } from './fleet.js';

const pods = '/api/v1/namespaces/default/pods';
const budgets = '/apis/policy/v1/namespaces/default/poddisruptionbudgets';

/** No controller owns it, so only --force evicts it. */
export async function addPod({ cluster }: TestFleet, host: LabHost, name: string): Promise<void> {
  const spec = {
    nodeName: host.nodeName,
    containers: [{ name, image: 'example.com/app' }],
    tolerations: [{ operator: 'Exists' }],
    terminationGracePeriodSeconds: 1,
  };
  await cluster.request('POST', pods, { metadata: { name, labels: { app: name } }, spec });
  await waitFor(name, async () => (await cluster.get(`${pods}/${name}`)).status.phase === 'Running');
}

export async function hasPod({ cluster }: TestFleet, name: string): Promise<boolean> {
  const { status, body } = await cluster.request('GET', `${pods}/${name}`);
  return status === 200 && !body.metadata.deletionTimestamp;
}

/** It allows no eviction of the pod. */
export async function addBudget({ cluster }: TestFleet, name: string, pod: string): Promise<void> {
  const spec = { minAvailable: 1, selector: { matchLabels: { app: pod } } };
  await cluster.request('POST', budgets, { metadata: { name }, spec });
  await waitFor(name, async () => (await cluster.get(`${budgets}/${name}`)).status.currentHealthy === 1);
}
