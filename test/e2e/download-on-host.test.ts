import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { createAuthority, issueCertificate, waitFor } from '../lab/cluster/index.js';
import { startProxy } from '../lab/cluster/proxy.js';
import { startLab } from '../lab/index.js';
import { startMirror, trustInDotnet } from '../lab/mirror.js';
import { makePayload } from '../lab/programs/index.js';
import { rootStore } from '../lab/standins/certificates.js';
import { loggedParameters } from '../lab/standins/events.js';
import { ensureJoined, rebuildHost, tidyUp } from '../support/arrange.js';
import { journalOf, nodeOf, winnodeJson } from '../support/winnode.js';

let lab, host;
const running = [];
const authority = createAuthority('mirror-ca');
beforeAll(async () => {
  lab = await startLab({ cluster: 'kubeadm' });
  [host] = lab.hosts;
  trustInDotnet(lab.dir, authority.cert);
});
afterEach(async () => {
  lab.mirror.intercept(undefined);
  await tidyUp(lab);
});
afterAll(() => Promise.all([lab, ...running].map((each) => each?.stop())));

const run = (command, flags, env = {}) => winnodeJson(lab, [command, '-c', lab.config, ...flags], env);
const from = (mirror) => ['--download-on-host', '--mirror', mirror];
const uploaded = (writes) => writes.reduce((sum, { bytes }) => sum + bytes, 0);
const kubeletBytes = 2 ** 20;

test.each([
  ['ftp://me:sesame@127.0.0.1', 'The mirror is not an http:// or https:// address.'],
  ['http://127.0.0.1/?key=sesame', "The mirror's address cannot have a ? or #."],
])('the mirror %s is refused before any login', async (mirror, message) => {
  const logins = host.entries('login').length;
  const result = await run('bootstrap', from(mirror));
  expect(result).toMatchObject({ code: 2, error: { message } });
  expect([JSON.stringify(result).includes('sesame'), host.entries('login').length]).toEqual([false, logins]);
});

test('a dry run names the downloads, and makes none', async () => {
  await rebuildHost(lab, host);
  const asked = lab.mirror.requests.length;
  const { hosts } = await run('bootstrap', [
    '--dry-run',
    ...from(lab.mirror.url.replace('//', '//me:sesame@')),
  ]);
  const addresses = hosts[0].changes.flatMap((line) => line.split(', to be downloaded from ')[1] ?? []);
  expect([...new Set(addresses)].sort()).toEqual([
    `${lab.mirror.url}/containerd/containerd/releases/download/v1.7.27/containerd-1.7.27-windows-amd64.tar.gz`,
    `${lab.mirror.url}/release/v1.34.3/bin/windows/amd64/kube-log-runner.exe`,
    `${lab.mirror.url}/release/v1.34.3/bin/windows/amd64/kubelet.exe`,
  ]);
  expect(lab.mirror.requests).toHaveLength(asked);
});

test('a fresh host downloads its programs in no further exec', async () => {
  await rebuildHost(lab, host);
  const before = host.linkBytes;
  const { result, execsButPolls, writes } = await journalOf(host, () =>
    run('bootstrap', from(lab.mirror.url)),
  );
  expect([result.outcome, result.hosts[0].ready, execsButPolls]).toEqual(['ok', true, 7]);
  expect(uploaded(writes)).toBeLessThan(20_000);
  await waitFor('the connection to end', () => host.openConnections === 0 && host.linkBytes > before);
  // Both directions, with SSH's own bytes and the scripts.
  expect(host.linkBytes - before).toBeLessThan(kubeletBytes);
});

test("a host downloads through the node's proxy once it has the node's CA, and no login shows", async () => {
  await rebuildHost(lab, host, { containers: true });
  host.setFault('module-logging');
  const certificate = issueCertificate(authority, {
    commonName: 'mirror',
    usage: 'server',
    altNames: ['127.0.0.2'],
  });
  // A node's no-proxy list always has 127.0.0.1.
  const mirror = await startMirror(lab.payload, certificate, '127.0.0.2');
  const proxy = await startProxy({
    dir: join(lab.dir, 'proxy'),
    credentials: { user: 'me', password: 'proxy-sesame' },
  });
  running.push(mirror, proxy);
  proxy.guard(mirror.listener);
  const importedAtRequest = [];
  mirror.intercept((_request, _response, serve) => {
    importedAtRequest.push(
      host.machine.registry.walk().filter((key) => key.startsWith(`${rootStore}\\`)).length,
    );
    serve();
  });
  const url = mirror.url.replace('//', '//me:mirror-sesame@');
  const [config, ca, bundle] = ['download.yaml', 'mirror-ca.pem', 'bundle.tar.gz'].map((name) =>
    join(lab.dir, name),
  );
  writeFileSync(ca, authority.cert);
  const settings = `downloadOnHost: true\ntrustedCas: [${ca}]\nproxy: { httpsProxy: '${proxy.url}' }\n`;
  writeFileSync(config, readFileSync(lab.config, 'utf8') + settings);
  const inConfig = (...args) => winnodeJson(lab, [...args, '-c', config, '-v'], { WINNODE_MIRROR: url });

  const { result, writes } = await journalOf(host, () => inConfig('bootstrap'));
  expect(result).toMatchObject({ outcome: 'ok', hosts: [{ ready: true }] });
  expect(uploaded(writes)).toBeLessThan(20_000);
  expect(importedAtRequest).toEqual([1, 1, 1]);
  const [ofMirror, ofProxy] = ['mirror', 'proxy'].map((name) =>
    Buffer.from(`me:${name}-sesame`).toString('base64'),
  );
  expect(mirror.requests.map(({ headers }) => headers.authorization)).toEqual(
    Array(3).fill(`Basic ${ofMirror}`),
  );

  expect((await inConfig('gather', '-o', bundle)).outcome).toBe('ok');
  const onDisk = readdirSync(host.drive, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1'));
  const commandLines = host.entries('exec').map(({ command }) => {
    const script = Buffer.from(command.split(' ').at(-1), 'base64').toString('utf16le');
    return script.match(/[\w+/=]{40,}/g)?.map((word) => Buffer.from(word, 'base64').toString());
  });
  const logged = loggedParameters(host.machine);
  const events = await lab.cluster.get('/api/v1/events');
  expect([logged.join(), commandLines.join()]).toEqual([
    expect.stringContaining('Test-Path'),
    expect.stringContaining('"calls"'),
  ]);
  const places = {
    result,
    onDisk,
    commandLines,
    logged,
    events,
    bundle: gunzipSync(readFileSync(bundle)).toString(),
  };
  const leaks = Object.entries(places).filter(([, content]) =>
    ['-sesame', ofMirror, ofProxy].some((secret) => JSON.stringify(content).includes(secret)),
  );
  expect(leaks.map(([place]) => place)).toEqual([]);
  await rebuildHost(lab, host);
});

test('a host that gets wrong bytes is sent the file, with a warning', async () => {
  await rebuildHost(lab, host, { containers: true });
  lab.mirror.intercept(({ url }, response, serve) =>
    url.endsWith('/kubelet.exe') ? response.end('MZ') : serve(),
  );
  const { result, writes } = await journalOf(host, () => run('bootstrap', from(lab.mirror.url)));
  expect(result).toMatchObject({ outcome: 'ok', hosts: [{ ready: true }] });
  const warnings = result.hosts[0].warnings.filter((warning) => warning.includes('over SSH'));
  expect(warnings).toEqual([expect.stringMatching(/^Sending kubelet\.exe over SSH.*SHA256 in the lock\.$/)]);
  expect(result.stderr).toContain(warnings[0]);
  expect(uploaded(writes)).toBeGreaterThan(kubeletBytes);
});

test('an upgrade downloads before the node is drained', async () => {
  await ensureJoined(lab, [host], { join: () => run('bootstrap', []), version: 'v1.34.3' });
  const payload = await makePayload(join(lab.dir, 'next'), {
    profile: 'kubeadm',
    kubernetesVersion: 'v1.34.4',
  });
  const mirror = await startMirror(payload);
  running.push(mirror);
  const cordoned = [];
  mirror.intercept((_request, _response, serve) => {
    void nodeOf(lab, host.nodeName).then(({ spec }) => (cordoned.push(spec.unschedulable ?? false), serve()));
  });
  const { result, writes } = await journalOf(host, () =>
    run('upgrade', ['--payload', payload, ...from(mirror.url)]),
  );
  expect(result).toMatchObject({
    outcome: 'ok',
    hosts: [{ kubeletVersion: 'v1.34.4', changes: expect.arrayContaining(['drain the node']) }],
  });
  expect(cordoned).toEqual([false, false]);
  expect(uploaded(writes)).toBeLessThan(20_000);
});
