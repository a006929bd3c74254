// Certificates and signing requests with RSA or ECDSA keys. node-forge only encodes the ASN.1: it cannot sign with ECDSA.
import {
  createHash,
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  randomBytes,
  sign,
  X509Certificate,
} from 'node:crypto';
import { isIPv4 } from 'node:net';
import forge from 'node-forge';

const { asn1 } = forge;
type Asn1 = forge.asn1.Asn1;

export type KeyType = 'rsa' | 'ec';

/** Both in PEM. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}
export type Authority = KeyPair;

export interface Subject {
  commonName: string;
  organizations?: readonly string[];
  /** DNS names and IPv4 addresses. */
  altNames?: readonly string[];
}

const day = 86_400_000;
const universal = (type: number, value: string | Asn1[]): Asn1 =>
  asn1.create(asn1.Class.UNIVERSAL, type, Array.isArray(value), value);
const tagged = (tag: number, value: string | Asn1[]): Asn1 =>
  asn1.create(asn1.Class.CONTEXT_SPECIFIC, tag, Array.isArray(value), value);
const sequence = (...items: Asn1[]): Asn1 => universal(asn1.Type.SEQUENCE, items);
const set = (...items: Asn1[]): Asn1 => universal(asn1.Type.SET, items);
const oid = (id: string): Asn1 => universal(asn1.Type.OID, asn1.oidToDer(id).getBytes());
const time = (date: Date): Asn1 => universal(asn1.Type.UTCTIME, asn1.dateToUtcTime(date));
const encode = (value: Asn1): Buffer => Buffer.from(asn1.toDer(value).getBytes(), 'binary');
const decode = (der: Buffer): Asn1 => asn1.fromDer(der.toString('binary'));

function distinguishedName({ commonName, organizations = [] }: Subject): Asn1 {
  const part = (id: string, text: string): Asn1 =>
    set(sequence(oid(id), universal(asn1.Type.UTF8, forge.util.encodeUtf8(text))));
  return sequence(...organizations.map((name) => part('2.5.4.10', name)), part('2.5.4.3', commonName));
}

function extension(id: string, value: Asn1): Asn1 {
  return sequence(oid(id), universal(asn1.Type.OCTETSTRING, encode(value).toString('binary')));
}

function altNameExtensions({ altNames = [] }: Subject): Asn1[] {
  const names = altNames.map((name) =>
    isIPv4(name) ? tagged(7, String.fromCharCode(...name.split('.').map(Number))) : tagged(2, name),
  );
  return names.length > 0 ? [extension('2.5.29.17', sequence(...names))] : [];
}

function signatureAlgorithm(key: string): Asn1 {
  return createPrivateKey(key).asymmetricKeyType === 'rsa'
    ? sequence(oid('1.2.840.113549.1.1.11'), universal(asn1.Type.NULL, ''))
    : sequence(oid('1.2.840.10045.4.3.2'));
}

const publicKeyInfo = (key: string): Asn1 =>
  decode(createPublicKey(key).export({ type: 'spki', format: 'der' }));

function signedPem(label: string, body: Asn1, key: string): string {
  const signature = `\0${sign('sha256', encode(body), key).toString('binary')}`;
  const der = encode(sequence(body, signatureAlgorithm(key), universal(asn1.Type.BITSTRING, signature)));
  const lines = der.toString('base64').replace(/.{1,64}/g, '$&\n');
  return `-----BEGIN ${label}-----\n${lines}-----END ${label}-----\n`;
}

function certificate(
  subject: Subject,
  key: string,
  issuer: { name: Asn1; key: string },
  extensions: Asn1[],
  notAfter: Date,
): string {
  const notBefore = new Date(Math.min(Date.now(), notAfter.getTime()) - day);
  const body = sequence(
    tagged(0, [universal(asn1.Type.INTEGER, '\x02')]),
    universal(asn1.Type.INTEGER, `\x01${randomBytes(8).toString('binary')}`),
    signatureAlgorithm(issuer.key),
    issuer.name,
    sequence(time(notBefore), time(notAfter)),
    distinguishedName(subject),
    publicKeyInfo(key),
    tagged(3, [sequence(...extensions)]),
  );
  return signedPem('CERTIFICATE', body, issuer.key);
}

/** In the PEM forms that Kubernetes writes: PKCS#1 for RSA and SEC 1 for ECDSA. */
export function newKey(keyType: KeyType = 'ec'): string {
  const { privateKey } =
    keyType === 'rsa'
      ? generateKeyPairSync('rsa', { modulusLength: 2048 })
      : generateKeyPairSync('ec', { namedCurve: 'P-256' });
  return privateKey.export({ type: keyType === 'rsa' ? 'pkcs1' : 'sec1', format: 'pem' }).toString();
}

export function createAuthority(commonName: string, keyType: KeyType = 'ec'): Authority {
  const key = newKey(keyType);
  const extensions = [
    extension('2.5.29.19', sequence(universal(asn1.Type.BOOLEAN, '\xff'))),
    extension('2.5.29.15', universal(asn1.Type.BITSTRING, '\x02\xa4')),
  ];
  const issuer = { name: distinguishedName({ commonName }), key };
  return {
    key,
    cert: certificate({ commonName }, key, issuer, extensions, new Date(Date.now() + 3650 * day)),
  };
}

export function issueCertificate(
  authority: Authority,
  options: Subject & { usage: 'client' | 'server'; notAfter?: Date },
): KeyPair {
  const key = newKey();
  const [authorityBody] = decode(new X509Certificate(authority.cert).raw).value as [Asn1];
  const issuer = { name: authorityBody.value[5] as Asn1, key: authority.key };
  const usage = oid(options.usage === 'server' ? '1.3.6.1.5.5.7.3.1' : '1.3.6.1.5.5.7.3.2');
  const extensions = [extension('2.5.29.37', sequence(usage)), ...altNameExtensions(options)];
  const notAfter = options.notAfter ?? new Date(Date.now() + 365 * day);
  return { key, cert: certificate(options, key, issuer, extensions, notAfter) };
}

export function certificateRequest(key: string, subject: Subject): string {
  const extensions = altNameExtensions(subject);
  const attributes =
    extensions.length > 0 ? [sequence(oid('1.2.840.113549.1.9.14'), set(sequence(...extensions)))] : [];
  const body = sequence(
    universal(asn1.Type.INTEGER, '\0'),
    distinguishedName(subject),
    publicKeyInfo(key),
    tagged(0, attributes),
  );
  return signedPem('CERTIFICATE REQUEST', body, key);
}

/** The pin on a `kubeadm join` line. */
export function publicKeyPin(cert: string): string {
  const der = new X509Certificate(cert).publicKey.export({ type: 'spki', format: 'der' });
  return `sha256:${createHash('sha256').update(der).digest('hex')}`;
}
