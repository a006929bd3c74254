import { coreError } from '../error-catalog.js';
import type { WinnodeError } from '../errors.js';
import { parseDuration } from '../units.js';
import type { Command, Flag } from './command.js';
import { flagName, flagsOf, placeholderName, usageOf, variableName } from './declarations.js';

export function usageError(message: string, command: Command | string | undefined): WinnodeError {
  const name = typeof command === 'object' ? command.name : command;
  const usage = typeof command === 'object' ? `Usage: ${usageOf(command)}\n` : '';
  return coreError('USAGE', message, { hint: `${usage}Run: winnode ${name ? `${name} ` : ''}--help` });
}

function readBoolean(value: unknown, where: string, command: Command): boolean {
  if (typeof value !== 'string') return value === true;
  if (/^(?:1|true|yes|on)$/i.test(value)) return true;
  if (/^(?:0|false|no|off)$/i.test(value)) return false;
  throw usageError(`${where} must be true or false, not "${value}".`, command);
}

function readFlag(flag: Flag, given: unknown, where: string, command: Command): unknown {
  const all = given === undefined ? [] : [given].flat();
  if (flag.type === 'boolean') return readBoolean(all.at(-1), where, command);
  const texts = all.map(String);
  if (flag.required && texts.length === 0) throw usageError(`${where} is required.`, command);
  const wrong = texts.find((text) => flag.choices && !flag.choices.includes(text));
  if (wrong !== undefined) {
    throw usageError(`${where} must be one of ${flag.choices?.join(', ')}, not "${wrong}".`, command);
  }
  if (flag.type === 'list') return texts;
  const text = texts.at(-1);
  if (text === undefined || flag.type === 'string') return text;
  if (flag.type === 'duration') return parseDuration(text, where);
  if (!/^\d{1,15}$/.test(text)) throw usageError(`${where} must be a whole number, not "${text}".`, command);
  return Number(text);
}

/** A flag beats its variable. */
export function readFlags(
  command: Command,
  parsed: Readonly<Record<string, unknown>>,
  env: NodeJS.ProcessEnv,
): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(flagsOf(command)).map(([key, flag]) => {
      const given = parsed[flagName(key)];
      const variable = flag.variable === false ? undefined : env[variableName(key)]?.trim();
      return given === undefined && variable
        ? [key, readFlag(flag, variable, variableName(key), command)]
        : [key, readFlag(flag, given, `--${flagName(key)}`, command)];
    }),
  );
}

export function readPositionals(command: Command, words: readonly string[]): Record<string, unknown> {
  const remaining = [...words];
  const values = Object.entries(command.positionals ?? {}).map(
    ([key, { optional, variadic }]): [string, unknown] => {
      if (!optional && remaining.length === 0)
        throw usageError(`${placeholderName(key)} is missing.`, command);
      return [key, variadic ? remaining.splice(0) : remaining.shift()];
    },
  );
  if (remaining.length > 0) {
    const advice = command.rest ? ` Put ${command.rest} after "--".` : '';
    throw usageError(`Unexpected argument "${remaining[0]}".${advice}`, command);
  }
  return Object.fromEntries(values);
}
