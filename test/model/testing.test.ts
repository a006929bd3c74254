// winnode/testing as a controller's unit test uses it, with real timers. test/daily compares it with the lab.
import { existsSync } from 'node:fs';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { bootstrap, maintain, reset, status, upgrade } from '@winnode/bootstrap';
import { listAndWatch } from '@winnode/cluster';
import { openFleet } from '@winnode/fleet';
import { createTestCluster, type TestCluster, type TestHost } from '@winnode/testing';

let cluster: TestCluster, host: TestHost;
beforeEach(() => {
  cluster = createTestCluster();
  host = cluster.addHost('win-1');
});

const only = async (result) => (await result).hosts[0];
const readiness = (name = 'win-1') => cluster.node(name)?.status.conditions[0].status;
const version = () => cluster.node('win-1').status.nodeInfo.kubeletVersion;
const joinOlder = () =>
  bootstrap({ ...cluster.options(), payload: cluster.payload({ kubernetes: 'v1.34.1' }) });

describe('what is simulated', () => {
  afterEach(() => cluster.close());

  test('only the hosts of a group with downloadOnHost would download', async () => {
    cluster.addHost('win-2');
    const { hosts } = await bootstrap({
      ...cluster.options(),
      groups: { near: { downloadOnHost: true, mirror: 'http://127.0.0.1/{host}' } },
      hosts: [{ target: 'win-1', group: 'near' }, 'win-2'],
      dryRun: true,
    });
    expect(
      hosts.map(({ changes }) => changes.find((line) => line.includes('create C:\\k\\kubelet.exe'))),
    ).toEqual([
      expect.stringContaining('downloaded from http://127.0.0.1/dl.k8s.io/release/'),
      expect.stringMatching(/\)$/),
    ]);
  });

  test('hosts join through an open fleet, by any form of their target', async () => {
    const second = cluster.addHost('win-2');
    const hosts = ['Administrator@win-1:22', { target: second.address, nodeName: 'other' }];
    const fleet = await openFleet({
      ...cluster.options(),
      hosts,
      settings: { kubeletArgs: ['--max-pods=9'] },
    });
    expect(await fleet.apply()).toMatchObject({
      ok: true,
      hosts: [{ action: 'joined' }, { action: 'joined' }],
    });
    expect([readiness(), readiness('other')]).toEqual(['True', 'True']);
    expect(host.services()).toMatchObject([
      { name: 'containerd', state: 'Running' },
      { name: 'kubelet', state: 'Running', commandLine: expect.stringContaining('--max-pods=9') },
    ]);
    expect(host.files()).toContain('C:\\k\\kubelet.exe');
    expect(await fleet.remove()).toMatchObject({ ok: true });
    expect([cluster.nodes(), host.services(), host.files()]).toEqual([[], [], []]);
    await fleet.close();
  });

  test('a host without Containers is renamed in its one reboot', async () => {
    const bare = cluster.addHost('bare', { hasContainers: false });
    const hosts = [{ target: 'bare', hostname: 'renamed' }];
    expect(await only(bootstrap({ ...cluster.options(), hosts }))).toMatchObject({
      ok: true,
      nodeName: 'renamed',
    });
    expect(bare.reboots).toBe(1);
  });

  test('an unreachable host or cluster gives a retryable error, and the retry works', async () => {
    host.reachable = false;
    expect((await only(bootstrap(cluster.options()))).error).toMatchObject({
      code: 'CONNECT_TIMEOUT',
      retryable: true,
    });
    host.reachable = true;
    cluster.reachable = false;
    await expect(bootstrap(cluster.options())).rejects.toMatchObject({
      code: 'API_UNREACHABLE',
      retryable: true,
    });
    cluster.reachable = true;
    expect(await bootstrap(cluster.options())).toMatchObject({ ok: true });
  });

  test.each([
    ['a stopped service', () => host.stopService('containerd'), 'Unknown'],
    ['a damaged program', () => host.writeFile('C:\\k\\kubelet.exe', 'junk'), 'True'],
    ['a missing file', () => host.removeFile('C:\\k\\kubelet.exe'), 'True'],
  ])('%s is noticed and repaired', async (_, spoil, ready) => {
    await bootstrap(cluster.options());
    await spoil();
    expect(readiness()).toBe(ready);
    expect((await only(status(cluster.options()))).state).not.toBe('Done');
    expect(await bootstrap(cluster.options())).toMatchObject({ ok: true, changed: true });
    expect((await only(status(cluster.options()))).state).toBe('Done');
  });

  test('an upgrade to a kubelet that is never Ready is rolled back, and is not worth a retry', async () => {
    await joinOlder();
    expect(
      await only(upgrade({ ...cluster.options(), payload: cluster.payload({ neverReady: true }) })),
    ).toMatchObject({
      effect: 'rolled-back',
      error: { code: 'UPGRADE_ROLLED_BACK', retryable: false },
    });
    expect([version(), readiness()]).toEqual(['v1.34.1', 'True']);
  });

  test('a dry run evicts no pod', async () => {
    await bootstrap(cluster.options());
    const pods = await cluster.client.list('/api/v1/pods');
    expect(await reset({ ...cluster.options(), dryRun: true })).toMatchObject({ ok: true });
    expect(pods).toHaveLength(1);
    expect(await cluster.client.list('/api/v1/pods')).toEqual(pods);
  });

  test('maintenance reboots the host', async () => {
    await bootstrap(cluster.options());
    expect(await maintain({ ...cluster.options(), run: { content: 'Install-Updates' } })).toMatchObject({
      ok: true,
    });
    expect([host.reboots, readiness()]).toEqual([1, 'True']);
  });

  test("a controller's own objects can be watched, selected and finalized", async () => {
    const { client } = cluster;
    const path = '/apis/example.com/v1/namespaces/default/machines';
    const events = listAndWatch(client, path, { query: { labelSelector: 'os,os!=linux' } })[
      Symbol.asyncIterator
    ]();
    const next = async () => (await events.next()).value;
    expect(await next()).toEqual({ type: 'LISTED', items: [] });
    await client.create(path, { metadata: { name: 'plain' } });
    await client.create(path, { metadata: { name: 'a', labels: { os: 'windows' }, finalizers: ['reset'] } });
    expect(await next()).toMatchObject({ type: 'ADDED', item: { metadata: { name: 'a' } } });
    await client.patch(`${path}/a/status`, { status: { joined: true } });
    await client.delete(`${path}/a`);
    expect(await next()).toMatchObject({
      type: 'MODIFIED',
      item: { metadata: { deletionTimestamp: expect.any(String) }, status: { joined: true } },
    });
    await client.patch(`${path}/a`, { metadata: { finalizers: null } });
    expect(await next()).toMatchObject({ type: 'DELETED' });
    await events.return();
  });

  test('a mistake in arranging a test is refused', async () => {
    expect(() => cluster.addHost('win-1')).toThrow('cannot be named "win-1"');
    expect(() => cluster.addHost('me@vm')).toThrow('cannot be named "me@vm"');
    expect(() => host.removeFile('C:\\no')).toThrow('win-1 has no file C:\\no.');
    await expect(host.stopService('kubelet')).rejects.toMatchObject({ hint: 'Join the host first.' });
  });
});

const connected = () => cluster.options().connect('win-1', {});

test.each([
  ['function Get-Other', async () => (await connected()).call({ scripts: [], function: 'Get-Other' })],
  ['your own PowerShell', async () => (await connected()).exec('hostname')],
  ['a json patch', () => cluster.client.patch('/api/v1/nodes/a', [], { patchType: 'json' })],
  ['the selector', () => cluster.client.list('/api/v1/nodes', { query: { labelSelector: 'a in (b)' } })],
  [
    "addHost('win-9')",
    async () => Promise.reject((await only(bootstrap({ ...cluster.options(), hosts: ['win-9'] }))).error),
  ],
  [
    'running a pod',
    async () => Promise.reject((await only(bootstrap({ ...cluster.options(), verify: true }))).error),
  ],
])('what is not simulated fails the call and the close: %s', async (words, call) => {
  const { payload } = cluster.options();
  await expect(call()).rejects.toThrow(words);
  await expect(cluster.close()).rejects.toThrow(words);
  expect(existsSync(payload)).toBe(false);
});
