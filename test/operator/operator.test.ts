// The operator's whole work, by replicas that hold only the printed rights. Each test is one story in a lab of its own.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { certificateRequest, newKey, startProxy, waitFor } from '../lab/cluster/index.js';
import { makePayload } from '../lab/programs/index.js';
import { nodeOf } from '../support/winnode.js';
import { hostsPath, inNamespace, namespace, Site } from './site.js';

const done = 'Done UpToDate';
let site: Site;
let cleanUps;
beforeEach(() => void ([site, cleanUps] = [new Site(), []]));
afterEach(async () => {
  await site.close();
  for (const cleanUp of cleanUps) await cleanUp();
});

const kubeletOf = (host) => host.services.get('kubelet');
const hasProxy = (host, proxy) =>
  host.services.get('containerd').environment.join().includes(new URL(proxy.url).host);

async function openProxy() {
  const proxy = await startProxy({ dir: site.lab.dir });
  cleanUps.push(proxy.stop);
  return proxy;
}

/** Which hosts had their kubelet down, and how many at once. */
function watchKubelets(hosts) {
  const seen = { mostAtOnce: 0, ever: new Set() };
  const timer = setInterval(() => {
    const down = hosts.filter((host) => kubeletOf(host)?.state !== 'Running');
    seen.mostAtOnce = Math.max(seen.mostAtOnce, down.length);
    for (const host of down) seen.ever.add(host);
  }, 25);
  cleanUps.push(() => clearInterval(timer));
  return seen;
}

test('two replicas join, repair, roll, outlast a kill and an outage, stop at a bad payload, and reset', async () => {
  await site.open({ cluster: 'kubeadm', hosts: 3, nodeGraceSeconds: 20 });
  const { lab } = site;
  const { cluster, hosts } = lab;
  const [byResource, byEntry, byMachine] = hosts;
  const all = (state) => ({ one: state, 'win-lab-2': state, 'machine-a': state });
  const configure = (settings) =>
    site.setConfigMap('winnode-config', { 'winnode.yaml': site.config(settings) });
  await configure();
  const replicas = await Promise.all([site.startReplica(), site.startReplica()]);

  // The replica that joins the first host is killed as that host reboots.
  await site.addHost('one', { target: `Administrator@${byResource.nodeName}` });
  await waitFor('the reboot', () => byResource.entries('reboot').length > 0, 120_000);
  const killed = replicas.find(({ log }) =>
    log.some(({ host, reason }) => host === 'one' && reason === 'Changing'),
  );
  killed.child.kill('SIGKILL');
  const fresh = await site.startReplica();
  for (const host of [byEntry, byMachine]) host.features.set('Containers', 'Installed');
  await site.setConfigMap('windows-instances', {
    [byEntry.nodeName]: 'username=Administrator',
    broken: 'nonsense',
  });
  const machine = {
    apiVersion: 'machine.openshift.io/v1beta1',
    kind: 'Machine',
    metadata: {
      name: 'machine-a',
      namespace: 'openshift-machine-api',
      labels: { 'machine.openshift.io/os-id': 'Windows' },
    },
  };
  await cluster.apply([machine]);
  await cluster.apply([
    { ...machine, status: { addresses: [{ type: 'InternalIP', address: byMachine.address }] } },
  ]);
  await site.until(all(done));
  expect(byResource.entries('reboot')).toHaveLength(1);
  const { stdout: table } = await cluster.kubectl(['get', 'windowshosts', '-n', namespace]);
  expect(table).toMatch(/^NAME +STATE +NODE +VERSION +AGE\n[^]*one +Done +win-lab-1 +v1\.34\.3 /);

  // The resync is five minutes away, so it is the Node's turning NotReady that brings the repair.
  await byEntry.run('Stop-Service kubelet');
  const starts = kubeletOf(byEntry).starts;
  await waitFor('the repair', () => kubeletOf(byEntry).starts > starts, 120_000);
  await site.until(all(done));

  cluster.setDown(20_000);
  await sleep(20_000);
  const outages = watchKubelets(hosts);
  const proxy = await openProxy();
  await configure({ proxy: { httpsProxy: proxy.url } });
  await waitFor('the proxy', () => hosts.every((host) => hasProxy(host, proxy)), 240_000);
  await site.until(all(done));
  expect([outages.mostAtOnce, outages.ever.size]).toEqual([1, 3]);

  outages.ever.clear();
  const payload = await makePayload(join(lab.dir, 'bad'), {
    profile: 'kubeadm',
    kubernetesVersion: 'v1.34.4',
    broken: 'dies',
  });
  await configure({ proxy: { httpsProxy: proxy.url }, payload });
  await site.until(all('Drifted ChangeHeld'));
  expect([outages.mostAtOnce, outages.ever.size]).toEqual([1, 1]);
  expect(await (await fresh.get('/metrics')).text()).toContain('winnode_rollout_held 1');
  await configure({ proxy: { httpsProxy: proxy.url } });
  await site.until(all(done));

  // While the ConfigMap has a bad entry, or is missing, the absence of a host means nothing.
  const instances = `${inNamespace('configmaps')}/windows-instances`;
  await cluster.request('PATCH', instances, { data: { [byEntry.nodeName]: null } });
  await cluster.request('DELETE', instances);
  await cluster.request('DELETE', `${hostsPath}/one`);
  await site.until({ ...all(done), one: undefined });
  await site.setConfigMap('windows-instances', {});
  await site.until({ 'win-lab-2': undefined });
  for (const host of [byResource, byEntry])
    expect([await nodeOf(lab, host.nodeName), kubeletOf(host)]).toEqual([undefined, undefined]);

  const { items: events } = await cluster.get(inNamespace('events'));
  expect(events.map(({ reason }) => reason)).toEqual(
    expect.arrayContaining(['Joined', 'Repaired', 'UpgradeRolledBack', 'Reset']),
  );
  fresh.child.kill('SIGTERM');
  expect((await fresh.finished).code).toBe(0);
  expect(site.replicas.flatMap(({ log }) => log).filter(({ message }) => /forbidden/i.test(message))).toEqual(
    [],
  );
}, 1_200_000);

test("on OpenShift it follows the cluster's proxy, approves renewals, pauses, pins keys and writes nothing at rest", async () => {
  await site.open({ cluster: 'openshift', hosts: 2 });
  const { lab } = site;
  const { cluster } = lab;
  const [host, dead] = lab.hosts;
  host.features.set('Containers', 'Installed');
  await dead.setOnline(false);
  const config = join(lab.dir, 'operator.yaml');
  writeFileSync(config, site.config({ hosts: [`Administrator@${host.nodeName}`] }));
  const start = () => site.startReplica('-c', config, '--resync', '3s');
  let replica = await start();
  await site.addHost('dead', { target: dead.nodeName });
  await site.addHost('thief', { target: '127.0.0.1:1', passwordFile: '/etc/hostname' });
  await site.until({ 'win-lab-1': done, dead: 'Unreachable HostUnreached', thief: 'undefined BadInput' });
  for (const name of ['dead', 'thief']) await cluster.request('DELETE', `${hostsPath}/${name}`);
  await site.until({ dead: undefined, thief: undefined });

  const writes = [];
  cluster.intercept(({ phase, path, user }) => {
    // The operator has a token, and the programs on the host have certificates.
    if (phase === 'before' && !user && !path.includes('/leases')) writes.push(path);
  });
  const logins = host.entries('login').length;
  await waitFor('three resyncs', () => host.entries('login').length >= logins + 3);
  cluster.intercept(undefined);
  expect(writes).toEqual([]);

  const requests = '/apis/certificates.k8s.io/v1/certificatesigningrequests';
  const user = `system:node:${host.nodeName}`;
  const request = btoa(
    certificateRequest(newKey(), {
      commonName: user,
      organizations: ['system:nodes'],
      altNames: [host.address],
    }),
  );
  const spec = {
    request,
    signerName: 'kubernetes.io/kubelet-serving',
    usages: ['digital signature', 'server auth'],
  };
  const input = JSON.stringify({
    apiVersion: 'certificates.k8s.io/v1',
    kind: 'CertificateSigningRequest',
    metadata: { name: 'renewal' },
    spec,
  });
  await cluster.kubectl(['create', '--validate=false', '-f', '-'], {
    input,
    kubeconfig: cluster.userKubeconfig({ user, groups: ['system:nodes'] }),
  });
  await waitFor('the renewal', async () => (await cluster.get(`${requests}/renewal`)).status.certificate);

  await site.annotate('win-lab-1', 'paused', 'true');
  await site.until({ 'win-lab-1': 'Done Paused' });
  const proxy = await openProxy();
  await cluster.request('PATCH', '/apis/config.openshift.io/v1/proxies/cluster', {
    status: { httpsProxy: proxy.url },
  });
  await site.until({ 'win-lab-1': 'Drifted Paused' });
  expect(hasProxy(host, proxy)).toBe(false);

  // SIGTERM in the middle of the change still brings the node back.
  await site.annotate('win-lab-1', 'paused', null);
  await waitFor('the drain', async () => (await nodeOf(lab, host.nodeName)).spec.unschedulable, 120_000);
  replica.child.kill('SIGTERM');
  expect((await replica.finished).code).toBe(0);
  expect([hasProxy(host, proxy), (await nodeOf(lab, host.nodeName)).spec.unschedulable]).toEqual([
    true,
    undefined,
  ]);

  // Another machine answers at the address, and a new replica knows.
  writeFileSync(site.sshConfig, `Host ${host.nodeName}\nHostName 127.0.0.1\nPort ${dead.port}\n`);
  await dead.setOnline(true);
  replica = await start();
  await site.until({ 'win-lab-1': 'Unreachable HostKeyChanged' });
  expect(dead.entries('login')).toEqual([]);

  await dead.setOnline(false);
  writeFileSync(config, site.config({ hosts: [] }));
  await site.until({ 'win-lab-1': 'Unreachable HostUnreached' });
  expect(await nodeOf(lab, host.nodeName)).toBeDefined();
  await site.annotate('win-lab-1', 'on-delete', 'force');
  await site.until({ 'win-lab-1': undefined });
  expect(await nodeOf(lab, host.nodeName)).toBeUndefined();
  expect(replica.log.filter(({ message }) => /forbidden/i.test(message))).toEqual([]);
}, 900_000);
