import { createReadStream } from 'node:fs';
import { coreError } from '../error-catalog.js';
import { isWinnodeError, messageOf, systemCodeOf, type WinnodeError } from '../errors.js';
import { formatBytes } from '../units.js';

/** A local file, where `-` is standard input, or the same bytes already in memory. */
export type TextSource = { path: string } | { content: string | Uint8Array };

const defaultMaxInputBytes = 4 * 1024 * 1024;

const reasonByCode: Readonly<Record<string, string>> = {
  ENOENT: 'does not exist',
  ENOTDIR: 'does not exist',
  EISDIR: 'is a folder, not a file',
  EACCES: 'cannot be read: permission denied',
};

export function unreadableError(label: string, cause: unknown): WinnodeError {
  const reason = reasonByCode[systemCodeOf(cause) ?? ''] ?? `cannot be read: ${messageOf(cause)}`;
  return coreError('INPUT_UNREADABLE', `${label} ${reason}.`, { cause });
}

// Not legacyHookDecode of @exodus/bytes: it misreads UTF-16 that has no BOM, and hides bad bytes that we refuse.
function encodingOf(bytes: Uint8Array): string {
  const [first, second] = bytes;
  // Without a BOM, UTF-16 shows in the zero half of its first, ASCII, character.
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== undefined)) return 'utf-16be';
  return 'utf-8';
}

/** Text as people save it (UTF-8 or UTF-16, a BOM or none, any line ending) with `\n` line endings. */
export function decodeText(content: string | Uint8Array, label: string): string {
  const notText = (): WinnodeError =>
    coreError('BAD_INPUT', `${label} is not UTF-8 or UTF-16 text.`, { hint: 'Save it as UTF-8.' });
  let text: string;
  try {
    text =
      typeof content === 'string'
        ? content
        : new TextDecoder(encodingOf(content), { fatal: true }).decode(content);
  } catch {
    throw notText();
  }
  if (text.includes('\0')) throw notText();
  return text.replace(/^\uFEFF+/, '').replace(/\r\r\n|\r\n?/g, '\n');
}

/** How messages name a source: `The token file /etc/token`. */
export function labelOf(source: TextSource, what: string): string {
  if ('content' in source) return what;
  return source.path === '-' ? `${what} on standard input` : `${what} ${source.path}`;
}

export async function readBytes(
  source: TextSource,
  what: string,
  maxBytes = defaultMaxInputBytes,
): Promise<Buffer> {
  const label = labelOf(source, what);
  const blocks: Buffer[] = [];
  let size = 0;
  try {
    // Counting while reading also bounds pipes and devices, which report no size.
    for await (const block of blocksOf(source)) {
      size += block.length;
      if (size > maxBytes) {
        throw coreError('INPUT_TOO_LARGE', `${label} is larger than the limit of ${formatBytes(maxBytes)}.`);
      }
      blocks.push(block);
    }
  } catch (cause) {
    throw isWinnodeError(cause) ? cause : unreadableError(label, cause);
  }
  return Buffer.concat(blocks);
}

function blocksOf(source: TextSource): AsyncIterable<Buffer> | Buffer[] {
  if ('content' in source) return [Buffer.from(source.content)];
  return source.path === '-' ? process.stdin : createReadStream(source.path);
}

/** The one way that a user's text file is read. `what` starts a sentence: `The token file`. */
export async function readText(
  source: TextSource,
  what: string,
  maxBytes = defaultMaxInputBytes,
): Promise<string> {
  return decodeText(await readBytes(source, what, maxBytes), labelOf(source, what));
}
