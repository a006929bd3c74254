import { createPrivateKey, X509Certificate } from 'node:crypto';
import { chmod, mkdtemp, readFile, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import forge from 'node-forge';
import { createAuthority, issueCertificate } from '../../../test/lab/cluster/pki.js';
import { parseCredentials } from './file.js';
import {
  bootstrapTokenId,
  credentialsFromToken,
  formatKubeconfig,
  inspectCertificates,
  issueNodeCredentials,
  readToken,
  writeKubeconfig,
} from './index.js';

const server = 'https://cp.example.com:6443';
const authorities = { rsa: createAuthority('rsa-ca', 'rsa'), ec: createAuthority('ec-ca') };
const { ec } = authorities;
const expired = issueCertificate(ec, {
  commonName: 'old',
  usage: 'client',
  notAfter: new Date(Date.now() - 5000),
});
const asPowerShellSaves = (text) => Buffer.from(`\uFEFF\r\n${text.replaceAll('\n', '\r\n\r\n')}`, 'utf16le');
const issue = (ca, caKey, more = {}) =>
  issueNodeCredentials({
    server,
    ca: { content: ca },
    caKey: { content: caKey },
    nodeName: 'win-1',
    ...more,
  });

describe("a node's certificate", () => {
  test.each([
    ['rsa', 'pkcs1'],
    ['rsa', 'pkcs8'],
    ['ec', 'sec1'],
    ['ec', 'pkcs8'],
  ])('is signed with an %s key in %s, however the files were saved', async (keyType, type) => {
    const authority = authorities[keyType];
    const key = createPrivateKey(authority.key).export({ type, format: 'pem' });
    const bundle = expired.cert + authority.cert;
    const { ca, clientCertificate } = await issue(asPowerShellSaves(bundle), asPowerShellSaves(key));

    const certificate = new X509Certificate(clientCertificate.cert);
    const issuer = new X509Certificate(authority.cert);
    expect([certificate.checkIssued(issuer), certificate.verify(issuer.publicKey)]).toEqual([true, true]);
    expect(certificate.checkPrivateKey(createPrivateKey(clientCertificate.key))).toBe(true);
    expect(inspectCertificates(clientCertificate.cert)).toMatchObject([
      { subject: 'O=system:nodes, CN=system:node:win-1', isCa: false, keyType: 'ec' },
    ]);
    expect(ca).toBe(bundle);
  });

  test("names its CA's key id, and can end after 2049", async () => {
    const key = forge.pki.privateKeyFromPem(authorities.rsa.key);
    const ca = forge.pki.certificateFromPem(authorities.rsa.cert);
    ca.validity.notAfter = new Date('2200-01-01');
    ca.setExtensions([{ name: 'basicConstraints', cA: true }, { name: 'subjectKeyIdentifier' }]);
    ca.sign(key, forge.md.sha256.create());
    const ttlMs = Date.parse('2100-01-01T12:00Z') - Date.now();
    const { clientCertificate } = await issue(forge.pki.certificateToPem(ca), authorities.rsa.key, { ttlMs });
    const { raw, validTo } = new X509Certificate(clientCertificate.cert);
    expect(raw.toString('hex')).toContain(`8014${ca.generateSubjectKeyIdentifier().toHex()}`);
    expect(validTo).toContain('2100');
  });

  test('never outlasts its CA', async () => {
    const { clientCertificate } = await issue(ec.cert, ec.key, { ttlMs: 50 * 365 * 86_400_000 });
    const [{ notAfter }, authority] = inspectCertificates(clientCertificate.cert + ec.cert);
    expect(Math.abs(authority.notAfter - notAfter - 500)).toBeLessThanOrEqual(500);
  });

  const leaf = issueCertificate(ec, { commonName: 'leaf', usage: 'client' });
  const locked = createPrivateKey(ec.key).export({
    type: 'pkcs8',
    format: 'pem',
    cipher: 'aes-128-cbc',
    passphrase: 'word',
  });
  test.each([
    ['The CA key does not belong to the CA.', ec.cert, authorities.rsa.key, {}],
    ['The CA (CN=old) expired on', expired.cert, expired.key, {}],
    ['is not a certificate authority', leaf.cert, leaf.key, {}],
    ['is protected by a passphrase', ec.cert, locked, {}],
    ['holds a certificate but no private key', ec.cert, ec.cert, {}],
    ['is damaged or cut short', ec.cert, ec.key.slice(0, 90), {}],
    ['not a valid node name', ec.cert, ec.key, { nodeName: 'WIN_1' }],
    ['must be an https:// address', ec.cert, ec.key, { server: 'http://cp.example.com' }],
    ['a second or more', ec.cert, ec.key, { ttlMs: 0 }],
  ])('is refused: %s', async (message, ca, key, more) => {
    await expect(issue(ca, key, more)).rejects.toMatchObject({
      exitCode: 2,
      message: expect.stringContaining(message),
    });
  });
});

describe('a token', () => {
  test.each([asPowerShellSaves('abc.def\n'), '"abc.def"', ' abc.def\t'])(
    'reads as people save it',
    async (content) => {
      expect(await readToken({ content })).toBe('abc.def');
    },
  );

  test.each([
    ['\n', 'The token is empty.'],
    ['the token is secret', 'The token holds more than one word.'],
    ['secret\u200b', 'The token has a character that no token has.'],
  ])('that is not one is refused without being repeated', async (content, message) => {
    await expect(readToken({ content })).rejects.toMatchObject({ exitCode: 2, message });
  });

  test('needs a CA that is in date', async () => {
    await expect(
      credentialsFromToken({ server, ca: { content: expired.cert }, token: { content: 't' } }),
    ).rejects.toMatchObject({
      code: 'CERTIFICATE_OUT_OF_DATE',
    });
  });

  test('has an id that every version of winnode derives alike', () => {
    expect(bootstrapTokenId('win-1')).toBe('qimflq');
  });
});

describe('a kubeconfig', () => {
  test('keeps any token as text', async () => {
    const tokens = fc.oneof(
      fc.string({ minLength: 1 }),
      fc.constantFrom('123456.1234567890123456', 'no', '1e3', '0o7'),
    );
    const property = fc.asyncProperty(tokens, async (token) => {
      const credentials = { server, ca: ec.cert, token };
      expect(await parseCredentials(formatKubeconfig(credentials), 'It')).toEqual(credentials);
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test("is refused when its certificate is not its key's", async () => {
    const text = formatKubeconfig({
      server,
      ca: ec.cert,
      clientCertificate: { cert: ec.cert, key: expired.key },
    });
    await expect(parseCredentials(text, 'It')).rejects.toMatchObject({ code: 'KEY_MISMATCH' });
  });

  test('is written for its owner alone, and only when it differs', async () => {
    const dir = await mkdtemp(join(tmpdir(), 'winnode-kubeconfig-'));
    const path = join(dir, 'config');
    const credentials = { server, ca: ec.cert, token: 'one' };
    try {
      expect(await writeKubeconfig(path, credentials)).toEqual({ changed: true });
      expect(await writeKubeconfig(path, credentials)).toEqual({ changed: false });
      expect(await writeKubeconfig(path, { ...credentials, token: 'two' }, { dryRun: true })).toEqual({
        changed: true,
      });
      expect(await readFile(path, 'utf8')).toContain('token: one');
      await chmod(path, 0o644);
      expect(await writeKubeconfig(path, credentials)).toEqual({ changed: true });
      expect((await stat(path)).mode & 0o777).toBe(0o600);
    } finally {
      await rm(dir, { recursive: true });
    }
  });
});
