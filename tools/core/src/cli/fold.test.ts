import { expect, test } from '@jest/globals';
import { foldLines } from './fold.js';

const long = 'x'.repeat(40);

test.each([
  ['prose', '  one two three four five six seven eight', '  one two three four five six\n    seven eight'],
  [
    'a last column',
    'ok  disk  one two three four five six',
    'ok  disk  one two three four\n          five six',
  ],
  ['an item', '1. one two three four five six seven', '1. one two three four five six\n   seven'],
  ['no word', `short\n  ${long} a`, `short\n  ${long}\n    a`],
])('it folds %s', (_what, text, folded) => expect(foldLines(text, 32)).toBe(folded));

test('a pipe keeps its lines whole', () =>
  expect(foldLines(`${long} ${long} ${long}`, undefined)).not.toContain('\n'));
