import { secretMask } from '@winnode/core';
import { flagName, flagsOf, type Command } from '@winnode/core/cli';

/** Reads the same in a POSIX shell and in PowerShell, unless the word holds a single quote. */
export function quoteWord(word: string): string {
  return /^[\w./:=+-][\w./:=+@-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The user's own flags that `wanted` takes too, with other targets. */
export function nextCommand(
  argv: readonly string[],
  typed: Command,
  wanted: Command,
  targets: readonly string[],
): string {
  const wantedFlags = flagsOf(wanted);
  const declared = Object.entries(flagsOf(typed));
  const kept: string[] = [];
  for (let index = 0; index < argv.length; index++) {
    const word = argv[index] ?? '';
    const [key = '', flag] =
      declared.find(([name, { alias }]) =>
        [`--${flagName(name)}`, `-${alias}`].includes(word.replace(/=.*/s, '')),
      ) ?? [];
    if (!flag) continue;
    const words = flag.type === 'boolean' || word.includes('=') ? [word] : [word, argv[++index] ?? ''];
    // A group would bring back the hosts that are done.
    if (key in wantedFlags && key !== 'group' && (typed === wanted || key !== 'timeout')) kept.push(...words);
  }
  // A mirror's login may be a token alone, which nothing else would take for a secret.
  const shown = kept.map((word) => word.replace(/(https?:\/\/).*@/is, `$1${secretMask}@`));
  return ['winnode', wanted.name, ...targets, ...shown].map(quoteWord).join(' ');
}
