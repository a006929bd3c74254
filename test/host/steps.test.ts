// The steps `trust`, `images` and `network` on a host, with no cluster. Each test has a host of its own.
import { X509Certificate } from 'node:crypto';
import * as fs from 'node:fs';
import { gzipSync } from 'node:zlib';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { connect } from '@winnode/connect';
import { resumeAfterDrop, sha256 } from '@winnode/core';
import { openPayload } from '@winnode/payload';
import { renderNode } from '@winnode/render';
import { ensureServices, startServices, stopServices } from '@winnode/service';
import { transfer } from '@winnode/transfer';
import { Job } from '../../tools/fleet/src/engine/job.js';
import { ioOf } from '../../tools/fleet/src/session/io.js';
import { images } from '../../tools/fleet/src/steps/images.js';
import { network as podNetwork, removeNetwork } from '../../tools/fleet/src/steps/network.js';
import { removeTrust, trust } from '../../tools/fleet/src/steps/trust.js';
import { createAuthority, waitFor } from '../lab/cluster/index.js';
import { startLab } from '../lab/index.js';
import { defaultPipe, runtimeAt } from '../lab/programs/containerd.js';
import { baseNetworkName, Hns, overlayNetworkName } from '../lab/programs/hns.js';
import { imagesIn } from '../lab/programs/images.js';
import { makeExe, makeImageArchive, makePayload } from '../lab/programs/index.js';
import { facts, openshiftCluster } from '../support/render-input.js';

const course = { revertible: true };
let lab, vm, host, spec;

beforeEach(async () => {
  lab = await startLab({});
  [vm] = lab.hosts;
  vm.features.set('Containers', 'Installed');
  host = await connect(vm.login.target, vm.login);
  const payload = await openPayload(
    await makePayload(`${lab.dir}/openshift-payload`, { profile: 'openshift' }),
  );
  spec = renderNode({ cluster: openshiftCluster, facts, payload });
});

afterEach(async () => {
  await host?.close();
  await lab?.stop();
});

const read = (path) => fs.readFileSync(vm.localPath(path), 'utf8');
const write = (path, content) => fs.writeFileSync(vm.localPath(path), content);
const textsOf = (changes) => changes.map(({ text }) => text);

function io({ dryRun, readyTimeoutMs, note } = {}) {
  const options = { signal: new AbortController().signal, dryRun };
  return ioOf({ options: { readyTimeoutMs } }, { host, entry: { target: vm.target }, options, note });
}

const plan = (steps, wanted = {}, state = {}) =>
  Job.plan(io(), steps, { spec: { ...spec, ...wanted }, state });

async function carryOut(job, options) {
  await job.apply(io(options), course);
  await job.run('finish', io(options), course);
  return textsOf(job.changes);
}

/** What a step of `reset` says that it removed, or in a dry run would. */
async function remove(step, { dryRun } = {}) {
  const noted = [];
  const given = io({ dryRun, note: (changes) => noted.push(...changes) });
  const job = await Job.plan(given, [step], { setUp: true, state: {} });
  if (!dryRun) await job.apply(given, course);
  return textsOf([...job.changes, ...noted]);
}

test('all three inspections share one exec', async () => {
  await transfer(host, spec);
  const before = vm.entries('exec').length;
  await plan([trust, images, podNetwork]);
  expect(vm.entries('exec').length - before).toBe(1);
});

describe('trusted CAs', () => {
  const [foreign, first, second] = ['foreign', 'first', 'second'].map((name) => createAuthority(name).cert);
  const keyOf = (pem) =>
    `SOFTWARE\\Microsoft\\SystemCertificates\\ROOT\\Certificates\\${new X509Certificate(pem).fingerprint.replaceAll(':', '')}`;
  const trusted = () => [foreign, first, second].map((pem) => vm.registry.hasKey(keyOf(pem)));
  const planFor = (trustedCas) => plan([trust], { trustedCas });
  const ensure = async (trustedCas) => carryOut(await planFor(trustedCas));

  beforeEach(() => {
    fs.mkdirSync(vm.localPath(spec.paths.installFolder));
    vm.registry.set(keyOf(foreign), 'Blob', new X509Certificate(foreign).raw, 'Binary');
  });

  test('are imported once, and only those that winnode imported are removed', async () => {
    const job = await planFor([foreign, first]);
    expect(textsOf(job.changes)).toEqual(['Trust the CA CN=first.']);
    expect(trusted()).toEqual([true, false, false]);

    await carryOut(job);
    expect(trusted()).toEqual([true, true, false]);
    expect(await ensure([foreign, first])).toEqual([]);

    await ensure([second]);
    expect(await remove(removeTrust, { dryRun: true })).toHaveLength(1);
    expect(trusted()).toEqual([true, false, true]);
    await remove(removeTrust);
    expect(trusted()).toEqual([true, false, false]);
    expect(fs.existsSync(vm.localPath(spec.paths.trustRecord))).toBe(false);
  });

  test('are as before after an undo, with their record', async () => {
    await ensure([first]);
    const record = read(spec.paths.trustRecord);
    const job = await planFor([foreign, second]);
    await job.apply(io(), course);
    expect(trusted()).toEqual([true, true, true]);

    await job.run('undo', io(), course);
    expect(trusted()).toEqual([true, true, false]);
    expect(read(spec.paths.trustRecord)).toBe(record);
  });

  test('survive a damaged record', async () => {
    write(spec.paths.trustRecord, '{"version": 1, "thumbprints": ["*", ');
    expect(await remove(removeTrust)).toEqual([]);
    expect(trusted()).toEqual([true, false, false]);
  });
});

test('what needs containerd starts only when containerd has recovered its pods', async () => {
  await transfer(host, spec);
  const exe = 'C:\\k\\client.exe';
  write(exe, makeExe('plain-service', 'v1'));
  const client = { name: 'client', exe, args: ['--windows-service'], dependsOn: ['containerd'] };
  const foundRecovering = [];
  const start = vm.machine.services.start.bind(vm.machine.services);
  vm.machine.services.start = async (service) => {
    await start(service);
    if (service.name === 'client') foundRecovering.push(runtimeAt(vm.machine, defaultPipe).recovering);
  };
  vm.setFault('slow-containerd');
  await ensureServices(host, [spec.services[0], client], { stableMs: 0 });
  await stopServices(host, ['containerd']);
  await startServices(host, ['client'], { stableMs: 0 });
  expect(foundRecovering).toEqual([false, false]);
});

describe('image archives', () => {
  const path = 'C:\\k\\images\\my pause.tar';
  const [one, two] = ['example.com/pause:1', 'example.com/pause:2'];
  const startContainerd = () => ensureServices(host, spec.services.slice(0, 1), { stableMs: 0 });
  function place(archive, state) {
    write(path, archive);
    return plan([images], { images: [{ path, sha256: sha256(archive) }] }, state);
  }
  const ensure = async (archive) => carryOut(await place(archive));

  beforeEach(() => transfer(host, spec));

  test('are imported once for each content, and again after a failure', async () => {
    const archive = makeImageArchive(one);
    await expect(ensure(archive)).rejects.toMatchObject({
      code: 'IMAGE_IMPORT_FAILED',
      message: expect.stringContaining('failed to dial'),
    });
    await startContainerd();
    expect(await ensure(archive)).toEqual([`Import the images in ${path}.`]);
    expect(await ensure(archive)).toEqual([]);
    await ensure(makeImageArchive(two));
    expect(Object.keys(imagesIn(vm.machine, 'k8s.io'))).toEqual([one, two]);
  });

  test('may be compressed', async () => {
    await startContainerd();
    const archive = gzipSync(makeImageArchive(one));
    const compressed = ['C:\\k\\images\\one.tar.gz', 'C:\\k\\images\\ONE.TGZ'];
    for (const each of compressed) write(each, archive);
    await carryOut(
      await plan([images], { images: compressed.map((each) => ({ path: each, sha256: sha256(each) })) }),
    );
    expect(Object.keys(imagesIn(vm.machine, 'k8s.io'))).toEqual([one]);
  });

  test('get their tags and their record back in an undo', async () => {
    const previous = makeImageArchive(one);
    await startContainerd();
    await ensure(previous);
    const [image, record] = [imagesIn(vm.machine, 'k8s.io')[one], read(spec.paths.imageRecord)];
    const payload = { files: [{ name: 'images/my pause.tar', sha256: sha256(previous) }] };
    const job = await place(makeImageArchive(two), { record: { payload }, placedFiles: [path] });
    await job.apply(io(), course);
    expect(read(spec.paths.imageRecord)).not.toBe(record);

    // As if the new archive had taken the tag, and the files step had then restored the previous archive.
    imagesIn(vm.machine, 'k8s.io')[one] = imagesIn(vm.machine, 'k8s.io')[two];
    expect(imagesIn(vm.machine, 'k8s.io')[one]).not.toEqual(image);
    write(path, previous);
    await job.run('undo', io(), course);
    expect(imagesIn(vm.machine, 'k8s.io')[one]).toEqual(image);
    expect(read(spec.paths.imageRecord)).toBe(record);
  });
});

describe('the overlay network', () => {
  const hns = () => new Hns(vm.machine);
  const sourceVip = () => JSON.parse(read('C:\\k\\kube-proxy.conf')).winkernel.sourceVip;
  const cniConfig = 'C:\\k\\cni\\config\\cni.conf';
  const ensure = async (options) => carryOut(await plan([podNetwork]), options);
  function addNetworks() {
    hns().addNetwork(baseNetworkName, '100.64.0.0/30');
    hns().addNetwork(overlayNetworkName, '10.132.2.0/23');
  }
  async function setUp() {
    addNetworks();
    // Their arrival has cut the connection.
    await carryOut(await resumeAfterDrop(host, {}, () => plan([podNetwork])));
  }

  beforeEach(() => transfer(host, spec));

  test('is waited for only until the deadline', async () => {
    await expect(ensure({ readyTimeoutMs: 0 })).rejects.toMatchObject({ code: 'OVERLAY_MISSING' });
  });

  test('gets its configs although its arrival cuts the connection', async () => {
    const job = await plan([podNetwork]);
    let execs = 0;
    vm.intercept(({ kind, phase }) => {
      if (kind === 'exec' && phase === 'before' && ++execs === 2) addNetworks();
    });
    await carryOut(job);
    expect(hns().endpoints).toMatchObject([{ IPAddress: sourceVip(), CompartmentId: 1 }]);
    expect(JSON.parse(read(cniConfig))).toMatchObject({
      ipam: { subnet: '10.132.2.0/23' },
      policies: [{}, {}, { value: { settings: { providerAddress: vm.address } } }],
    });
    expect((await plan([podNetwork])).changes).toEqual([]);
  });

  test('is set up and removed although HNS refuses calls after each change', async () => {
    vm.setFault('hns-flaky');
    await setUp();
    expect(hns().endpoints).toMatchObject([{ IPAddress: sourceVip(), CompartmentId: 1 }]);
    await remove(removeNetwork);
    expect(hns().networks).toEqual([]);
  });

  test('repairs exactly what has drifted', async () => {
    await setUp();
    const good = read(cniConfig);
    write(cniConfig, good.toLowerCase());
    await vm.run('Disable-ScheduledTask -TaskName winnode-network');
    expect(await ensure()).toEqual([
      `Write ${cniConfig}.`,
      'Register the start-up task winnode-network, which is disabled.',
    ]);
    expect(read(cniConfig)).toBe(good);
  });

  test('follows a new source VIP after a reboot, unaided, and prunes old certificates', async () => {
    await setUp();
    // With no cluster, csi-proxy plays a kube-proxy that stays up on a stale config, as the real one does.
    await ensureServices(
      host,
      [{ name: 'kube-proxy', exe: 'C:\\k\\csi-proxy.exe', args: ['-windows-service'] }],
      { stableMs: 0 },
    );
    const certificates = ['2025-01-01-00-00-00', '2025-01-02-00-00-00', '2025-01-03-00-00-00', 'current'].map(
      (name) => `ovnkube-client-${name}.pem`,
    );
    for (const name of certificates) write(`C:\\k\\cni\\config\\${name}`, '');
    const [oldVip, starts] = [sourceVip(), vm.services.get('kube-proxy').starts];
    vm.setFault('source-vip-changes');
    await vm.reboot();

    await waitFor("the task's log", () => fs.existsSync(vm.localPath(spec.network.logFile)));
    expect(sourceVip()).not.toBe(oldVip);
    expect(hns().endpoints).toMatchObject([{ IPAddress: sourceVip(), CompartmentId: 1 }]);
    expect(vm.services.get('kube-proxy')).toMatchObject({ state: 'Running', starts: starts + 2 });
    expect(fs.readdirSync(vm.localPath('C:\\k\\cni\\config')).sort()).toEqual([
      'cni.conf',
      ...certificates.slice(1),
    ]);
  });

  test('is removed with its task, and a foreign network stays', async () => {
    await setUp();
    hns().addNetwork('nat', '172.16.0.0/24');
    const foreseen = await remove(removeNetwork, { dryRun: true });
    expect(foreseen).toContain('Remove the start-up task winnode-network.');
    expect(await remove(removeNetwork)).toEqual(foreseen);
    expect(hns().networks.map(({ Name }) => Name)).toEqual(['nat']);
    expect(await remove(removeNetwork)).toEqual([]);
  });
});
