// OpenSSH's certificates, as its PROTOCOL.certkeys lays them out.
import { verify } from 'node:crypto';
import { printable } from '@winnode/core';
import ssh2 from 'ssh2';
import { keyTypeOf, sshString, WireReader } from './ssh-wire.js';

export interface Certificate {
  blob: Buffer;
  /** The plain public key that it vouches for. */
  key: Buffer;
  kind: 'user' | 'host';
  principals: string[];
  /** In milliseconds since 1970. */
  validAfter: number;
  validBefore: number;
  hasCriticalOptions: boolean;
  authority: Buffer;
  signature: { algorithm: string; value: Buffer; covers: Buffer };
}

export const certificateSuffix = '-cert-v01@openssh.com';

/** For each signature algorithm: its hash, and for ECDSA the bytes in each of its two numbers. */
const signatures = new Map<string, readonly [hash: string | null, numberBytes?: number]>([
  ['ssh-ed25519', [null]],
  ['ecdsa-sha2-nistp256', ['sha256', 32]],
  ['ecdsa-sha2-nistp384', ['sha384', 48]],
  ['ecdsa-sha2-nistp521', ['sha512', 66]],
  ['rsa-sha2-512', ['sha512']],
  ['rsa-sha2-256', ['sha256']],
  ['ssh-rsa', ['sha1']],
]);

export function keyTypeFor(algorithm: string): string {
  return algorithm.startsWith('rsa-') ? 'ssh-rsa' : algorithm;
}

/** Undefined for anything else, and for a type of key that winnode cannot use. */
export function parseCertificate(blob: Buffer): Certificate | undefined {
  try {
    const reader = new WireReader(blob);
    const fullType = reader.text();
    const type = fullType.slice(0, -certificateSuffix.length);
    if (!fullType.endsWith(certificateSuffix) || !signatures.has(type)) return undefined;
    reader.string(); // The nonce.
    const numbers = type === 'ssh-ed25519' ? [reader.string()] : [reader.string(), reader.string()];
    reader.bytes(8); // The serial number.
    const kind = ([undefined, 'user', 'host'] as const)[reader.bytes(4).readUInt32BE()];
    reader.string(); // The id.
    const principals: string[] = [];
    for (const list = new WireReader(reader.string()); !list.isAtEnd;) principals.push(list.text());
    const time = (): number => Number(reader.bytes(8).readBigUInt64BE()) * 1000;
    const validity = { validAfter: time(), validBefore: time() };
    const hasCriticalOptions = reader.string().length > 0;
    reader.string(); // The extensions.
    reader.string(); // Reserved.
    const authority = reader.string();
    const covers = blob.subarray(0, reader.offset);
    const signed = new WireReader(reader.string());
    const signature = { algorithm: signed.text(), value: signed.string(), covers };
    const key = Buffer.concat([type, ...numbers].map(sshString));
    return kind && { blob, key, kind, principals, ...validity, hasCriticalOptions, authority, signature };
  } catch {
    return undefined;
  }
}

export function isSignedByItsAuthority({ authority, signature }: Certificate): boolean {
  const [hash, numberBytes] = signatures.get(signature.algorithm) ?? [];
  const key = ssh2.utils.parseKey(authority);
  if (hash === undefined || !('getPublicPEM' in key)) return false;
  if (keyTypeFor(signature.algorithm) !== keyTypeOf(authority)) return false;
  try {
    const reader = new WireReader(signature.value);
    const padded = (size: number): Buffer =>
      Buffer.concat([Buffer.alloc(size), reader.string()]).subarray(-size);
    const value = numberBytes ? Buffer.concat([padded(numberBytes), padded(numberBytes)]) : signature.value;
    return verify(hash, signature.covers, { key: key.getPublicPEM(), dsaEncoding: 'ieee-p1363' }, value);
  } catch {
    return false;
  }
}

/** What is wrong with it now, as the end of a sentence. */
export function flawOf(
  { kind, validAfter, validBefore, principals }: Certificate,
  wanted: { kind: Certificate['kind']; name: string; matches(principal: string): boolean },
): string | undefined {
  const date = (time: number): string => new Date(Math.min(time, 8.64e15)).toISOString().replace('.000', '');
  if (kind !== wanted.kind) return `is not a ${wanted.kind} certificate`;
  if (Date.now() < validAfter) return `is not valid before ${date(validAfter)}`;
  if (Date.now() >= validBefore) return `expired on ${date(validBefore)}`;
  if (principals.some((principal) => wanted.matches(principal))) return undefined;
  return `is for ${printable(principals.join(', ').slice(0, 200)) || 'no name'}, and not for ${wanted.name}`;
}
