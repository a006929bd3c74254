import { openKey, readKeyFile } from '../login/key-files.js';
import type { ConnectOptions } from '../options.js';
import { toTextSource } from '../resolve/local-files.js';
import type { PublicKey } from './public-keys.js';

/** The public halves of the private keys in `identity`. */
export async function publicKeysOfIdentity(options: ConnectOptions): Promise<PublicKey[]> {
  const keys: PublicKey[] = [];
  for (const source of [options.identity ?? []].flat()) {
    const file = { source: toTextSource(source, options), origin: 'option' } as const;
    const key = await openKey(file, await readKeyFile(file, options), options);
    keys.push({ type: key.type, base64: key.getPublicSSH().toString('base64'), comment: '' });
  }
  return keys;
}
