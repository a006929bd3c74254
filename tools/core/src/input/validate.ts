import type { z } from 'zod';
import { coreError } from '../error-catalog.js';

const maxProblemsShown = 8;

function fieldPath(path: readonly PropertyKey[]): string {
  return path
    .map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`))
    .join('')
    .replace(/^\./, '');
}

/** YAML guesses the type of a bare value, and the guess is easily not the one that was meant. */
function typingAdvice({ expected, input }: z.core.$ZodIssueInvalidType): string | undefined {
  const found = typeof input;
  if (expected === 'string' && (found === 'number' || found === 'boolean'))
    return `expected text, but YAML reads this as a ${found}. Put it in quotes`;
  if (expected === 'string' && input === null)
    return "expected text, but it has no value. Write '' for empty text";
  if (typeof input === 'string' && input.includes(':\u00a0'))
    return 'has a no-break space after a colon. Replace it with an ordinary one';
  if (expected === 'boolean' && found === 'string') return 'expected true or false, without quotes';
  if (expected === 'number' && typeof input === 'string' && /^-?\d+(?:\.\d+)?$/.test(input))
    return 'expected a number, but this is text. Leave out the quotes';
  return undefined;
}

function describeIssue(issue: z.core.$ZodIssue): string[] {
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => `${fieldPath([...issue.path, key])}: unknown field`);
  }
  if (issue.code === 'invalid_union') {
    // The branch of the right type is the one that the user meant.
    const meant = issue.errors.filter(
      (branch) => !branch.some(({ code, path }) => code === 'invalid_type' && path.length === 0),
    );
    const [branch] = meant.length === 0 ? issue.errors : meant;
    if (branch && meant.length <= 1)
      return branch.flatMap((inner) => describeIssue({ ...inner, path: [...issue.path, ...inner.path] }));
  }
  const message =
    (issue.code === 'invalid_type' && typingAdvice(issue)) ||
    issue.message.replace(/^Invalid input: /, '').replace(/, received undefined$/, ', but it is missing');
  return [issue.path.length > 0 ? `${fieldPath(issue.path)}: ${message}` : message];
}

/** Checks a parsed file against its schema, and reports every wrong field at once. */
export function validate<Value>(
  schema: z.ZodType<Value>,
  value: unknown,
  label: string,
  hint?: string,
): Value {
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return result.data;
  if (value === undefined) throw coreError('BAD_INPUT', `${label} is empty.`, { hint });
  const problems = result.error.issues.flatMap(describeIssue);
  const shown = problems.slice(0, maxProblemsShown);
  if (problems.length > shown.length) shown.push(`and ${problems.length - shown.length} more`);
  const list = shown.length === 1 ? ` ${shown[0]}` : shown.map((problem) => `\n  ${problem}`).join('');
  throw coreError('BAD_INPUT', `${label} is not valid:${list}`, { hint });
}
