import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { showIgnition } from './show.js';

const dir = mkdtempSync(join(tmpdir(), 'ignition-'));
afterAll(() => rmSync(dir, { recursive: true }));

test('a path cannot add a row to the listing, or turn one around', async () => {
  const paths = ['/a\n0644  data  /forged', '/b\u202egnp.exe', '/c\td'];
  const files = paths.map((path) => ({ path, contents: { source: 'data:,x' } }));
  const source = join(dir, 'worker.ign');
  writeFileSync(source, JSON.stringify({ ignition: { version: '3.4.0' }, storage: { files } }));
  const { text, data } = await showIgnition({ source, file: undefined, kubeletArgs: false }, {});
  expect(text.split('\n').map((row) => row.slice(row.indexOf('/')))).toEqual([
    expect.anything(),
    '/a?0644  data  /forged',
    '/b?gnp.exe',
    '/c?d',
  ]);
  expect(data.files.map(({ path }) => path)).toEqual(paths);
});
