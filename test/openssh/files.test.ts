import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { HostFiles } from '@winnode/core';
import { OpenSshBench, type Sshd } from './sshd.js';

const bench = new OpenSshBench();
let sshd: Sshd;
let files: HostFiles;
beforeAll(async () => {
  sshd = await bench.start();
  ({ files } = await bench.open(sshd.target));
});
afterAll(() => bench.stop());

const refusal = (status: number) => ({ code: 'REMOTE_FILE_FAILED', details: { status } });

test('files of awkward sizes, written at once, come back whole', async () => {
  const sizes = [0, 1, 31_951, 31_952, 31_953, 131_008, 131_009, 2_621_441, 8_000_000];
  await Promise.all(
    sizes.map(async (size) => {
      const content = randomBytes(size + 3).subarray(3);
      await files.write(`size-${size}`, content);
      expect(readFileSync(join(sshd.files, `size-${size}`)).equals(content)).toBe(true);
      expect((await files.read(`size-${size}`, { maxBytes: size }))?.equals(content)).toBe(true);
    }),
  );
  for (const size of sizes.slice(1)) {
    const reading = files.read(`size-${size}`, { maxBytes: size - 1 });
    await expect(reading).rejects.toMatchObject({ code: 'OUTPUT_TOO_LARGE' });
  }
});

test('folders are made, listed and removed', async () => {
  await files.makeFolder('top');
  await files.makeFolder('top');
  await files.makeFolder('top\\sub');
  await files.write('top\\ä [1].txt', Buffer.from('abc'));
  expect((await files.list('top'))?.sort((a, b) => a.name.length - b.name.length)).toEqual([
    { name: 'sub', size: expect.any(Number), isFolder: true },
    { name: 'ä [1].txt', size: 3, isFolder: false },
  ]);
  await expect(files.removeFolder('top')).rejects.toMatchObject(refusal(4));
  await expect(files.makeFolder('top\\ä [1].txt')).rejects.toMatchObject(refusal(4));
  await Promise.all([files.remove('top\\ä [1].txt'), files.removeFolder('top\\sub')]);
  await files.removeFolder('top');
  expect(existsSync(join(sshd.files, 'top'))).toBe(false);
});

test('a write that does not wait for its folder finds it made', async () => {
  await Promise.all([files.makeFolder('ahead'), files.write('ahead\\file', Buffer.from('in order'))]);
  expect(readFileSync(join(sshd.files, 'ahead', 'file'), 'utf8')).toBe('in order');
});

test('a missing path is an error only for those that need it', async () => {
  const results = [
    files.read('no', { maxBytes: 1 }),
    files.list('no'),
    files.remove('no'),
    files.removeFolder('no'),
  ];
  expect(await Promise.all(results)).toEqual([undefined, undefined, undefined, undefined]);
  await expect(files.write('no\\file', Buffer.alloc(1))).rejects.toMatchObject(refusal(2));
  await expect(files.rename('no', 'other')).rejects.toMatchObject(refusal(2));
});

test('an exclusive write and a rename never replace a file', async () => {
  await files.write('held', Buffer.from('first'), { exclusive: true });
  await files.write('new', Buffer.from('second'));
  await expect(files.write('held', Buffer.from('x'), { exclusive: true })).rejects.toMatchObject(refusal(4));
  await expect(files.rename('new', 'held')).rejects.toMatchObject(refusal(4));
  expect(readFileSync(join(sshd.files, 'held'), 'utf8')).toBe('first');
});

test('a write that the disk refuses is not hidden by the close behind it', async () => {
  await expect(files.write('/dev/full', Buffer.alloc(4_000_000))).rejects.toMatchObject(refusal(4));
});

test.each([
  ['prints a greeting', 'echo Loading profile; cat >/dev/null', 'SFTP_SPOILED'],
  ['prints an umlaut first', 'echo Über uns; cat >/dev/null', 'SFTP_SPOILED'],
  ['exits', 'false', 'NO_REPLY'],
  ['never answers', 'cat >/dev/null', 'CONNECTION_LOST'],
])('an SFTP server that %s fails with its own code', async (_, command, code) => {
  const odd = await bench.start({ config: [`ForceCommand ${command}`] });
  const transport = await bench.open(odd.target, {
    stallTimeoutMs: code === 'CONNECTION_LOST' ? 200 : undefined,
  });
  await expect(transport.files.list('.')).rejects.toMatchObject({ code });
});
