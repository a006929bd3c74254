import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { isSignedByItsAuthority, parseCertificate } from '../../tools/connect/src/login/certificate.js';
import { Relay } from './relay.js';
import { OpenSshBench, publicKey, sshKeygen, type Sshd } from './sshd.js';

const bench = new OpenSshBench();
const authority = bench.newKey();
const stranger = bench.newKey();
afterAll(() => bench.stop());

const outcome = (login: Promise<string>) => login.catch((error) => `${error.code}: ${error.message}`);
const types = [['ed25519'], ['ecdsa', '-b', '256'], ['ecdsa', '-b', '521'], ['rsa', '-b', '2048']];

function certify(key: string, signer: string, ...args: string[]): string {
  sshKeygen('-q', '-s', signer, '-I', 'test', ...args, `${key}.pub`);
  return `${key}-cert.pub`;
}

// sshd will not serve a certificate whose signature is wrong.
test.each(types.map((type) => [type]))('a certificate from a %j CA fails once any byte changes', (type) => {
  const text = readFileSync(certify(bench.newKey(), bench.newKey(...type), '-h', '-n', 'vm'), 'utf8');
  const blob = Buffer.from(text.split(' ')[1]!, 'base64');
  const holds = (bytes: Buffer) => {
    const certificate = parseCertificate(bytes);
    return certificate !== undefined && isSignedByItsAuthority(certificate);
  };
  expect(holds(blob)).toBe(true);
  const signed = [...parseCertificate(blob)!.signature.covers.keys(), blob.length - 1];
  expect(signed.filter((at) => holds(Buffer.from(blob).fill(blob[at]! ^ 1, at, at + 1)))).toEqual([]);
});

describe('a server that trusts only a user CA', () => {
  let sshd: Sshd;
  beforeAll(async () => {
    sshd = await bench.start();
    sshd.authorize(`cert-authority ${publicKey(authority)}`);
  });
  function certifiedKey(type = ['ed25519'], ...args: string[]): string {
    const key = bench.newKey(...type);
    certify(key, authority, '-n', bench.account.user, ...args);
    return key;
  }

  test.each(types.map((type) => [type]))(
    'takes a %j key by the certificate beside it, or in the agent',
    async (type) => {
      const identity = certifiedKey(type);
      expect(await bench.logIn(sshd.target, { identity })).toBe('in');
      expect(await bench.logIn(sshd.target, { identity: [], agent: await bench.startAgent(identity) })).toBe(
        'in',
      );
    },
  );

  test('takes a CertificateFile, whether its key is in a file or in the agent', async () => {
    const identity = certifiedKey();
    const saved = bench.newFile(Buffer.from(`\uFEFF${readFileSync(`${identity}-cert.pub`)}\r\n`, 'utf16le'));
    rmSync(`${identity}-cert.pub`);
    const sshConfig = { content: `CertificateFile ${saved}` };
    expect(await bench.logIn(sshd.target, { identity, sshConfig })).toBe('in');
    const agent = await bench.startAgent(identity);
    expect(await bench.logIn(sshd.target, { identity: [], agent, sshConfig })).toBe('in');
  });

  test('takes a certificate that is named in place of its key', async () => {
    expect(await bench.logIn(sshd.target, { identity: `${certifiedKey()}-cert.pub` })).toBe('in');
  });

  test('takes a renewed certificate at the next login', async () => {
    const identity = certifiedKey();
    const own = await bench.start();
    own.authorize(`cert-authority ${publicKey(authority)}`);
    const transport = await bench.open(own.target, { identity });
    own.authorize(`cert-authority ${publicKey(stranger)}`);
    certify(identity, stranger, '-n', bench.account.user);
    await transport.reconnect({ force: true });
    expect(own.logged(/Accepted publickey/)).toBe(2);
  });

  test('is not dialled by a login that was closed while it read its certificates', async () => {
    const identity = certifiedKey();
    const relay = await Relay.start(sshd.port);
    const logger = { debug() {}, info() {}, warn: () => transport.close() };
    const transport = await bench.open(`${bench.account.user}@127.0.0.1:${relay.port}`, { identity, logger });
    writeFileSync(`${identity}-cert.pub`, 'half written');
    await expect(transport.reconnect({ force: true })).rejects.toMatchObject({ code: 'HOST_CLOSED' });
    await relay.stop();
    expect(relay.accepted).toBe(1);
  });

  test.each([
    [['-V', '20200101:20200102'], /-cert\.pub expired on 2020-01-0/],
    [['-n', 'somebody'], /-cert\.pub is for somebody/],
    [['-h'], /-cert\.pub is not a user certificate/],
  ])('refuses one made with %j, and the hint says why', async (args, hint) => {
    const identity = certifiedKey(undefined, ...args);
    await expect(bench.logIn(sshd.target, { identity })).rejects.toMatchObject({
      code: 'LOGIN_REFUSED',
      hint: expect.stringMatching(hint),
    });
  });

  test("refuses another key's certificate, and the hint says so", async () => {
    const identity = bench.newKey();
    copyFileSync(`${certifiedKey()}-cert.pub`, `${identity}-cert.pub`);
    await expect(bench.logIn(sshd.target, { identity })).rejects.toMatchObject({
      hint: expect.stringMatching(/-cert\.pub belongs to none of the keys/),
    });
  });
});

describe('a host that known_hosts leaves to a CA', () => {
  const trusting = (signer = authority, names = '*') => `@cert-authority ${names} ${publicKey(signer)}\n`;
  const forHost = ['-h', '-n', '127.0.0.1'];

  function startCertified(signer: string, args: string[], type = ['ed25519']) {
    const key = bench.newKey(...type);
    certify(key, signer, ...args);
    return bench.start({ certified: key });
  }

  /** Both clients with one known_hosts, under which ssh takes no key on trust. */
  async function compare(sshd: Sshd, content: string) {
    const knownHosts = bench.newFile(content);
    const ours = await outcome(bench.logIn(sshd.target, { knownHosts }));
    const options = [`UserKnownHostsFile=${knownHosts}`, 'StrictHostKeyChecking=yes'];
    expect(ours === 'in').toBe(await bench.sshLogsIn(sshd, options));
    expect(readFileSync(knownHosts, 'utf8')).toBe(content);
    return ours;
  }

  test.each(types.map((type) => [type]))('is known by a %j key from a CA of that type', async (type) => {
    const signer = bench.newKey(...type);
    expect(await compare(await startCertified(signer, forHost, type), trusting(signer))).toBe('in');
  });

  test.each<[string, () => Promise<Sshd>, RegExp]>([
    ['no certificate', () => bench.start(), /shows no certificate/],
    ["another CA's", () => startCertified(stranger, forHost), /another CA/],
    ['an expired one', () => startCertified(authority, [...forHost, '-V', '20200101:20200102']), /expired/],
    ['one for later', () => startCertified(authority, [...forHost, '-V', '+1d:+2d']), /not valid before/],
    ['one for another name', () => startCertified(authority, ['-h', '-n', 'other']), /is for other/],
    [
      'one with a critical option',
      () => startCertified(authority, [...forHost, '-O', 'critical:only@example.com']),
      /critical/,
    ],
  ])('is not trusted on first use with %s', async (_, start, reason) => {
    const ours = await compare(await start(), `\n${trusting()}`);
    expect(ours).toMatch(/^HOST_KEY_UNKNOWN: .*line 2 of/);
    expect(ours).toMatch(reason);
  });

  test('follows the other lines of known_hosts as ssh does', async () => {
    const sshd = await startCertified(authority, ['-h', '-n', 'other,127.0.0.*']);
    const name = `[127.0.0.1]:${sshd.port}`;
    expect(await compare(sshd, trusting(authority, name))).toBe('in');
    expect(await compare(sshd, trusting(authority, '127.0.0.?'))).toBe('in');
    expect(await compare(sshd, trusting(stranger) + trusting())).toBe('in');
    expect(await compare(sshd, `${name} ${publicKey(stranger)}\n${trusting()}`)).toBe('in');
    expect(await compare(sshd, `${trusting()}@revoked * ${publicKey(authority)}\n`)).toMatch(
      /^HOST_KEY_REVOKED: .*line 2/,
    );
  });

  test('keeps its recorded key, with no certificate and no second connection', async () => {
    const sshd = await bench.start();
    const content = `${trusting()}[127.0.0.1]:${sshd.port} ${publicKey(sshd.hostKeys.ed25519!)}\n`;
    expect(await bench.logIn(sshd.target, { knownHosts: { content } })).toBe('in');
    expect(sshd.logged(/Connection from/)).toBe(1);
  });

  test('is asked for its certificate once, as the bastion of several hosts', async () => {
    const [bastion, host] = [
      await startCertified(authority, forHost),
      await startCertified(authority, forHost),
    ];
    const options = { knownHosts: { content: trusting() }, jump: bastion.target, keyCache: new Map() };
    const logins = await Promise.all([1, 2, 3].map(() => bench.logIn(host.target, options)));
    expect(logins).toEqual(['in', 'in', 'in']);
    expect(bastion.logged(/Connection from/)).toBe(4);
  });

  test('is new as any other if the CA is for other hosts', async () => {
    const sshd = await bench.start();
    const knownHosts = bench.newFile(trusting(authority, '*.example.com'));
    expect(await bench.logIn(sshd.target, { knownHosts })).toBe('in');
    expect(readFileSync(knownHosts, 'utf8')).toContain(publicKey(sshd.hostKeys.ed25519!));
  });
});
