// ssh2 labels a signature with the certificate's algorithm, where sshd wants the key's. No option changes that, so this
// writes the one message through ssh2's internals, and package.json holds ssh2 to the minor version that has them.
import type { Client, ParsedKey } from 'ssh2';
import { certificateSuffix, type Certificate } from './certificate.js';
import { keyTypeOf, sshString } from './ssh-wire.js';

type Sign = (data: Buffer, done: (signature: Buffer) => void) => void;

interface Protocol {
  authPK: (this: Protocol, user: string, key: ParsedKey, algorithm?: string, sign?: Sign) => void;
  _kex: { sessionID: Buffer };
  _authsQueue: string[];
  _packetRW: { write: { allocStart: number; alloc(size: number): Buffer; finalize(packet: Buffer): Buffer } };
  _cipher: { encrypt(packet: Buffer): void };
}

const userAuthRequest = 50;

/** The same key, showing its certificate in place of its public half. */
export function withCertificate(key: ParsedKey, certificate: Certificate | undefined): ParsedKey {
  if (!certificate) return key;
  return Object.assign(Object.create(key) as ParsedKey, { getPublicSSH: () => certificate.blob });
}

/** OpenSSL gives an ECDSA signature's two numbers in DER. An agent's are in SSH's form already, which starts with 0. */
function ecdsaNumbers(der: Buffer): Buffer {
  if (der[0] === 0) return der;
  const first = der[1] === 0x81 ? 3 : 2;
  const second = first + 2 + der.readUInt8(first + 1);
  return Buffer.concat([sshString(der.subarray(first + 2, second)), sshString(der.subarray(second + 2))]);
}

/** Lets this client log in with the keys that `withCertificate` makes. */
export function allowCertificates(client: Client): void {
  const { _protocol: protocol, _remoteVer: server } = client as unknown as {
    _protocol: Protocol;
    _remoteVer: string;
  };
  const { authPK } = Object.getPrototypeOf(protocol) as Protocol;
  protocol.authPK = (user, key, algorithm, sign) => {
    const blob = key.getPublicSSH();
    if (!keyTypeOf(blob).endsWith(certificateSuffix))
      return authPK.call(protocol, user, key, algorithm, sign);
    const signedWith = algorithm ?? key.type;
    // Before 7.8, and so in Server 2019's own sshd, an RSA certificate has one name whatever the hash.
    const name = /^OpenSSH_\D*(?:6\.|7\.[0-7])/.test(server)
      ? keyTypeOf(blob)
      : signedWith + certificateSuffix;
    if (!sign) return authPK.call(protocol, user, key, name);
    const request = Buffer.concat([
      Buffer.of(userAuthRequest),
      ...[user, 'ssh-connection', 'publickey'].map(sshString),
      Buffer.of(1),
      ...[name, blob].map(sshString),
    ]);
    sign(Buffer.concat([sshString(protocol._kex.sessionID), request]), (raw) => {
      const signature = [signedWith, key.type.startsWith('ecdsa') ? ecdsaNumbers(raw) : raw].map(sshString);
      const payload = Buffer.concat([request, sshString(Buffer.concat(signature))]);
      const writer = protocol._packetRW.write;
      const packet = writer.alloc(payload.length);
      packet.set(payload, writer.allocStart);
      protocol._authsQueue.push('publickey');
      protocol._cipher.encrypt(writer.finalize(packet));
    });
  };
}
