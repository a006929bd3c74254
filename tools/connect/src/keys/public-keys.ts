import { createHash } from 'node:crypto';
import { coreError, labelOf, readText, type TextSource } from '@winnode/core';
import { readSshString } from '../login/ssh-wire.js';

export interface PublicKey {
  type: string;
  base64: string;
  comment: string;
}

const what = 'The public key file';

/** What each kind of key holds after its name: the size of each field, or 0 for any. */
const fieldSizes = new Map([
  ['ssh-ed25519', [32]],
  ['ssh-rsa', [0, 0]],
  ['ecdsa-sha2-nistp256', [8, 65]],
  ['ecdsa-sha2-nistp384', [8, 97]],
  ['ecdsa-sha2-nistp521', [8, 133]],
  ['sk-ssh-ed25519@openssh.com', [32, 0]],
  ['sk-ecdsa-sha2-nistp256@openssh.com', [8, 65, 0]],
]);

/** As `ssh-keygen -l` prints it. */
export function fingerprintOfKey({ base64 }: Pick<PublicKey, 'base64'>): string {
  return `SHA256:${createHash('sha256').update(base64, 'base64').digest('base64').replace(/=+$/, '')}`;
}

function isWhole(type: string, base64: string, sizes: number[]): boolean {
  const bytes = Buffer.from(base64, 'base64');
  let field = readSshString(bytes);
  if (bytes.toString('base64') !== base64 || field.value.toString() !== type) return false;
  for (const size of sizes) {
    field = readSshString(bytes, field.end);
    if (field.value.length === 0 || (size > 0 && field.value.length !== size)) return false;
  }
  return field.end === bytes.length;
}

/** No message quotes the line, which may be a secret that was named by mistake. */
function parseLine(line: string, where: string): PublicKey {
  const [type = '', base64 = '', ...words] = line.split(/[\s\p{Cc}]+/u);
  const sizes = fieldSizes.get(type);
  if (sizes && isWhole(type, base64, sizes)) return { type, base64, comment: words.join(' ') };
  const flaw = sizes
    ? 'is a key that is cut short or damaged'
    : type.endsWith('-cert-v01@openssh.com')
      ? 'is a certificate, not a key'
      : 'does not start with an Ed25519, ECDSA or RSA public key';
  throw coreError('BAD_INPUT', `${where} ${flaw}.`, {
    hint: 'Each line must be as in a .pub file of ssh-keygen, with no options before it: ssh-ed25519 AAAA... comment',
  });
}

function parseFile(text: string, label: string): PublicKey[] {
  if (/PRIVATE KEY-----|^PuTTY-User-Key-File/m.test(text)) {
    throw coreError('BAD_INPUT', `${label} holds a private key.`, {
      hint: 'Give the public key, usually the same name with .pub. `ssh-keygen -y -f KEY` prints it.',
    });
  }
  if (text.includes('BEGIN SSH2 PUBLIC KEY')) {
    throw coreError('BAD_INPUT', `${label} is in the format of PuTTYgen, which sshd does not read.`, {
      hint: 'Convert it: ssh-keygen -i -f FILE',
    });
  }
  const keys = text
    .split('\n')
    .map((line) => line.trim())
    .flatMap((line, index) => (/^(?:#|$)/.test(line) ? [] : parseLine(line, `${label}, line ${index + 1},`)));
  if (keys.length === 0) throw coreError('BAD_INPUT', `${label} holds no key.`);
  return keys;
}

/** Each file may hold several keys, one on a line. A key that comes twice counts once. */
export async function readPublicKeys(sources: readonly TextSource[]): Promise<PublicKey[]> {
  const keys: PublicKey[] = [];
  for (const source of sources)
    keys.push(...parseFile(await readText(source, what, 64 * 1024), labelOf(source, what)));
  return keys.filter((key, index) => keys.findIndex(({ base64 }) => base64 === key.base64) === index);
}
