import { expect, test } from '@jest/globals';
import { chooseForm } from './forms.js';

const namesIn = (text) => text.split(' ').filter(Boolean);

function choose(typed, fromVariables = '') {
  const camelCase = (name) => name.replace(/-(.)/g, (_, letter) => letter.toUpperCase());
  const given = Object.fromEntries(
    namesIn(`${typed} ${fromVariables}`).map((name) => [camelCase(name), 'x']),
  );
  return chooseForm(
    { caHash: [], deleteToken: false, ...given },
    namesIn(typed).map((name) => `--${name}=x`),
    false,
  );
}

test.each([
  ['server ca token-file', '', 'token'],
  ['server ca token-file', 'kubeconfig node-name', 'token'],
  ['server ca token-file', 'ca-hash', 'token'],
  ['server ca token-file', 'ignition', 'token'],
  ['server ca-hash token-file', '', 'discovery'],
  ['token-file', '', 'discovery'],
  ['server', 'ca-hash token-file', 'discovery'],
  ['server ca ca-key node-name', '', 'certificate'],
  ['kubeconfig', 'server token-file ca-hash', 'cluster'],
  ['node-name', '', 'cluster'],
  ['kubeconfig secret', '', 'secret'],
  ['ignition ca', 'kubeconfig', 'ignition'],
  ['kubeconfig node-name delete-token', '', 'delete'],
])('flags "%s" with variables "%s" mean the %s form', (typed, variables, form) => {
  expect(choose(typed, variables)).toBe(form);
});

test.each([
  ['', 'Say what to make the kubeconfig from.'],
  ['server ca', '--server also needs --token-file.'],
  ['server ca ca-key', '--ca-key also needs --node-name.'],
  ['server ca ca-hash token-file', '--ca does not go with --ca-hash.'],
  ['kubeconfig server', '--server does not go with --kubeconfig.'],
  ['kubeconfig token-id', '--token-id does not go with --kubeconfig.'],
])('flags "%s" are refused: %s', (typed, message) => {
  expect(() => choose(typed)).toThrow(message);
});
