import { expect, test } from '@jest/globals';
import { createMasker, maskEnvironment } from './mask.js';

const mask = createMasker([]);

test.each([
  'kubelet.exe --token=hunter2',
  'agent.exe --db-password hunter2',
  'agent.exe --client-secret="two hunter2"',
  'level=info aadClientSecret: hunter2',
  'msg="{\\"password\\":\\"hunter2\\"}"',
  "authorization = 'Basic hunter2'",
  'Authorization: Bearer hunter2',
  'p\0a\0s\0s\0w\0o\0r\0d\0=\0h\0u\0n\0t\0e\0r\x002\0',
  'hunter2\nmore\n-----END EC PRIVATE KEY-----',
  `${btoa('-----BEGIN EC PRIVATE KEY-----')}hunter2`,
])('masks %j', (text) => {
  expect(mask.text(text).replaceAll('\0', '')).not.toContain('hunter2');
});

test('keeps ordinary log lines and valid JSON', () => {
  const line = 'E1225 kubelet.go:42] "Unable to register" err="Unauthorized" --bootstrap-kubeconfig=C:\\k\\b';
  expect(mask.text(line)).toBe(line);
  expect(JSON.parse(mask.json({ password: 'a b', note: 'token="x"', id: 1 }))).toEqual({
    password: '[redacted]',
    note: expect.stringContaining('[redacted]'),
    id: 1,
  });
});

test("a service's secrets are masked in every form, wherever they appear", () => {
  const { shown, secrets } = maskEnvironment([
    'HTTPS_PROXY=http://me:p%40ss/word@proxy:3128',
    'NO_PROXY=.svc',
    'X=opaque',
  ]);
  expect(shown).toEqual(['HTTPS_PROXY=http://[redacted]@proxy:3128', 'NO_PROXY=.svc', 'X=[redacted]']);
  const forms = ['p%40ss/word', 'p@ss/word', 'p%40ss%2Fword', btoa('me:p@ss/word'), 'opaque'];
  expect(forms.map((form) => createMasker(secrets).text(form))).toEqual(forms.map(() => '[redacted]'));
});
