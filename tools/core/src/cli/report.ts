import { inspect } from 'node:util';
import type { WinnodeError } from '../errors.js';
import { printable, redact } from '../redact.js';
import { fitAdvice } from './advice.js';

function hang(text: string): string {
  return text.replace(/\n(?=.)/g, '\n  ');
}

/** The host, the step, what happened and what to try. */
export function formatError(error: WinnodeError, { verbose = false }: { verbose?: boolean } = {}): string {
  const where = [error.host, error.step].filter(Boolean).map((part) => `${part}: `);
  const lines = [
    `error: ${where.join('')}${hang(fitAdvice(error.message))} [${error.code}]`,
    `hint: ${hang(fitAdvice(error.hint))}`,
  ];
  if (verbose) lines.push(...stacksOf(error));
  return printable(redact(lines.join('\n')));
}

// Stacks only: a library's error may carry a whole request, credentials included.
function stacksOf(error: unknown, depth = 0): string[] {
  if (typeof error !== 'object' || error === null || depth > 5) return [];
  const { stack, cause } = error as Error;
  return [
    `${depth > 0 ? 'caused by ' : ''}${stack ?? inspect(error, { depth: -1 })}`,
    ...stacksOf(cause, depth + 1),
  ];
}
