import { expect, test } from '@jest/globals';
import { coreError } from '@winnode/core';
import { reportFleet } from './report.js';
import { statusTable } from './status-report.js';

const host = (target, certificateExpiresAt) => ({
  ...{ target, nodeName: 'ip-10-0-0-12.ec2.internal', summary: 'Degraded', kubeletVersion: 'v1.34.1' },
  ...{ windowsBuild: 20348, windowsRevision: 2700, certificateExpiresAt },
});

test('the status table drops the names of the nodes only where it would not fit', () => {
  const hosts = [
    host('Administrator@10.0.0.12', '2030-01-31T00:00:00Z'),
    host('b', '2030-01-01T05:00:00Z'),
    host('c', '2029-12-31T00:00:00Z'),
    { target: 'd', summary: 'Unreachable' },
  ];
  const now = Date.parse('2030-01-01T00:00:00Z');
  expect(statusTable(hosts, 80, now).split('\n')).toEqual([
    'HOST                     STATE        VERSION  WINDOWS     CERT ENDS',
    'Administrator@10.0.0.12  Degraded     v1.34.1  20348.2700  in 30d',
    'b                        Degraded     v1.34.1  20348.2700  in 5h',
    'c                        Degraded     v1.34.1  20348.2700  expired',
    'd                        Unreachable  -        -           -',
  ]);
  expect(statusTable(hosts, 120, now)).toContain('ec2.internal');
});

test('hosts that failed in the same way share one error, and keep their own in the result', () => {
  const hosts = Object.entries({ a: 'Same.', b: 'Other.', c: 'Same.' }).map(([target, message]) => ({
    ...{ target, summary: '', elapsedMs: 0 },
    error: coreError('BAD_INPUT', message, { host: target }),
  }));
  let stderr = '';
  reportFleet(
    { result: { hosts }, details: () => [], advice: () => [] },
    { write: (_, text) => (stderr += text) },
  );
  expect(stderr.match(/^error: .*\./gm)).toEqual(['error: a, c: Same.', 'error: b: Other.']);
  expect(hosts[0].error.host).toBe('a');
});

test('hosts with the same things to say share a heading', () => {
  const hosts = ['a', 'b', 'c'].map((target) => ({ target, ok: true, summary: '', elapsedMs: 0 }));
  const details = ({ target }) => [target === 'b' ? 'other' : 'same'];
  expect(reportFleet({ result: { hosts }, details }, {}).text).toMatch(
    /^a, c\n {2}same\n\nb\n {2}other\n\nHOST/,
  );
});
