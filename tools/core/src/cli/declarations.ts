import type { Command, Flags } from './command.js';

/** Puts under one heading of help those of the flags that name no other. */
export function flagGroup<const F extends Flags>(group: string, flags: F): F {
  return Object.fromEntries(
    Object.entries(flags).map(([key, flag]) => [key, flag.group ? flag : { ...flag, group }]),
  ) as F;
}

export const commonFlags = {
  json: { type: 'boolean', describe: 'Print the result or the error as one JSON object' },
  verbose: { type: 'boolean', alias: 'v', describe: 'Log each remote call, and stack traces' },
  quiet: { type: 'boolean', alias: 'q', describe: 'Log nothing but errors' },
  timeout: { type: 'duration', describe: 'Give up on a host after this long, such as 90s or 10m' },
} as const satisfies Flags;

const dryRunFlag = { dryRun: { type: 'boolean', describe: 'Show the plan and change nothing' } } as const;
const yesFlag = { yes: { type: 'boolean', alias: 'y', describe: 'Do not ask first' } } as const;

/** A command's own flags, then those that the conventions give it. */
export function flagsOf(command: Command): Flags {
  return {
    ...command.flags,
    ...(command.changes ? dryRunFlag : {}),
    ...(command.confirms ? yesFlag : {}),
    ...commonFlags,
  };
}

/** `nodeName` is `node-name`. */
export function flagName(key: string): string {
  return key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

/** `nodeName` is `NODE_NAME`. */
export function placeholderName(key: string): string {
  return flagName(key).replaceAll('-', '_').toUpperCase();
}

export function variableName(key: string): string {
  return `WINNODE_${placeholderName(key)}`;
}

/** `winnode transfer TARGET SOURCE... [flags]` */
export function usageOf(command: Command): string {
  const positionals = Object.entries(command.positionals ?? {}).map(([key, { optional, variadic }]) => {
    const name = variadic ? `${placeholderName(key).replace(/S$/, '')}...` : placeholderName(key);
    return optional ? `[${name}]` : name;
  });
  return [
    'winnode',
    command.name,
    ...positionals,
    '[flags]',
    ...(command.rest ? [`[-- ${command.rest}]`] : []),
  ].join(' ');
}
