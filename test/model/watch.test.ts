// An upgraded node is put back while the host still watches its new kubelet. Here a test decides how that watch ends.
import { setTimeout } from 'node:timers/promises';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { bootstrap, upgrade } from '@winnode/bootstrap';
import { coreError, raceAbort } from '@winnode/core';
import { createTestCluster, type TestCluster, type TestHost } from '@winnode/testing';

let cluster: TestCluster, first: TestHost;
beforeEach(async () => {
  cluster = createTestCluster();
  [first] = ['win-1', 'win-2'].map((name) => cluster.addHost(name));
  await bootstrap({ ...cluster.options(), payload: cluster.payload({ kubernetes: 'v1.34.1' }) });
});
afterEach(() => cluster.close());

const isCordoned = (name = 'win-1') => cluster.node(name).spec.unschedulable === true;
const versions = () => cluster.nodes().map(({ status }) => status.nodeInfo.kubeletVersion);
const keepsPrevious = () => first.files().includes('C:\\k\\kubelet.exe.winnode-old');

async function firstIsBack(): Promise<void> {
  while (isCordoned()) await setTimeout(5);
}

/** The first watch lasts until its node is uncordoned, and then ends as `end` does. */
async function upgradeWith(end: () => unknown, signal?: AbortSignal, { heedsSignal = true } = {}) {
  const options = cluster.options();
  let watches = 0;
  let cordonedAtRollback: boolean | undefined;
  const { hosts } = await upgrade({
    ...options,
    signal,
    async connect(...args) {
      const host = await options.connect(...args);
      const call = host.call.bind(host);
      host.call = async (request) => {
        if (request.function === 'Restore-PreviousFile') cordonedAtRollback = isCordoned();
        const result = await call(request);
        if (request.function !== 'Set-ServiceSet' || watches++ > 0) return result;
        request.onUpdate({ running: true });
        await raceAbort(firstIsBack().then(end), heedsSignal ? request.signal : undefined);
        return result;
      };
      return host;
    },
  });
  return { endings: hosts.map(({ error, effect }) => [error?.code, effect]), cordonedAtRollback };
}

test('until the watch ends, the previous files are kept and the next node waits', async () => {
  let seen: unknown;
  await upgradeWith(async () => {
    await setTimeout(100);
    seen = [keepsPrevious(), isCordoned('win-2'), versions()[1]];
  });
  expect(seen).toEqual([true, false, 'v1.34.1']);
  expect([keepsPrevious(), versions()]).toEqual([false, expect.not.arrayContaining(['v1.34.1'])]);
});

test('a kubelet that dies after the uncordon is cordoned again and rolled back', async () => {
  const { endings, cordonedAtRollback } = await upgradeWith(async () => {
    await first.stopService('kubelet');
    throw coreError('SCRIPT_FAILED', 'The kubelet did not stay running.');
  });
  expect(endings).toEqual([
    ['UPGRADE_ROLLED_BACK', 'rolled-back'],
    ['ROLLOUT_STOPPED', 'untouched'],
  ]);
  expect([cordonedAtRollback, isCordoned(), versions()]).toEqual([true, false, ['v1.34.1', 'v1.34.1']]);
});

test('an interrupt does not hide that the kubelet died', async () => {
  const stop = new AbortController();
  const { endings } = await upgradeWith(
    () => {
      stop.abort();
      throw coreError('SCRIPT_FAILED', 'The kubelet did not stay running.');
    },
    stop.signal,
    { heedsSignal: false },
  );
  expect([endings[0][1], isCordoned()]).toEqual(['left-out', true]);
});

test('an interrupt leaves the node in service, and the next run finishes', async () => {
  const stop = new AbortController();
  const { endings } = await upgradeWith(() => stop.abort(), stop.signal);
  expect([endings[0], isCordoned(), keepsPrevious()]).toEqual([['CANCELLED', 'changed'], false, true]);
  expect(await upgrade(cluster.options())).toMatchObject({ ok: true });
  expect(keepsPrevious()).toBe(false);
});
