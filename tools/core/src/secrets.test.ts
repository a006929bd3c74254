import { expect, test } from '@jest/globals';
import { isCredentialFile, secretsInConfig } from './secrets.js';

test.each([
  [
    'a Docker config',
    `{"auths":{"https://r.test:5000":{"email":"","auth":"${btoa('me:hunter:2')}"}}}`,
    'hunter:2',
  ],
  ['an escaped password', '{"auths": {"r.test": {"username": "me", "password": "hunter\\"2"}}}', 'hunter"2'],
  ['a kubeconfig', 'users:\n- name: me\n  user:\n    token: hunter2\n', 'hunter2'],
  ["Azure's config", '{\n  "aadClientId": "me",\n  "aadClientSecret": "hunter 2"\n}', 'hunter 2'],
  ["vSphere's config", '[Global]\r\nuser = "me"\r\npassword = "hunter2"\r\n', 'hunter2'],
])('finds the secret in %s, and not the user', (_, text, secret) => {
  expect(secretsInConfig(text)).toContain(secret);
  expect(secretsInConfig(text)).not.toContain('me');
});

test.each([
  ['C:\\var\\lib\\kubelet\\PKI\\anything', true],
  ['C:\\k\\bootstrap-kubeconfig', true],
  ['C:\\var\\lib\\kubelet\\config.json', true],
  ['C:\\k\\kubelet.conf', false],
])('%s holds credentials: %s', (path, expected) => {
  expect(isCredentialFile(path)).toBe(expected);
});
