import { existsSync, readFileSync } from 'node:fs';
import type { Argv } from 'yargs';
import type { Command, Flag } from './command.js';
import { flagName, flagSections, flagsOf, positionalName, usageOf } from './declarations.js';
import { commandLineOf, topicsOf, type Program, type Topic } from './program.js';

// One width for every terminal, so that the pages can be made at build time.
export const helpWidth = 80;

const sentence = (text: string): string => text && text.replace(/\.?$/, '.');
const paragraphs = (...texts: (string | undefined)[]): string => texts.filter(Boolean).join('\n\n');

function meaningOf(flag: Flag): string {
  return [
    flag.describe.replace(/\.$/, ''),
    flag.choices && `One of: ${flag.choices.join(', ')}`,
    flag.type === 'list' && 'May be repeated',
    flag.required && 'Required',
    flag.defaultText && `Default: ${flag.defaultText}`,
  ]
    .filter(Boolean)
    .join('. ');
}

function variablesNote(command: Command): string {
  const note = 'Each flag can also be set as a variable: --log-format is WINNODE_LOG_FORMAT.';
  const without = Object.entries(flagsOf(command)).filter(([, { variable }]) => variable === false);
  const names = without.map(([key]) => `--${flagName(key)}`).join(', ');
  return names ? `${note}\nThese cannot: ${names}.` : note;
}

function describeCommand(page: Argv, command: Command): void {
  page.usage(paragraphs(`Usage: ${usageOf(command)}`, sentence(command.summary), command.details));
  for (const [key, positional] of Object.entries(command.positionals ?? {}))
    page.option(positionalName(key, positional), { describe: positional.describe, group: 'Arguments:' });
  // yargs has no place for the name of a flag's value, so here that is a part of the flag's own name.
  for (const { title, flags } of flagSections(command))
    for (const { flag, usage } of flags)
      page.option(usage.slice(2), { describe: meaningOf(flag), alias: flag.alias ?? [], group: `${title}:` });
}

export async function helpFor(topic: Topic, width = helpWidth): Promise<string> {
  const { default: yargs } = await import('yargs');
  const page = yargs()
    .scriptName('')
    .locale('en')
    .updateStrings({ 'Positionals:': 'Arguments:' })
    .parserConfiguration({ 'camel-case-expansion': false })
    .help(false)
    .version(false)
    .wrap(width);
  const { command, subtopics } = topic;
  for (const [word, { summary }] of subtopics) page.command(word, summary);
  if (!command) {
    const line = commandLineOf(topic);
    return page
      .usage(paragraphs(`Usage: ${line} COMMAND [flags]`, sentence(topic.summary)))
      .epilogue(`Run "${line} help COMMAND" for a command's flags and examples.`)
      .getHelp();
  }
  describeCommand(page, command);
  // yargs would break a long example across lines, and it could no longer be pasted.
  return paragraphs(
    await page.getHelp(),
    command.examples?.length ? ['Examples:', ...command.examples].join('\n  ') : '',
    variablesNote(command),
  );
}

/** The help of every command and group, by its name. Loading yargs and laying out one page takes most of the start-up budget. */
export async function helpPages(program: Program): Promise<Record<string, string>> {
  const pages: Record<string, string> = {};
  const topics = [topicsOf(program)];
  for (const topic of topics) {
    pages[topic.name] = await helpFor(topic);
    topics.push(...topic.subtopics.values());
  }
  return pages;
}

/** The page that the build made, if the words are just `help NAME` or `NAME --help`. */
export function storedHelp({ helpFile }: Program, words: readonly string[]): string | undefined {
  const name = words.filter((word, at) => word !== '--help' && word !== '-h' && (word !== 'help' || at > 0));
  if (name.length === words.length || !helpFile || !existsSync(helpFile)) return undefined;
  const pages = JSON.parse(readFileSync(helpFile, 'utf8')) as Record<string, string>;
  return new Map(Object.entries(pages)).get(name.join(' '));
}
