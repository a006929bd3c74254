import { expect, test } from '@jest/globals';
import { updateFromWords } from './commands/label-words.js';
import { planDrain } from './drain/plan.js';
import { summarizeNode } from './summary.js';
import { planNodeUpdate } from './update.js';
import { imageFor } from './verify/pod.js';
import { unmetGoal } from './wait.js';

const node = summarizeNode({
  metadata: { uid: 'u', labels: { team: 'web' } },
  spec: { taints: [{ key: 'os', value: 'Windows', effect: 'NoSchedule' }] },
  status: {
    nodeInfo: { bootID: '7', kubeletVersion: 'v1.31.4+c0ffee' },
    conditions: [{ type: 'Ready', status: 'True', lastHeartbeatTime: 'noon' }],
  },
});

test.each([
  [{ kubeletVersion: '1.31.4' }, true],
  [{ kubeletVersion: 'v1.31.4+decade' }, false],
  [{ kubeletVersion: 'v1.31.40' }, false],
  [{ annotation: 'constructor' }, false],
  [{ reportedSince: { uid: 'u', heartbeat: 'noon', bootId: '7' } }, false],
  [{ reportedSince: { uid: 'u', heartbeat: 'noon', bootId: '6' } }, true],
  [{ reportedSince: { uid: 'old', heartbeat: 'noon', bootId: '7' } }, true],
  [{ rebootedSince: { bootId: '7' } }, false],
  [{ rebootedSince: { bootId: '6' } }, true],
])('the goal %j is met: %s', (goal, met) => {
  expect(unmetGoal(node, goal) === undefined).toBe(met);
});

test('a Node that its cloud has not initialised falls short only of a goal that asks for that', () => {
  const taints = [{ key: 'node.cloudprovider.kubernetes.io/uninitialized', effect: 'NoSchedule' }];
  const waiting = summarizeNode({ spec: { taints } });
  expect(unmetGoal(waiting, { knownToCloud: true })).toMatch(/not been initialised by its cloud/);
  expect([unmetGoal(waiting, {}), unmetGoal(node, { knownToCloud: true })]).toEqual([undefined, undefined]);
});

test.each([
  ['annotations', 'version', true],
  ['annotations', 'desired-version', true],
  ['annotations', 'username', true],
  ['labels', 'byoh', true],
  ['annotations', 'pub-key-hash', false],
])("among a Node's %s, WMCO's %s makes it WMCO's: %s", (field, name, managed) => {
  const metadata = { [field]: { [`windowsmachineconfig.openshift.io/${name}`]: '' } };
  expect(summarizeNode({ metadata }).managedByWmco).toBe(managed);
});

const changesFor = (words) =>
  planNodeUpdate(node, updateFromWords({ labels: [], annotation: [], taint: [], ...words }));

test.each([
  [{ labels: ['team=web', 'absent-'], taint: ['os=Windows:NoSchedule', 'os:NoExecute-'] }, []],
  [{ labels: ['team-', 'example.com/role='] }, ['remove label team', 'set label example.com/role=']],
  [{ annotation: ['note=a=b-'] }, ['set annotation note=a=b-']],
  [{ taint: ['os-'] }, ['remove taint os=Windows:NoSchedule']],
  [{ taint: ['os=other:NoSchedule'] }, ['set taint os=other:NoSchedule']],
])('%j changes %j', (words, changes) => {
  expect(changesFor(words)).toEqual(changes);
});

test.each([
  {},
  { labels: ['team'] },
  { labels: ['a b=c'] },
  { labels: ['a=b c'] },
  { taint: ['a=b'] },
  { taint: ['a:Never'] },
])('%j is bad input', (words) => {
  expect(() => changesFor(words)).toThrow(expect.objectContaining({ exitCode: 2 }));
});

test.each([
  ['a finished pod', { status: { phase: 'Succeeded' } }, 'evict'],
  ['a static pod', { metadata: { annotations: { 'kubernetes.io/config.mirror': 'x' } } }, 'ignored'],
  ['a pod deleted long ago', { metadata: { deletionTimestamp: new Date(0).toISOString() } }, 'ignored'],
  ['a pod deleted just now', { metadata: { deletionTimestamp: new Date(90_000).toISOString() } }, 'refusals'],
])('in a drain, %s goes under %s', (_, pod, list) => {
  expect(planDrain([pod], { skipWaitForDeleteTimeoutSeconds: 60 }, 100_000)[list]).toHaveLength(1);
});

test('the test image fits the build, and an unknown build needs one named', () => {
  expect(imageFor({ name: 'n', windowsBuild: 17763 })).toMatch(/:ltsc2019$/);
  expect(imageFor({ name: 'n', windowsBuild: 26100 })).toMatch(/:ltsc2025$/);
  expect(() => imageFor({ name: 'n', windowsBuild: 25398 })).toThrow(/25398/);
});
