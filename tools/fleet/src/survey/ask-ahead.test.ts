import { expect, test } from '@jest/globals';
import type { HostCall } from '@winnode/core';
import type { Io } from '../session/io.js';
import { askAhead } from './ask-ahead.js';

function recordingIo(): { io: Io; sent: string[] } {
  const sent: string[] = [];
  const call = ({ args }: HostCall): Promise<number> => {
    const count = sent.push(String(args?.Path));
    return args?.Path === 'broken' ? Promise.reject(new Error('unreadable')) : Promise.resolve(count);
  };
  return { io: { host: { call } } as unknown as Io, sent };
}

const hash = ({ host }: Io, Path: string): Promise<number> =>
  host.call({ scripts: [], function: 'Get-Hash', args: { Path } });

test('an answer serves only the very same call, and the rehearsal gets none', async () => {
  const { io, sent } = recordingIo();
  const informed = askAhead(io, (early) => hash(early, 'guessed').then(() => hash(early, 'after an answer')));
  expect([await hash(informed, 'other'), await hash(informed, 'guessed')]).toEqual([2, 1]);
  expect(sent).toEqual(['guessed', 'other']);
});

test('a call that failed fails whoever makes it later, and nobody else', async () => {
  const informed = askAhead(recordingIo().io, (early) => hash(early, 'broken'));
  await expect(hash(informed, 'other')).resolves.toBe(2);
  await expect(hash(informed, 'broken')).rejects.toThrow('unreadable');
});
