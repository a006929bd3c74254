import { expect, test } from '@jest/globals';
import { certificatesDue, credentialProblem } from './certificates.js';

const server = 'https://api.example.com:6443';
const joined = { server, clientCertificate: { notBefore: new Date(0), notAfter: new Date(1000) } };

test.each([
  ['within the time when a kubelet renews', joined, 899, undefined],
  [
    'the same server, spelled otherwise',
    { ...joined, server: 'https://API.example.com:6443/' },
    1,
    undefined,
  ],
  ['an overdue renewal', joined, 901, undefined],
  ['past the end', joined, 1000, 'expired'],
  ['no certificate', { server }, 1, 'missing'],
  ['no kubeconfig', { ...joined, server: undefined }, 1, 'missing'],
  ['another address', { ...joined, server: 'https://old.example.com:6443' }, 1, 'moved'],
])('%s', (_name, state, now, kind) => expect(credentialProblem(state, server, now)?.kind).toBe(kind));

test.each([
  [899, false, []],
  [901, false, ['expiring']],
  [901, true, ['expiring', 'missing']],
])('at %i, with serving %s, these are due: %j', (now, serving, kinds) => {
  expect(certificatesDue(joined, { serving }, now).map(({ kind }) => kind)).toEqual(kinds);
});
