import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import {
  approveJoin,
  approveNode,
  approveRenewals,
  approveWhile,
  checkAccess,
  deleteJoinRecord,
  getNode,
  nodeRights,
  readJoinRecord,
  recordJoin,
  watchRenewals,
} from '@winnode/node';
import { certificateRequest, newKey, waitFor } from '../lab/cluster/index.js';
import { loseNextAnswer, useCluster } from './node-fixture.js';

const f = useCluster('openshift');
const requests = '/apis/certificates.k8s.io/v1/certificatesigningrequests';
const signers = {
  client: 'kubernetes.io/kube-apiserver-client-kubelet',
  serving: 'kubernetes.io/kubelet-serving',
};
const address = '192.0.2.11';
const identity = (name) => ({ name, addresses: [address, `${name}.example.com`, '2001:db8::11'] });
let bootstrapper, approver, user;
let sent = 0;

const asNode = (name) =>
  f.open(f.lab.userKubeconfig({ user: `system:node:${name}`, groups: ['system:nodes'] }));

async function send(requester, kind, node, { key = newKey(), spec = {}, ...subject } = {}) {
  const pem = certificateRequest(key, {
    commonName: `system:node:${node}`,
    organizations: ['system:nodes'],
    altNames: kind === 'serving' ? [node, address] : [],
    ...subject,
  });
  const name = `csr-${++sent}`;
  const usages = ['digital signature', kind === 'serving' ? 'server auth' : 'client auth'];
  await requester.create(requests, {
    metadata: { name },
    spec: { request: btoa(pem), signerName: signers[kind], usages, ...spec },
  });
  return name;
}

const conditionsOf = async (name) =>
  ((await f.lab.get(`${requests}/${name}`)).status.conditions ?? []).map(({ type }) => type);
const issued = (name) =>
  waitFor('the certificate', async () => (await f.lab.get(`${requests}/${name}`)).status.certificate);

async function expectPending({ decisions }, name, reason) {
  expect(decisions.find(({ request }) => request === name)).toMatchObject({
    approved: false,
    reason: expect.stringMatching(reason),
  });
  expect(await conditionsOf(name)).toEqual([]);
  await f.write('DELETE', `${requests}/${name}`);
}

beforeAll(async () => {
  bootstrapper = await f.open({
    server: f.lab.server,
    ca: f.lab.caPem,
    token: f.lab.openshift.bootstrapToken,
  });
  approver = await f.withRights(nodeRights.approve);
  user = await f.withRights([
    { verb: 'create', group: 'certificates.k8s.io', resource: 'certificatesigningrequests' },
  ]);
});

describe('a join', () => {
  test.each(['ec', 'rsa'])(
    'approves the client and then the serving request, with %s keys',
    async (keyType) => {
      const name = `new-${keyType}`;
      const key = newKey(keyType);
      const client = await send(bootstrapper, 'client', name, { key });
      loseNextAnswer(f.lab);
      const joining = approveJoin(approver, identity(name));
      await issued(client);
      await f.addNode(name);
      const serving = await send(await asNode(name), 'serving', name, {
        key,
        altNames: [`${name}.example.com`, address],
      });
      expect((await joining).decisions.map(({ request }) => request)).toEqual([client, serving]);
      await issued(serving);
      expect(readJoinRecord(await getNode(f.admin, name)).addresses).toContain(address);
      expect(await approveJoin(approver, identity(name))).toEqual({
        changed: false,
        served: true,
        decisions: [],
      });
    },
  );

  const clientUsages = ['digital signature', 'client auth'];
  test.each([
    [
      "a name that contains the node's",
      'bootstrapper',
      'client',
      { commonName: 'system:node:win-10' },
      /subject/,
    ],
    [
      "a name that the node's contains",
      'bootstrapper',
      'client',
      { commonName: 'system:node:win' },
      /subject/,
    ],
    [
      'a second organisation',
      'bootstrapper',
      'client',
      { organizations: ['system:nodes', 'system:masters'] },
      /subject/,
    ],
    ['no organisation', 'bootstrapper', 'client', { organizations: [] }, /subject/],
    [
      'another signer',
      'bootstrapper',
      'client',
      { spec: { signerName: 'kubernetes.io/kube-apiserver-client' } },
      /signer/,
    ],
    ['an ordinary requester', 'user', 'client', {}, /requester/],
    ['an address in a client request', 'bootstrapper', 'client', { altNames: [address] }, /no address/],
    [
      'an extra usage',
      'bootstrapper',
      'client',
      { spec: { usages: [...clientUsages, 'server auth'] } },
      /usages/,
    ],
    ['a missing usage', 'bootstrapper', 'client', { spec: { usages: ['client auth'] } }, /usages/],
    ['client usages for serving', 'win-1', 'serving', { spec: { usages: clientUsages } }, /usages/],
    ['a serving request from the bootstrapper', 'bootstrapper', 'serving', {}, /requester/],
    ['a foreign IP address', 'win-1', 'serving', { altNames: [address, '192.0.2.110'] }, /192\.0\.2\.110/],
    [
      'a foreign DNS name',
      'win-1',
      'serving',
      { altNames: [address, 'win-1.other.example'] },
      /other\.example/,
    ],
    ['a wildcard', 'win-1', 'serving', { altNames: ['*.example.com'] }, /\*/],
    ['no address at all', 'win-1', 'serving', { altNames: [] }, /must name/],
  ])('leaves pending %s', async (_, who, kind, changes, reason) => {
    const requester = { bootstrapper, user }[who] ?? (await asNode(who));
    const name = await send(requester, kind, 'win-1', changes);
    await expectPending(await approveNode(approver, identity('win-1')), name, reason);
  });

  test('does not believe the addresses that the Node claims', async () => {
    await f.addNode('liar');
    const node = await asNode('liar');
    await node.patch('/api/v1/nodes/liar/status', {
      status: { addresses: [{ type: 'InternalIP', address: '192.0.2.99' }] },
    });
    const name = await send(node, 'serving', 'liar', { altNames: ['192.0.2.99'] });
    const { error, ...result } = await f.run('approve', 'liar', '--address', address, '--wait', '0');
    expect(error).toMatchObject({ code: 'CSR_NOT_APPROVED', message: expect.stringContaining('192.0.2.99') });
    await expectPending(result, name, /192\.0\.2\.99/);
  });

  test('does not approve a request that was swapped in under a checked name', async () => {
    const name = await send(bootstrapper, 'client', 'swapped');
    f.lab.intercept(async () => {
      f.lab.intercept(undefined);
      await f.write('DELETE', `${requests}/${name}`);
      sent--;
      await send(bootstrapper, 'client', 'master-0');
    });
    await expectPending(await approveNode(approver, identity('swapped')), name, /changed/);
  });

  test("gives a Ready node's name to a bootstrap credential only for a rejoin", async () => {
    await f.addNode('live', { status: 'True' });
    const name = await send(bootstrapper, 'client', 'live');
    expect((await approveNode(approver, identity('live'))).decisions).toMatchObject([
      { reason: expect.stringMatching(/is Ready/) },
    ]);
    expect(await approveWhile(approver, identity('live'), {}, () => issued(name))).toBeTruthy();
  });

  test('leaves a node of WMCO alone', async () => {
    const annotations = { 'windowsmachineconfig.openshift.io/version': '10.17.0' };
    await f.write('POST', '/api/v1/nodes', { metadata: { name: 'theirs', annotations } });
    const name = await send(await asNode('theirs'), 'serving', 'theirs');
    await expectPending(await approveNode(approver, identity('theirs')), name, /WMCO/);
  });

  test('the command reads facts as PowerShell saves them, and a dry run approves nothing', async () => {
    await f.addNode('by-hand');
    const name = await send(await asNode('by-hand'), 'serving', 'by-hand', {
      altNames: ['vm7.corp.example', address],
    });
    const facts = join(f.dir, 'facts.json');
    const printed = { ok: true, facts: { hostName: 'VM7', dnsSuffix: 'corp.example', addresses: [address] } };
    await writeFile(facts, Buffer.from(`\uFEFF${JSON.stringify(printed)}\r\n`, 'utf16le'));
    expect(await f.run('approve', 'by-hand', '--facts', facts, '--dry-run')).toMatchObject({
      code: 0,
      changed: true,
    });
    expect(await conditionsOf(name)).toEqual([]);
    expect(await f.run('approve', 'by-hand', '--facts', facts)).toMatchObject({ code: 0, served: true });
    expect(await conditionsOf(name)).toEqual(['Approved']);
  });
});

describe('renewals', () => {
  let node, cronJob, cronJobKubeconfig;

  beforeAll(async () => {
    await f.addNode('old', { status: 'True' });
    node = await asNode('old');
    const manifests = await readFile('examples/approve-renewals-cronjob.yaml', 'utf8');
    cronJobKubeconfig = await f.lab.serviceAccountKubeconfig({
      namespace: 'winnode',
      name: 'approve-renewals',
      manifests,
    });
    cronJob = await f.open(cronJobKubeconfig);
    await waitFor('its rights', async () => (await checkAccess(cronJob, nodeRights.renew)).length === 0);
  });
  beforeEach(() => recordJoin(f.admin, identity('old')));

  test("are approved by the example CronJob's command, with only its rights", async () => {
    const names = [await send(node, 'client', 'old'), await send(node, 'serving', 'old')];
    const { spec } = await f.lab.get('/apis/batch/v1/namespaces/winnode/cronjobs/approve-renewals');
    const [, , ...words] = spec.jobTemplate.spec.template.spec.containers[0].command;
    expect(await f.run(...words, '--kubeconfig', cronJobKubeconfig)).toMatchObject({
      code: 0,
      changed: true,
    });
    expect(await Promise.all(names.map(conditionsOf))).toEqual([['Approved'], ['Approved']]);
  });

  test('are refused for a new address, a bootstrap credential and a node that winnode did not join', async () => {
    await f.addNode('linux-1');
    const newAddress = await send(node, 'serving', 'old', { altNames: ['192.0.2.99'] });
    const bootstrap = await send(bootstrapper, 'client', 'old');
    const stranger = await send(await asNode('linux-1'), 'serving', 'linux-1');
    const result = await approveRenewals(cronJob);
    await expectPending(result, newAddress, /192\.0\.2\.99/);
    await expectPending(result, bootstrap, /from the node itself/);
    await expectPending(result, stranger, /not a node that winnode joined/);
  });

  test('go by a record that a kubelet can neither alter, remove nor make', async () => {
    const keys = Object.keys((await getNode(f.admin, 'old')).labels).filter((key) =>
      key.startsWith('winnode.'),
    );
    expect(keys).toHaveLength(4);
    for (const key of keys) {
      for (const value of ['192.0.2.99', null]) {
        await expect(
          node.patch('/api/v1/nodes/old', { metadata: { labels: { [key]: value } } }),
        ).rejects.toThrow(/not allowed/);
      }
    }
    const forged = { metadata: { name: 'forged', labels: { [keys[0]]: 'v1' } } };
    await expect((await asNode('forged')).create('/api/v1/nodes', forged)).rejects.toThrow(/not allowed/);
  });

  test('go by a record whose addresses keep their labels when another comes or goes', async () => {
    const labels = async () => (await getNode(f.admin, 'old')).labels;
    const before = await labels();
    const { addresses } = identity('old');
    await recordJoin(f.admin, { name: 'old', addresses: ['10.132.0.3', ...addresses] });
    const added = { 'winnode.node-restriction.kubernetes.io/address-4': '10.132.0.3' };
    expect(await labels()).toEqual({ ...before, ...added });
    await recordJoin(f.admin, identity('old'));
    expect(await labels()).toEqual(before);
  });

  test("go by a record that leaves out the host's address in its pods' subnet", async () => {
    const before = (await getNode(f.admin, 'old')).labels;
    const annotations = { 'k8s.ovn.org/hybrid-overlay-node-subnet': '10.132.42.0/24' };
    await f.admin.patch('/api/v1/nodes/old', { metadata: { annotations } });
    await recordJoin(f.admin, { name: 'old', addresses: ['10.132.42.3', ...identity('old').addresses] });
    expect((await getNode(f.admin, 'old')).labels).toEqual(before);
  });

  test('are approved as they come by a watch, until the record is deleted', async () => {
    const stop = new AbortController();
    const lines = [];
    const logger = { info: (line) => lines.push(line), warn() {}, debug() {} };
    const watching = watchRenewals(cronJob, { signal: stop.signal, intervalMs: 100, logger });
    await issued(await send(node, 'serving', 'old'));
    expect(await recordJoin(f.admin, identity('old'))).toEqual({ changed: false });
    expect(await deleteJoinRecord(f.admin, 'old')).toEqual({ changed: true });
    const late = await send(node, 'serving', 'old');
    await waitFor('the refusal', () => lines.some((line) => line.startsWith(`Left ${late} pending`)));
    stop.abort();
    expect(await watching).toEqual({ approved: 1 });
    await f.write('DELETE', `${requests}/${late}`);
  });
});
