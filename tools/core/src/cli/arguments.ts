// Turns the words that yargs has accepted into a command's arguments.
import { parseDuration } from '../units.js';
import type { Command, Flag } from './command.js';
import type { Topic } from './program.js';
import { usageError } from './usage-error.js';

/**
 * yargs' own types are too lax for this: it reads --dry-run=yes as false, and 0x10 or 1e3 as numbers.
 * Its `coerce` would lose the code of the error. `where` names the flag or its variable.
 */
export function readFlag({ type }: Flag, given: unknown, where: string, topic: Topic): unknown {
  const texts = [given ?? []].flat().map(String);
  const text = texts.at(-1);
  if (type === 'list') return texts;
  if (type === 'boolean') {
    if (/^(?:1|true|yes|on)$/i.test(text ?? '')) return true;
    if (/^(?:0|false|no|off)$/i.test(text ?? 'false')) return false;
    throw usageError(`${where} must be true or false, not "${text}".`, topic);
  }
  if (text === undefined || type === 'string') return text;
  if (type === 'duration') return parseDuration(text, where);
  if (!/^\d{1,15}$/.test(text)) throw usageError(`${where} must be a whole number, not "${text}".`, topic);
  return Number(text);
}

/** yargs only counts them. If it named them, it would parse them again as flags, and lose a lone `-`. */
export function namePositionals({ positionals = {} }: Command, words: string[]): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(positionals).map(([key, { variadic }], at) => [
      key,
      variadic ? words.slice(at) : words[at],
    ]),
  );
}
