// The ways to an API server that people's kubeconfigs describe, each compared with the real kubectl, kubeadm or ssh.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { promisify } from 'node:util';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { listAndWatch, openCluster } from '@winnode/cluster';
import { openTunnel } from '@winnode/connect';
import { openFleet } from '@winnode/fleet';
import { discoverCluster } from '@winnode/render';
import { parse } from 'yaml';
import { findProgram } from '../../scripts/lab-programs.js';
import { createAuthority, issueCertificate, waitFor } from '../lab/cluster/index.js';
import { startLab } from '../lab/index.js';
import { Relay } from '../openssh/relay.js';
import { OpenSshBench, unusedPort } from '../openssh/sshd.js';
import { startWebServer } from '../support/web-server.js';
import { isolatedEnv, startWinnode, winnodeBin, winnodeJson } from '../support/winnode.js';

const bench = new OpenSshBench();
const cleanUps = [];
const base64 = (text) => Buffer.from(text).toString('base64');
let site, dir, lab, admin, bastion;

beforeAll(async () => {
  [site, bastion] = await Promise.all([startLab({ hosts: 1, cluster: 'kubeadm' }), bench.start()]);
  ({ dir, cluster: lab } = site);
  admin = issueCertificate(lab.ca, { commonName: 'ann', organizations: ['system:masters'], usage: 'client' });
});
afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});
afterAll(() => Promise.all([site?.stop(), bench.stop()]));

const asAdmin = () => ({
  'client-certificate-data': base64(admin.cert),
  'client-key-data': base64(admin.key),
});

function kubeconfigOf(user, cluster = {}) {
  const reached = { server: lab.server, 'certificate-authority-data': base64(lab.caPem), ...cluster };
  return bench.newFile(
    JSON.stringify({
      'current-context': 'c',
      contexts: [{ name: 'c', context: { cluster: 'k', user: 'u' } }],
      clusters: [{ name: 'k', cluster: reached }],
      users: [{ name: 'u', user }],
    }),
  );
}

async function open(path, options = {}) {
  const cluster = await openCluster({ kubeconfig: { path } }, { network: { env: {} }, ...options });
  cleanUps.push(cluster.close);
  return cluster;
}

const whoAmI = async (cluster) =>
  (await cluster.create('/apis/authentication.k8s.io/v1/selfsubjectreviews', {})).status.userInfo;

async function whoIsKubectl(kubeconfig) {
  const { stdout, stderr } = await lab.kubectl(['auth', 'whoami', '-o', 'json'], { kubeconfig });
  if (stdout === '') throw new Error(stderr);
  return JSON.parse(stdout).status.userInfo;
}

function serverAndCa(kubeconfig) {
  const { cluster } = parse(kubeconfig).clusters[0];
  return [cluster.server, atob(cluster['certificate-authority-data']).trim()];
}

/** As Rancher hands one out: a path on a server with its own CA, which passes requests on. */
async function kubeconfigOfFront() {
  const authority = createAuthority('front-ca');
  const front = await startWebServer(
    (incoming, response) => {
      const url = lab.server + incoming.url.replace('/k8s/clusters/c-1', '');
      const headers = { 'content-type': incoming.headers['content-type'] ?? 'application/json' };
      const forwarded = request(
        url,
        { method: incoming.method, headers, ca: lab.caPem, ...admin },
        (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      );
      incoming.pipe(forwarded);
    },
    issueCertificate(authority, { commonName: 'front', altNames: ['127.0.0.1'], usage: 'server' }),
  );
  cleanUps.push(front.stop);
  return kubeconfigOf(
    { token: 'of-the-front' },
    { server: `${front.url}/k8s/clusters/c-1`, 'certificate-authority-data': base64(authority.cert) },
  );
}

test("behind a front with its own CA, every tool gives nodes the cluster's server and CA", async () => {
  const path = await kubeconfigOfFront();
  const annotations = { 'kubernetes.io/service-account.name': 'default' };
  await lab.request('POST', '/api/v1/namespaces/default/secrets', {
    type: 'kubernetes.io/service-account-token',
    metadata: { name: 'joiner', annotations },
  });

  const { apiServer, caPem } = await discoverCluster(await open(path));
  expect([apiServer, caPem.trim()]).toEqual([lab.server, lab.caPem.trim()]);
  for (const more of [[], ['--node-api-server', apiServer], ['--secret', 'default/joiner']]) {
    const { kubeconfig } = await winnodeJson({ dir }, ['kubeconfig', '--kubeconfig', path, ...more]);
    expect(serverAndCa(kubeconfig)).toEqual([apiServer, caPem.trim()]);
    await waitFor('kubectl to be let in', () => whoIsKubectl(bench.newFile(kubeconfig)).catch(() => false));
  }
});

test('a host joins with the bastion as the only way to the API server, and is reset behind a front', async () => {
  const [host] = site.hosts;
  expect(host.target).toContain('@127.0.0.1:');
  const flags = [host.target, '-c', site.config];
  const viaBastion = [
    '-J',
    bastion.target,
    '-i',
    bench.identity,
    '-i',
    site.identity,
    '--host-key-policy',
    'off',
  ];
  const env = { HTTPS_PROXY: `http://127.0.0.1:${await unusedPort()}` };
  const joined = await winnodeJson(site, ['bootstrap', ...flags, ...viaBastion], env);
  expect(joined).toMatchObject({ outcome: 'ok', stderr: expect.stringContaining('through the bastion') });

  // With no Node to go by, reset compares the host's CA with the cluster's.
  await lab.request('DELETE', `/api/v1/nodes/${joined.hosts[0].nodeName}`);
  const front = ['--kubeconfig', await kubeconfigOfFront()];
  expect((await winnodeJson(site, ['reset', ...flags, ...front, '--yes'])).outcome).toBe('ok');
});

/** What the API server's side of `status` comes to, for one host that is switched off. */
async function statusWith({ ssh = {}, ...options }) {
  const lines = [];
  const fleet = await openFleet({
    hosts: [`nobody@127.0.0.1:${await unusedPort()}`],
    ssh: bench.options({ connectTimeoutMs: 1, ...ssh }),
    logger: { debug: () => undefined, info: (line) => lines.push(line), warn: (line) => lines.push(line) },
    env: {},
    ...options,
  });
  const error = await fleet.status().then(
    () => undefined,
    (thrown) => thrown,
  );
  await fleet.close();
  return { error, log: lines.join('\n') };
}

test('the line that kubeadm prints serves as the token file, with no other flag', async () => {
  const args = ['token', 'create', '--print-join-command', '--kubeconfig', lab.kubeconfig];
  const line = bench.newFile((await promisify(execFile)(findProgram('kubeadm'), args)).stdout);
  const { kubeconfig, outcome } = await winnodeJson({ dir }, ['kubeconfig', '--token-file', line]);
  expect(outcome).toBe('ok');
  expect(serverAndCa(kubeconfig)).toEqual([lab.server, lab.caPem.trim()]);
  expect((await whoIsKubectl(bench.newFile(kubeconfig))).username).toMatch(/^system:bootstrap:/);

  const host = [`nobody@127.0.0.1:${await unusedPort()}`, '-F', 'none', '--connect-timeout', '1s'];
  const { stderr } = await winnodeJson({ dir }, ['status', ...host, '--token-file', line]);
  expect(stderr).toContain(`The cluster at ${lab.server} has the kubeadm profile.`);
});

test('impersonation gives the identity that kubectl gets', async () => {
  const path = kubeconfigOf({
    ...asAdmin(),
    as: 'zoë',
    'as-uid': '7',
    'as-groups': ['viewers', 'a, b'],
    'as-user-extra': { 'example.com/scopes': ['read', 'write'] },
  });
  expect(await whoAmI(await open(path))).toEqual(await whoIsKubectl(path));
});

describe('an exec plugin', () => {
  const apiVersion = 'client.authentication.k8s.io/v1';
  const answer = (status) =>
    `console.log(JSON.stringify({ apiVersion: '${apiVersion}', kind: 'ExecCredential', status: ${status} }));`;
  const plugin = (program, more = {}) => ({
    exec: {
      apiVersion,
      interactiveMode: 'IfAvailable',
      command: process.execPath,
      args: ['-e', `const fs = require('fs'); ${program}`],
      env: [{ name: 'TOKEN', value: lab.join.token }],
      ...more,
    },
  });
  const giveToken = answer('{ token: process.env.TOKEN }');
  const readNode = (path) => ['node', 'cordon', 'absent', '--kubeconfig', path];

  test('is told what kubectl tells it', async () => {
    const record = bench.newPath();
    const path = kubeconfigOf(
      plugin(`fs.writeFileSync('${record}', process.env.KUBERNETES_EXEC_INFO); ${giveToken}`, {
        provideClusterInfo: true,
      }),
      {
        'tls-server-name': '127.0.0.1',
        'disable-compression': true,
        extensions: [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'winnode' } }],
      },
    );
    await whoIsKubectl(path);
    const theirs = JSON.parse(readFileSync(record, 'utf8'));
    await whoAmI(await open(path));
    expect(JSON.parse(readFileSync(record, 'utf8'))).toEqual(theirs);
  });

  test.each([[[]], [['--quiet']]])('shows its sign-in code while it waits, with %j', async (flags) => {
    const signedIn = bench.newPath();
    const path = kubeconfigOf(
      plugin(`process.stderr.write('Enter the code WDJB-MJHT: ');
        const timer = setInterval(() => { if (fs.existsSync('${signedIn}')) { clearInterval(timer); ${giveToken} } }, 20);`),
    );
    const { child, finished } = startWinnode({ dir }, [...readNode(path), '--timeout', '30s', ...flags]);
    child.stderr.on('data', (text) => text.includes('WDJB-MJHT') && writeFileSync(signedIn, ''));
    expect((await finished).stderr).toContain('has no Node absent');
  });

  test('is named when time runs out, and its words reach the logger of a library call', async () => {
    const path = kubeconfigOf(
      plugin("console.error('Enter the code WDJB-MJHT'); setTimeout(() => 0, 30000)"),
    );
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), 30_000);
    const warn = () => deadline.abort(new DOMException('', 'TimeoutError'));
    const cluster = await open(path, { signal: deadline.signal, logger: { warn, debug: () => undefined } });
    await expect(whoAmI(cluster).finally(() => clearTimeout(timer))).rejects.toMatchObject({
      code: 'TIMEOUT',
      message: expect.stringMatching(/credential plugin .*node.*WDJB-MJHT/),
    });
  });

  test('reads the terminal, as under kubectl', async () => {
    const path = kubeconfigOf(
      plugin(
        `if (!JSON.parse(process.env.KUBERNETES_EXEC_INFO).spec.interactive) process.exit(1);
        process.stderr.write('Token? ');
        process.stdin.once('data', (typed) => { process.stdin.destroy(); ${answer('{ token: String(typed).trim() }')} });`,
        { interactiveMode: 'Always' },
      ),
    );
    async function onTerminal(...words) {
      const child = spawn(findProgram('script'), ['-qc', words.join(' '), '/dev/null'], {
        env: isolatedEnv({ dir }),
      });
      let shown = '';
      child.stdout.on('data', (text) => {
        shown += text;
        if (shown.endsWith('Token? ')) child.stdin.write(`${lab.join.token}\n`);
      });
      await once(child, 'close');
      return shown;
    }
    const kubectl = await onTerminal(findProgram('kubectl'), 'auth', 'whoami', '--kubeconfig', path);
    expect(kubectl).toContain('system:bootstrap:');
    expect(await onTerminal(process.execPath, winnodeBin, ...readNode(path))).toContain('has no Node absent');
  });

  test('runs again once its credential has expired, and may give a certificate', async () => {
    const calls = bench.newPath();
    const status = JSON.stringify({ clientCertificateData: admin.cert, clientKeyData: admin.key });
    const cluster = await open(
      kubeconfigOf(
        plugin(`fs.appendFileSync('${calls}', 'x');
          const year = fs.statSync('${calls}').size === 1 ? 2001 : 2999;
          ${answer(`{ ...${status}, expirationTimestamp: year + '-01-01T00:00:00Z' }`)}`),
      ),
    );
    for (let turn = 0; turn < 3; turn++) expect((await whoAmI(cluster)).username).toBe('ann');
    expect(readFileSync(calls, 'utf8')).toBe('xx');
  });

  test.each([
    ['gives no status', () => plugin(answer('undefined')), /no ExecCredential/],
    ['gives an empty status', () => plugin(answer('{}')), /neither a token nor a certificate/],
    ['gives half a pair', () => plugin(answer('{ clientKeyData: "k" }')), /certificate and key/],
    ['fails', () => plugin("console.error('not signed in'); process.exit(3)"), /status 3.*not signed in/],
    [
      'is not installed',
      () => plugin('', { command: 'no-such-plugin', installHint: 'Install it with brew.' }),
      /not installed.*Install it with brew/s,
    ],
  ])('that %s fails, as under kubectl', async (_, user, words) => {
    const path = kubeconfigOf(user());
    await expect(whoIsKubectl(path)).rejects.toThrow(/getting credentials/);
    const error = await whoAmI(await open(path)).catch((thrown) => thrown);
    expect(error.code).toBe('CREDENTIAL_PLUGIN_FAILED');
    expect(`${error.message} ${error.hint}`).toMatch(words);
  });
});

describe('an API server whose name only the bastion resolves', () => {
  const lookup = (_name, _options, done) => done(Object.assign(new Error('no'), { code: 'ENOTFOUND' }));
  const inside = (server = lab.server) => ({
    server: server.replace('127.0.0.1', 'localhost'),
    'tls-server-name': '127.0.0.1',
  });
  const sshArguments = () => [
    ...['-F', 'none', '-i', bench.identity, '-p', String(bastion.port), '-l', bench.account.user],
    ...['-o', 'StrictHostKeyChecking=no', '-o', 'UserKnownHostsFile=/dev/null', '-o', 'IdentityAgent=none'],
  ];

  test('answers through the SOCKS proxy of ssh -D, as for kubectl', async () => {
    const port = await unusedPort();
    const ssh = spawn(findProgram('ssh'), [...sshArguments(), '-ND', `127.0.0.1:${port}`, '127.0.0.1'], {
      stdio: 'ignore',
    });
    cleanUps.push(() => ssh.kill() && once(ssh, 'exit'));
    const proxied = { 'proxy-url': `socks5://127.0.0.1:${port}` };
    const path = kubeconfigOf(asAdmin(), { ...inside(), ...proxied });
    const theirs = await waitFor('ssh to listen', () => whoIsKubectl(path).catch(() => false));
    expect(await whoAmI(await open(path, { network: { env: {}, lookup } }))).toEqual(theirs);

    const env = { HTTPS_PROXY: `socks5h://127.0.0.1:${port}` };
    const byVariable = await open(kubeconfigOf(asAdmin(), inside()), { network: { env, lookup } });
    expect(await whoAmI(byVariable)).toEqual(theirs);

    const closed = kubeconfigOf(asAdmin(), { server: `https://127.0.0.1:${await unusedPort()}`, ...proxied });
    await expect(whoAmI(await open(closed, { outageMs: 0 }))).rejects.toThrow(
      `through the proxy socks5://127.0.0.1:${port}`,
    );
  });

  test.each([
    ['-J', () => ({ jump: bastion.target })],
    [
      'a ProxyCommand',
      () => ({
        sshConfig: {
          content: `ProxyCommand ${findProgram('ssh')} ${sshArguments().join(' ')} -W %h:%p 127.0.0.1`,
        },
      }),
    ],
  ])('answers through the bastion that the hosts have by %s', async (_, ssh) => {
    const kubeconfig = { path: kubeconfigOf(asAdmin(), inside()) };
    const { error, log } = await statusWith({ kubeconfig, lookup, ssh: ssh() });
    expect(error).toBeUndefined();
    expect(log).toMatch(/Reaching localhost:\d+ through/);
  });

  test('goes on with a watch after the link to the bastion drops', async () => {
    const relay = await Relay.start(bastion.port);
    const jump = `${bench.account.user}@127.0.0.1:${relay.port}`;
    const tunnel = await openTunnel('nobody@127.0.0.1', bench.options({ jump }));
    cleanUps.push(() => relay.stop(), tunnel.close);
    const cluster = await open(kubeconfigOf(asAdmin(), inside()), { network: { env: {}, lookup, tunnel } });
    const path = '/api/v1/namespaces/default/configmaps';
    const names = ['before', 'after'];
    for await (const event of listAndWatch(cluster, path)) {
      if (event.item?.metadata.name === 'after') break;
      if (event.item?.metadata.name === 'before') relay.reset();
      if (names.length > 0) await lab.request('POST', path, { metadata: { name: names.shift() } });
    }
    expect(relay.accepted).toBe(2);
  });

  test('is reported with both reasons if the bastion fails too, which is asked only once', async () => {
    const closed = await bench.start({ config: ['AllowTcpForwarding no'] });
    const server = `https://127.0.0.1:${await unusedPort()}`;
    const kubeconfig = { path: kubeconfigOf(asAdmin(), { server }) };
    const { error } = await statusWith({
      kubeconfig,
      ssh: { jump: closed.target, identity: bench.newKey() },
    });
    expect(error.code).toBe('API_UNREACHABLE');
    expect(error.message).toMatch(/directly: the connection was refused.*bastion.*refused the login/);
    expect(closed.logged(/Failed publickey/)).toBe(1);
  });

  test('is not sought behind the bastion by a kubeconfig that does not verify it', async () => {
    const unverified = { 'insecure-skip-tls-verify': true, 'certificate-authority-data': undefined };
    const kubeconfig = { path: kubeconfigOf(asAdmin(), { ...inside(), ...unverified }) };
    const { error } = await statusWith({ kubeconfig, lookup, ssh: { jump: bastion.target } });
    expect(error).toMatchObject({ code: 'API_UNREACHABLE', message: expect.not.stringContaining('bastion') });
  });
});
