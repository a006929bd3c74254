import type { Argv, Arguments } from 'yargs';
import type { WinnodeError } from '../errors.js';
import { namePositionals, readFlag } from './arguments.js';
import type { Command, Flag } from './command.js';
import { flagName, flagsOf, positionalName, variableName } from './declarations.js';
import { helpFor, helpWidth, storedHelp } from './help.js';
import { topicsOf, type Program, type Topic } from './program.js';
import { unknownFlagMessage, usageError } from './usage-error.js';

export type Invocation =
  | { command: Command; args: Record<string, unknown>; rest: string[] }
  /** Help or a version. */
  | { output: string };

const wordsStayText = {
  'boolean-negation': false,
  'camel-case-expansion': false,
  'dot-notation': false,
  'parse-numbers': false,
  'parse-positional-numbers': false,
  'populate--': true,
} as const;

/** These may stand before the command's name. */
const leadingFlags = {
  json: { type: 'boolean', global: false },
  verbose: { type: 'boolean', alias: 'v', global: false },
  quiet: { type: 'boolean', alias: 'q', global: false },
  'log-format': { type: 'string', global: false },
  help: { type: 'boolean', alias: 'h', global: false },
  version: { type: 'boolean', global: false },
} as const;

// Each of yargs' failures is reworded as KIND:DETAIL, which `explain` makes into a sentence. Its types know no plurals.
const failureKinds = {
  'Did you mean %s?': 'near:%s',
  'Unknown argument: %s': { one: 'flag:%s', other: 'flag:%s' },
  'Missing required argument: %s': { one: 'required:%s', other: 'required:%s' },
  'Not enough arguments following: %s': 'value:%s',
  'Invalid values:': 'choice:',
  'Argument: %s, Given: %s, Choices: %s': '%s, %s, %s',
};

const depthOf = ({ name }: Topic): number => name.split(' ').filter(Boolean).length;

function variableOf(key: string, flag: Flag): string | undefined {
  return flag.variable === false ? undefined : process.env[variableName(key)]?.trim() || undefined;
}

/** The variable if the value came from there, and otherwise the flag. */
function sourceOf(key: string, flag: Flag, value: unknown): string {
  return value !== undefined && value === variableOf(key, flag) ? variableName(key) : `--${flagName(key)}`;
}

function declareCommand(parser: Argv, command: Command, afterDashes: number): void {
  for (const [key, flag] of Object.entries(flagsOf(command))) {
    const { type, alias = [], choices, required } = flag;
    const value = type === 'boolean' ? ({ type } as const) : ({ type: 'string', requiresArg: true } as const);
    // After each parse yargs lays out its help, which takes long unless all is hidden.
    parser.option(flagName(key), { ...value, alias, choices, demandOption: required, hidden: true });
    // `env()` would refuse the variables that are no flag of this command, such as WINNODE_PASSWORD.
    if (type !== 'boolean' && variableOf(key, flag))
      parser.config({ [flagName(key)]: variableOf(key, flag) });
  }
  const positionals = Object.values(command.positionals ?? {});
  const least = positionals.filter(({ optional }) => !optional).length;
  const most = positionals.some(({ variadic }) => variadic) ? Infinity : positionals.length;
  parser.strictOptions().demandCommand(least - afterDashes, most - afterDashes, 'few:', 'many:');
}

function explain(failure: string, topic: Topic, parsed: Arguments, positionals: string[]): WinnodeError {
  const [, kind, detail = ''] = /^(\w+):\s*([^,\n]*)/.exec(failure) ?? [];
  const { command } = topic;
  if (!command) return usageError(`Unknown command "${positionals[0]}". Did you mean "${detail}"?`, topic);
  const flags = Object.entries(flagsOf(command));
  const [key = detail, flag] =
    flags.find(([key, { alias }]) => [flagName(key), alias].includes(detail)) ?? [];
  const declared = Object.entries(command.positionals ?? {});
  const messages: Record<string, () => string> = {
    flag: () => unknownFlagMessage(detail, [...flags.map(([key]) => flagName(key)), 'help', 'version']),
    required: () => `--${flagName(key)} is required.`,
    value: () => `--${flagName(key)} needs a value.`,
    choice: () => {
      const wrong = [parsed[detail]].flat().find((value) => !flag?.choices?.includes(String(value)));
      return `${sourceOf(key, flag!, wrong)} must be one of ${flag?.choices?.join(', ')}, not "${String(wrong)}".`;
    },
    few: () => `${positionalName(...declared[positionals.length]!)} is missing.`,
    many: () =>
      `Unexpected argument "${positionals[declared.length]}".${command.rest ? ` Put ${command.rest} after "--".` : ''}`,
  };
  return usageError(messages[kind ?? '']?.() ?? failure, topic);
}

export async function parseInvocation(program: Program, words: readonly string[]): Promise<Invocation> {
  const end = words.includes('--') ? words.indexOf('--') : words.length;
  const [flagWords, afterDashes] = [words.slice(0, end), words.slice(end + 1)];
  const asksHelp = flagWords.includes('--help') || flagWords.includes('-h');
  const asksVersion = flagWords.includes('--version');
  const stored = storedHelp(program, words);
  if (stored) return { output: stored };

  const { default: yargs } = await import('yargs');
  let topic = topicsOf(program);
  const enter = (parser: Argv, entered: Topic): void => {
    topic = entered;
    const { command, subtopics } = entered;
    for (const [word, subtopic] of subtopics) parser.command(word, false, (inner) => enter(inner, subtopic));
    // Before a command is known, an unknown flag must not take the next word for its value.
    parser.parserConfiguration({ ...wordsStayText, 'unknown-options-as-args': !command });
    if (!command) parser.options(leadingFlags).recommendCommands();
    else if (!asksHelp && !asksVersion)
      declareCommand(parser, command, command.rest ? 0 : afterDashes.length);
  };
  const positionalsIn = ({ _ }: Arguments): string[] => [
    ..._.slice(depthOf(topic)).map(String),
    ...(topic.command && !topic.command.rest ? afterDashes : []),
  ];
  // yargs' own help() would take a last argument that reads "help", such as a service's name, for the command.
  const parser = yargs().locale('en').help(false).version(false).usage('').wrap(null);
  const failures: string[] = [];
  parser
    .updateStrings(failureKinds as unknown as Record<string, string>)
    .fail((failure) => failures.push(failure));
  enter(parser, topic);
  const parsed = parser.parseSync(flagWords);
  const positionals = positionalsIn(parsed);
  const { command } = topic;

  if (!command && positionals[0] === 'help')
    return parseInvocation(program, [...flagWords.toSpliced(flagWords.indexOf('help'), 1), '--help']);
  // A mistyped flag takes the next word with it, so the other failures may be only its results.
  const failure = failures.find((each) => each.startsWith('flag:')) ?? failures[0];
  if (failure) throw explain(failure, topic, parsed, positionals);
  if (!command && positionals.length > 0) throw usageError(`Unknown command "${positionals[0]}".`, topic);
  if (asksHelp) return { output: await helpFor(topic) };
  if (asksVersion) return { output: topic.version };
  // An error's further lines are indented by two.
  if (!command) throw usageError(`A command is missing.\n\n${await helpFor(topic, helpWidth - 2)}\n`, topic);

  const flags = Object.entries(flagsOf(command)).map(([key, flag]) => {
    const prefix = `--${flagName(key)}=`;
    const spelledOut =
      flag.type === 'boolean' ? flagWords.findLast((word) => word.startsWith(prefix)) : undefined;
    const given = spelledOut?.slice(prefix.length) ?? parsed[flagName(key)] ?? variableOf(key, flag);
    return [key, readFlag(flag, given, sourceOf(key, flag, given), topic)] as const;
  });
  return {
    command,
    args: { ...Object.fromEntries(flags), ...namePositionals(command, positionals) },
    rest: command.rest ? afterDashes : [],
  };
}
