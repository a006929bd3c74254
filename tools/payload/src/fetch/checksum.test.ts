import { expect, test } from '@jest/globals';
import { checksumIn } from './checksum.js';

test.each([
  [`${'A'.repeat(64)}\r\n`, 'a'.repeat(64)],
  [`${'b'.repeat(64)}  x.msi\r\n${'a'.repeat(64)} *output\\x.exe\r\n`, 'a'.repeat(64)],
  [`${'a'.repeat(64)}  other-x.exe`, undefined],
  ['a'.repeat(128), undefined],
])('reads the checksum list %j', (text, hash) => expect(checksumIn(text, 'x.exe')).toBe(hash));

test("reads a file's digest from GitHub's JSON for a release, and no other's", () => {
  const assets = [
    { name: 'other.exe', digest: `sha256:${'b'.repeat(64)}` },
    { name: 'new.tar.gz', digest: `sha256:${'a'.repeat(64)}` },
    { name: 'old.tar.gz', digest: null },
  ];
  const found = ['new.tar.gz', 'old.tar.gz', 'absent'].map((name) =>
    checksumIn(JSON.stringify({ assets }), name),
  );
  expect(found).toEqual(['a'.repeat(64), undefined, undefined]);
  expect(checksumIn('{"message":"API rate limit exceeded"}', 'new.tar.gz')).toBeUndefined();
});
