import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { afterEach, describe, expect, test } from '@jest/globals';
import { createAuthority, issueCertificate } from '../../../../test/lab/cluster/pki.js';
import { waitFor } from '../../../../test/lab/cluster/wait.js';
import { startWebServer } from '../../../../test/support/web-server.js';
import { readCertificates } from './certificates.js';
import { withHttpClient } from './client.js';
import { retryAfterMs } from './retry.js';

const authority = createAuthority('test-ca');
const stranger = createAuthority('stranger');
const serving = issueCertificate(authority, {
  commonName: 'web',
  altNames: ['127.0.0.1', 'web.test'],
  usage: 'server',
});
const clientCertificate = issueCertificate(authority, { commonName: 'me', usage: 'client' });
const asksWhoIsThere = { ...serving, ca: authority.cert, requestCert: true, rejectUnauthorized: false };
const sayWhoIsThere = (request, response) =>
  response.end(request.socket.getPeerCertificate().subject?.CN ?? 'nobody');

const cleanUps = [];
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

async function serve(handle, tls?) {
  const server = await startWebServer(handle, tls);
  cleanUps.push(server.stop);
  return server;
}

const get = (url, request = {}, options = {}) =>
  withHttpClient({ env: {}, ...options }, (client) => client.request(url, request));
const hello = (_, response) => response.end('hello');
const redirectTo = (location) => (_, response) => response.writeHead(302, { location }).end();

describe('failures', () => {
  test('a name that does not resolve is not retried', async () => {
    let lookups = 0;
    const lookup = (_name, _options, done) => (
      lookups++,
      done(Object.assign(new Error('no'), { code: 'ENOTFOUND' }))
    );
    await expect(
      get('https://me:pw@web.test/a?key=secret', { retryForMs: 60_000 }, { lookup }),
    ).rejects.toMatchObject({
      code: 'HTTP_DNS_FAILED',
      exitCode: 3,
      message: 'Cannot reach https://web.test/a directly: its name does not resolve.',
    });
    expect(lookups).toBe(1);
  });

  test('a closed port', async () => {
    const server = await serve(hello);
    await server.stop();
    await expect(get(server.url)).rejects.toMatchObject({ code: 'HTTP_REFUSED' });
  });

  test.each([
    ['the headers', () => undefined, { timeoutMs: 50 }],
    ['the whole body', (_, response) => response.write('a'), { timeoutMs: 200 }],
    ['the next bytes', (_, response) => response.write('a'), { idleTimeoutMs: 50 }],
  ])('waiting for %s ends', async (_, handle, request) => {
    await expect(get((await serve(handle)).url, request)).rejects.toMatchObject({ code: 'HTTP_TIMEOUT' });
  });

  test('connecting has a deadline', async () => {
    await expect(
      get('https://web.test', {}, { lookup: () => undefined, connectTimeoutMs: 20 }),
    ).rejects.toMatchObject({
      code: 'HTTP_TIMEOUT',
      message: 'Cannot reach https://web.test directly: connecting did not finish within 20ms.',
    });
  });

  test('a signal stops a request that is still connecting', async () => {
    const stop = new AbortController();
    const options = { lookup: () => stop.abort(), connectTimeoutMs: 2 ** 30 };
    await expect(get('https://web.test', { signal: stop.signal }, options)).rejects.toMatchObject({
      code: 'CANCELLED',
    });
  });

  test('a body that is cut short or too large', async () => {
    const cut = await serve((_, response) =>
      response.writeHead(200, { 'content-length': 9 }).write('a', () => response.destroy()),
    );
    await expect(get(cut.url)).rejects.toMatchObject({ code: 'HTTP_CONNECTION_FAILED' });
    await expect(get((await serve(hello)).url, { maxBytes: 4 })).rejects.toMatchObject({
      code: 'OUTPUT_TOO_LARGE',
    });
  });

  test('a line break cannot add a header', async () => {
    const server = await serve(hello);
    await expect(get(server.url, { headers: { a: 'b\r\nc: d' } })).rejects.toMatchObject({
      code: 'BAD_INPUT',
    });
    expect(server.requests).toEqual([]);
  });
});

describe('TLS', () => {
  test.each([
    ['the default roots', {}, 'TLS_UNTRUSTED'],
    ['another CA', { ca: stranger.cert }, 'TLS_UNTRUSTED'],
    ['its CA', { ca: authority.cert }, 200],
    ['an extra CA', { extraCas: [{ content: authority.cert }] }, 200],
    ['an extra CA beside another', { ca: stranger.cert, extraCas: [{ content: authority.cert }] }, 200],
    ['a name that it has', { ca: authority.cert, serverName: 'web.test' }, 200],
    ['a name that it lacks', { ca: authority.cert, serverName: 'other.test' }, 'TLS_UNTRUSTED'],
    ['no verification', { insecure: true }, 200],
    [
      'a key of another certificate',
      { clientCertificate: { ...clientCertificate, key: stranger.key } },
      'BAD_INPUT',
    ],
  ])('with %s', async (_, options, outcome) => {
    const { url } = await serve(hello, serving);
    const result = await get(url, {}, options).catch((error) => error);
    expect(result.status ?? result.code).toBe(outcome);
  });

  test('NODE_EXTRA_CA_CERTS adds to the default roots, but not to a given CA', async () => {
    const dir = await mkdtemp(join(tmpdir(), 'winnode-http-'));
    cleanUps.push(() => rm(dir, { recursive: true }));
    const env = { NODE_EXTRA_CA_CERTS: join(dir, 'ca.pem') };
    await writeFile(env.NODE_EXTRA_CA_CERTS, authority.cert);
    const { url } = await serve(hello, serving);
    expect((await get(url, {}, { env })).status).toBe(200);
    await expect(get(url, {}, { env, ca: stranger.cert })).rejects.toMatchObject({ code: 'TLS_UNTRUSTED' });
  });

  test('a port without TLS', async () => {
    const { port } = await serve(hello);
    await expect(get(`https://127.0.0.1:${port}`)).rejects.toThrow('that port does not speak TLS');
  });

  test.each([
    ['UTF-16 with CRLF', Buffer.from(`\uFEFF${authority.cert.replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['blank and indented lines', `# ours\n${authority.cert.replaceAll('\n', '\n\n  ')}`],
    ['DER', new X509Certificate(authority.cert).raw],
  ])('a CA saved as %s reads like a clean one', async (_, content) => {
    expect(await readCertificates({ content }, 'The CA')).toBe(authority.cert);
  });

  test.each([
    [authority.key, 'The CA holds a private key but no certificate.'],
    [authority.cert + stranger.cert.slice(0, 200), 'The CA: certificate 2 is damaged or cut short.'],
  ])('a wrong CA file is named for what it is', async (content, message) => {
    await expect(readCertificates({ content }, 'The CA')).rejects.toMatchObject({ exitCode: 2, message });
  });
});

describe('redirects', () => {
  test('credentials stay with the origin that was named', async () => {
    const other = await serve(sayWhoIsThere, asksWhoIsThere);
    const named = await serve((request, response) => {
      const location = { '/near': '/', '/far': other.url }[request.url];
      (location ? redirectTo(location) : sayWhoIsThere)(request, response);
    }, asksWhoIsThere);
    const request = { headers: { Authorization: 'Bearer a', 'X-Key': 'b', Range: 'bytes=1-' } };
    const options = { ca: authority.cert, clientCertificate };

    expect(String((await get(`${named.url}/near`, request, options)).body)).toBe('me');
    expect(named.requests[1].headers).toMatchObject({ authorization: 'Bearer a', 'x-key': 'b' });
    expect(String((await get(`${named.url}/far`, request, options)).body)).toBe('nobody');
    expect(Object.keys(other.requests[0].headers).sort()).toEqual([
      'connection',
      'host',
      'range',
      'user-agent',
    ]);
  });

  test("an address's own credentials follow a redirect within its origin", async () => {
    const server = await serve((request, response) =>
      request.url === '/old'
        ? redirectTo(server.url)(request, response)
        : response.end(request.headers.authorization),
    );
    const { body } = await get(`http://me:p%40ss@127.0.0.1:${server.port}/old`);
    expect(String(body)).toBe(`Basic ${btoa('me:p@ss')}`);
  });

  test('a loop and a step down from TLS are refused', async () => {
    const loop = await serve(redirectTo('/'));
    await expect(get(loop.url)).rejects.toThrow('redirects more than 10 times');
    expect((await get(loop.url, { maxRedirects: 0 })).status).toBe(302);
    const secure = await serve(redirectTo(loop.url), serving);
    await expect(get(secure.url, {}, { ca: authority.cert })).rejects.toThrow('which has no TLS');
  });
});

describe('retries', () => {
  test('get past a 503, a reset and a 429, and stop at a 404', async () => {
    const answers = [503, 'reset', 429, 404, 200];
    const server = await serve((request, response) => {
      const answer = answers.shift();
      if (answer === 'reset') request.socket.resetAndDestroy();
      else response.writeHead(answer).end();
    });
    expect((await get(server.url, { retryForMs: 60_000 })).status).toBe(404);
  });

  test('happen only when asked for, and not when Retry-After is past their time', async () => {
    const server = await serve((_, response) =>
      response.writeHead(429, { 'retry-after': 3600 }).end('later'),
    );
    expect((await get(server.url)).status).toBe(429);
    expect(String((await get(server.url, { retryForMs: 60_000 })).body)).toBe('later');
    expect(server.requests).toHaveLength(2);
  });

  test("that outlast the caller's deadline end with their cause", async () => {
    const server = await serve(hello);
    await server.stop();
    const deadline = new AbortController();
    const logger = { debug: () => deadline.abort(new DOMException('late', 'TimeoutError')) };
    await expect(
      get(server.url, { retryForMs: 60_000, signal: deadline.signal }, { logger }),
    ).rejects.toMatchObject({ code: 'HTTP_REFUSED' });
  });

  test.each([
    ['2', 2000],
    ['Thu, 01 Jan 1970 00:00:05 GMT', 4000],
    ['soon', 0],
  ])('Retry-After: %s', (header, milliseconds) => expect(retryAfterMs(header, 1000)).toBe(milliseconds));
});

test('a stream gives bytes as they come, and its signal ends it and frees the connection', async () => {
  const server = await serve((_, response) => response.write('first'));
  const stop = new AbortController();
  await withHttpClient({ env: {} }, async (client) => {
    const blocks = (await client.stream(server.url, { signal: stop.signal })).body[Symbol.asyncIterator]();
    expect(String((await blocks.next()).value)).toBe('first');
    const next = blocks.next();
    stop.abort();
    await expect(next).rejects.toMatchObject({ code: 'CANCELLED' });
    await waitFor('the connection to close', () => server.requests[0].socket.destroyed);
  });
});

async function serveBytes(onSocket) {
  const sockets = [];
  const server = createServer((socket) => {
    sockets.push(socket.on('error', () => undefined));
    onSocket(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUps.push(() => (sockets.forEach((socket) => socket.destroy()), once(server.close(), 'close')));
  return server.address().port;
}

test('a SOCKS proxy gets the decoded login, and its refusal does not repeat it', async () => {
  let login;
  const port = await serveBytes(async (socket) => {
    // RFC 1928's choice of a password, and then RFC 1929's refusal.
    await once(socket, 'data');
    socket.write(Buffer.of(5, 2));
    [login] = await once(socket, 'data');
    socket.end(Buffer.of(1, 1));
  });
  const proxy = { httpsProxy: `socks5://me:hunter%402@127.0.0.1:${port}` };
  const error = await get('https://web.test', {}, { proxy }).catch((thrown) => thrown);
  expect(String(login)).toBe('\x01\x02me\x08hunter@2');
  expect(error).toMatchObject({ code: 'PROXY_REFUSED', message: expect.stringContaining('another login') });
  expect(inspect(error, { depth: 9 })).not.toContain('hunter');
});

describe('a tunnel', () => {
  const tunnelTo = (port) => {
    const tunnel = {
      name: 'the tunnel',
      port,
      uses: 0,
      open: async () => (tunnel.uses++, connect(tunnel.port, '127.0.0.1')),
    };
    return tunnel;
  };
  const through = (tunnel, url) => get(url, {}, { tunnel, ca: authority.cert });

  test('is left alone for a server that has answered without it, even in an outage', async () => {
    const { url, port, stop } = await serve(hello, serving);
    const tunnel = tunnelTo(port);
    await through(tunnel, url);
    tunnel.uses = 0;
    await stop();
    await expect(through(tunnel, url)).rejects.toMatchObject({ code: 'HTTP_REFUSED' });
    expect(tunnel.uses).toBe(0);
  });

  test('takes over from a way that stays silent', async () => {
    const tunnel = tunnelTo((await serve(hello, serving)).port);
    const silent = await serveBytes(() => undefined);
    expect(String((await through(tunnel, `https://127.0.0.1:${silent}`)).body)).toBe('hello');
  });

  test('that has worked makes an outage a passing failure, and verifies the server like any way', async () => {
    const impostor = issueCertificate(stranger, {
      commonName: 'x',
      altNames: ['127.0.0.1'],
      usage: 'server',
    });
    const wrong = await serve(hello, impostor);
    await expect(through(tunnelTo(wrong.port), wrong.url)).rejects.toMatchObject({ code: 'TLS_UNTRUSTED' });
    const right = await serve(hello, serving);
    const tunnel = tunnelTo(right.port);
    await through(tunnel, wrong.url);
    await right.stop();
    await expect(through(tunnel, wrong.url)).rejects.toMatchObject({ code: 'HTTP_CONNECTION_FAILED' });
    expect(wrong.requests).toEqual([]);
  });
});
