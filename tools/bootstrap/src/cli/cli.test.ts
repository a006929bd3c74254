import { expect, test } from '@jest/globals';
import { WinnodeError } from '@winnode/core';
import { errorCatalog } from '@winnode/fleet';
import { tool } from '../command.js';
import { nextCommand } from './next-command.js';
import { fleetExitCode, reportFleet } from './report.js';

test.each([
  [[0, 0], 0],
  [[0, 3], 3],
  [[6, 4, 3], 6],
  [[3, 1, 6], 1],
  [[1, 130], 130],
])('hosts that end with %j give %i', (codes, code) => expect(fleetExitCode(codes)).toBe(code));

test('the next command keeps the flags that it takes, and swaps the targets', () => {
  const [bootstrap, gather] = ['bootstrap', 'gather'].map((name) =>
    tool.commands.find((command) => command.name === name),
  );
  const argv = [
    'bootstrap',
    'a',
    '-i',
    'my key',
    '--verify',
    'b',
    '--kubeconfig=k',
    '--timeout',
    '5m',
    '--group',
    'gpu',
  ];
  expect(nextCommand(argv, bootstrap, bootstrap, ['CORP\\me@b'])).toBe(
    "winnode bootstrap 'CORP\\me@b' -i 'my key' --verify --kubeconfig=k --timeout 5m",
  );
  expect(nextCommand(argv, bootstrap, gather, ['b'])).toBe("winnode gather b -i 'my key' --kubeconfig=k");
});

test("a suggested command leaves out a mirror's login", () => {
  const bootstrap = tool.commands.find(({ name }) => name === 'bootstrap');
  expect(
    nextCommand(['a', '--mirror', 'https://token@mirror.example.com'], bootstrap, bootstrap, ['b']),
  ).toBe("winnode bootstrap b --mirror 'https://[redacted]@mirror.example.com'");
  expect(nextCommand(['a', '--jump', 'ssh://admin@bastion'], bootstrap, bootstrap, ['b'])).toContain(
    'ssh://admin@bastion',
  );
});

const endingWith = (code, effect) => ({
  ok: false,
  effect,
  error: new WinnodeError(code, code, errorCatalog[code]),
});
const done = { ok: true, effect: 'changed' };
const failed = endingWith('NODE_NAME_TAKEN', 'untouched');
const halfJoined = endingWith('IMAGE_IMPORT_FAILED', 'changed');
const rolledBack = endingWith('UPGRADE_ROLLED_BACK', 'rolled-back');
const leftOut = endingWith('ROLLBACK_FAILED', 'left-out');
const stopped = endingWith('ROLLOUT_STOPPED', 'untouched');

function closingError(endings) {
  const hosts = endings.map((ending, index) => ({
    target: `win-${index}`,
    summary: '',
    elapsedMs: 0,
    ...ending,
  }));
  return reportFleet({ result: { hosts }, details: () => [], advice: () => [] }, { json: true }).error;
}

test.each([
  ['plain failures', [done, failed, halfJoined], '2 of 3 hosts failed.'],
  ['hosts that only waited apart from failures', [failed, stopped], 'Of 2 hosts: 1 failed, 1 untouched.'],
  ['a rollback', [rolledBack, stopped, stopped], 'Of 3 hosts: 1 rolled back, 2 untouched.'],
  ['the hosts that are done', [done, done, leftOut], 'Of 3 hosts: 2 done, 1 left out of service.'],
  [
    'a stopped host that is out of service as left out',
    [endingWith('ROLLOUT_STOPPED', 'left-out'), stopped],
    'Of 2 hosts: 1 left out of service, 1 untouched.',
  ],
  [
    'every kind in one order',
    [stopped, leftOut, rolledBack, failed, done],
    'Of 5 hosts: 1 done, 1 failed, 1 rolled back, 1 left out of service, 1 untouched.',
  ],
])('the closing message counts %s', (_what, hosts, message) => {
  expect(closingError(hosts)).toMatchObject({ code: 'HOSTS_FAILED', message });
});

test('nothing is counted for a single host, or when all are done', () => {
  expect(closingError([rolledBack])).toMatchObject({ code: 'UPGRADE_ROLLED_BACK' });
  expect(closingError([done, done])).toBeUndefined();
});
