import { expect, test } from '@jest/globals';
import { argumentChanges, describeArguments, maskedCommandLine } from './argument-changes.js';

const describe = (from, to) =>
  describeArguments(argumentChanges(`"C:\\a b.exe" ${from}`, `"C:\\a b.exe" ${to}`));

test.each([
  ['an added flag', '--a', '--a --b=1', ['add     --b=1']],
  ['a removed flag', '--a --b=1', '--b=1', ['remove  --a']],
  ['a value after =', '--v=2 --a', '--v=4 --a', ['change  --v=2', '    to  --v=4']],
  ['a value after a space', '-c one -d', '-c two -d', ['change  -c one', '    to  -c two']],
  ['a quoted value', '"--x=a b"', '"--x=a \\" c"', ['change  "--x=a b"', '    to  "--x=a \\" c"']],
  [
    'a path that ends in a backslash',
    '"C:\\a b\\\\" --a',
    '"C:\\a b\\\\" --b',
    ['remove  --a', 'add     --b'],
  ],
  ['a repeated flag', '-v -v --e=1 --e=2', '-v --e=2', ['remove  -v', 'remove  --e=1']],
  ['plain words', 'run fast', 'run slow', ['remove  fast', 'add     slow']],
  ['only the order', '--a --b', '--b --a', ['the same arguments, in another order or with other spaces']],
  ['a secret', '--token=one', '--token=two', ['change  --token=[redacted]', '    to  --token=[redacted]']],
  ['a control character', '', '--a=\x1b[2J', ['add     --a=?[2J']],
])('it names %s', (_what, from, to, lines) => expect(describe(from, to)).toEqual(lines));

test('it names another program', () => {
  expect(argumentChanges('"C:\\a.exe" -x', '"C:\\b.exe" -x')).toEqual([
    { from: '"C:\\a.exe"', to: '"C:\\b.exe"' },
  ]);
});

test.each([
  ['"--password=two words" --v=2', '--password=[redacted] --v=2'],
  ['--api-key "two words"', '--api-key [redacted]'],
  ['--proxy=http://me:hunter2@proxy:3128', '--proxy=http://me:[redacted]@proxy:3128'],
  ['--token-file=C:\\k\\token --name="a  b"', '--token-file=C:\\k\\token --name="a  b"'],
])('%s is shown as %s', (args, shown) => expect(maskedCommandLine(`a.exe ${args}`)).toBe(`a.exe ${shown}`));
