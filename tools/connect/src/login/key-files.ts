import { join } from 'node:path';
import { coreError, labelOf, readText, type TextSource } from '@winnode/core';
import type { ParsedKey } from 'ssh2';
import { connectError } from '../errors.js';
import type { ConnectOptions } from '../options.js';
import type { HostSettings } from '../resolve/host-settings.js';
import { homeFolder, loadOnce, readOptionalText, toTextSource } from '../resolve/local-files.js';
import { isLocked, parsePrivateKey, publicKeyOf } from './private-key.js';

export interface KeyFile {
  source: TextSource;
  origin: 'option' | 'config' | 'default';
}

const what = 'The key';
const maxKeyBytes = 256 * 1024;
const defaultNames = ['id_ed25519', 'id_ecdsa', 'id_rsa'];

export function keyFilesOf(settings: HostSettings, options: ConnectOptions): KeyFile[] {
  const given = [options.identity ?? []].flat().map((source) => toTextSource(source, options));
  const configured = settings.all('identityfile');
  if (given.length + configured.length === 0) {
    return defaultNames.map((name) => ({
      source: { path: join(homeFolder(options), '.ssh', name) },
      origin: 'default',
    }));
  }
  const paths = configured
    .filter((directive) => settings.wordOf(directive) !== 'none')
    .map((directive) => settings.expand(directive, settings.wordOf(directive)));
  // As in OpenSSH, naming a certificate names the key beside it.
  const keyOf = (source: TextSource): TextSource =>
    'path' in source ? { path: source.path.replace(/-cert\.pub$/, '') } : source;
  return [
    ...given.map((source): KeyFile => ({ source: keyOf(source), origin: 'option' })),
    ...paths.map((path): KeyFile => ({ source: keyOf({ path }), origin: 'config' })),
  ];
}

/** Reads a pipe only once, however many hosts need it. */
function readOnce(source: TextSource, name: string, options: ConnectOptions): Promise<string> {
  const read = (): Promise<string> => readText(source, name, maxKeyBytes);
  return 'path' in source ? loadOnce(options, `file ${source.path}`, read) : read();
}

export function readKeyFile({ source }: KeyFile, options: ConnectOptions): Promise<string> {
  return readOnce(source, what, options);
}

export async function publicKeyOfFile({ source }: KeyFile, text: string): Promise<Buffer | undefined> {
  const own = publicKeyOf(text);
  if (own || !('path' in source)) return own;
  return publicKeyOf((await readOptionalText(`${source.path}.pub`, 'The public key')) ?? '');
}

/** Spaces may belong to a secret, so only line ends are cut. */
export async function readSecret(
  source: string | TextSource,
  name: string,
  options: ConnectOptions,
): Promise<string> {
  if (typeof source === 'string') return source;
  const lines = (await readOnce(source, name, options)).split('\n').filter((line) => line.trim() !== '');
  if (lines.length === 1) return lines.join('');
  throw coreError(
    'BAD_INPUT',
    `${labelOf(source, name)} holds ${lines.length} lines of text, where one is expected.`,
  );
}

export async function openKey(
  { source }: KeyFile,
  text: string,
  options: ConnectOptions,
): Promise<ParsedKey> {
  const label = labelOf(source, what);
  if (!isLocked(text)) return parsePrivateKey(text, label);
  return loadOnce(options, `unlocked ${text}`, async () => {
    const passphrase =
      options.passphrase === undefined
        ? await options.askSecret?.(`Passphrase for ${'path' in source ? source.path : 'the key'}: `)
        : await readSecret(options.passphrase, 'The passphrase file', options);
    if (passphrase !== undefined) return parsePrivateKey(text, label, passphrase);
    throw connectError('BAD_KEY', `${label} needs a passphrase.`, {
      hint: 'Give it with --passphrase-file or WINNODE_PASSPHRASE, or add the key to your agent.',
    });
  });
}
