// Taking a node out of service: the drain, and the Lease that lets one run do so at a time.
import { beforeEach, describe, expect, test } from '@jest/globals';
import { drainNode, getNode, nodeRights, withRolloutLease } from '@winnode/node';
import { waitFor } from '../lab/cluster/index.js';
import { loseNextAnswer, useCluster } from './node-fixture.js';

const f = useCluster('kubeadm');
const pods = '/api/v1/namespaces/default/pods';
const budgets = '/apis/policy/v1/namespaces/default/poddisruptionbudgets';
const ownedBy = (kind) => ({
  ownerReferences: [{ apiVersion: 'apps/v1', kind, name: 'o', uid: '1', controller: true }],
});

async function addPod(nodeName, name, metadata = {}, spec = {}) {
  const containers = [{ name: 'c', image: 'i' }];
  await waitFor('the pod to be admitted', async () => {
    const pod = { metadata: { name, ...metadata }, spec: { nodeName, containers, ...spec } };
    return (await f.lab.request('POST', pods, pod)).status === 201;
  });
  const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
  await f.write('PATCH', `${pods}/${name}/status`, { status });
}

/** Does the kubelet's part of a deletion, and gives the grace period that the pod got. */
async function finishDeletion(name) {
  const grace = await waitFor(
    'the eviction',
    async () => (await f.lab.get(`${pods}/${name}`)).metadata.deletionGracePeriodSeconds,
  );
  await f.write('DELETE', `${pods}/${name}?gracePeriodSeconds=0`);
  return grace;
}

test("refuses as kubectl does, before any change, and obeys kubectl's flags", async () => {
  await f.addNode('mixed');
  await addPod('mixed', 'agent', ownedBy('DaemonSet'));
  await addPod('mixed', 'bare');
  await addPod('mixed', 'cache', ownedBy('ReplicaSet'), { volumes: [{ name: 'v', emptyDir: {} }] });
  const { error } = await f.run('drain', 'mixed');
  expect(error.message).toMatch(
    /daemonsets\): default\/agent\n.*emptydir-data\): default\/cache\n.*force\): default\/bare/,
  );
  const rules = { force: true, ignoreDaemonsets: true, deleteEmptydirData: true };
  expect((await drainNode(f.admin, 'mixed', { ...rules, dryRun: true })).evicted).toHaveLength(2);
  expect((await getNode(f.admin, 'mixed')).cordoned).toBe(false);

  const draining = f.run(
    'drain',
    'mixed',
    '--force',
    '--ignore-daemonsets',
    '--delete-emptydir-data',
    '--grace-period',
    '7',
  );
  expect([await finishDeletion('bare'), await finishDeletion('cache')]).toEqual([7, 7]);
  expect(await draining).toMatchObject({
    code: 0,
    evicted: ['default/bare', 'default/cache'],
    ignored: ['default/agent'],
  });
  expect(await drainNode(f.admin, 'mixed', rules)).toMatchObject({ changed: false });
});

test('a real disruption budget holds it back, is named, and lets it go on once there is room', async () => {
  await Promise.all([f.addNode('busy'), f.addNode('spare')]);
  const labels = { app: 'web' };
  await addPod('busy', 'web-1', { labels }, { terminationGracePeriodSeconds: 41 });
  await f.write('POST', budgets, {
    metadata: { name: 'keep-one' },
    spec: { minAvailable: 1, selector: { matchLabels: labels } },
  });
  await waitFor(
    'the budget',
    async () => (await f.lab.get(`${budgets}/keep-one`)).status.currentHealthy === 1,
  );
  const cluster = await f.withRights(nodeRights.drain);

  const deadline = new AbortController();
  const onProgress = () => deadline.abort(new DOMException('', 'TimeoutError'));
  const held = drainNode(cluster, 'busy', {
    force: true,
    reason: 'upgrade',
    onProgress,
    signal: deadline.signal,
  });
  await expect(held).rejects.toMatchObject({
    code: 'DRAIN_TIMEOUT',
    message: expect.stringMatching(/default\/web-1 is held back: .*keep-one/),
  });

  const draining = drainNode(cluster, 'busy', { force: true, reason: 'upgrade' });
  await addPod('spare', 'web-2', { labels });
  expect(await finishDeletion('web-1')).toBe(41);
  expect(await draining).toMatchObject({ evicted: ['default/web-1'], cordonedBefore: false });
});

test('a pod under two budgets fails at once', async () => {
  await f.addNode('twice');
  const labels = { app: 'twice' };
  await addPod('twice', 'twice', { labels });
  for (const name of ['one', 'two']) {
    await f.write('POST', budgets, {
      metadata: { name },
      spec: { minAvailable: 1, selector: { matchLabels: labels } },
    });
  }
  await expect(drainNode(f.admin, 'twice', { force: true })).rejects.toThrow(
    /more than one PodDisruptionBudget/,
  );
  const options = { force: true, disableEviction: true, gracePeriodSeconds: 0 };
  expect((await drainNode(f.admin, 'twice', options)).evicted).toEqual(['default/twice']);
});

describe('withRolloutLease', () => {
  const lease = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/winnode-rollout';
  const holder = async () => (await f.lab.get(lease)).spec.holderIdentity;
  beforeEach(() => f.lab.request('DELETE', lease));

  test('names a live holder to a second run, and is free afterwards', async () => {
    const cluster = await f.withRights(nodeRights.rollout);
    loseNextAnswer(f.lab);
    const second = await withRolloutLease(cluster, { purpose: 'upgrade' }, () =>
      withRolloutLease(cluster, { purpose: 'maintain' }, async () => 'overlapped').catch((error) => error),
    );
    expect(second).toMatchObject({ code: 'ROLLOUT_BUSY', message: expect.stringContaining('upgrade on ') });
    expect(await holder()).toBeUndefined();
  });

  test("takes a dead run's lease, whatever that run's clock said", async () => {
    const spec = {
      holderIdentity: 'dead',
      leaseDurationSeconds: 1,
      renewTime: '2099-01-01T00:00:00.000000Z',
    };
    await f.lab.apply([
      {
        apiVersion: 'coordination.k8s.io/v1',
        kind: 'Lease',
        metadata: { namespace: 'kube-system', name: 'winnode-rollout' },
        spec,
      },
    ]);
    expect(await withRolloutLease(f.admin, { purpose: 'upgrade' }, holder)).toMatch(/^upgrade on /);
  });

  test('stops the work when another run takes over, and leaves that run its lease', async () => {
    const reason = await withRolloutLease(
      f.admin,
      { purpose: 'upgrade', durationSeconds: 1 },
      async (signal) => {
        await f.write('PATCH', lease, { spec: { holderIdentity: 'another' } });
        return waitFor('the abort', () => signal.reason);
      },
    );
    expect(reason.code).toBe('ROLLOUT_LEASE_LOST');
    expect(await holder()).toBe('another');
  });
});
