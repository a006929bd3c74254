// From a fresh host to a pod with a network, on the clusters that people already have.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { waitFor } from '../lab/cluster/index.js';
import { startLab } from '../lab/index.js';
import { Hns } from '../lab/programs/hns.js';
import { makePayload } from '../lab/programs/index.js';
import { proxyVersion } from '../lab/programs/kube-proxy.js';
import { ensureJoined, rebuildHost, tidyUp } from '../support/arrange.js';
import {
  journalOf,
  kubeconfigWith,
  nodeOf,
  start,
  isolatedEnv,
  winnodeBin,
  winnodeJson,
} from '../support/winnode.js';

let lab;
let host;
function useLab(options) {
  beforeAll(async () => {
    lab = await startLab({ cluster: 'kubeadm', ...options });
    [host] = lab.hosts;
  });
  afterEach(() => tidyUp(lab));
  afterAll(() => lab?.stop());
}

const run = (command, ...flags) => winnodeJson(lab, [command, '-c', lab.config, ...flags]);
const oneCommand = (...flags) => run('bootstrap', '--setup-network', '--yes', '--verify', ...flags);
const joined = () => ensureJoined(lab, [host], { join: () => oneCommand(), version: 'v1.34.3' });
const verify = () => winnodeJson(lab, ['node', 'verify', host.nodeName, '--kubeconfig', lab.kubeconfig]);
const health = async (...flags) => (await run('status', ...flags)).hosts[0];
const isDone = (...flags) => waitFor('Done', async () => (await health(...flags)).state === 'Done', 60_000);
const networks = () => new Hns(host.machine).networks.map(({ Name }) => Name);
const payloadOf = (cni, options) =>
  makePayload(join(lab.dir, 'other'), { profile: 'kubeadm', cni, ...options });

describe.each([
  ['Calico', { cni: 'calico' }],
  ['Flannel', { cni: 'flannel' }],
  ['Flannel with host-gw', { cni: 'flannel', flannelBackend: 'host-gw' }],
])('on stock %s', (_, options) => {
  useLab(options);

  test("one command, with the guide's rights, ends with a verified pod, and a second changes nothing", async () => {
    await rebuildHost(lab, host);
    const kubeconfig = await kubeconfigWith(lab, 'kubeadm', 'day-two', 'network');
    const first = await oneCommand('--kubeconfig', kubeconfig);
    expect(first).toMatchObject({
      outcome: 'ok',
      code: 0,
      network: { ready: true },
      hosts: [{ ready: true, warnings: [] }],
    });
    expect((await nodeOf(lab, host.nodeName)).spec.unschedulable).toBeUndefined();

    const { result, execs } = await journalOf(host, () => run('bootstrap', '--setup-network'));
    expect(result).toMatchObject({ outcome: 'ok', changed: false, network: { changes: [] } });
    expect(execs).toHaveLength(1);
    expect(await health()).toMatchObject({ state: 'Done' });
  });

  test('the node is Done again after a reboot, and after an upgrade with its own kube-proxy', async () => {
    await joined();
    await host.reboot();
    await isDone();
    expect(await verify()).toMatchObject({ outcome: 'ok' });

    const payload = await payloadOf(options.cni, { kubernetesVersion: 'v1.34.4' });
    expect(await run('upgrade', '--payload', payload, '--verify')).toMatchObject({ outcome: 'ok' });
    expect(proxyVersion(host.machine)).toBe('v1.34.4');
    expect(await health('--payload', payload)).toMatchObject({ state: 'Done', reasons: [] });
    expect(await run('maintain', '--verify')).toMatchObject({ outcome: 'ok' });
    expect(await run('bootstrap', '--allow-downgrade')).toMatchObject({ outcome: 'ok' });
  });
});

describe('flanneld', () => {
  useLab({ cni: 'flannel' });
  const pid = () => host.machine.processes.list().find(({ exe }) => exe.endsWith('flanneld.exe'))?.pid;

  test('returns after a crash, and is a fault once its task is gone too', async () => {
    await joined();
    const before = pid();
    host.crash('flanneld');
    await waitFor('its return', () => (pid() ?? before) !== before);

    await host.run(
      'Stop-ScheduledTask winnode-flanneld; Unregister-ScheduledTask winnode-flanneld -Confirm:$false',
    );
    host.crash('flanneld');
    expect(await health()).toMatchObject({
      state: 'Degraded',
      reasons: expect.arrayContaining(['flanneld is not running']),
    });
    expect(await run('bootstrap', '--verify')).toMatchObject({
      outcome: 'ok',
      hosts: [{ action: 'repaired' }],
    });
  });

  test('restarts when its config is repaired, with no drain', async () => {
    await joined();
    const before = pid();
    writeFileSync(host.localPath('C:\\k\\network\\net-conf.json'), '{}');
    expect(await health()).toMatchObject({ state: 'Drifted' });
    const { outcome, hosts } = await run('bootstrap');
    expect([outcome, hosts[0].changes]).toEqual([
      'ok',
      [expect.stringContaining('net-conf.json'), 'Restart flanneld.'],
    ]);
    expect(pid()).not.toBe(before);
  });

  test('is rolled back when a new one does not run', async () => {
    await joined();
    const payload = await payloadOf('flannel');
    const broken = readFileSync(join(payload, 'win-overlay.exe'));
    writeFileSync(join(payload, 'flanneld.exe'), broken);
    await winnodeJson(lab, ['payload', 'lock', payload]);
    const { outcome } = await run('upgrade', '--payload', payload);
    expect(outcome).toMatch(/^UPGRADE_ROLLED_BACK: flanneld does not keep running/);
    expect(await health()).toMatchObject({ state: 'Done' });
    expect(await verify()).toMatchObject({ outcome: 'ok' });
  });

  test('follows a new VNI, and leaves no old network behind', async () => {
    await joined();
    const path = '/api/v1/namespaces/kube-flannel/configmaps/kube-flannel-cfg';
    const moveTo = async (VNI) => {
      const netConf = JSON.stringify({
        Network: '10.244.0.0/16',
        Backend: { Type: 'vxlan', VNI, Port: 4789 },
      });
      await lab.cluster.request('PATCH', path, { data: { 'net-conf.json': netConf } });
      expect(await oneCommand()).toMatchObject({
        outcome: 'ok',
        hosts: [{ changes: expect.arrayContaining(['drain the node']) }],
      });
      expect(networks()).toEqual([`flannel.${VNI}`]);
    };
    await moveTo(5000);
    await moveTo(4096);
  });

  test('is gathered, and reset leaves nothing of it', async () => {
    await joined();
    const output = join(lab.dir, 'bundle.tar.gz');
    await run('gather', '-o', output);
    const names = (await start('tar', ['-tzf', output], isolatedEnv(lab)).finished).stdout;
    for (const name of ['flanneld.log', 'net-conf.json', 'subnet.env', 'kube-proxy.log'])
      expect(names).toContain(name);

    expect(await run('reset', '--yes')).toMatchObject({ outcome: 'ok' });
    expect([pid(), networks()]).toEqual([undefined, []]);
    expect(host.firewall.list().filter(({ name }) => name.startsWith('winnode'))).toEqual([]);
    for (const folder of ['C:\\k', 'C:\\var', 'C:\\opt', 'C:\\etc'])
      expect([folder, existsSync(host.localPath(folder))]).toEqual([folder, false]);
  });

  test('comes to a host that joins with a token alone', async () => {
    await joined();
    await rebuildHost(lab, host, { containers: true });
    const { server, tokenFile, caHash } = lab.cluster.join;
    const result = await run('bootstrap', '--server', server, '--token-file', tokenFile, '--ca-hash', caHash);
    expect(result).toMatchObject({ outcome: 'ok', hosts: [{ ready: true }] });
    expect(await verify()).toMatchObject({ outcome: 'ok' });
  });

  test("comes by render's commands too", async () => {
    await joined();
    await rebuildHost(lab, host, { containers: true });
    const env = isolatedEnv(lab, {
      TARGET: host.nodeName,
      WINNODE_SSH_CONFIG: lab.sshConfig,
      KUBECONFIG: lab.kubeconfig,
    });
    const shell = (script) =>
      start('sh', ['-ec', `winnode() { "${process.execPath}" "${winnodeBin}" "$@"; }\n${script}`], env)
        .finished;
    const rendered = await shell(
      'winnode connect $TARGET --json >facts; winnode render --facts facts --payload payload -o out --json',
    );
    expect(await shell(JSON.parse(rendered.stdout).commands.join('\n'))).toMatchObject({ code: 0 });
    expect(await verify()).toMatchObject({ outcome: 'ok' });
  });

  test('gives a pod with only a RuntimeClass its place', async () => {
    await joined();
    const pods = '/api/v1/namespaces/default/pods';
    const podIn = (runtimeClassName) => ({
      metadata: { name: runtimeClassName },
      spec: { runtimeClassName, containers: [{ name: 'app', image: 'example.com/app' }] },
    });
    for (const name of ['windows-2022', 'windows-2019']) await lab.cluster.request('POST', pods, podIn(name));
    const statusOf = async (name) => (await lab.cluster.get(`${pods}/${name}`)).status;
    await waitFor('the pod to run', async () => (await statusOf('windows-2022')).phase === 'Running');
    await waitFor(
      'the other to be refused',
      async () => (await statusOf('windows-2019')).conditions?.[0].reason === 'Unschedulable',
    );
  });
});
