import { describe, expect, test } from '@jest/globals';
import { z } from 'zod';
import { decodeText, readText } from './text.js';
import { validate } from './validate.js';
import { parseYaml } from './yaml.js';

describe('text as people save it', () => {
  const saved = 'a: \u00e4\r\n\r\nb\r\n';
  test.each([
    ['UTF-8', Buffer.from(saved)],
    ['UTF-8 with a BOM', Buffer.from(`\ufeff${saved}`)],
    ['UTF-16LE', Buffer.from(`\ufeff${saved}`, 'utf16le')],
    ['UTF-16LE with no BOM', Buffer.from(saved, 'utf16le')],
    ['UTF-16BE', Buffer.from(`\ufeff${saved}`, 'utf16le').swap16()],
    ['UTF-16BE with no BOM', Buffer.from(saved, 'utf16le').swap16()],
    ['a string with a BOM', `\ufeff${saved}`],
  ])('%s', (_name, content) => expect(decodeText(content, 'It')).toBe('a: \u00e4\n\nb\n'));

  test('an ANSI file is named as the cause', () => {
    expect(() => decodeText(Buffer.from(saved, 'latin1'), 'The config')).toThrow('The config is not UTF-8');
  });

  test('a missing file, a folder and an endless device are bad input', async () => {
    await expect(readText({ path: 'no-such-file' }, 'The key')).rejects.toMatchObject({
      exitCode: 2,
      message: 'The key no-such-file does not exist.',
    });
    await expect(readText({ path: '.' }, 'The key')).rejects.toThrow('is a folder');
    await expect(readText({ path: '/dev/zero' }, 'The key')).rejects.toMatchObject({
      code: 'INPUT_TOO_LARGE',
    });
  });
});

describe('YAML', () => {
  const bomb = Array.from({ length: 12 }, (_, n) => `a${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : 1)}]`);
  test.each([
    ['nesting', '['.repeat(100_000)],
    ['aliases', bomb.join('\n')],
    ['a cycle', '&a [*a]'],
    ['length', '- 1\n'.repeat(500_000)],
  ])('refuses %s past the limit', async (_name, text) => {
    await expect(parseYaml(text, 'It')).rejects.toMatchObject({ code: 'INPUT_TOO_LARGE' });
  });

  test('an error gives the line and does not quote it', async () => {
    const error = await parseYaml('a: 1\nsecret: hunter2: [\n', 'It').catch((caught) => caught);
    expect(error.message).toContain('line 2');
    expect(error.message).not.toContain('hunter2');
  });

  test.each([
    ['```yaml\na: 1\n```\n', 'a Markdown code fence at line 1'],
    ['// hosts\n{"a":1}\n', 'a // comment at line 1'],
    ['a: 1\nb:\u00a02\nc: 3\n', 'a no-break space at line 2'],
  ])('names what pasting left in %j', async (text, message) => {
    await expect(parseYaml(text, 'It')).rejects.toThrow(message);
  });

  test('reads one document among empty ones, and refuses two', async () => {
    expect(await parseYaml('---\na: 1\n---\n', 'It')).toEqual({ a: 1 });
    expect(await parseYaml('# nothing\n', 'It')).toBeUndefined();
    await expect(parseYaml('a: 1\n---\nb: 2\n', 'It')).rejects.toThrow('2 YAML documents');
  });
});

test('validation names every wrong field', () => {
  const host = z.union([z.string(), z.strictObject({ target: z.string() })]);
  expect(() =>
    validate(z.strictObject({ hosts: z.array(host) }), { hosts: ['a', { tagret: 'b' }], x: 1 }, 'It'),
  ).toThrow(
    /hosts\[1\]\.target: expected string, but it is missing\n {2}hosts\[1\]\.tagret: unknown field\n {2}x: unknown field/,
  );
});

test.each([
  [
    z.object({ gpu: z.string() }),
    { gpu: true },
    'gpu: expected text, but YAML reads this as a boolean. Put it in quotes',
  ],
  [
    z.object({ v: z.string() }),
    { v: 1.3 },
    'v: expected text, but YAML reads this as a number. Put it in quotes',
  ],
  [
    z.array(z.union([z.string(), z.object({})])),
    [101],
    '[0]: expected text, but YAML reads this as a number',
  ],
  [
    z.object({ role: z.string() }),
    { role: null },
    "role: expected text, but it has no value. Write '' for empty text",
  ],
  [z.object({ n: z.int() }), { n: '60' }, 'n: expected a number, but this is text. Leave out the quotes'],
  [z.object({ on: z.boolean() }), { on: 'no' }, 'on: expected true or false, without quotes'],
  [z.object({ n: z.int() }), { n: 'many' }, 'n: expected number, received string'],
  [z.object({ a: z.object({}) }), { a: 'b:\u00a0c' }, 'a: has a no-break space'],
  [z.object({}), undefined, 'The file f is empty.'],
])('validation says how to mend a typed value (%#)', (schema, value, message) => {
  expect(() => validate(schema, value, 'The file f')).toThrow(message);
});
