// ssh2 cannot negotiate a host certificate. So it is fetched first, as `ssh-keyscan -c` does, by half a key exchange
// (RFC 4253). Nothing here is trusted: the CA's signature vouches for the key, and the login proves that the server has it.
import { createECDH, randomBytes } from 'node:crypto';
import { on } from 'node:events';
import type { Duplex } from 'node:stream';
import { certificateSuffix, parseCertificate, type Certificate } from './certificate.js';
import { sshString, uint32, WireReader } from './ssh-wire.js';

const message = { kexInit: 20, ecdhInit: 30, ecdhReply: 31 };
const maxBytes = 256 * 1024;

const publicValues = new Map<string, () => Buffer>([
  ['curve25519-sha256', () => randomBytes(32)],
  ['curve25519-sha256@libssh.org', () => randomBytes(32)],
  ['ecdh-sha2-nistp256', () => createECDH('prime256v1').generateKeys()],
  ['ecdh-sha2-nistp384', () => createECDH('secp384r1').generateKeys()],
  ['ecdh-sha2-nistp521', () => createECDH('secp521r1').generateKeys()],
]);

function packet(type: number, ...parts: Buffer[]): Buffer {
  const payload = Buffer.concat([Buffer.of(type), ...parts]);
  const padding = 4 + (-(payload.length + 9) & 7);
  return Buffer.concat([
    uint32(1 + payload.length + padding),
    Buffer.of(padding),
    payload,
    Buffer.alloc(padding),
  ]);
}

async function* packetsOf(stream: Duplex, signal: AbortSignal): AsyncGenerator<[type: number, WireReader]> {
  let bytes = Buffer.alloc(0);
  let offset: number | undefined;
  const chunks = on(stream, 'data', { signal, close: ['end', 'close'] });
  stream.resume();
  for await (const [chunk] of chunks) {
    bytes = Buffer.concat([bytes, chunk as Buffer]);
    if (bytes.length > maxBytes) return;
    offset ??= /^(?:[^\n]*\n)*?SSH-[^\n]*\n/.exec(bytes.toString('latin1'))?.[0].length;
    while (offset !== undefined && bytes.length >= offset + 6) {
      const end = offset + 4 + bytes.readUInt32BE(offset);
      if (bytes.length < end) break;
      yield [bytes.readUInt8(offset + 5), new WireReader(bytes.subarray(offset + 6, end))];
      offset = end;
    }
  }
}

/** The server's certificate, or a sentence's end that says why there is none. It throws if the server breaks off. */
export async function scanCertificate(stream: Duplex, signal: AbortSignal): Promise<Certificate | string> {
  stream.write('SSH-2.0-winnode\r\n');
  for await (const [type, reader] of packetsOf(stream, signal)) {
    if (type === message.ecdhReply)
      return parseCertificate(reader.string()) ?? 'shows an unreadable certificate';
    if (type !== message.kexInit) continue;
    reader.bytes(16);
    const [exchanges = '', keyTypes = '', ...others] = Array.from({ length: 10 }, () => reader.text());
    const keyType = keyTypes.split(',').find((name) => name.endsWith(certificateSuffix));
    const exchange = [...publicValues].find(([name]) => exchanges.split(',').includes(name));
    if (!keyType) return 'shows no certificate';
    if (!exchange) return 'has no elliptic-curve key exchange, which winnode needs to read its certificate';
    const lists = [exchange[0], keyType, ...others].map(sshString);
    stream.write(packet(message.kexInit, randomBytes(16), ...lists, Buffer.alloc(5)));
    stream.write(packet(message.ecdhInit, sshString(exchange[1]())));
  }
  throw new Error('The key exchange ended early.');
}
