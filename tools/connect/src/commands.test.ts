import { afterEach, expect, jest, test } from '@jest/globals';
import { coreError } from '@winnode/core';
import type { CommandContext } from '@winnode/core/cli';
import { clockSkew } from './facts.js';
import { toSftpPath } from './link/files.js';
import { Capture } from './exec/output.js';
import { forUserScript, localExitCode } from './exec/run-exec.js';
import { sshOptionsFrom } from './ssh-flags.js';

const context = {} as CommandContext;
afterEach(() => void jest.restoreAllMocks());

test('exit codes that a shell cannot hold become 1', () => {
  expect([0, 1, 255, 256, 3010, -1].map(localExitCode)).toEqual([0, 1, 255, 1, 1, 1]);
});

test.each(['CONNECTION_LOST', 'NO_REPLY', 'TIMEOUT', 'CANCELLED'])(
  'after %s, a script that may have run is not offered for a retry',
  (code) => expect(forUserScript(coreError(code, 'It ended.'))).toMatchObject({ code, retryable: false }),
);

test('captured output stops at 16 MiB', () => {
  const capture = new Capture();
  capture.add(Buffer.alloc(16 * 2 ** 20, 'a'));
  expect(capture.truncated).toBe(false);
  capture.add(Buffer.from('b'));
  expect([capture.truncated, capture.text.length]).toEqual([true, 16 * 2 ** 20]);
});

test('a slow answer is no clock skew', () => {
  expect([900, 1000, 3000, 5000, 5200].map((hostMs) => clockSkew(hostMs, 1000, 5000))).toEqual([
    -100, 0, 0, 0, 200,
  ]);
});

test('Windows paths take the form that SFTP uses', () => {
  expect(['C:\\k\\a b', '.winnode\\x'].map(toSftpPath)).toEqual(['/C:/k/a b', '.winnode/x']);
});

test('flags that were not given leave no key', () => {
  jest.replaceProperty(process, 'env', {});
  expect(Object.keys(sshOptionsFrom({ identity: [], jump: undefined }, context))).toEqual(['keyCache']);
});

test('a secret comes from its file, or else from the environment', () => {
  jest.replaceProperty(process, 'env', { WINNODE_PASSWORD: ' one ', WINNODE_PASSPHRASE: 'two' });
  expect(sshOptionsFrom({ passphraseFile: 'f' }, context)).toMatchObject({
    password: ' one ',
    passphrase: { path: 'f' },
  });
});
