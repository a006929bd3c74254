import { describe, expect, jest, test } from '@jest/globals';
import { reasonToHold } from './holds.js';
import { fateOf } from './host/fate.js';
import { operatorManifests } from './manifests/index.js';
import { ownerAmong } from './members.js';
import { planMirror } from './mirror.js';
import { Schedule } from './schedule.js';
import { fromConfig, fromInstances, fromMachines } from './sources.js';

const made = (name, source, spec, more = {}) => [
  name,
  { metadata: { name, labels: source ? { 'winnode.io/source': source } : {}, ...more }, spec },
];
const machine = (name, fields = {}, labels = {}) => ({
  metadata: { name, labels },
  status: {
    addresses: [
      { type: 'InternalIP', address: 'fd00::5' },
      { type: 'InternalIP', address: '192.0.2.5' },
    ],
  },
  ...fields,
});

function plan({ config, instances, machines, runsWmco = false }, ...hosts) {
  const known = new Map(hosts);
  const listings = {
    config: fromConfig(config),
    instances: fromInstances(instances),
    machine: fromMachines(machines, known, runsWmco),
  };
  return planMirror(listings, known).map(({ action, name, spec }) =>
    [action, name, spec?.target].filter(Boolean).join(' '),
  );
}

describe('the sources', () => {
  const entry = made('vm', 'instances', { target: 'me@vm' });
  const ofMachine = made('m', 'machine', { target: 'Administrator@192.0.2.5' });

  test.each([
    [
      'a new entry is added beside a bad one',
      { instances: { VM: 'username=me', bad: '?' } },
      [],
      ['create vm me@VM'],
    ],
    ['an entry that is there needs nothing', { instances: { vm: 'username=me' } }, [entry], []],
    ['a new user is no new host', { instances: { vm: 'username=you' } }, [entry], ['update vm you@vm']],
    ['an emptied ConfigMap removes', { instances: {} }, [entry], ['delete vm']],
    ['a missing one does not', {}, [entry], []],
    ['nor does one with a bad entry', { instances: { other: 'user=me' } }, [entry], []],
    [
      'a host that moves to the config stays',
      { instances: {}, config: ['me@vm'] },
      [entry],
      ['update vm me@vm'],
    ],
    ['a config with no list removes nothing', {}, [made('vm', 'config', { target: 'vm' })], []],
    ['one with an empty list does', { config: [] }, [made('vm', 'config', { target: 'vm' })], ['delete vm']],
    [
      "a person's own is never touched",
      { instances: { vm: 'username=me' } },
      [made('vm', '', { target: 'x' })],
      [],
    ],
    ['a Machine waits for its address', { machines: [machine('m', { status: {} })] }, [], []],
    ['and stays when it loses it', { machines: [machine('m', { status: {} })] }, [ofMachine], []],
    [
      "Azure's user is capi",
      { machines: [machine('m', { spec: { providerID: 'azure:///x' } })] },
      [],
      ['create m capi@192.0.2.5'],
    ],
    ['Machines that cannot be listed remove nothing', {}, [ofMachine], []],
    [
      'beside WMCO, only those that it ignores are taken',
      {
        runsWmco: true,
        machines: [machine('a'), machine('b', {}, { 'windowsmachineconfig.openshift.io/ignore': 'true' })],
      },
      [],
      ['create b Administrator@192.0.2.5'],
    ],
  ])('%s', (_, sources, hosts, changes) => expect(plan(sources, ...hosts)).toEqual(changes));

  test('every address gets a valid name of its own', () => {
    const names = [...fromConfig(['vm:2222', 'vm-2222', '[fd00::1]', 'Win_1', 'win-1', '_']).hosts.keys()];
    expect(names.filter((name) => /^[a-z0-9]+(?:-[a-z0-9]+)*$/.test(name))).toHaveLength(6);
  });
});

test.each([
  ['a failed rollout holds every host that lacks it', undefined, 'b', 1, 'old', 'new', true],
  ['but not one that has it', undefined, 'b', 1, 'new', 'new', false],
  ['nor any once the input has changed', undefined, 'a', 1, 'old', 'newer', false],
  ["a host's own failure holds it", 1, 'a', 1, 'new', 'new', true],
  ['until its spec changes', 1, 'a', 2, 'new', 'new', false],
  ['and holds no other', 1, 'b', 1, 'old', 'new', false],
])('%s', (_, heldGeneration, name, generation, observedInput, input, isHeld) => {
  const holds = [['a', { input: 'new', generation: heldGeneration, message: 'It broke.' }]];
  const reason = reasonToHold(holds, { metadata: { name, generation }, status: { observedInput } }, input);
  expect(reason !== undefined).toBe(isHeld);
});

const seen = { hostKey: 'key', nodeName: 'n', conditions: [{}] };
const other = (status, target = 'other') => ({ metadata: {}, spec: { target }, status });
const how = (key, value) => ({ annotations: { [`winnode.io/${key}`]: value } });

test.each([
  ['a deleted host is reset', {}, seen, [other({ ...seen, nodeName: 'clone' })], 'reset'],
  ['unless it was never logged in to', {}, {}, [], 'leave'],
  ['or is orphaned', how('on-delete', 'orphan'), seen, [], 'leave'],
  ['or is paused', how('paused', 'true'), seen, [], 'paused'],
  ["or is a Machine's", { labels: { 'winnode.io/source': 'machine' } }, seen, [], 'leave'],
  ['or another user goes on with it', {}, seen, [other(undefined, 'you@VM:22')], 'leave'],
  ['or it is listed under another address', {}, seen, [other(seen)], 'leave'],
  ['which a new entry may turn out to be', {}, seen, [other(undefined)], 'unclear'],
  ['a lost one is forced', how('on-delete', 'force'), seen, [], 'force'],
  [
    "but not over its rebuild's Node",
    how('on-delete', 'force'),
    seen,
    [other({ ...seen, hostKey: 'new' })],
    'leave',
  ],
])('%s', (_, metadata, status, others, fate) => {
  const host = { metadata: { ...metadata, deletionTimestamp: 'now' }, spec: { target: 'me@vm' }, status };
  expect(fateOf(host, [host, ...others])).toBe(fate);
});

test('replicas get like shares, and one that leaves moves only its own', () => {
  const hosts = Array.from({ length: 900 }, (_, index) => `host-${index}`);
  const before = hosts.map((host) => ownerAmong(['a', 'b', 'c'], host));
  for (const replica of 'abc')
    expect(before.filter((owner) => owner === replica).length).toBeGreaterThan(250);
  expect(
    hosts.filter((host, index) => before[index] !== 'c' && ownerAmong(['b', 'a'], host) !== before[index]),
  ).toEqual([]);
});

test('a failing change backs off up to the resync, whatever its Node does, and a new input ends the wait', async () => {
  jest.useFakeTimers({ now: 0 });
  const seconds = [];
  const schedule = new Schedule(10_000, async () => (seconds.push(Date.now() / 1000), 'change-failed'));
  schedule.wake('a');
  for (let second = 0; second < 26; second++) {
    await jest.advanceTimersByTimeAsync(1000);
    schedule.nudge('a');
  }
  schedule.wake('a');
  await schedule.stop();
  jest.useRealTimers();
  expect(seconds).toEqual([0, 2, 6, 14, 24, 26]);
});

test('news of one host passes the hosts that wait in line, and it is not visited twice', async () => {
  const visited = [];
  let makeRoom;
  const room = new Promise<void>((resolve) => (makeRoom = resolve));
  const schedule = new Schedule(
    60_000,
    async (name) => (visited.push(name), 'done'),
    () => room,
  );
  for (const name of ['a', 'b', 'c']) schedule.wake(name, { inLine: true });
  schedule.nudge('c');
  makeRoom();
  await new Promise(setImmediate);
  await schedule.stop();
  expect(visited).toEqual(['c', 'a', 'b']);
});

test('the printed rights name no wildcard, and read no Secret but by name', () => {
  const rules = operatorManifests().flatMap(({ rules = [] }) => rules);
  expect(JSON.stringify(rules)).not.toContain('*');
  const readers = rules.filter(
    ({ resources, verbs }) =>
      resources.includes('secrets') && verbs.some((verb) => /get|list|watch/.test(verb)),
  );
  expect(new Set(readers.map(({ resourceNames }) => resourceNames?.length > 0))).toEqual(new Set([true]));
});
