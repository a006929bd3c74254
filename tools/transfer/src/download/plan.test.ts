import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { checkDownloadSpec } from './download.js';
import { planDownload, type Listed } from './plan.js';
import { folderNameOf } from './run-command.js';

const to = mkdtempSync(join(tmpdir(), 'winnode-download-'));
afterAll(() => rmSync(to, { recursive: true }));

const file = (...names: string[]): Listed => ({ kind: 'file', path: 'C:\\a', names, size: 1, sha256: '' });

test.each([[['..', 'x']], [['../x']], [['..\\x']], [['/x']], [['C:x']], [['.']], [['']], [[]]])(
  'the names %j are left out',
  async (names) => {
    expect(await planDownload([file(...names)], to)).toMatchObject({ files: [], folders: [], skipped: [{}] });
  },
);

test('a local link is not written through', async () => {
  symlinkSync(to, join(to, 'link'));
  for (const entry of [file('link', 'x'), file('link')])
    await expect(planDownload([entry], to)).rejects.toMatchObject({ code: 'OUTPUT_UNWRITABLE' });
});

test("two sources' folders merge, but their files may not meet", async () => {
  expect((await planDownload([file('d', 'a'), file('d', 'b')], to)).folders).toEqual([join(to, 'd')]);
  await expect(planDownload([file('d', 'a'), file('d', 'A')], to)).rejects.toMatchObject({
    code: 'BAD_INPUT',
  });
});

test('swapped arguments are refused', () => {
  expect(() => checkDownloadSpec({ sources: ['C:\\a'], to: 'C:\\k' })).toThrow('local folder');
  expect(() => checkDownloadSpec({ sources: ['logs'], to })).toThrow('drive');
});

test("a host's folder is one plain name", () => {
  expect(['me@vm:22', '[::1]', '..'].map(folderNameOf)).toEqual(['vm_22', '___1_', '_.']);
});
