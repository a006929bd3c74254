import { expect, test } from '@jest/globals';
import { printable, redact } from './redact.js';

test.each([
  ['using abcdef.0123456789abcdef.', 'using abcdef.[redacted].'],
  ['http://me:p@ss@proxy:3128/x', 'http://me:[redacted]@proxy:3128/x'],
  ['Authorization: Basic dXNlcjpwYXNz', 'Authorization: Basic [redacted]'],
  ['    token: opaque\n{"auth": "dXNlcg=="}', '    token: [redacted]\n{"auth": "[redacted]"}'],
  ['a -----BEGIN EC PRIVATE KEY-----\nAAAA\n-----END EC PRIVATE KEY----- b', 'a [redacted] b'],
  ['eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJ4In0.c2ln', '[redacted]'],
])('masks %s', (text, masked) => expect(redact(text)).toBe(masked));

test.each(['worker.internalcompany1.example', 'https://api:6443/a@b', 'Basic authentication failed'])(
  'leaves %s alone',
  (text) => expect(redact(text)).toBe(text),
);

test('masks known values and disarms control characters', () => {
  expect(redact('a hunter2 b', ['hunter2', ''])).toBe('a [redacted] b');
  expect(printable('a\x1b[2J\r\nb\t')).toBe('a?[2J\nb\t');
});

test('masks a known value in the forms that logs give it', () => {
  const forms = ['p@ss "1"', 'p%40ss%20%221%22', 'p@ss \\"1\\"', btoa('p@ss "1"')];
  expect(redact(forms.join('|'), [forms[0]])).toBe(forms.map(() => '[redacted]').join('|'));
});

test('disarms the characters that reorder or break a line', () => {
  expect(printable('a\u202eb\u2066c\u2028d \u05d0')).toBe('a?b?c?d \u05d0');
});
