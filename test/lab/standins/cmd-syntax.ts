// How cmd.exe takes a line apart, once its variables are expanded.
import { WindowsError } from '../windows/errors.js';

export interface Redirection {
  handle: string;
  operator: string;
  /** A file, or `&1` for another handle. */
  target: string;
}

export type Command =
  | { kind: 'simple'; text: string; redirections: Redirection[] }
  | { kind: 'group'; body: Command; redirections: Redirection[] }
  | { kind: 'joined'; operator: string; left: Command; right: Command }
  | { kind: 'if'; ignoreCase: boolean; negated: boolean; test: string[]; then: Command; otherwise?: Command };

/** From the loosest to the tightest. */
const operators = [/\s*&(?!&)/y, /\s*\|\|/y, /\s*&&/y, /\s*\|(?!\|)/y];
const word = String.raw`((?:"[^"]*"|[^\s"&|<>=])+)`;
const condition = new RegExp(
  String.raw`(?:(exist|defined|errorlevel)\s+${word}|${word}\s*==\s*${word}|${word}\s+(equ|neq|lss|leq|gtr|geq)\s+${word})\s+(?=\S)`,
  'iy',
);
// A digit names a handle only where it stands alone.
const redirection = /((?<![^\s)])\d)?(>>?|<)\s*(&\d|(?:"[^"]*"|[^\s"&|<>()])*)/y;

export const badSyntax = (): WindowsError => new WindowsError(0, 'The syntax of the command is incorrect.');

export function parseCommand(line: string): Command {
  let position = 0;
  let depth = 0;

  function take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = position;
    const match = pattern.exec(line);
    if (match) position = pattern.lastIndex;
    return match;
  }

  function takeRedirection(into: Redirection[]): boolean {
    const [, handle, operator, target] = take(redirection) ?? [];
    if (!operator) return false;
    if (!target) throw badSyntax();
    into.push({
      handle: handle ?? (operator === '<' ? '0' : '1'),
      operator,
      target: target.replaceAll('"', ''),
    });
    return true;
  }

  function chain(level = 0): Command {
    const pattern = operators[level];
    if (!pattern) return single();
    const left = chain(level + 1);
    const operator = take(pattern)?.[0].trim();
    if (!operator) return left;
    const right = chain(level);
    if (operator !== '&' && right.kind === 'simple' && right.text === '') throw badSyntax();
    return { kind: 'joined', operator, left, right };
  }

  function single(): Command {
    const redirections: Redirection[] = [];
    take(/[\s@]*/y);
    if (take(/if\s+/iy)) return conditional();
    if (take(/\(/y)) {
      depth++;
      const body = chain();
      depth--;
      if (!take(/\s*\)/y)) throw badSyntax();
      while (take(/\s*/y) && takeRedirection(redirections));
      return { kind: 'group', body, redirections };
    }
    const piece = depth > 0 ? /"[^"]*"?|\^.?|[^&|)]/y : /"[^"]*"?|\^.?|[^&|]/y;
    for (let text = ''; ;) {
      if (takeRedirection(redirections)) continue;
      const next = take(piece)?.[0];
      if (next === undefined) return { kind: 'simple', text, redirections };
      text += next.replace(/^\^/, '');
    }
  }

  /** Its command is the rest of the line, `&` included, so an `else` counts only after a closing bracket. */
  function conditional(): Command {
    const [ignoreCase, negated] = [take(/\/i\s+/iy) !== null, take(/not\s+/iy) !== null];
    const test = take(condition)?.slice(1).filter(Boolean);
    if (!test) throw badSyntax();
    const then = chain();
    return {
      kind: 'if',
      ignoreCase,
      negated,
      test,
      then,
      otherwise: take(/else\s+/iy) ? chain() : undefined,
    };
  }

  const command = chain();
  const [extra] = line.slice(position).match(/\S+/) ?? [];
  if (extra) throw new WindowsError(0, `${extra} was unexpected at this time.`);
  return command;
}
