import { closest, distance } from 'fastest-levenshtein';
import { coreError } from '../error-catalog.js';
import type { WinnodeError } from '../errors.js';
import { usageOf } from './declarations.js';
import { commandLineOf, type Topic } from './program.js';

export function usageError(message: string, topic: Topic): WinnodeError {
  const usage = topic.command ? `Usage: ${usageOf(topic.command)}\n` : '';
  return coreError('USAGE', message, { hint: `${usage}Run: ${commandLineOf(topic)} --help` });
}

/** yargs suggests only commands. Both `name` and `known` are without their dashes. */
export function unknownFlagMessage(name: string, known: readonly string[]): string {
  if (name.length === 1) return `Unknown flag: -${name}.`;
  const nearest = closest(name, known);
  const meant = distance(name, nearest) <= 2 ? nearest : known.find((each) => each.startsWith(name));
  return `Unknown flag: --${name}.${meant ? ` Did you mean --${meant}?` : ''}`;
}
