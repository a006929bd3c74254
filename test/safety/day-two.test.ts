// One fleet through its whole life. The tests pass in any order, and in this one no host has to join twice.
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { waitFor } from '../lab/cluster/index.js';
import { startLab } from '../lab/index.js';
import { makePayload } from '../lab/programs/index.js';
import { addPod, budgets, ensureJoined, hasPod, rebuildHost, tidyUp } from '../support/arrange.js';
import {
  journalOf,
  kubeconfigWith,
  mintedTokens,
  nodeOf,
  startWinnode,
  winnodeJson,
} from '../support/winnode.js';

const proxyPassword = 'hunter2-proxy';
let lab;
let config;
let payload;

beforeAll(async () => {
  lab = await startLab({ hosts: 3, cluster: 'kubeadm' });
  const make = (kubernetesVersion, broken) =>
    makePayload(join(lab.dir, kubernetesVersion), { profile: 'kubeadm', kubernetesVersion, broken });
  payload = {
    old: await make('v1.34.1'),
    next: await make('v1.34.2'),
    bad: await make('v1.34.3', 'never-ready'),
  };
  config = join(lab.dir, 'fleet.yaml');
  const settings = {
    version: 1,
    kubeconfig: await kubeconfigWith(lab, 'kubeadm', 'day-two'),
    ssh: { identity: lab.identity, knownHosts: lab.knownHosts },
    // Never dialled: a node's NO_PROXY holds the API server.
    proxy: { httpsProxy: `http://nodes:${proxyPassword}@127.0.0.1:9` },
    hosts: lab.hosts.map(({ target }, index) =>
      index === 1 ? { target, labels: { tier: 'gold' } } : target,
    ),
  };
  writeFileSync(config, JSON.stringify(settings));
});
afterEach(() => tidyUp(lab));
afterAll(() => lab?.stop());

const run = (command, ...words) => winnodeJson(lab, [command, '-c', config, ...words]);
const nodes = () => Promise.all(lab.hosts.map(({ nodeName }) => nodeOf(lab, nodeName)));
const versions = async () => (await nodes()).map((node) => node.status.nodeInfo.kubeletVersion);
const cordons = async () => (await nodes()).map((node) => node.spec.unschedulable === true);
const starts = (host) => ['containerd', 'kubelet'].map((name) => host.services.get(name).starts);

const joinAtOld = (hosts) => run('bootstrap', ...hosts.map(({ target }) => target), '--payload', payload.old);
const joined = (hosts, version?) => ensureJoined(lab, hosts, { join: joinAtOld, version });

test('an unreachable host holds up no other, and the run ends with the command that retries it', async () => {
  for (const host of lab.hosts) await rebuildHost(lab, host, { containers: true });
  const late = lab.hosts[2];
  await late.setOnline(false);
  const words = ['-c', config, '--payload', payload.old, '--connect-timeout', '20s'];
  const { code, stdout, stderr } = await startWinnode(lab, ['bootstrap', ...words]).finished;
  expect(stdout).toMatch(
    /HOST +NODE +RESULT +TIME\n.* joined, Ready .*\n.* joined, Ready .*\n.* failed: CONNECTION_REFUSED /,
  );
  expect(code).toBe(3);
  expect((await run('status', '--connect-timeout', '2s', late.target)).hosts[0].state).toBe('Unreachable');

  await late.setOnline(true);
  expect(await run('status', late.target)).toMatchObject({ code: 6, hosts: [{ state: 'NotJoined' }] });
  const retry = /Retry only those: winnode (.*)/.exec(stderr)[1].split(' ');
  expect(await winnodeJson(lab, retry)).toMatchObject({
    outcome: 'ok',
    hosts: [{ target: late.target, changed: true }],
  });
  expect((await nodes()).map((node) => [node.ready, node.metadata.labels.tier])).toEqual([
    [true, undefined],
    [true, 'gold'],
    [true, undefined],
  ]);
}, 300_000);

test('status names each drift, and bootstrap repairs exactly that', async () => {
  const [edited, stopped, drained] = lab.hosts;
  await joined(lab.hosts, 'v1.34.1');
  await Promise.all([addPod(lab, 'stays', edited), addPod(lab, 'leaves', drained)]);
  appendFileSync(edited.localPath('C:\\k\\kubelet.conf'), 'maxPods: 7\n');
  writeFileSync(edited.localPath('C:\\etc\\cni\\net.d\\99-plugin.conf'), '{}');
  await stopped.services.sc('stop', 'kubelet');
  rmSync(drained.localPath('C:\\k\\containerd\\config.toml'));
  await waitFor('the stop', () => stopped.services.get('kubelet').state === 'Stopped');

  const status = await run('status', '--payload', payload.old);
  expect(status.code).toBe(6);
  expect(status.hosts.map(({ state, reasons }) => [state, reasons])).toEqual([
    ['Drifted', ['C:\\k\\kubelet.conf has changed']],
    ['Degraded', ['service kubelet is stopped']],
    ['Drifted', ['C:\\k\\containerd\\config.toml is missing']],
  ]);
  expect(status.hosts[0].diffs[0].diff).toContain('-maxPods: 7');

  const before = lab.hosts.map(starts);
  expect(await run('bootstrap', '--payload', payload.old, '--force')).toMatchObject({
    outcome: 'ok',
    changed: true,
  });
  const restarts = lab.hosts.map((host, index) =>
    starts(host).map((count, service) => count - before[index][service]),
  );
  expect(restarts).toEqual([
    [0, 1],
    [0, 1],
    [1, 1],
  ]);
  expect([await hasPod(lab, 'stays'), await hasPod(lab, 'leaves'), await cordons()]).toEqual([
    true,
    false,
    [false, false, false],
  ]);
  expect((await run('status')).hosts.map(({ state }) => state)).toEqual(['Done', 'Done', 'Done']);
}, 300_000);

test('a disruption budget holds an upgrade back, which leaves the node in service', async () => {
  const [host] = lab.hosts;
  await joined([host], 'v1.34.1');
  await addPod(lab, 'stays', host);
  await lab.cluster.request('POST', budgets, {
    metadata: { name: 'keep-one' },
    spec: { minAvailable: 1, selector: { matchLabels: { app: 'stays' } } },
  });
  const result = await run(
    'upgrade',
    host.target,
    '--payload',
    payload.next,
    '--force',
    '--drain-timeout',
    '3s',
  );
  expect(result.outcome).toMatch(/^DRAIN_TIMEOUT[^]*keep-one/);
  const { spec, status } = await nodeOf(lab, host.nodeName);
  expect([await hasPod(lab, 'stays'), spec.unschedulable === true, status.nodeInfo.kubeletVersion]).toEqual([
    true,
    false,
    'v1.34.1',
  ]);
});

test('a bad upgrade is rolled back, and stops the rollout', async () => {
  await joined(lab.hosts, 'v1.34.1');
  const result = await run('upgrade', '--payload', payload.bad, '--ready-timeout', '8s');
  expect(result.hosts.map(({ error }) => error.code).sort()).toEqual([
    'ROLLOUT_STOPPED',
    'ROLLOUT_STOPPED',
    'UPGRADE_ROLLED_BACK',
  ]);
  expect([result.code, await versions(), await cordons()]).toEqual([
    1,
    ['v1.34.1', 'v1.34.1', 'v1.34.1'],
    [false, false, false],
  ]);
  expect(result.error.hint).toContain('winnode gather');
  expect(
    (await run('status', '--payload', payload.old)).hosts.map(({ state, reasons }) => [state, reasons]),
  ).toEqual(Array(3).fill(['Done', []]));
}, 300_000);

test('maintain runs a script as SYSTEM and reboots each node in turn', async () => {
  const [first, second] = lab.hosts;
  await joined(lab.hosts);
  const script = join(lab.dir, 'patch.ps1');
  writeFileSync(script, Buffer.from('\ufeff"gr\u00fc\u00df $(1 + 1)"\r\nexit 3010\r\n', 'utf16le'));
  const { result, reboots } = await journalOf(first, () =>
    run('maintain', first.target, second.target, '--run', script),
  );
  expect(result).toMatchObject({
    outcome: 'ok',
    hosts: Array(2).fill({ summary: 'rebooted, Ready', output: 'gr\u00fc\u00df 2' }),
  });
  const [one, other] = [first, second]
    .map((host) => ['reboot', 'up'].map((event) => host.entries(event).at(-1).time))
    .sort();
  expect([reboots, one[1] < other[0], await cordons()]).toEqual([1, true, [false, false, false]]);
}, 300_000);

test('gather reports a broken host, and holds no secret', async () => {
  const host = lab.hosts[2];
  await joined([host]);
  await host.services.sc('stop', 'kubelet');
  await waitFor('the stop', () => host.services.get('kubelet').state === 'Stopped');
  appendFileSync(
    host.localPath('C:\\var\\log\\kubelet\\kubelet.log'),
    `token ${lab.cluster.join.token} and ${proxyPassword}\n`,
  );
  const output = join(lab.dir, 'bundle.tar.gz');
  const result = await run('gather', host.target, '-o', output);
  await host.services.sc('start', 'kubelet');
  await waitFor('the start', () => host.services.get('kubelet').state === 'Running');
  expect(result.outcome).toBe('ok');
  expect(result.hosts[0].causes[0]).toMatch(/^The service kubelet is Stopped/);
  const bundle = gunzipSync(readFileSync(output)).toString();
  expect(bundle).toContain('cgroupsPerQOS');
  for (const secret of [proxyPassword, lab.cluster.join.token, 'PRIVATE KEY'])
    expect(bundle).not.toContain(secret);
});

test('an upgrade takes one node out at a time, resumes after a kill, and needs no record', async () => {
  const [busy, cordoned, corrupt] = lab.hosts;
  await joined(lab.hosts, 'v1.34.1');
  await addPod(lab, 'app', busy);
  await lab.cluster.request('PATCH', `/api/v1/nodes/${cordoned.nodeName}`, { spec: { unschedulable: true } });
  writeFileSync(corrupt.localPath('C:\\k\\winnode.json'), '{"version": 99');
  let mostOut = 0;
  lab.cluster.intercept(async ({ phase, path }) => {
    if (phase !== 'after' || !path.includes('/nodes/')) return;
    mostOut = Math.max(mostOut, (await cordons()).filter((out, index) => out && index !== 1).length);
  });
  const words = ['--payload', payload.next, '--force', '--verify'];

  const killed = startWinnode(lab, ['upgrade', '-c', config, corrupt.target, ...words]);
  await waitFor('the swap', () => existsSync(corrupt.localPath('C:\\k\\kubelet.exe.winnode-old')));
  killed.child.kill('SIGKILL');
  await killed.finished;

  const result = await run('upgrade', ...words);
  lab.cluster.intercept(undefined);
  expect(result.outcome).toBe('ok');
  expect([await versions(), await cordons(), mostOut]).toEqual([
    ['v1.34.2', 'v1.34.2', 'v1.34.2'],
    [false, true, false],
    1,
  ]);
  expect(result.hosts[1].changes.join('\n')).not.toContain('containerd.exe');
  expect(
    lab.hosts.flatMap((host) =>
      Object.keys(host.snapshot().files).filter((path) => /winnode-(?:old|new)/.test(path)),
    ),
  ).toEqual([]);
  await lab.cluster.request('PATCH', `/api/v1/nodes/${cordoned.nodeName}`, {
    spec: { unschedulable: false },
  });
}, 400_000);

test('reset asks first, removes what winnode made and nothing else, and works with the host gone', async () => {
  const [shared, plain, gone] = lab.hosts;
  await joined(lab.hosts);
  expect(await run('reset')).toMatchObject({ code: 2, error: { code: 'NOT_CONFIRMED' } });
  const foreign = ['C:\\k\\notes.txt', 'C:\\var\\log\\kubelet\\mine.txt'];
  for (const path of foreign) writeFileSync(shared.localPath(path), 'mine');

  expect(await run('reset', shared.target, plain.target, '--yes')).toMatchObject({
    outcome: 'ok',
    changed: true,
  });
  const filesOf = (host) =>
    Object.entries(host.snapshot().files)
      .filter(([path, kind]) => kind !== 'folder' && /^C:\\(?:k|var|opt)\\|winnode/i.test(path))
      .map(([path]) => path);
  expect([filesOf(shared).sort(), filesOf(plain)]).toEqual([foreign, []]);
  expect([
    plain.services.get('kubelet'),
    plain.services.get('containerd'),
    plain.firewall.list().filter(({ name }) => name.includes('winnode')),
  ]).toEqual([undefined, undefined, []]);
  expect(await run('reset', plain.target, '--yes')).toMatchObject({ outcome: 'ok', changed: false });

  await gone.setOnline(false);
  const lost = await run(
    'reset',
    gone.target,
    '--node-name',
    gone.nodeName,
    '--force',
    '--yes',
    '--connect-timeout',
    '1s',
  );
  expect([lost.outcome, await nodes()]).toEqual(['ok', [undefined, undefined, undefined]]);

  const { result, reboots } = await journalOf(shared, () =>
    run('bootstrap', shared.target, '--payload', payload.next),
  );
  expect([result.outcome, reboots, (await nodes())[0].ready, await mintedTokens(lab)]).toEqual([
    'ok',
    0,
    true,
    [],
  ]);
}, 300_000);
