import { describe, expect, test } from '@jest/globals';
import { listAndWatch, serverSideApply } from '@winnode/cluster';
import { nodeRights, waitForNode } from '@winnode/node';
import { waitFor } from '../lab/cluster/index.js';
import { useCluster } from './node-fixture.js';

const f = useCluster('kubeadm');
const maps = '/api/v1/namespaces/default/configmaps';
const noPlugin = { status: 'False', message: 'container runtime network not ready' };

const addMap = (group, name) =>
  f.write('POST', maps, { metadata: { name: `${group}-${name}`, labels: { group } } });

/** Each call gives the watch's next event, as a line. */
function watchMaps(group, options = {}) {
  const query = { labelSelector: `group=${group}`, limit: '2' };
  const events = listAndWatch(f.admin, maps, { query, ...options })[Symbol.asyncIterator]();
  return async () => {
    const { type, item, items = [item] } = (await events.next()).value;
    return [type, ...items.map(({ metadata }) => metadata.name)].join(' ');
  };
}

/** A Cluster that tells when its watch has listed and when it has ended. */
function observed(cluster) {
  const state = { listed: false, ended: false };
  async function* watch(path, options) {
    try {
      for await (const event of cluster.watch(path, options)) {
        yield event;
        state.listed = true;
      }
    } finally {
      state.ended = true;
    }
  }
  return { cluster: { ...cluster, watch }, state };
}

describe('listAndWatch', () => {
  test('lists every page, then gives each change, and ends at its signal', async () => {
    for (const name of 'abc') await addMap('plain', name);
    const stop = new AbortController();
    const next = watchMaps('plain', { signal: stop.signal });
    expect(await next()).toBe('LISTED plain-a plain-b plain-c');
    await addMap('plain', 'd');
    await f.write('PATCH', `${maps}/plain-a`, { data: { text: '\u00e9'.repeat(100_000) } });
    await f.write('DELETE', `${maps}/plain-b`);
    expect([await next(), await next(), await next()]).toEqual([
      'ADDED plain-d',
      'MODIFIED plain-a',
      'DELETED plain-b',
    ]);
    const waiting = next();
    stop.abort();
    await expect(waiting).rejects.toMatchObject({ code: 'CANCELLED' });
  });

  test('resumes after a drop, and neither misses nor repeats a change', async () => {
    const next = watchMaps('drop');
    await next();
    await addMap('drop', 'before');
    expect(await next()).toBe('ADDED drop-before');
    f.lab.setDown(Infinity);
    const waiting = next();
    await addMap('drop', 'during');
    f.lab.setDown(0);
    expect(await waiting).toBe('ADDED drop-during');
  });

  test('lists again when the history that it needs has expired', async () => {
    await addMap('gone', 'old');
    const next = watchMaps('gone');
    expect(await next()).toBe('LISTED gone-old');
    await f.write('DELETE', `${maps}/gone-old`);
    await addMap('gone', 'new');
    await addMap('other', 'newer');
    await f.lab.compactHistory();
    expect(await next()).toBe('LISTED gone-new');
    await addMap('gone', 'later');
    expect(await next()).toBe('ADDED gone-later');
  });

  test('gives up after a long outage', async () => {
    const next = watchMaps('outage', { outageMs: 300 });
    await next();
    f.lab.setDown(Infinity);
    await expect(next().finally(() => f.lab.setDown(0))).rejects.toMatchObject({ code: 'API_UNREACHABLE' });
  });
});

test('a resource that the cluster lacks is an error to list, unless the caller expects that', async () => {
  const path = '/apis/config.openshift.io/v1/imagedigestmirrorsets';
  await expect(f.admin.list(path)).rejects.toMatchObject({ code: 'API_NOT_FOUND' });
  expect(await f.admin.list(path, { mayBeAbsent: true })).toEqual([]);
});

test("serverSideApply creates, drops the fields it no longer sets, and takes another's only by force", async () => {
  const apply = (data, options) =>
    serverSideApply(
      f.admin,
      `${maps}/applied`,
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'applied' }, data },
      options,
    );
  await apply({ a: '1', b: '2' }, { fieldManager: 'one' });
  await apply({ c: '3' }, { fieldManager: 'two' });
  expect((await apply({ a: '1' }, { fieldManager: 'one' })).data).toEqual({ a: '1', c: '3' });
  await expect(apply({ c: '4' }, { fieldManager: 'one' })).rejects.toMatchObject({ code: 'API_CONFLICT' });
  expect((await apply({ c: '4' }, { fieldManager: 'one', force: true, dryRun: true })).data).toEqual({
    c: '4',
  });
  expect((await f.lab.get(`${maps}/applied`)).data).toEqual({ a: '1', c: '3' });
});

describe('waitForNode', () => {
  test('learns of a change from the watch alone, and ends the watch', async () => {
    const { cluster, state } = observed(f.admin);
    const waiting = waitForNode({ ...cluster, get: async () => undefined }, 'watched');
    await waitFor('the watch', () => state.listed);
    await f.addNode('watched', { status: 'True' });
    expect(await waiting).toMatchObject({ outcome: 'ready' });
    await waitFor('the watch to end', () => state.ended);
  });

  test('polls for a caller that may only get', async () => {
    const lines = [];
    const logger = { debug: (line) => lines.push(line), info() {}, warn() {} };
    const waiting = waitForNode(await f.withRights(nodeRights.read), 'polled', { logger });
    await waitFor('the refusal', () => lines.some((line) => line.includes('forbidden')));
    await f.addNode('polled', { status: 'True' });
    expect(await waiting).toMatchObject({ outcome: 'ready' });
  });

  test("polls a caller's own Cluster that cannot watch", async () => {
    const own = { ...f.admin, watch: undefined };
    const waiting = waitForNode(own, 'own', { onProgress: () => void f.addNode('own'), until: 'registered' });
    expect(await waiting).toMatchObject({ outcome: 'registered' });
    expect(() => listAndWatch(own, maps)).toThrow('has no watch');
  });

  test('its grace and its deadline pass while the watch is silent', async () => {
    await f.addNode('silent', noPlugin);
    expect(await waitForNode(f.admin, 'silent', { networkPluginGraceMs: 1000 })).toMatchObject({
      outcome: 'no-network-plugin',
    });
    await expect(
      waitForNode(f.admin, 'silent', { timeoutMs: 3000, networkPluginGraceMs: Infinity }),
    ).rejects.toMatchObject({
      code: 'NODE_WAIT_TIMEOUT',
    });
  });

  test('reports an outage that begins during the watch', async () => {
    const { cluster, state } = observed(await f.open(f.lab.kubeconfig, { outageMs: 300 }));
    const waiting = waitForNode(cluster, 'cut-off');
    await waitFor('the watch', () => state.listed);
    f.lab.setDown(Infinity);
    await expect(waiting.finally(() => f.lab.setDown(0))).rejects.toMatchObject({ code: 'API_UNREACHABLE' });
  });
});
