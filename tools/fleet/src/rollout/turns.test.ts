import { setImmediate } from 'node:timers/promises';
import { describe, expect, test } from '@jest/globals';
import { Turns } from './turns.js';

const hosts = [0, 1, 2];
const nameOf = (index) => `win-${index}`;
const stopped = new Error('stopped');
const never = new AbortController().signal;

function rollout({ size = 1, out = [] } = {}) {
  const turns = new Turns(size, hosts.length, new Set(out.map(nameOf)));
  const moves = {
    queue: (index) => turns.queue(index, nameOf(index), false),
    queueLeftOut: (index) => turns.queue(index, nameOf(index), true),
    leave: (index) => turns.leave(index, nameOf(index)),
  };
  return { turns, ...moves };
}

// Each move is followed by the hosts that then have a turn.
test.each([
  ['the first host does not wait for the others to be looked at', {}, [['queue', 0, [0]]]],
  [
    'hosts go in the order given, whichever was looked at first',
    {},
    [
      ['queue', 2, []],
      ['queue', 1, []],
      ['queue', 0, [0]],
      ['leave', 0, [1]],
      ['leave', 1, [2]],
    ],
  ],
  [
    'a host that needs no turn holds nobody up',
    {},
    [
      ['queue', 1, []],
      ['leave', 0, [1]],
    ],
  ],
  [
    'no more than the limit go at once',
    { size: 2 },
    [
      ['queue', 0, [0]],
      ['queue', 1, [0, 1]],
      ['queue', 2, [0, 1]],
      ['leave', 1, [0, 2]],
    ],
  ],
  [
    'a host that queues again keeps its turn',
    {},
    [
      ['queue', 0, [0]],
      ['queue', 1, [0]],
      ['queue', 0, [0]],
    ],
  ],
  [
    'a node that was left out goes first, and alone',
    { size: 2, out: [2] },
    [
      ['queue', 0, []],
      ['queue', 1, []],
      ['queueLeftOut', 2, [2]],
      ['leave', 2, [0, 1]],
    ],
  ],
  [
    'a node that was left out does not wait for earlier hosts to be looked at',
    { out: [2] },
    [['queueLeftOut', 2, [2]]],
  ],
  [
    'nodes that were left out keep to the limit too',
    { out: [1, 2] },
    [
      ['queueLeftOut', 1, [1]],
      ['queueLeftOut', 2, [1]],
      ['leave', 1, [2]],
    ],
  ],
  [
    'a node that is out, but not in this run, delays the others only until all were looked at',
    { out: [9] },
    [
      ['queue', 0, []],
      ['queue', 1, []],
      ['leave', 2, [0]],
    ],
  ],
])('%s', (_rule, options, moves) => {
  const { turns, ...make } = rollout(options);
  const seen = moves.map(([move, index]) => {
    make[move](index);
    return [move, index, hosts.filter((each) => turns.has(each))];
  });
  expect(seen).toEqual(moves);
});

describe('a wait', () => {
  test('ends when the host before has left', async () => {
    const { turns, queue, leave } = rollout();
    hosts.forEach(queue);
    const woken = [];
    for (const index of [1, 2]) void turns.wait(index, never).then(() => woken.push(index));
    await setImmediate();
    expect(woken).toEqual([]);
    leave(0);
    await setImmediate();
    expect(woken).toEqual([1]);
  });

  test('ends on an interrupt', async () => {
    const { turns, queue } = rollout();
    queue(1);
    const interrupt = new AbortController();
    const waiting = turns.wait(1, interrupt.signal);
    interrupt.abort();
    await expect(waiting).rejects.toMatchObject({ code: 'CANCELLED' });
  });
});

describe('a stop', () => {
  test('refuses the hosts that wait and those that come later, with the first reason', async () => {
    const { turns, queue } = rollout();
    [0, 1].forEach(queue);
    const waiting = turns.wait(1, never);
    turns.stop(() => stopped);
    turns.stop(() => new Error('a later reason'));
    await expect(waiting).rejects.toBe(stopped);
    expect(() => queue(2)).toThrow(stopped);
  });

  test('takes back a turn that has not begun', () => {
    const { turns, queue } = rollout();
    queue(0);
    turns.stop(() => stopped);
    expect(() => turns.has(0)).toThrow(stopped);
  });

  test('still lets a node that was left out come back', async () => {
    const { turns, queueLeftOut, leave } = rollout({ out: [0, 1] });
    [0, 1].forEach(queueLeftOut);
    const waiting = turns.wait(1, never);
    turns.stop(() => stopped);
    leave(0);
    await waiting;
    expect(turns.has(1)).toBe(true);
  });
});
