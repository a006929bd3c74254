// The text of administrators_authorized_keys, with one character for each byte so that others' lines stay as they are.
// The record of what winnode placed is a mark at the end of each such line, so it can never disagree with the file.
import type { PublicKey } from './public-keys.js';

/** The number is the format's version. A line with another number is left alone. */
export const mark = 'winnode/1';

/** Options, which may quote spaces, and then a key. */
const keyLine =
  /^(?:\xef\xbb\xbf)?[ \t]*(?:(?!#)((?:[^\s"]|"(?:\\"|[^"])*")+?)[ \t]+)??((?:ssh|ecdsa|sk)-\S+)[ \t]+(AAAA\S+)(.*)/;

function parse(line: string): (PublicKey & { isOurs: boolean }) | undefined {
  const [, options = '', type, base64, rest = ''] = keyLine.exec(line) ?? [];
  if (!type || !base64 || /^(?:\xef\xbb\xbf)?#|(?:^|,)cert-authority(?:,|$)/i.test(options)) return undefined;
  const words = Buffer.from(rest, 'latin1').toString().trim().split(/\s+/);
  const isOurs = words.at(-1) === mark;
  return { type, base64, comment: words.slice(0, isOurs ? -1 : undefined).join(' '), isOurs };
}

const linesOf = (text: string): string[] => text.split(/(?<=\n)/);
const includes = (keys: readonly PublicKey[], { base64 }: PublicKey): boolean =>
  keys.some((key) => key.base64 === base64);

export function lineOf({ type, base64, comment }: PublicKey): string {
  return [type, base64, comment, mark].filter(Boolean).join(' ');
}

/** A key on somebody else's line counts as present, as a second line would lift that line's restrictions. */
export function compareKeys(
  text: string,
  wanted: readonly PublicKey[],
): { missing: PublicKey[]; old: PublicKey[] } {
  const present = linesOf(text).flatMap((line) => parse(line) ?? []);
  return {
    missing: wanted.filter((key) => !includes(present, key)),
    old: present.filter((key) => key.isOurs && !includes(wanted, key)),
  };
}

export function withKeys(text: string, wanted: readonly PublicKey[]): string {
  const added = compareKeys(text, wanted).missing.map((key) => `${lineOf(key)}\r\n`);
  const gap = added.length > 0 && /[^\n]$/.test(text) ? '\r\n' : '';
  return text + gap + Buffer.from(added.join('')).toString('latin1');
}

export function withoutOldKeys(text: string, wanted: readonly PublicKey[]): string {
  return linesOf(text)
    .filter((line) => compareKeys(line, wanted).old.length === 0)
    .join('');
}
