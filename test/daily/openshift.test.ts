// The tests pass in any order, and in this one no host has to join twice.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { issueCertificate, startProxy, waitFor } from '../lab/cluster/index.js';
import { startLab } from '../lab/index.js';
import { makePayload } from '../lab/programs/index.js';
import { proxyVersion } from '../lab/programs/kube-proxy.js';
import { addPod, ensureJoined, hasPod, rebuildHost, tidyUp } from '../support/arrange.js';
import { journalOf, kubeconfigWith, nodeOf, winnodeJson } from '../support/winnode.js';
import { hostOperationName } from '../sweep/operations.js';

const services = [
  'containerd',
  'csi-proxy',
  'hybrid-overlay-node',
  'kube-proxy',
  'kubelet',
  'windows_exporter',
];
const [oldVersion, newVersion] = ['v1.34.1', 'v1.34.2'];
let lab;
let proxy;
beforeAll(async () => {
  lab = await startLab({ hosts: 2, cluster: 'openshift' });
  await makePayload(lab.payload, { profile: 'openshift', kubernetesVersion: oldVersion });
});
afterEach(() => tidyUp(lab));
afterAll(async () => {
  await proxy?.stop();
  await lab?.stop();
});

const run = (command, host, flags = [], env = {}) =>
  winnodeJson(lab, [command, host.target, '-c', lab.config, ...flags], env);
const running = (host) =>
  host.services
    .list()
    .filter(({ state, binaryPath }) => state === 'Running' && binaryPath.includes('C:\\k\\'))
    .map(({ name }) => name)
    .sort();
const payloadOf = (kubernetesVersion, broken?) =>
  makePayload(join(lab.dir, `${kubernetesVersion}-${broken ?? 'good'}`), {
    profile: 'openshift',
    kubernetesVersion,
    broken,
  });
const joined = (host, flags) =>
  ensureJoined(lab, [host], { join: () => run('bootstrap', host, flags), version: oldVersion });

describe("from the API, with only the guide's rights", () => {
  let host;
  let flags;
  beforeAll(async () => {
    [host] = lab.hosts;
    flags = ['--kubeconfig', await kubeconfigWith(lab, 'openshift')];
  });

  test('a fresh host becomes a Ready worker, cordoned until its network is up', async () => {
    await rebuildHost(lab, host);
    const cordonedWithoutNetwork = [];
    const execs = [];
    host.intercept(async (operation) => {
      // Once the overlay runs it cuts the connection, so the number of later execs varies.
      if (
        operation.kind === 'exec' &&
        operation.phase === 'before' &&
        !host.services.get('hybrid-overlay-node')
      )
        execs.push(hostOperationName(host, operation, 0));
      if (
        host.services.get('hybrid-overlay-node') &&
        !existsSync(host.localPath('C:\\k\\cni\\config\\cni.conf'))
      ) {
        cordonedWithoutNetwork.push((await nodeOf(lab, host.nodeName)).spec.unschedulable);
      }
    });
    const result = await run('bootstrap', host, flags);
    host.intercept(undefined);
    expect(result).toMatchObject({ outcome: 'ok', hosts: [{ summary: 'joined, Ready' }] });
    expect(execs.filter((name) => !/^exec:(?:Watch-Reboot|Get-NodeState$)/.test(name))).toHaveLength(8);
    expect(new Set(cordonedWithoutNetwork)).toEqual(new Set([true]));
    expect(running(host)).toEqual(services);

    const { metadata, spec } = await nodeOf(lab, host.nodeName);
    expect(metadata.labels).toMatchObject({
      'node-role.kubernetes.io/worker': '',
      'node.openshift.io/os_id': 'Windows',
    });
    expect(JSON.stringify([metadata.labels, metadata.annotations])).not.toContain('windowsmachineconfig');
    expect(spec.unschedulable).toBeUndefined();
  }, 300_000);

  test('a second run changes nothing, in one exec', async () => {
    await joined(host, flags);
    const { result, execs, writes } = await journalOf(host, () => run('bootstrap', host, flags));
    expect([result.outcome, result.hosts[0].changes, execs.length, writes]).toEqual(['ok', [], 1, []]);
  });

  test('after a reboot with a new source VIP, the node comes back by itself', async () => {
    await joined(host, flags);
    const kubeProxyConfig = () => readFileSync(host.localPath('C:\\k\\kube-proxy.conf'), 'utf8');
    const before = kubeProxyConfig();
    host.setFault('source-vip-changes');
    const { execs } = await journalOf(host, async () => {
      await host.reboot();
      await waitFor('the services', () => kubeProxyConfig() !== before && running(host).length === 6);
    });
    expect(execs).toEqual([]);
    await waitFor('Done', async () => (await run('status', host, flags)).hosts[0].state === 'Done');
  });

  test('a rotated kubelet CA is refreshed with no drain and no restart', async () => {
    await joined(host, flags);
    const rotated = await lab.cluster.openshift.rotateKubeletCa();
    const { result, sc } = await journalOf(host, () => run('bootstrap', host, flags));
    expect([result.outcome, result.hosts[0].changes, sc]).toEqual([
      'ok',
      [expect.stringContaining('kubelet-ca.crt')],
      [],
    ]);
    expect(readFileSync(host.localPath('C:\\k\\kubelet-ca.crt'), 'utf8')).toContain(rotated.trim());
  });

  test('a node whose certificate has expired joins again', async () => {
    await joined(host, flags);
    const subject = {
      commonName: `system:node:${host.nodeName}`,
      organizations: ['system:nodes'],
      usage: 'client',
    };
    const { cert, key } = issueCertificate(lab.cluster.ca, {
      ...subject,
      notAfter: new Date(Date.now() - 60_000),
    });
    writeFileSync(host.localPath('C:\\var\\lib\\kubelet\\pki\\kubelet-client-current.pem'), cert + key);
    expect((await run('status', host, flags)).hosts).toMatchObject([
      { state: 'Degraded', reasons: [expect.stringContaining('expired')] },
    ]);
    expect((await run('bootstrap', host, flags)).outcome).toBe('ok');
    expect((await run('status', host, flags)).hosts).toMatchObject([{ state: 'Done', reasons: [] }]);
  }, 300_000);
});

describe("on day two, with only the guide's rights", () => {
  let host;
  let flags;
  beforeAll(async () => {
    [host] = lab.hosts;
    flags = ['--kubeconfig', await kubeconfigWith(lab, 'openshift', 'day-two')];
  });

  const podNetwork = () => ({
    networks: structuredClone(host.machine.persistent.get('hns').networks),
    cni: readFileSync(host.localPath('C:\\k\\cni\\config\\cni.conf'), 'utf8'),
  });

  async function expectInService(version, network) {
    const { ready, spec, status } = await nodeOf(lab, host.nodeName);
    expect([ready, spec.unschedulable, status.nodeInfo.kubeletVersion]).toEqual([true, undefined, version]);
    expect([running(host), podNetwork()]).toEqual([services, network]);
    expect(proxyVersion(host.machine)).toBe(version);
    const leftovers = /\.winnode-|\.winnode\\(?!\w+\.ps1$)|lease\.json|bootstrap-kubeconfig/;
    expect(Object.keys(host.snapshot().files).filter((path) => leftovers.test(path))).toEqual([]);
    const { hosts } = await run('status', host, [...flags, '--payload', await payloadOf(version)]);
    expect(hosts).toMatchObject([{ state: 'Done', reasons: [] }]);
  }

  test('a bad upgrade is rolled back, with all six services running', async () => {
    await joined(host, flags);
    const network = podNetwork();
    const bad = await payloadOf(newVersion, 'never-ready');
    const result = await run('upgrade', host, [...flags, '--payload', bad, '--ready-timeout', '8s']);
    expect([result.code, result.outcome]).toEqual([1, expect.stringMatching(/^UPGRADE_ROLLED_BACK/)]);
    await expectInService(oldVersion, network);
  }, 400_000);

  test('an upgrade drains the node, runs the new kubelet and kube-proxy, and keeps the pod network', async () => {
    await joined(host, flags);
    await addPod(lab, 'app', host);
    const network = podNetwork();
    const duringSwap = [];
    host.intercept(async () => {
      const swapped = existsSync(host.localPath('C:\\k\\kubelet.exe.winnode-old'));
      if (!swapped && host.services.get('kubelet').state === 'Running') return;
      const { spec } = await nodeOf(lab, host.nodeName);
      duringSwap.push({ cordoned: spec.unschedulable, pod: await hasPod(lab, 'app') });
    });
    const words = [...flags, '--payload', await payloadOf(newVersion), '--force', '--verify'];
    const { result, reboots } = await journalOf(host, () => run('upgrade', host, words));
    host.intercept(undefined);
    expect([result.outcome, result.changed, reboots]).toEqual(['ok', true, 0]);
    expect(duringSwap[0]).toEqual({ cordoned: true, pod: false });
    await expectInService(newVersion, network);
  }, 400_000);

  test('a node that WMCO manages is left alone, and reset removes ours with its networks', async () => {
    await ensureJoined(lab, [host], { join: () => run('bootstrap', host, flags) });
    const payload = await payloadOf((await nodeOf(lab, host.nodeName)).status.nodeInfo.kubeletVersion);
    const mark = (version) =>
      lab.cluster.request('PATCH', `/api/v1/nodes/${host.nodeName}`, {
        metadata: { annotations: { 'windowsmachineconfig.openshift.io/version': version } },
      });
    await mark('10.19.0');
    const { result, sc } = await journalOf(host, async () => [
      await run('bootstrap', host, ['--payload', payload]),
      await run('reset', host, ['--yes']),
    ]);
    expect([result.map(({ error }) => error.code), sc]).toEqual([['MANAGED_BY_WMCO', 'MANAGED_BY_WMCO'], []]);

    await mark(null);
    expect((await run('reset', host, ['--yes'])).outcome).toBe('ok');
    expect([
      running(host),
      host.machine.persistent.get('hns').networks,
      await nodeOf(lab, host.nodeName),
    ]).toEqual([[], [], undefined]);
    expect(
      Object.keys(host.snapshot().files).filter((path) => /^C:\\(?:k\b|\.docker|var\\log)/i.test(path)),
    ).toEqual([]);
  }, 300_000);
});

test('from Ignition, through a proxy that is the only way to it, and without the optional parts', async () => {
  const host = lab.hosts[1];
  await rebuildHost(lab, host, { containers: true });
  const { mcs, pointerFile } = lab.cluster.openshift;
  proxy = await startProxy({ dir: lab.dir, credentials: { user: 'me', password: 'proxy-secret' } });
  proxy.guard(mcs.listener);
  const payload = await makePayload(join(lab.dir, 'lean'), {
    profile: 'openshift',
    omit: ['csi-proxy.exe', 'windows_exporter.exe'],
  });
  const bootstrap = () =>
    run('bootstrap', host, ['--ignition', pointerFile, '--payload', payload, '-v'], {
      HTTPS_PROXY: proxy.url,
    });

  const result = await bootstrap();
  expect(result).toMatchObject({ outcome: 'ok', hosts: [{ ready: true }] });
  expect(
    result.hosts[0].warnings.filter((warning) => /csi-proxy|windows_exporter/.test(warning)),
  ).toHaveLength(2);
  for (const url of [mcs.url, lab.cluster.server])
    expect(proxy.log()).toContain(`CONNECT ${new URL(url).host}`);
  expect(JSON.stringify(result)).not.toContain('proxy-secret');
  expect(await bootstrap()).toMatchObject({ outcome: 'ok', changed: false });
}, 300_000);
