import type { Command, Flag, Flags, Positional } from './command.js';

/** Puts under one heading of help those of the flags that name no other. */
export function flagGroup<const F extends Flags>(group: string, flags: F): F {
  return Object.fromEntries(
    Object.entries(flags).map(([key, flag]) => [key, flag.group ? flag : { ...flag, group }]),
  ) as F;
}

const commonFlags = {
  json: { type: 'boolean', describe: 'Print the result or the error as one JSON object' },
  verbose: { type: 'boolean', alias: 'v', describe: 'Log each remote call, and stack traces' },
  quiet: { type: 'boolean', alias: 'q', describe: 'Log nothing but errors' },
  logFormat: { type: 'string', choices: ['text', 'json'], describe: 'How to write the log on stderr' },
  timeout: { type: 'duration', describe: 'Give up on a host after this long, such as 90s or 10m' },
} as const satisfies Flags;

const dryRunFlag = { dryRun: { type: 'boolean', describe: 'Show the plan and change nothing' } } as const;
const yesFlag = { yes: { type: 'boolean', alias: 'y', describe: 'Do not ask first' } } as const;

/** A command's own flags, then those that the conventions give it. */
export function flagsOf(command: Command): Flags {
  return {
    ...command.flags,
    ...flagGroup('Common', {
      ...(command.changes ? dryRunFlag : {}),
      ...(command.confirms ? yesFlag : {}),
      ...commonFlags,
      logFormat: { ...commonFlags.logFormat, defaultText: command.logFormat ?? 'text' },
    }),
  };
}

export interface FlagSection {
  /** Such as `SSH flags`. */
  title: string;
  /** `usage` is the flag with its value, such as `--timeout DURATION`. */
  flags: { key: string; flag: Flag; usage: string }[];
}

function flagUsage(key: string, { type, placeholder }: Flag): string {
  if (type === 'boolean') return `--${flagName(key)}`;
  const ofType = { integer: 'N', duration: 'DURATION' }[type as string];
  return `--${flagName(key)} ${placeholder ?? ofType ?? placeholderName(key).replace(/.*_/, '')}`;
}

/** A command's flags as help and the reference list them: those of no group first, and the most widely shared last. */
export function flagSections(command: Command): FlagSection[] {
  const flags = Object.entries(flagsOf(command)).map(([key, flag]) => ({
    key,
    flag,
    usage: flagUsage(key, flag),
  }));
  const last = ['SSH', 'Common'];
  return [...new Set(['', ...flags.map(({ flag }) => flag.group ?? '')])]
    .sort((one, other) => last.indexOf(one) - last.indexOf(other))
    .map((group) => ({
      title: group ? `${group} flags` : 'Flags',
      flags: flags.filter(({ flag }) => (flag.group ?? '') === group),
    }))
    .filter((section) => section.flags.length > 0);
}

/** `nodeName` is `node-name`. */
export function flagName(key: string): string {
  return key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

/** `nodeName` is `NODE_NAME`. */
function placeholderName(key: string): string {
  return flagName(key).replaceAll('-', '_').toUpperCase();
}

export function variableName(key: string): string {
  return `WINNODE_${placeholderName(key)}`;
}

/** `sources`, which takes many words, is `SOURCE`. */
export function positionalName(key: string, { variadic }: Positional): string {
  return variadic ? placeholderName(key).replace(/S$/, '') : placeholderName(key);
}

/** `winnode transfer TARGET SOURCE... [flags]` */
export function usageOf(command: Command): string {
  const positionals = Object.entries(command.positionals ?? {}).map(([key, positional]) => {
    const name = `${positionalName(key, positional)}${positional.variadic ? '...' : ''}`;
    return positional.optional ? `[${name}]` : name;
  });
  return [
    'winnode',
    command.name,
    ...positionals,
    '[flags]',
    ...(command.rest ? [`[-- ${command.rest}]`] : []),
  ].join(' ');
}
