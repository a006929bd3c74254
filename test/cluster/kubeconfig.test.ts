import { mkdtemp, readFile, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import {
  bootstrapTokenId,
  deleteBootstrapTokens,
  discoverCredentials,
  mintBootstrapToken,
  writeKubeconfig,
} from '@winnode/kubeconfig';
import { openCluster } from '@winnode/node';
import { startCluster, waitFor } from '../lab/cluster/index.js';
import { runBin } from '../support/tool-bin.js';

const secrets = '/api/v1/namespaces/kube-system/secrets';
let dir, lab, admin;

beforeAll(async () => {
  dir = await mkdtemp(join(tmpdir(), 'winnode-kubeconfig-'));
  lab = await startCluster({ dir, kind: 'kubeadm' });
  admin = await open(lab.kubeconfig);
});
afterEach(() => lab.intercept(undefined));
afterAll(async () => {
  await admin?.close();
  await lab?.stop();
  await rm(dir, { recursive: true, force: true });
});

const open = (path) => openCluster({ kubeconfig: { path } }, { network: { env: {} } });
const secretOf = (nodeName) => lab.request('GET', `${secrets}/bootstrap-token-${bootstrapTokenId(nodeName)}`);
const tokenCount = async () => (await lab.get(secrets)).items.length;

async function kubeconfig(...args) {
  const { stdout, code } = await runBin('kubeconfig', [...args, '--json']);
  return { ...JSON.parse(stdout), code };
}

// The API server learns of a new token from its own watch, a moment after the write.
const whoIs = (path) =>
  waitFor('kubectl to be let in', async () => {
    const { code, stdout } = await lab.kubectl(['auth', 'whoami', '-o', 'json'], { kubeconfig: path });
    return code === 0 && JSON.parse(stdout).status.userInfo;
  });

async function whoHas(credentials) {
  const path = join(dir, 'library.conf');
  await writeKubeconfig(path, credentials);
  return (await whoIs(path)).username;
}

function loseFirstAnswerTo(method) {
  let lost = false;
  lab.intercept((write) => {
    if (lost || write.method !== method || write.phase !== 'after') return;
    lost = true;
    write.reset();
  });
  return () => lost;
}

describe('kubectl authenticates with a kubeconfig made from', () => {
  async function fromTokenAndCa(name) {
    const path = join(dir, name);
    await kubeconfig(
      '--server',
      lab.server,
      '--ca',
      lab.caFile,
      '--token-file',
      lab.join.tokenFile,
      '-o',
      path,
    );
    return path;
  }

  test('a token and a CA', async () => {
    const path = await fromTokenAndCa('token.conf');
    expect((await whoIs(path)).username).toBe(`system:bootstrap:${lab.join.token.slice(0, 6)}`);
    expect((await stat(path)).mode & 0o777).toBe(0o600);
  });

  test('a join line, which gives the same file', async () => {
    const { server, token, caHash } = lab.join;
    const args = ['--server', new URL(server).host, '--ca-hash', caHash, '--token-file', '-'];
    const { stdout } = await runBin('kubeconfig', args, { input: `${token}\r\n` });
    expect(stdout).toBe(await readFile(await fromTokenAndCa('same.conf'), 'utf8'));
  });

  test('a CA and its key, and a second run keeps the certificate', async () => {
    const path = join(dir, 'node.conf');
    const args = [
      '--server',
      lab.server,
      '--ca',
      lab.caFile,
      '--ca-key',
      lab.caKeyFile,
      '--node-name',
      'win-1',
      '-o',
      path,
    ];
    expect(await kubeconfig(...args)).toMatchObject({ ok: true, changed: true });
    expect(await whoIs(path)).toMatchObject({
      username: 'system:node:win-1',
      groups: expect.arrayContaining(['system:nodes']),
    });
    expect(await kubeconfig(...args)).toMatchObject({ ok: true, changed: false });
  });

  test("a service account's Secret", async () => {
    const path = join(dir, 'account.conf');
    const annotations = { 'kubernetes.io/service-account.name': 'default' };
    await lab.request('POST', '/api/v1/namespaces/default/secrets', {
      type: 'kubernetes.io/service-account-token',
      metadata: { name: 'joiner', annotations },
    });
    await kubeconfig('--kubeconfig', lab.kubeconfig, '--secret', 'default/joiner', '-o', path);
    expect((await whoIs(path)).username).toBe('system:serviceaccount:default:default');
  });

  test('a minted token, which a dry run does not make and a script can delete', async () => {
    const path = join(dir, 'minted.conf');
    const args = ['--kubeconfig', lab.kubeconfig, '--node-name', 'win-2'];
    expect(await kubeconfig(...args, '-o', path, '--dry-run')).toMatchObject({ changed: true });
    expect((await secretOf('win-2')).status).toBe(404);

    await kubeconfig(...args, '-o', path);
    expect((await whoIs(path)).groups).toContain('system:bootstrappers:kubeadm:default-node-token');
    expect((await secretOf('win-2')).body.metadata.labels).toEqual({
      'app.kubernetes.io/managed-by': 'winnode',
      'winnode.io/node': 'win-2',
    });
    expect(await kubeconfig(...args, '-o', path)).toMatchObject({ ok: true, changed: false });
    expect(await kubeconfig(...args, '--delete-token')).toMatchObject({ changed: true });
    expect((await secretOf('win-2')).status).toBe(404);
  });
});

test('a token for no node is kept while its file is good, and deleted by its id', async () => {
  const path = join(dir, 'anonymous.conf');
  const before = await tokenCount();
  const { tokenId } = await kubeconfig('--kubeconfig', lab.kubeconfig, '-o', path);
  const server = 'https://api-int.example.com:6443';
  expect(
    await kubeconfig('--kubeconfig', lab.kubeconfig, '-o', path, '--node-api-server', server),
  ).toMatchObject({ tokenId });
  expect(await readFile(path, 'utf8')).toContain(`server: ${server}\n`);
  expect(await deleteBootstrapTokens(admin, { id: tokenId })).toEqual({ changed: true, ids: [tokenId] });
  expect(await tokenCount()).toBe(before);
});

test("an output that is the administrator's own kubeconfig is refused before a token is minted", async () => {
  const before = await tokenCount();
  const { code, error } = await kubeconfig('--kubeconfig', lab.kubeconfig, '-o', lab.kubeconfig);
  expect([code, error.code, await tokenCount()]).toEqual([2, 'OUTPUT_UNWRITABLE', before]);
});

test.each([
  ['an unknown token', { token: 'zzzzzz.0123456789abcdef' }, 'DISCOVERY_TOKEN_REFUSED'],
  ['a wrong hash', { caHashes: [`sha256:${'0'.repeat(64)}`] }, 'DISCOVERY_UNTRUSTED'],
  ['a short hash', { caHashes: ['sha256:00'] }, 'BAD_INPUT'],
])('discovery refuses %s', async (_, wrong, code) => {
  const { server, token, caHash } = lab.join;
  await expect(
    discoverCredentials({ server, token, caHashes: [caHash], env: {}, waitMs: 0, ...wrong }),
  ).rejects.toMatchObject({ code });
});

describe("a node's token", () => {
  test('survives lost answers, also for a name too long for a label', async () => {
    const nodeName = `${'a'.repeat(62)}.example.com`;
    const lostCreate = loseFirstAnswerTo('POST');
    const { id, created, credentials } = await mintBootstrapToken(admin, { nodeName });
    expect([lostCreate(), created, await whoHas(credentials)]).toEqual([
      true,
      true,
      `system:bootstrap:${id}`,
    ]);
    const lostDelete = loseFirstAnswerTo('DELETE');
    expect(await deleteBootstrapTokens(admin, { nodeName })).toEqual({ changed: true, ids: [id] });
    expect([lostDelete(), (await secretOf(nodeName)).status]).toEqual([true, 404]);
  });

  test("replaces an earlier run's when that has too little life left", async () => {
    const leftover = await mintBootstrapToken(admin, { nodeName: 'win-3', ttlMs: 600_000 });
    const fresh = await mintBootstrapToken(admin, { nodeName: 'win-3' });
    expect(fresh.credentials.token).not.toBe(leftover.credentials.token);
    expect(await mintBootstrapToken(admin, { nodeName: 'win-3' })).toEqual({ ...fresh, created: false });
  });

  test("is never someone else's, even with the same id", async () => {
    const name = `bootstrap-token-${bootstrapTokenId('win-4')}`;
    await lab.request('POST', secrets, { metadata: { name } });
    await expect(mintBootstrapToken(admin, { nodeName: 'win-4' })).rejects.toMatchObject({
      code: 'TOKEN_ID_TAKEN',
    });
    expect(await deleteBootstrapTokens(admin, { nodeName: 'win-4' })).toEqual({ changed: false, ids: [] });
    expect(await deleteBootstrapTokens(admin, { id: lab.join.token.slice(0, 6) })).toEqual({
      changed: false,
      ids: [],
    });
    expect((await secretOf('win-4')).status).toBe(200);
  });

  test('needs only the rights to create and delete Secrets', async () => {
    const apiVersion = 'rbac.authorization.k8s.io/v1';
    const metadata = { namespace: 'kube-system', name: 'minter' };
    const manifests = [
      {
        apiVersion,
        kind: 'Role',
        metadata,
        rules: [{ apiGroups: [''], resources: ['secrets'], verbs: ['create', 'delete'] }],
      },
      {
        apiVersion,
        kind: 'RoleBinding',
        metadata,
        roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'minter' },
        subjects: [{ kind: 'ServiceAccount', namespace: 'default', name: 'minter' }],
      },
    ];
    const path = await lab.serviceAccountKubeconfig({ namespace: 'default', name: 'minter', manifests });
    const args = ['--kubeconfig', path, '--node-name', 'win-5'];
    const lost = loseFirstAnswerTo('POST');
    const { tokenId } = await kubeconfig(...args, '-o', join(dir, 'least.conf'));
    expect([lost(), (await whoIs(join(dir, 'least.conf'))).username]).toEqual([
      true,
      `system:bootstrap:${tokenId}`,
    ]);
    expect(await kubeconfig(...args, '--delete-token')).toMatchObject({ changed: true });
    expect((await secretOf('win-5')).status).toBe(404);
  });
});
