import { afterEach, describe, expect, test } from '@jest/globals';
import {
  cordonNode,
  currentRolloutHolder,
  drainNode,
  getNode,
  nodeRights,
  previewDrain,
  recordNodeEvent,
  rolloutLease,
  withRolloutLease,
} from '@winnode/node';
import { waitFor } from '../lab/cluster/index.js';
import { useCluster } from './node-fixture.js';

const f = useCluster('kubeadm');
const pods = '/api/v1/namespaces/default/pods';
const budgets = '/apis/policy/v1/namespaces/default/poddisruptionbudgets';
const lease = `/apis/coordination.k8s.io/v1/namespaces/${rolloutLease.namespace}/leases/${rolloutLease.name}`;

afterEach(async () => {
  f.lab.setDown(0);
  await f.lab.request('DELETE', lease);
});

/** A running pod with no controller, under a budget for each `minAvailable`. */
async function addPod(nodeName, name, ...minimums) {
  const labels = { app: name };
  await f.write('POST', pods, {
    metadata: { name, labels },
    spec: { nodeName, containers: [{ name: 'c', image: 'i' }] },
  });
  const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
  await f.write('PATCH', `${pods}/${name}/status`, { status });
  for (const [index, minAvailable] of minimums.entries()) {
    const metadata = { name: `${name}-${index}` };
    await f.write('POST', budgets, { metadata, spec: { minAvailable, selector: { matchLabels: labels } } });
    await waitFor(
      'the budget',
      async () => (await f.lab.get(`${budgets}/${metadata.name}`)).status.currentHealthy,
    );
  }
}

async function reasonsOn(name) {
  const { items } = await f.lab.get(
    `/api/v1/namespaces/default/events?fieldSelector=involvedObject.name=${name},source=winnode`,
  );
  return items.map(({ reason }) => reason);
}

describe('Events', () => {
  test('kubectl describe shows one, without its secret', async () => {
    await f.addNode('noted');
    await recordNodeEvent(f.admin, 'noted', {
      type: 'Warning',
      reason: 'Tried',
      message: 'with abcdef.0123456789abcdef',
    });
    const { stdout } = await f.lab.kubectl(['describe', 'node', 'noted']);
    expect(stdout).toMatch(/Warning +Tried +\w+ +winnode +with abcdef\.\[redacted\]/);
  });

  test('one that is forbidden, or meets an outage, is given up', async () => {
    const event = { reason: 'Tried', message: 'in vain' };
    await recordNodeEvent(await f.withRights(nodeRights.read), 'unnoted', event);
    f.lab.setDown(Infinity);
    await recordNodeEvent(await f.open(f.lab.kubeconfig, { outageMs: Infinity }), 'unnoted', event);
    expect(await reasonsOn('unnoted')).toEqual([]);
  });

  test('each command leaves one for a change, and the library none', async () => {
    await f.addNode('changed');
    await f.run('label', 'changed', 'a=b');
    await f.run('cordon', 'changed', '--dry-run');
    await f.run('cordon', 'changed');
    await f.run('cordon', 'changed');
    await f.run('uncordon', 'changed');
    await f.run('drain', 'changed');
    await cordonNode(f.admin, 'changed');
    await f.run('delete', 'changed', '--yes');
    expect(await reasonsOn('changed')).toEqual(['Updated', 'Cordoned', 'Uncordoned', 'Drained', 'Deleted']);
  });
});

describe('draining', () => {
  test('a preview names what refuses and what holds back, and changes nothing', async () => {
    await f.addNode('previewed');
    await Promise.all([
      addPod('previewed', 'free', 0),
      addPod('previewed', 'held', 1),
      addPod('previewed', 'twice', 0, 0),
    ]);
    const state = async () => [
      (await f.lab.get(`${pods}?fieldSelector=spec.nodeName=previewed`)).items,
      await f.lab.get(`${budgets}/free-0`),
    ];
    const before = await state();
    expect(await previewDrain(f.admin, 'previewed', { force: true })).toEqual({
      refusals: [expect.stringMatching(/more than one PodDisruptionBudget.*: default\/twice$/)],
      heldBack: [expect.stringMatching(/^default\/held is held back: .*held-0/)],
    });
    expect((await previewDrain(f.admin, 'previewed', {})).refusals).toEqual([
      expect.stringContaining('--force'),
    ]);
    const nothing = { refusals: [], heldBack: [] };
    expect(await previewDrain(f.admin, 'previewed', { force: true, disableEviction: true })).toEqual(nothing);
    const reader = await f.withRights([{ verb: 'list', resource: 'pods' }]);
    expect(await previewDrain(reader, 'previewed', { force: true })).toEqual(nothing);
    expect(await state()).toEqual(before);
    expect((await getNode(f.admin, 'previewed')).cordoned).toBe(false);
  });

  test('a pod under two budgets is refused by name, and by the command before any change', async () => {
    await f.addNode('doubled');
    await addPod('doubled', 'both', 0, 0);
    const refusal = {
      code: 'DRAIN_REFUSED',
      message: expect.stringContaining('default/both'),
      hint: expect.stringContaining('one budget'),
    };
    expect((await f.run('drain', 'doubled', '--force')).error).toMatchObject(refusal);
    expect((await getNode(f.admin, 'doubled')).cordoned).toBe(false);
    await expect(drainNode(f.admin, 'doubled', { force: true })).rejects.toMatchObject(refusal);
  });
});

describe('withRolloutLease', () => {
  const addLease = (annotations, spec = {}) =>
    f.lab.apply([
      {
        apiVersion: 'coordination.k8s.io/v1',
        kind: 'Lease',
        metadata: { ...rolloutLease, annotations },
        spec,
      },
    ]);

  test('a holder that cannot renew has stopped when the next one starts', async () => {
    const direct = {
      get: async (path) => (await f.lab.request('GET', path)).body,
      replace: (path, body) => f.write('PUT', path, body),
    };
    const reason = await withRolloutLease(
      f.admin,
      { purpose: 'first', durationSeconds: 3 },
      async (signal) => {
        f.lab.setDown(Infinity);
        const seen = await withRolloutLease(
          direct,
          { purpose: 'second', waitMs: Infinity },
          async () => signal.reason,
        );
        f.lab.setDown(0);
        return seen;
      },
    );
    expect(reason).toMatchObject({ code: 'ROLLOUT_LEASE_LOST' });
  });

  test('keeps annotations through renewals, and names its holder only to its own work', async () => {
    await addLease({ note: 'kept' });
    let afterwards;
    let end;
    const inside = await withRolloutLease(f.admin, { purpose: 'upgrade' }, async () => {
      afterwards = new Promise((resolve) => (end = resolve)).then(currentRolloutHolder);
      await waitFor('a renewal', async () => {
        const { spec } = await f.lab.get(lease);
        return spec.renewTime !== spec.acquireTime;
      });
      return [currentRolloutHolder(), (await f.lab.get(lease)).spec.holderIdentity];
    });
    end();
    expect(inside).toEqual([expect.stringMatching(/^upgrade on /), inside[0]]);
    expect([currentRolloutHolder(), await afterwards]).toEqual([undefined, undefined]);
    expect((await f.lab.get(lease)).metadata.annotations).toEqual({ note: 'kept' });
  });

  test("a write to the annotations is no sign of a dead holder's life", async () => {
    await addLease({}, { holderIdentity: 'dead', leaseDurationSeconds: 1 });
    let writes = 0;
    async function get(path, options) {
      await f.write('PATCH', lease, { metadata: { annotations: { count: String(++writes) } } });
      return f.admin.get(path, options);
    }
    expect(await withRolloutLease({ ...f.admin, get }, { purpose: 'upgrade' }, async () => 'ran')).toBe(
      'ran',
    );
  });
});
