// Each cloud's controller and metadata service are stand-ins. A host's requests end in the lab's model.
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { cloudTaint, placeInCloud, startCloud } from '../lab/clouds/index.js';
import { startLab } from '../lab/index.js';
import { makeExe, makePayload } from '../lab/programs/index.js';
import { metadataRequests } from '../lab/standins/metadata.js';
import { keys } from '../lab/windows/registry.js';
import { nodeOfHost, rebuildHost } from '../support/arrange.js';
import { journalOf, kubeconfigWith, nodeOf, winnodeJson } from '../support/winnode.js';

const aws = { cloud: 'aws', id: 'i-0a1b2c3d4e5f60718', region: 'eu-west-1' };
const awsName = 'ip-192-0-2-10.eu-west-1.compute.internal';
const gcp = { cloud: 'gcp', name: 'windows-worker-pool-7', customHostname: 'web.example.com' };
const azure = { cloud: 'azure', name: 'Windows-Worker-Pool-7', computerName: 'WIN-LAB-1' };
const shortWait = ['--ready-timeout', '15s'];

let lab;
let host;
let cloud;

function useLab(options) {
  beforeAll(async () => {
    lab = await startLab(options);
    [host] = lab.hosts;
    // With the real class, these tests would dial the metadata address.
    const { stdout } = await host.run('[Net.WebRequest].FullName');
    if (!String(stdout).startsWith('Lab.')) throw new Error("The lab's WebRequest is not in place.");
  });
  afterEach(async () => {
    await cloud?.stop();
    cloud = undefined;
  });
  afterAll(() => lab?.stop());
}

async function freshVm(instance?) {
  for (const each of lab.hosts) await rebuildHost(lab, each, { containers: true });
  if (!instance) return;
  placeInCloud(host.machine, instance);
  cloud = await startCloud(lab, instance.cloud);
}

function configWith(settings) {
  const path = join(lab.dir, 'with-settings.yaml');
  const lines = Object.entries(settings).map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`);
  writeFileSync(path, readFileSync(lab.config, 'utf8') + lines.join(''));
  return path;
}

const run = (verb, flags = [], { on = host, config = lab.config } = {}) =>
  winnodeJson(lab, [verb, on.target, '-c', config, ...flags]);
const connect = (name) =>
  winnodeJson(lab, [
    'connect',
    host.target,
    '-i',
    lab.identity,
    '--known-hosts',
    lab.knownHosts,
    '--cloud',
    name,
  ]);
const onNode = (verb, ...words) => winnodeJson(lab, ['node', verb, ...words, '--kubeconfig', lab.kubeconfig]);
const taintsOf = async (name) => (await nodeOf(lab, name)).spec.taints.map(({ key }) => key);
const checkOf = (result, name) => result.hosts[0].checks.find((check) => check.name === name);

async function renderedName(name) {
  const [facts, output] = [join(lab.dir, 'facts.json'), join(lab.dir, `rendered-${name}`)];
  writeFileSync(facts, JSON.stringify(await connect(name)));
  const flags = ['--facts', facts, '--payload', lab.payload, '-o', output, '--kubeconfig', lab.kubeconfig];
  return (await winnodeJson(lab, ['render', ...flags])).nodeName;
}

describe('on kubeadm', () => {
  useLab({ cluster: 'kubeadm' });

  test.each([
    [{ ...aws, dhcpDomains: 'corp.example.com example.com' }, awsName],
    [gcp, gcp.name],
    [azure, 'windows-worker-pool-7'],
  ])(
    'every verb gives the name that the cloud needs, and only a new node asks: %j',
    async (instance, name) => {
      await freshVm(instance);
      const nameBy = async (verb, ...flags) => (await run(verb, flags)).hosts[0].nodeName;
      const before = [await nameBy('preflight'), await nameBy('status'), await nameBy('reset', '--dry-run')];
      expect([...before, await renderedName(instance.cloud)]).toEqual([name, name, name, name]);

      const joined = await run('bootstrap', ['--kubeconfig', await kubeconfigWith(lab, 'kubeadm')]);
      expect(joined).toMatchObject({ outcome: 'ok', hosts: [{ nodeName: name, summary: 'joined, Ready' }] });
      expect((await nodeOf(lab, name)).spec.providerID).toBeDefined();

      const asked = metadataRequests(host.machine).length;
      const { result, execs } = await journalOf(host, () => run('status'));
      expect(result.hosts).toMatchObject([{ nodeName: name, state: 'Done' }]);
      expect(execs).toHaveLength(1);
      expect(await nameBy('maintain', '--dry-run')).toBe(name);
      expect(await nameBy('bootstrap', '--hostname', 'renamed', '--dry-run')).toBe(name);
      expect(await nameBy('reset', '--yes')).toBe(name);
      expect(await nodeOf(lab, name)).toBeUndefined();
      expect(metadataRequests(host.machine)).toHaveLength(asked);
    },
  );

  test.each([
    [{ ...aws, region: 'us-east-1' }, 'ip-192-0-2-10.ec2.internal'],
    [{ ...aws, hostnameType: 'resource-name', dhcpDomains: 'corp' }, `${aws.id}.eu-west-1.compute.internal`],
    [{ ...azure, name: 'pool_3', scaleSet: 'pool', computerName: 'pool00000A' }, 'pool00000a'],
  ])('connect finds the name of %j', async (instance, name) => {
    placeInCloud(host.machine, instance);
    expect(await connect(instance.cloud)).toMatchObject({ facts: { cloudName: name } });
  });

  test('a node that joined with no cloud asks nothing, and stays as it is when one appears', async () => {
    await freshVm();
    expect((await run('bootstrap')).outcome).toBe('ok');
    placeInCloud(host.machine, aws);
    cloud = await startCloud(lab, 'aws');
    expect((await run('bootstrap')).hosts).toMatchObject([{ nodeName: host.nodeName, changed: false }]);
    expect(metadataRequests(host.machine)).toEqual([]);
  });

  test('a host that gets no answer is left untouched, and can be named or taken out of the cloud', async () => {
    await freshVm();
    cloud = await startCloud(lab, 'aws');
    const { result, writes, sc } = await journalOf(host, () => run('bootstrap'));
    expect(result.outcome).toMatch(/^METADATA_UNAVAILABLE: .*Unable to connect/);
    expect([...writes, ...sc]).toEqual([]);
    expect((await run('reset', ['--yes'])).outcome).toBe('ok');

    const asked = metadataRequests(host.machine).length;
    expect((await run('preflight', ['--node-name', awsName])).outcome).toBe('ok');
    expect((await run('preflight', [], { config: configWith({ cloud: 'none' }) })).outcome).toBe('ok');
    expect(metadataRequests(host.machine)).toHaveLength(asked);
  });

  test('a Node that its cloud has not initialised fails bootstrap, wait and verify, and is Degraded', async () => {
    await freshVm(gcp);
    await cloud.stopController();
    const failed = await run('bootstrap', shortWait);
    expect(failed.outcome).toMatch(/^NODE_WAIT_TIMEOUT: .*not been initialised by its cloud/);
    expect(failed.hosts[0].error.hint).toMatch(/GCP finds a Node by/);
    expect((await run('status')).hosts).toMatchObject([
      { state: 'Degraded', reasons: [expect.stringContaining('cloud has not initialised')] },
    ]);
    expect((await run('bootstrap', ['--ready-timeout', '2s'])).outcome).toMatch(/^NODE_WAIT_TIMEOUT/);
    expect((await onNode('wait', gcp.name, '--timeout', '2s')).outcome).toMatch(/^NODE_WAIT_TIMEOUT/);
    expect((await onNode('verify', gcp.name)).outcome).toMatch(/^VERIFY_FAILED: .*untolerated taint/);

    cloud.startController();
    expect(await run('bootstrap', ['--verify'])).toMatchObject({ outcome: 'ok', changed: false });
  });

  test('vSphere never takes a host named in capitals, which preflight says, and takes it once renamed', async () => {
    await freshVm({ cloud: 'vsphere' });
    host.registry.set(keys.tcpip, 'Domain', 'corp.example.com');
    expect((await run('bootstrap', ['--hostname', host.nodeName])).outcome).toMatch(
      /^PREFLIGHT_FAILED: [^]*knows this VM as WIN-LAB-1.corp.example.com.*--hostname/,
    );
    const forced = await run('bootstrap', ['--skip', 'node-name', ...shortWait]);
    expect(forced.hosts[0].error.hint).toMatch(/letter case included/);
    expect(await taintsOf('win-lab-1.corp.example.com')).toContain(cloudTaint);

    expect((await run('reset', ['--yes'])).outcome).toBe('ok');
    expect((await run('bootstrap', ['--hostname', 'web-1'])).outcome).toBe('ok');
    expect(await taintsOf('web-1.corp.example.com')).not.toContain(cloudTaint);
  });
});

describe('on OpenShift', () => {
  useLab({ cluster: 'openshift', hosts: 2 });

  test("an AWS instance joins with the guide's rights and nothing but its address", async () => {
    await freshVm({ ...aws, dhcpDomains: 'corp.example.com' });
    const result = await run('bootstrap', ['--kubeconfig', await kubeconfigWith(lab, 'openshift')]);
    expect(result).toMatchObject({ outcome: 'ok', hosts: [{ nodeName: awsName }] });
    expect(result.hosts[0].warnings.join()).not.toContain('Not checked: this credential may not list Nodes');
    expect((await nodeOf(lab, awsName)).spec.providerID).toMatch(/^aws:/);
  });

  test("Azure's node manager initialises a Node that is not named after its computer, once it has the rights", async () => {
    const payload = await makePayload(join(lab.dir, 'azure'), { profile: 'openshift' });
    const [name, bytes] = ['azure-cloud-node-manager.exe', makeExe('azure-cloud-node-manager', 'v1.34.3')];
    const lock = JSON.parse(readFileSync(join(payload, 'payload.lock.json'), 'utf8'));
    lock.files[name] = { sha256: createHash('sha256').update(bytes).digest('hex'), size: bytes.length };
    writeFileSync(join(payload, name), bytes);
    writeFileSync(join(payload, 'payload.lock.json'), JSON.stringify(lock));
    await freshVm(azure);

    const failed = await run('bootstrap', ['--payload', payload, '--ready-timeout', '40s']);
    expect(failed.hosts[0].error).toMatchObject({
      message: expect.stringContaining('not been initialised'),
      hint: expect.stringContaining('Set cloudKubeconfig'),
    });
    expect((await nodeOfHost(lab, host)).spec.unschedulable).toBeUndefined();

    const config = configWith({ cloudKubeconfig: lab.kubeconfig });
    const repaired = await run('bootstrap', ['--payload', payload, ...shortWait], { config });
    expect(repaired.outcome).toBe('ok');
    expect(await taintsOf('windows-worker-pool-7')).not.toContain(cloudTaint);
  });

  test('a clone that keeps its host name is refused under any node name', async () => {
    await freshVm();
    const clone = lab.hosts[1];
    clone.registry.set(keys.tcpip, 'NV Hostname', host.machine.hostName);
    await clone.reboot();
    const config = join(lab.dir, 'clones.yaml');
    const entry = `target: ${clone.target}`;
    writeFileSync(config, readFileSync(lab.config, 'utf8').replace(entry, `${entry}\n    nodeName: clone`));
    const together = await winnodeJson(lab, ['bootstrap', '-c', config, '--dry-run']);
    expect(together.outcome).toMatch(/^DUPLICATE_HOST: .*both named win-lab-1/);

    expect((await run('bootstrap')).outcome).toBe('ok');
    const asClone = (verb, ...flags) => run(verb, flags, { on: clone, config });
    expect(checkOf(await asClone('preflight'), 'node-name')).toMatchObject({
      status: 'error',
      fix: expect.stringContaining('--hostname'),
    });
    expect((await asClone('bootstrap', '--skip', 'node-name')).outcome).toMatch(
      /^NODE_NAME_TAKEN: The host of Node win-lab-1/,
    );
    expect((await asClone('bootstrap', '--hostname', 'clone')).outcome).toBe('ok');
  });

  test('preflight warns of a running WMCO, whose key hash does not take a node from winnode', async () => {
    await freshVm();
    const flags = ['--kubeconfig', await kubeconfigWith(lab, 'openshift')];
    expect((await run('bootstrap', flags)).outcome).toBe('ok');
    expect(checkOf(await run('preflight', flags), 'wmco').status).toBe('ok');

    const name = 'windows-machine-config-operator';
    const deployments = '/apis/apps/v1/namespaces/default/deployments';
    const template = { metadata: { labels: { name } }, spec: { containers: [{ name, image: name }] } };
    await lab.cluster.request('POST', deployments, {
      metadata: { name },
      spec: { selector: { matchLabels: { name } }, template },
    });
    try {
      const annotations = { 'windowsmachineconfig.openshift.io/pub-key-hash': '' };
      await lab.cluster.request('PATCH', `/api/v1/nodes/${host.nodeName}`, { metadata: { annotations } });
      expect(await run('bootstrap', flags)).toMatchObject({
        outcome: 'ok',
        hosts: [
          {
            changed: false,
            warnings: expect.arrayContaining([expect.stringContaining('WMCO runs in this cluster')]),
          },
        ],
      });
    } finally {
      await lab.cluster.request('DELETE', `${deployments}/${name}`);
    }
  });
});
