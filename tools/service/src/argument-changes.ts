// How two command lines differ, argument by argument.
import { isSecretField, printableLine, redactForSharing, secretMask } from '@winnode/core';

/** With both, a flag's value or the program has changed. With one, the argument is removed or added. */
export interface ArgumentChange {
  from?: string;
  to?: string;
}

interface Argument {
  /** A flag's name with its dashes, and empty for the program. */
  name: string | undefined;
  /** As it is written, and for a flag with its value. */
  text: string;
}

// A backslash escapes only a quote, or a backslash on the way to one.
const word = /(?:\\\\|\\"|"(?:\\\\|\\"|[^"])*"?|[^\s"])+/g;

function argumentsOf(commandLine: string): Argument[] {
  const [program, ...words] = commandLine.match(word) ?? [];
  const found: Argument[] = program === undefined ? [] : [{ name: '', text: program }];
  for (const text of words) {
    const name = /^"?(--?[^\s="]+)/.exec(text)?.[1];
    const last = found.at(-1);
    // A word after a flag that has no value yet is taken for its value.
    if (name === undefined && last && last.text === last.name) last.text += ` ${text}`;
    else found.push({ name, text });
  }
  return found;
}

/** Each of `others` makes up for one argument only, as a flag may be repeated. */
function without(all: readonly Argument[], others: readonly Argument[]): Argument[] {
  const unused = others.map(({ text }) => text);
  return all.filter(({ text }) => !unused.includes(text) || !unused.splice(unused.indexOf(text), 1));
}

function masked({ name, text }: Argument): string {
  if (!name || text === name || !isSecretField(name)) return redactForSharing(text);
  return `${name}${text.startsWith(`${name} `) ? ' ' : '='}${secretMask}`;
}

export function maskedCommandLine(commandLine: string): string {
  return argumentsOf(commandLine).map(masked).join(' ');
}

/** Empty where only the order or the spaces differ. */
export function argumentChanges(from: string, to: string): ArgumentChange[] {
  const [before, after] = [argumentsOf(from), argumentsOf(to)];
  const added = without(after, before);
  const altered = without(before, after).map((old): ArgumentChange => {
    const index = added.findIndex(({ name }) => name !== undefined && name === old.name);
    const [successor] = index < 0 ? [] : added.splice(index, 1);
    return { from: masked(old), ...(successor && { to: masked(successor) }) };
  });
  return [...altered, ...added.map((each) => ({ to: masked(each) }))];
}

export function describeArguments(changes: readonly ArgumentChange[]): string[] {
  if (changes.length === 0) return ['the same arguments, in another order or with other spaces'];
  return changes
    .flatMap(({ from, to }) => {
      if (from === undefined) return `add     ${to}`;
      return to === undefined ? `remove  ${from}` : [`change  ${from}`, `    to  ${to}`];
    })
    .map(printableLine);
}
