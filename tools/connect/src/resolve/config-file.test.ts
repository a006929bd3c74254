import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { readSshConfig } from './config-file.js';

const home = mkdtempSync(join(tmpdir(), 'Ann (Work) +@!-'));

beforeAll(() => {
  for (const name of [
    '2.conf',
    '1.conf',
    'a.conf',
    '.hidden',
    '{a,b}.x',
    'a.x',
    '[x]',
    'd/e.conf',
    'd/f/g.conf',
  ]) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), `User ${name}`);
  }
  symlinkSync(join(home, 'a.x'), join(home, 'file.link'));
  symlinkSync(join(home, 'd'), join(home, 'linked'));
});
afterAll(() => rmSync(home, { recursive: true }));

test.each([
  ['*.conf', ['1.conf', '2.conf', 'a.conf']],
  ['[0-9].conf', ['1.conf', '2.conf']],
  ['[!0-9].con?', ['a.conf']],
  ['*hidden', []],
  ['.h*', ['.hidden']],
  ['{a,b}.*', ['{a,b}.x']],
  ['[x]', ['[x]']],
  ['*/e.conf', ['d/e.conf', 'd/e.conf']],
  ['d/**/*.conf', ['d/f/g.conf']],
  ['linked/*', ['d/e.conf']],
  ['*.link', ['a.x']],
  ['missing/*', []],
  ['[z-a', []],
])('Include %s reads %j', async (pattern, names) => {
  const [[line]] = await readSshConfig({ sshConfig: { content: 'Include x' } });
  const files = await line.include([join(home, pattern)]);
  expect(files.flat().map(({ text }) => text)).toEqual(names);
});
