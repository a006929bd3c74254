import { expect, test } from '@jest/globals';
import { ScriptOutput } from './script-output.js';

/** Each log is that of one start of the script, and comes `size` bytes at a time. */
function linesOf(size: number, ...logs: string[]): string[] {
  const lines = [];
  const output = new ScriptOutput((line) => lines.push(line));
  for (const bytes of logs.map((log) => Buffer.from(log)))
    for (let offset = 0; offset < bytes.length; offset += size)
      output.push({ offset, bytes: bytes.subarray(offset, offset + size).toString('base64') });
  output.end();
  return lines;
}

const key = '-----BEGIN EC PRIVATE KEY-----\r\nMHcCAQEEIB\r\n-----END EC PRIVATE KEY-----';

test.each([
  ['characters', ['\uFEFFgrüß 😀\r\n\r\nno end'], ['grüß 😀', '', 'no end']],
  ['a progress bar', ['10%\r20%\r\n'], ['10%', '20%']],
  ['a token', ['use abcdef.0123456789abcdef\r\n'], ['use abcdef.[redacted]']],
  ['a key of many lines', [`before\r\n${key}\r\nafter\r\n`], ['before', '[redacted]', 'after']],
  ['a key on one line', [`${key.replaceAll('\r\n', ' ')}\nafter`], ['[redacted]', 'after']],
  ['what would steer a terminal', ['\x1b[2Jx\n'], ['?[2Jx']],
  ['a script that starts again', ['one\r\ncut', 'one\r\n'], ['one', 'cut', 'one']],
])('%s, wherever the pieces end', (_what, logs, lines) => {
  for (const size of [1, 3, 1000]) expect(linesOf(size, ...logs)).toEqual(lines);
});
