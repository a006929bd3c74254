import { mkdirSync, writeFileSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { connect, inspectFacts } from '@winnode/connect';
import { nodeRights, openCluster } from '@winnode/node';
import { inspectClusterForPreflight, inspectForPreflight, runChecks } from '@winnode/preflight';
import { createAuthority, startProxy } from '../lab/cluster/index.js';
import { startLab } from '../lab/index.js';
import { startWebServer } from '../support/web-server.js';

let lab, machine, host, reach;

beforeAll(async () => {
  lab = await startLab({ cluster: 'kubeadm' });
  [machine] = lab.hosts;
  host = await connect(machine.target, { ...machine.login, sshConfig: 'none' });
  reach = { apiServer: lab.cluster.server, ca: lab.cluster.caPem };
});
afterEach(async () => {
  for (const name of machine.machine.faults.active) machine.setFault(name, false);
  await machine.services.sc('delete', 'kubelet');
});
afterAll(async () => {
  await host?.close();
  await lab?.stop();
});

const byName = (input) =>
  Object.fromEntries(runChecks({ installFolder: 'C:\\k', ...input }).map((result) => [result.name, result]));
const checkHost = async (options) => byName({ host: await inspectForPreflight(host, options) });
const finding = (status, message) => ({ status, message: expect.stringMatching(message) });

async function checkCluster(source) {
  const cluster = await openCluster(source, { network: { env: {} } });
  const inspection = await inspectClusterForPreflight(cluster, { rights: nodeRights.drain }).finally(() =>
    cluster.close(),
  );
  return byName({ cluster: inspection, kubeletVersion: lab.cluster.version });
}

test('a fresh host passes, in the exec that reads its facts', async () => {
  const before = machine.entries('exec').length;
  const [facts, inspection] = await Promise.all([inspectFacts(host), inspectForPreflight(host, reach)]);
  expect(machine.entries('exec').length - before).toBe(1);
  const results = Object.values(byName({ facts, host: inspection }));
  expect(results.filter(({ status }) => status === 'warning' || status === 'error')).toEqual([]);
  expect(inspection.probe.certificate).toMatchObject({ issuedByCa: true, namesServer: true });
});

/** The checks of another host, which has these faults from its start. */
async function withHost(faults, work) {
  const other = await startLab({ faults });
  const [vm] = other.hosts;
  const link = await connect(vm.target, { ...vm.login, sshConfig: 'none' });
  const check = async (input) => {
    const [facts, inspection] = await Promise.all([inspectFacts(link), inspectForPreflight(link)]);
    return byName({ facts, host: inspection, ...input });
  };
  await work(vm, check).finally(() => link.close().then(() => other.stop()));
}

test('Server 2025 needs wmic for an old kubelet, and a registry value for a static address', () =>
  withHost(['server-2025', 'static-address'], async (vm, check) => {
    expect(await check({ kubeletVersion: 'v1.30.3' })).toMatchObject({
      'windows-version': finding('error', /wmic/),
      'static-address': finding('warning', /may lose/),
      defender: finding('ok', /excludeFromDefender/),
    });
    mkdirSync(vm.localPath('C:\\Windows\\System32\\wbem'), { recursive: true });
    writeFileSync(vm.localPath('C:\\Windows\\System32\\wbem\\WMIC.exe'), 'MZ');
    vm.registry.set('SYSTEM\\CurrentControlSet\\Services\\hns\\State', 'DeviceLessNicDisabled', 1);
    expect(await check({ kubeletVersion: 'v1.30.3' })).toMatchObject({
      'windows-version': { status: 'ok' },
      'static-address': { status: 'ok' },
    });
  }));

test('says why the host cannot reach or trust the API server', async () => {
  const closed = await startWebServer(() => undefined);
  await closed.stop();
  const silent = await startWebServer(() => undefined);
  silent.listener.removeAllListeners('connection');
  const held = [];
  silent.listener.on('connection', (socket) => held.push(socket));
  const [refused, untrusted, stalled] = await Promise.all([
    checkHost({ apiServer: `https://127.0.0.1:${closed.port}` }),
    checkHost({ ...reach, ca: createAuthority('other').cert }),
    checkHost({ apiServer: `https://127.0.0.1:${silent.port}`, probeTimeoutMs: 1000 }),
  ]);
  for (const socket of held) socket.destroy();
  await silent.stop();
  expect(refused['api-server']).toMatchObject(finding('error', /directly: the connection was refused/));
  expect(untrusted['api-server']).toMatchObject(finding('warning', /not in the cluster's CA/));
  expect(stalled['api-server']).toMatchObject(finding('warning', /handshake failed: nothing answered/));
});

test('checks the cluster, and a join token gets warnings where it may not look', async () => {
  await lab.cluster.request('DELETE', '/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy-windows');
  expect(await checkCluster({ kubeconfig: { path: lab.kubeconfig } })).toMatchObject({
    rbac: { status: 'ok' },
    'version-skew': { status: 'ok' },
    'network-plugin': { status: 'ok' },
    'kube-proxy': { status: 'warning' },
  });
  expect(await checkCluster({ ...lab.cluster.join, ca: lab.cluster.caPem })).toMatchObject({
    rbac: finding('error', /patch nodes, or list pods, or create pods\/eviction/),
    'network-plugin': finding('warning', /^Not checked/),
  });
});

test('finds a taken port and a kubelet that something else installed', async () => {
  machine.setFault('port-taken');
  await machine.services.sc(
    'create',
    'kubelet',
    'binPath=',
    '"C:\\Program Files\\nssm\\nssm.exe" --password hunter2',
  );
  expect(await checkHost({})).toMatchObject({
    ports: finding('error', /Port 10250 is held by .*svchost/),
    'foreign-kubelet': finding('error', /kubelet \(C:\\Program Files\\nssm\\nssm.exe\) was not/),
  });
});

test('a user who is no administrator still hears about the rest', async () => {
  machine.setFault('not-administrator');
  const { ports, 'api-server': apiServer } = await checkHost(reach);
  expect(ports).toMatchObject(finding('warning', /^Not checked/));
  expect(apiServer.status).toBe('ok');
});

test("takes the node's proxy, where that is the only way", async () => {
  const proxy = await startProxy({ dir: lab.dir, credentials: { user: 'me', password: 'open-sesame' } });
  const release = proxy.guard(lab.cluster.listener);
  try {
    const [through, wrongPassword, direct] = await Promise.all([
      checkHost({ ...reach, proxy: proxy.url }),
      checkHost({ ...reach, proxy: proxy.url.replace('sesame', 'barley') }),
      checkHost(reach),
    ]);
    expect(through['api-server']).toMatchObject(finding('ok', /through the proxy http:\/\/127/));
    expect(wrongPassword['api-server']).toMatchObject(finding('error', /refused the credentials/));
    expect(direct['api-server'].status).not.toBe('ok');
  } finally {
    release();
    await proxy.stop();
  }
});
