import { readFile, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import {
  checkAccess,
  cordonNode,
  deleteNode,
  getNode,
  nodeRights,
  uncordonNode,
  updateNode,
  verifyNode,
  waitForNode,
} from '@winnode/node';
import { createAuthority, startProxy, waitFor } from '../lab/cluster/index.js';
import { startWebServer } from '../support/web-server.js';
import { loseNextAnswer, useCluster } from './node-fixture.js';

const f = useCluster('kubeadm');
const noPlugin = 'container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady';

function kubeconfig(user, cluster = {}) {
  const reached = { server: f.lab.server, 'certificate-authority': f.lab.caFile, ...cluster };
  const content = JSON.stringify({
    'current-context': 'c',
    contexts: [{ name: 'c', context: { cluster: 'k', user: 'u' } }],
    clusters: [{ name: 'k', cluster: reached }],
    users: [{ name: 'u', user }],
  });
  return { kubeconfig: { content } };
}

async function whoAmI(cluster) {
  const review = await cluster.create('/apis/authentication.k8s.io/v1/selfsubjectreviews', {});
  return review.status.userInfo.username;
}

/** Resolves once a wait has seen the Node in a state that does not end it. */
function progressUntil(text) {
  let onProgress;
  const seen = new Promise(
    (resolve) => (onProgress = ({ message }) => message.includes(text) && resolve(true)),
  );
  return { onProgress, seen };
}

describe('the client', () => {
  test('merges a KUBECONFIG list as people save it, with paths relative to each file', async () => {
    const [first, second] = [join(f.dir, 'first.yaml'), join(f.dir, 'second.yaml')];
    await writeFile(join(f.dir, 'my ca.crt'), `\uFEFF${f.lab.caPem.replaceAll('\n', '\r\n')}`);
    await writeFile(join(f.dir, 'my token'), `${f.lab.join.token}\r\n`);
    const contexts = 'current-context: c\r\ncontexts:\r\n- {name: c, context: {cluster: k, user: u}}\r\n';
    await writeFile(
      first,
      Buffer.from(`\uFEFF${contexts}users:\r\n- {name: u, user: {tokenFile: my token}}`, 'utf16le'),
    );
    const clusters = `clusters:\n- {name: k, cluster: {server: "${f.lab.server}/", certificate-authority: my ca.crt}}`;
    await writeFile(
      second,
      `current-context: other\n${clusters}\nusers:\n- {name: u, user: {token: shadowed}}`,
    );
    const env = { KUBECONFIG: [first, join(f.dir, 'absent'), second].join(delimiter) };
    const cluster = await f.open({ kubeconfig: undefined }, { network: { env } });
    expect(await whoAmI(cluster)).toMatch(/^system:bootstrap:/);
  });

  test('runs an exec plugin once for many requests, and again when its token is refused', async () => {
    const calls = join(f.dir, 'plugin-calls');
    const program = `const fs = require('fs'); fs.appendFileSync(process.argv[1], 'x');
      const token = fs.statSync(process.argv[1]).size > 1 ? process.env.TOKEN : 'expired';
      console.log(JSON.stringify({ ...JSON.parse(process.env.KUBERNETES_EXEC_INFO), status: { token } }));`;
    const exec = {
      command: process.execPath,
      args: ['-e', program, calls],
      env: [{ name: 'TOKEN', value: f.lab.join.token }],
    };
    const cluster = await f.open(kubeconfig({ exec }));
    const names = await Promise.all([whoAmI(cluster), whoAmI(cluster), whoAmI(cluster)]);
    expect(names).toEqual(Array(3).fill(expect.stringMatching(/^system:bootstrap:/)));
    expect(await readFile(calls, 'utf8')).toBe('xx');
  });

  test('does not quote what a broken plugin printed', async () => {
    const cluster = await f.open(
      kubeconfig({ exec: { command: process.execPath, args: ['-p', '"hunter2"'] } }),
    );
    const error = await whoAmI(cluster).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'CREDENTIAL_PLUGIN_FAILED', exitCode: 4 });
    expect(error.message).not.toContain('hunter2');
  });

  test("goes through the kubeconfig's proxy-url", async () => {
    const proxy = await startProxy({ dir: f.dir, credentials: { user: 'me', password: 'sesame' } });
    try {
      const cluster = await f.open(kubeconfig({ token: f.lab.join.token }, { 'proxy-url': proxy.url }));
      expect(await whoAmI(cluster)).toMatch(/^system:bootstrap:/);
      await waitFor('the proxy to log it', () =>
        proxy.log().includes(`CONNECT ${new URL(f.lab.server).host}`),
      );
    } finally {
      await proxy.stop();
    }
  });

  test.each(['setDown', 'setThrottled'])('rides out %s, and gives up at its deadline', async (fault) => {
    f.lab[fault](Infinity);
    const patient = f.admin.get('/version');
    const failure = await f.admin.get('/version', { outageMs: 300 }).catch((error) => error);
    f.lab[fault](0);
    expect(failure).toMatchObject({ code: 'API_UNREACHABLE', exitCode: 3 });
    expect(await patient).toMatchObject({ gitVersion: f.lab.version });
  });

  test('tells a wrong address, CA, token and right apart', async () => {
    const { server, token } = f.lab.join;
    const ca = f.lab.caPem;
    const closed = await startWebServer(() => undefined);
    await closed.stop();
    const failureOf = async (source) =>
      (await f.open(source, { firstContactMs: 200 })).list('/api/v1/secrets').catch((error) => error);
    expect(await failureOf({ server: closed.url, ca, token })).toMatchObject({
      code: 'API_UNREACHABLE',
      exitCode: 3,
    });
    expect(await failureOf({ server, ca: createAuthority('other').cert, token })).toMatchObject({
      code: 'API_UNTRUSTED',
    });
    expect(await failureOf({ server, ca, token: 'wrong' })).toMatchObject({
      code: 'API_UNAUTHORIZED',
      exitCode: 4,
    });
    expect((await failureOf({ server, ca, token })).message).toMatch(/cannot list resource "secrets"/);
  });

  test('follows the pages of a list', async () => {
    const pages = await startWebServer((request, response) => {
      const last = request.url.includes('continue=next');
      response.end(JSON.stringify({ items: [last ? 2 : 1], metadata: { continue: last ? '' : 'next' } }));
    });
    const items = await (await f.open(kubeconfig({ token: 'abc' }, { server: pages.url }))).list('/things');
    await pages.stop();
    expect(items).toEqual([1, 2]);
    expect(pages.requests[0].headers.authorization).toBeUndefined();
  });

  test('names the rights that a join token lacks', async () => {
    const joiner = await f.open({ ...f.lab.join, ca: f.lab.caPem });
    expect(await checkAccess(joiner, nodeRights.update)).toEqual([{ verb: 'patch', resource: 'nodes' }]);
  });
});

describe('waitForNode', () => {
  test('waits through registration and a missing plugin with only a join token', async () => {
    const joiner = await f.open({ ...f.lab.join, ca: f.lab.caPem });
    const { onProgress, seen } = progressUntil('no network plugin');
    const waiting = waitForNode(joiner, 'late', { onProgress, networkPluginGraceMs: Infinity });
    await f.addNode('late', { status: 'False', message: noPlugin });
    await seen;
    expect(await waitForNode(joiner, 'late', { networkPluginGraceMs: 0 })).toMatchObject({
      outcome: 'no-network-plugin',
    });
    await f.report('late', { status: 'True' });
    expect(await waiting).toMatchObject({ outcome: 'ready' });
  });

  test("does not count a stale Ready, even when the host's clock runs backwards", async () => {
    await f.addNode('stale', { status: 'True' });
    const { onProgress, seen } = progressUntil('has not reported');
    const waiting = waitForNode(f.admin, 'stale', {
      onProgress,
      reportedSince: await getNode(f.admin, 'stale'),
    });
    await seen;
    await f.report('stale', { status: 'True', lastHeartbeatTime: '2020-01-01T00:00:00Z' });
    expect((await waiting).node.heartbeat).toBe('2020-01-01T00:00:00Z');
  });

  test("gives the Node's conditions when the caller's deadline passes", async () => {
    await f.addNode('sick', {
      status: 'False',
      reason: 'KubeletNotReady',
      message: `[PLEG is not healthy, ${noPlugin}]`,
    });
    const deadline = new AbortController();
    const onProgress = () => deadline.abort(new DOMException('', 'TimeoutError'));
    await expect(
      waitForNode(f.admin, 'sick', { onProgress, signal: deadline.signal, networkPluginGraceMs: 0 }),
    ).rejects.toMatchObject({
      code: 'NODE_WAIT_TIMEOUT',
      message: expect.stringContaining('PLEG is not healthy'),
    });
  });
});

describe('changing a Node', () => {
  test('sets labels, annotations and taints once, and keeps what it was not asked about', async () => {
    await f.addNode('tagged', { status: 'True' });
    const cluster = await f.withRights(nodeRights.update);
    await updateNode(cluster, 'tagged', {
      labels: { old: '1' },
      taints: [{ key: 'theirs', effect: 'NoExecute' }],
    });
    const taints = [{ key: 'os', value: 'Windows', effect: 'NoSchedule' }];
    const wanted = { labels: { team: 'web', old: null }, annotations: { note: 'a "b"' }, taints };
    expect((await updateNode(cluster, 'tagged', wanted, { dryRun: true })).changes).toHaveLength(4);
    loseNextAnswer(f.lab);
    expect((await updateNode(cluster, 'tagged', wanted)).changes).toHaveLength(4);
    expect(await updateNode(cluster, 'tagged', wanted)).toEqual({ changed: false, changes: [] });
    expect((await getNode(cluster, 'tagged')).taints.map(({ key }) => key)).toEqual(
      expect.arrayContaining(['theirs', 'os']),
    );
  });

  test("a resumed run lifts its own cordon and never an administrator's", async () => {
    await f.addNode('held');
    const cordon = () => cordonNode(f.admin, 'held', { reason: 'upgrade' });
    const uncordon = () => uncordonNode(f.admin, 'held', { onlyIfOurs: true });
    loseNextAnswer(f.lab);
    expect(await cordon()).toEqual({ changed: true, cordonedBefore: false });
    expect(await cordon()).toEqual({ changed: false, cordonedBefore: false });
    expect(await uncordon()).toEqual({ changed: true });

    await cordon();
    await f.lab.kubectl(['uncordon', 'held']);
    await f.lab.kubectl(['cordon', 'held']);
    expect(await cordon()).toEqual({ changed: false, cordonedBefore: true });
    expect(await uncordon()).toEqual({ changed: false });
    expect(await getNode(f.admin, 'held')).toMatchObject({ cordoned: true });
  });

  test('the commands label, cordon, uncordon, wait for and delete it', async () => {
    await f.addNode('by-hand', { status: 'True' });
    expect(await f.run('label', 'by-hand', 'team=web', '--taint', 'a:NoSchedule')).toMatchObject({
      code: 0,
      changed: true,
    });
    expect(await f.run('cordon', 'by-hand')).toMatchObject({ code: 0, changed: true });
    expect((await f.run('wait', 'by-hand')).node).toMatchObject({ cordoned: true, labels: { team: 'web' } });
    expect(await f.run('uncordon', 'by-hand')).toMatchObject({ code: 0, changed: true });
    expect(await f.run('delete', 'by-hand')).toMatchObject({ code: 2, error: { code: 'NOT_CONFIRMED' } });
    expect(await f.run('delete', 'by-hand', '--yes')).toMatchObject({ code: 0, changed: true });
    expect(await deleteNode(f.admin, 'by-hand')).toEqual({ changed: false });
  });
});

describe('verifyNode', () => {
  const pods = '/api/v1/namespaces/default/pods';
  const podsOn = async (node) => (await f.lab.get(`${pods}?fieldSelector=spec.nodeName=${node}`)).items;
  const testPods = async () =>
    (await f.lab.get(`${pods}?labelSelector=app.kubernetes.io/name=winnode-verify`)).items;

  async function addNode(node, { spec = {}, room = '10' } = {}) {
    await f.addNode(node);
    await f.write('PATCH', `/api/v1/nodes/${node}`, { spec });
    await f.write('PATCH', `/api/v1/nodes/${node}/status`, { status: { allocatable: { pods: room } } });
  }

  async function verifyWith(node, state, { spec, ...options } = {}) {
    await addNode(node, { spec });
    const outcome = verifyNode(await f.withRights(nodeRights.verify), node, options).catch((error) => error);
    const pod = await waitFor('the test pod', async () => (await podsOn(node))[0]);
    const containerStatuses = [
      { name: 'verify', image: 'i', imageID: '', ready: false, restartCount: 0, state },
    ];
    await f.write('PATCH', `${pods}/${pod.metadata.name}/status`, { status: { containerStatuses } });
    const result = await outcome;
    expect(await podsOn(node)).toEqual([]);
    return result;
  }

  test('passes under the restricted pod standard, with the image of the build', async () => {
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await f.write('PATCH', '/api/v1/namespaces/default', { metadata: { labels } });
    const result = await verifyWith('good', { terminated: { exitCode: 0 } });
    expect(result.image).toBe('mcr.microsoft.com/windows/nanoserver:ltsc2022');
  });

  test.each([
    [
      'no-dns',
      { terminated: { exitCode: 1, message: 'Cluster DNS does not resolve it.\r\n' } },
      /Cluster DNS/,
    ],
    [
      'no-image',
      { waiting: { reason: 'ImagePullBackOff', message: 'no route' } },
      /ImagePullBackOff: no route/,
    ],
  ])('fails with the reason and removes its pod: %s', async (node, state, message) => {
    expect(await verifyWith(node, state, { pullFailureGraceMs: 0 })).toMatchObject({
      code: 'VERIFY_FAILED',
      message: expect.stringMatching(message),
    });
  });

  test('is scheduled to a cordoned node with taints of its own', async () => {
    const taints = ['NoSchedule', 'NoExecute'].map((effect) => ({ key: 'team', value: 'web', effect }));
    const spec = { unschedulable: true, taints };
    expect(await verifyWith('dedicated', { terminated: { exitCode: 0 } }, { spec })).toHaveProperty('pod');
  });

  const uninitialized = { key: 'node.cloudprovider.kubernetes.io/uninitialized', effect: 'NoSchedule' };
  test.each([
    [
      'uninitialized',
      { spec: { taints: [uninitialized] } },
      /untolerated taint/,
      /cloud has not initialised/,
    ],
    ['full', { room: '0' }, /Too many pods/, /kubectl describe node full/],
  ])(
    "gives the scheduler's reason without waiting for the deadline: %s",
    async (node, shape, reason, hint) => {
      await addNode(node, shape);
      const error = await verifyNode(f.admin, node, { timeoutMs: 60_000 }).catch((failure) => failure);
      expect(error).toMatchObject({ code: 'VERIFY_FAILED', hint: expect.stringMatching(hint) });
      expect(error.message).toMatch(/^The test pod on \S+ cannot be scheduled: 0\/\d+ nodes are available/);
      expect(error.message).toMatch(reason);
      expect(await testPods()).toEqual([]);
    },
  );

  test('removes its pod when interrupted', async () => {
    await addNode('interrupted');
    const stop = new AbortController();
    const cluster = await f.open(f.lab.kubeconfig, { signal: stop.signal });
    const verifying = verifyNode(cluster, 'interrupted', {
      signal: stop.signal,
      onProgress: () => stop.abort(),
    });
    await expect(verifying).rejects.toMatchObject({ code: 'CANCELLED' });
    expect(await testPods()).toEqual([]);
  });
});
