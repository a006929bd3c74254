import { defineCommand, flagName, flagsOf, type Command, type Tool } from '@winnode/core/cli';
import manifest from '../package.json' with { type: 'json' };
import { completionScripts } from './completion-scripts.js';

const shells = Object.keys(completionScripts);

/** What may follow `words`, which begin with the program's name. Nothing means a file name. */
export function complete(commands: readonly Command[], words: readonly string[], current: string): string[] {
  const [program = '', ...given] = words;
  const implied = /winnode-([a-z]+)[^\\/]*$/i.exec(program)?.[1];
  const typed = implied ? [implied, ...given] : given;
  return [...new Set(candidatesAfter(commands, typed, current))].filter((word) => word.startsWith(current));
}

function candidatesAfter(commands: readonly Command[], typed: string[], current: string): readonly string[] {
  if (typed.includes('--')) return [];
  const plain = typed.filter((word) => !word.startsWith('-'));
  const command = commands.find(({ name }) => name.split(' ').every((word, at) => word === plain[at]));
  if (!command) {
    if (current.startsWith('-')) return ['--help', '--version'];
    const begun = plain[0] === 'help' ? plain.slice(1) : plain;
    return [...commands.map(({ name }) => name.split(' ')), ...(plain.length === 0 ? [['help']] : [])]
      .filter((name) => begun.every((word, at) => word === name[at]))
      .flatMap((name) => name.slice(begun.length, begun.length + 1));
  }
  const flags = Object.entries(flagsOf(command)).map(([key, flag]) => ({
    ...flag,
    long: `--${flagName(key)}`,
  }));
  // bash makes three words of --flag=value.
  const last = typed.at(typed.at(-1) === '=' ? -2 : -1);
  const open = flags.find(({ long, alias }) => last === long || (alias && last === `-${alias}`));
  if (open && open.type !== 'boolean') return open.choices ?? [];
  if (current.startsWith('-')) return [...flags.map(({ long }) => long), '--help'];
  return command.name === 'completion' && plain.length === 1 ? shells : [];
}

/** `winnode completion`, for these tools' commands and itself. */
export function completionTool(tools: readonly Tool[]): Tool {
  const names = tools.flatMap(({ commands }) => commands.map(({ name }) => name.replace(/ .*/, '')));
  const programs = ['winnode', ...new Set(names.map((name) => `winnode-${name}`))];
  const completion = defineCommand({
    name: 'completion',
    summary: 'Print a script that completes commands and flags in your shell',
    details: [
      'Add the line for your shell to its start-up file (in zsh, after compinit):\n',
      '    source <(winnode completion bash)',
      '    source <(winnode completion zsh)',
      '    winnode completion fish | source',
      '    winnode completion powershell | Out-String | Invoke-Expression',
    ].join('\n'),
    positionals: { shell: { describe: `One of: ${shells.join(', ')}` } },
    examples: ['winnode completion bash'],
    async run({ shell }) {
      const script = Object.entries(completionScripts).find(([name]) => name === shell.toLowerCase())?.[1];
      if (script) return { changed: false, text: script(programs), data: { script: script(programs) } };
      const { coreError } = await import('@winnode/core');
      throw coreError('USAGE', `There is no completion for "${shell}".`, {
        hint: `Name one of: ${shells.join(', ')}.`,
      });
    },
  });
  return { version: manifest.version, commands: [completion] };
}
