import { decodeText, resumeAfterDrop, type Host, type OperationOptions } from '@winnode/core';
import keyFileScript from '../../../../powershell/connect/key-file.ps1';
import script from '../../../../powershell/connect/login-keys.ps1';
import { connectError } from '../errors.js';
import { compareKeys, withKeys, withoutOldKeys } from './key-lines.js';
import type { PublicKey } from './public-keys.js';

export interface LoginKeyState {
  missing: PublicKey[];
  /** winnode placed them, and they are no longer wanted. */
  old: PublicKey[];
  /** Why winnode may not change the file. */
  obstacle: string | undefined;
}

const scripts = [keyFileScript, script];
const path = 'C:\\ProgramData\\ssh\\administrators_authorized_keys';
const namesTheFile =
  /^\s*(?:Include\b|AuthorizedKeysFile\b.*(?:PROGRAMDATA__|ProgramData)[\\/]+ssh[\\/]+administrators_authorized_keys"?(?:\s|$))/im;

/** UTF-16, which sshd ignores, becomes UTF-8. */
function textOf(base64: string): string {
  const bytes = Buffer.from(base64, 'base64');
  const isWide = bytes.subarray(0, 4).includes(0) || bytes[0] === 0xff;
  return (isWide ? Buffer.from(decodeText(bytes, path)) : bytes).toString('latin1');
}

async function read(
  host: Host,
  { signal }: OperationOptions,
): Promise<{ content: string; obstacle: string | undefined }> {
  const { content, config, writers } = await host.call<{
    content: string;
    config: string;
    writers: string[];
  }>({ scripts, function: 'Get-LoginKeyState', administrator: true, signal });
  // sshd ignores such a file. With its ACL put right, any key that was planted there would log in.
  if (writers.length > 0)
    return { content, obstacle: `${path} may be changed by ${[...new Set(writers)].join(', ')}` };
  const isRead = config === '' || namesTheFile.test(textOf(config));
  return { content, obstacle: isRead ? undefined : `no AuthorizedKeysFile in sshd_config names ${path}` };
}

/** One call, which shares an exec with any that the caller makes beside it. */
export async function inspectLoginKeys(
  host: Host,
  wanted: readonly PublicKey[],
  options: OperationOptions = {},
): Promise<LoginKeyState> {
  const { content, obstacle } = await read(host, options);
  return { ...compareKeys(textOf(content), wanted), obstacle };
}

function edit(host: Host, options: OperationOptions, change: (text: string) => string): Promise<void> {
  return resumeAfterDrop(host, options, async () => {
    const { content, obstacle } = await read(host, options);
    const [before, after] = [textOf(content), change(textOf(content))];
    if (after === before) return;
    if (obstacle) throw connectError('KEY_FILE_UNUSABLE', `The login keys stay as they are: ${obstacle}.`);
    const args = { Before: content, After: Buffer.from(after, 'latin1').toString('base64') };
    await host.call({ scripts, function: 'Set-LoginKey', args, lock: 'keys', signal: options.signal });
  });
}

export function addLoginKeys(
  host: Host,
  wanted: readonly PublicKey[],
  options: OperationOptions = {},
): Promise<void> {
  return edit(host, options, (text) => withKeys(text, wanted));
}

/** `host` must have logged in with one of `wanted`. */
export function removeOldLines(
  host: Host,
  wanted: readonly PublicKey[],
  options: OperationOptions,
): Promise<void> {
  return edit(host, options, (text) => withoutOldKeys(withKeys(text, wanted), wanted));
}
