import { randomBytes } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import { join } from 'node:path';
import { afterEach, beforeAll, expect, test } from '@jest/globals';
import { sha256 } from '@winnode/core';
import { transfer, type HostDownloads } from '@winnode/transfer';
import { createAuthority, issueCertificate, waitFor } from '../lab/cluster/index.js';
import { startProxy } from '../lab/cluster/proxy.js';
import { trustInDotnet } from '../lab/mirror.js';
import { archive, program } from '../support/archive.js';
import { startWebServer } from '../support/web-server.js';
import { cost, hashAt, inMemory, litter, plant, useTransferLab } from './transfer-support.js';

const lab = useTransferLab({ timings: { powershellStart: 0 } });
const big = randomBytes(300_000);
/** The host keeps no less than a chunk of a file that it had begun. */
const firstChunk = 256 * 1024;
const packed = archive([{ path: 'bin/other.exe' }, { path: 'bin/one.exe' }, { path: './two.exe' }]);
const contents = { 'big.exe': big, 'one.exe': program('bin/one.exe'), 'two.exe': program('./two.exe') };
const basic = (login: string) => `Basic ${Buffer.from(login).toString('base64')}`;
const authority = createAuthority('mirror-ca');
const certificateFor = (ip: string) =>
  issueCertificate(authority, { commonName: 'mirror', usage: 'server', altNames: [ip] });

const running: { stop(): Promise<void> }[] = [];
beforeAll(() => trustInDotnet(lab.labDir, authority.cert));
afterEach(() => Promise.all(running.splice(0).map((each) => each.stop())));

const bodyOf = (url = '') => (url.includes('.tgz') ? packed : big);
const honest: RequestListener = ({ url, headers }, response) => {
  const start = Number(/\d+/.exec(headers.range ?? '')?.[0] ?? 0);
  response.statusCode = start > 0 ? 206 : 200;
  response.end(bodyOf(url).subarray(start));
};

async function serve(...given: Parameters<typeof startWebServer>) {
  const server = await startWebServer(...given);
  running.push(server);
  return server;
}

let folders = 0;
const newFolder = () => `C:\\downloads\\${++folders}`;

/** Transfers a program, two more that are in an archive, and a config. It checks that all arrive and nothing else stays. */
async function fetchFrom(
  base: string,
  {
    folder = newFolder(),
    signal,
    ...terms
  }: Partial<HostDownloads> & { folder?: string; signal?: AbortSignal } = {},
) {
  const member = (name: string) => ({ name, path: `${folder}\\${name}` });
  const all = Object.entries({ ...contents, 'config.txt': 'text' });
  const warnings: string[] = [];
  const hostDownloads = {
    downloads: [
      { url: new URL(`${base}/big.exe`), isArchive: false, files: [member('big.exe')] },
      { url: new URL(`${base}/small.tgz`), isArchive: true, files: [member('one.exe'), member('two.exe')] },
    ],
    onFallback: (warning: string) => void warnings.push(warning),
    ...terms,
  };
  const files = all.map(([name, content]) => inMemory(member(name).path, content));
  const { execs, bytes } = await cost(lab.vm, () =>
    transfer(lab.host, { files }, { ...lab.options, hostDownloads, signal }),
  );
  for (const [name, content] of all) expect(hashAt(lab.vm, member(name).path)).toBe(sha256(content));
  expect(litter(lab.vm)).toEqual([]);
  return { warnings, execs, sentBig: bytes >= big.length };
}

const downloaded = { warnings: [], execs: 2, sentBig: false };

test.each<[string, RequestListener]>([
  ['with a length', honest],
  [
    'in chunks',
    ({ url }, response) => {
      response.write(bodyOf(url).subarray(0, 100));
      response.end(bodyOf(url).subarray(100));
    },
  ],
  [
    'that ends with its connection',
    ({ url, socket }) =>
      void socket.end(Buffer.concat([Buffer.from('HTTP/1.0 200 OK\r\n\r\n'), bodyOf(url)])),
  ],
])('an answer %s is downloaded in the exec that receives the other files', async (_, handle) => {
  const server = await serve(handle);
  expect(await fetchFrom(server.url)).toEqual(downloaded);
  expect(server.requests.map(({ url }) => url)).toEqual(['/big.exe', '/small.tgz']);
});

test.each<[string, RequestListener, RegExp]>([
  ['is missing', (_, response) => response.writeHead(404).end(), /it answered with HTTP 404/],
  [
    'has wrong bytes',
    (_, response) => response.end(randomBytes(big.length)),
    /no big\.exe with the SHA256 in the lock/,
  ],
  [
    'is said to be too long',
    (_, response) => response.writeHead(200, { 'content-length': 2 ** 40 }).write('x'),
    /more than the 300000 bytes/,
  ],
  [
    'goes on too long',
    (_, response) => response.write(Buffer.concat([big, big])),
    /more than the 300000 bytes/,
  ],
  [
    'redirects for ever',
    ({ url }, response) => response.writeHead(302, { location: url }).end(),
    /more than 10 times/,
  ],
  [
    'redirects to a file',
    (_, response) => response.writeHead(302, { location: 'file:///C:/x' }).end(),
    /no web address/,
  ],
])('a program that %s is sent over SSH, and the others are still downloaded', async (_, handle, reason) => {
  const server = await serve((request, response) =>
    (request.url === '/big.exe' ? handle : honest)(request, response),
  );
  const result = await fetchFrom(server.url);
  expect(result).toEqual({ warnings: [expect.stringMatching(reason)], execs: 3, sentBig: true });
  expect(result.warnings[0]).toContain(
    `Sending big.exe over SSH, as the host could not download ${server.url}/big.exe: `,
  );
});

test.each([
  ['is no archive', Buffer.from('<html>Please log in</html>')],
  ['is cut short', packed.subarray(0, 150)],
  ['has other bytes under the name', archive([{ path: 'bin/one.exe' }, { path: 'x/two.exe' }])],
  ['has a link under the name', archive([{ path: 'bin/one.exe' }, { path: './two.exe', linkpath: '../x' }])],
  [
    'has a link and a file under the name',
    archive([{ path: 'bin/one.exe' }, { path: './two.exe', linkpath: '../x' }, { path: './two.exe' }]),
  ],
  ['has the name outside its folder', archive([{ path: 'bin/one.exe' }, { path: '../two.exe' }])],
])('what an archive that %s lacks is sent over SSH', async (_, body) => {
  const server = await serve(({ url }, response) => response.end(url === '/big.exe' ? big : body));
  expect(await fetchFrom(server.url)).toMatchObject({
    warnings: [expect.stringMatching(/small\.tgz: it has no \w+\.exe with the SHA256 in the lock/)],
    sentBig: false,
  });
});

test.each<[string, RequestListener]>([
  ['never answers', () => undefined],
  ['stalls', (_, response) => response.writeHead(200, { 'content-length': big.length }).write('x')],
  [
    'drips',
    (_, response) => {
      const timer = setInterval(() => response.write('x'), 20);
      response.on('close', () => clearInterval(timer));
    },
  ],
])('a server that %s is asked once, and not for each file', async (_, handle) => {
  const server = await serve(handle);
  const { warnings } = await fetchFrom(server.url, { stallTimeoutMs: 700 });
  expect(warnings).toHaveLength(2);
  expect(server.requests).toHaveLength(1);
});

test('a download that is cut goes on where it stopped', async () => {
  const server = await serve((request, response) => {
    if (request.headers.range) return honest(request, response);
    const body = bodyOf(request.url);
    response
      .writeHead(200, { 'content-length': body.length })
      .write(body.subarray(0, 200), () => request.socket.end());
  });
  expect(await fetchFrom(server.url)).toEqual(downloaded);
  expect(server.requests.map(({ headers }) => headers.range)).toEqual([
    undefined,
    'bytes=200-',
    undefined,
    'bytes=200-',
  ]);
});

test.each([
  ['/big.exe', `big.exe.winnode-${sha256(big).slice(0, 8)}`],
  ['/small.tgz', `one.exe.winnode-${sha256('/small.tgz').slice(0, 8)}`],
])('the next run resumes %s after an interrupt', async (slow, partial) => {
  const folder = newFolder();
  const path = lab.vm.localPath(`${folder}\\${partial}`);
  const stop = new AbortController();
  const server = await serve((request, response) => {
    if (request.url !== slow || stop.signal.aborted) return honest(request, response);
    let sent = slow === '/big.exe' ? firstChunk : 0;
    const timer = setInterval(() => response.write(bodyOf(slow).subarray(sent, ++sent)), 50);
    response
      .on('close', () => clearInterval(timer))
      .write(bodyOf(slow).subarray(0, ++sent), () => setTimeout(() => stop.abort(), 200));
  });
  await expect(fetchFrom(server.url, { folder, signal: stop.signal })).rejects.toThrow();
  await waitFor(
    'the host to hang up',
    () => server.requests.at(-1)!.socket.destroyed && existsSync(path) && statSync(path).size > 0,
  );
  const { size } = statSync(path);
  expect(existsSync(lab.vm.localPath(`${folder}\\big.exe`))).toBe(false);
  const earlier = server.requests.length;
  expect(await fetchFrom(server.url, { folder })).toEqual(downloaded);
  expect(server.requests[earlier]).toMatchObject({ url: slow, headers: { range: `bytes=${size}-` } });
});

test('wrong bytes from an earlier run cost one more download', async () => {
  const folder = newFolder();
  plant(lab.vm, `${folder}\\big.exe.winnode-${sha256(big).slice(0, 8)}`, 'x'.repeat(firstChunk));
  const server = await serve(honest);
  expect(await fetchFrom(server.url, { folder })).toEqual(downloaded);
  expect(server.requests.map(({ headers }) => headers.range)).toEqual([
    `bytes=${firstChunk}-`,
    undefined,
    undefined,
  ]);
});

test('a login follows a redirect within its origin, and none that leaves it', async () => {
  const other = await serve(honest);
  const server = await serve(({ url }, response) => {
    const location = url.startsWith('/moved') ? `${other.url}${url}%2F?sig=a%2Bb%3D` : `/moved${url}`;
    response.writeHead(302, { location }).end();
  });
  expect(await fetchFrom(server.url.replace('//', '//me:p%40ss@'))).toEqual(downloaded);
  expect(server.requests.map(({ headers }) => headers.authorization)).toEqual(
    Array(4).fill(basic('me:p@ss')),
  );
  expect(other.requests.map(({ url, headers }) => [url, headers.authorization])).toEqual([
    ['/moved/big.exe%2F?sig=a%2Bb%3D', undefined],
    ['/moved/small.tgz%2F?sig=a%2Bb%3D', undefined],
  ]);
});

test("a mirror's certificate must be from a trusted CA and for its own name", async () => {
  const stranger = issueCertificate(createAuthority('mirror-ca'), {
    commonName: 'mirror',
    usage: 'server',
    altNames: ['127.0.0.1'],
  });
  for (const certificate of [stranger, certificateFor('127.0.0.9')]) {
    const server = await serve(honest, certificate);
    expect((await fetchFrom(server.url)).warnings).toEqual(
      Array(2).fill(expect.stringContaining('certificate')),
    );
    expect(server.requests).toEqual([]);
  }
  const right = await serve(honest, certificateFor('127.0.0.1'));
  expect(await fetchFrom(right.url)).toEqual(downloaded);
});

test('a redirect may not give up TLS', async () => {
  const plain = await serve(honest);
  const server = await serve(
    ({ url }, response) => response.writeHead(302, { location: plain.url + url }).end(),
    certificateFor('127.0.0.1'),
  );
  const { warnings } = await fetchFrom(server.url);
  expect(warnings[0]).toContain('which has no TLS');
  expect(plain.requests).toEqual([]);
});

test("the proxy gets its login, and a download's first address decides whether it is used", async () => {
  const proxy = await startProxy({
    dir: join(lab.folder, 'proxy'),
    credentials: { user: 'me', password: 'proxy-word' },
  });
  running.push(proxy);
  const secure = await serve(honest, certificateFor('127.0.0.1'));
  const plain = await serve(({ url }, response) =>
    response.writeHead(307, { location: secure.url + url }).end(),
  );
  const peers: unknown[] = [];
  for (const { listener } of [plain, secure])
    listener.on('request', ({ socket }) => peers.push(socket.remoteAddress));
  for (const [{ port }, peer] of [
    [secure, proxy.sourceAddress],
    [plain, '127.0.0.1'],
  ] as const) {
    const settings = { httpProxy: proxy.url, httpsProxy: proxy.url, noProxy: `127.0.0.1:${port}` };
    expect(await fetchFrom(plain.url, { proxy: settings })).toEqual(downloaded);
    expect(peers.splice(0)).toEqual(Array(4).fill(peer));
  }
  expect(secure.requests.filter(({ headers }) => headers['proxy-authorization'])).toEqual([]);

  const { warnings } = await fetchFrom(secure.url, {
    proxy: { httpsProxy: proxy.url.replace('proxy-word', 'wrong-word') },
  });
  expect(warnings[0]).toMatch(/\b40[17]\b/);
  expect(warnings.join()).not.toContain('wrong-word');
});

test('behind an https:// proxy, the files are sent over SSH', async () => {
  const [server, proxy] = [await serve(honest), await serve(honest, certificateFor('127.0.0.1'))];
  const httpProxy = proxy.url.replace('//', '//me:proxy-word@');
  expect(await fetchFrom(server.url, { proxy: { httpProxy } })).toEqual({
    warnings: Array(2).fill(
      expect.stringContaining(`cannot use the proxy ${proxy.url}, only an http:// one.`),
    ),
    execs: 3,
    sentBig: true,
  });
  expect([...server.requests, ...proxy.requests]).toEqual([]);
});
