import { getEventListeners } from 'node:events';
import { expect, test } from '@jest/globals';
import { raceAbort, sleep, withDeadline } from './waiting.js';

const deadline = (signal) => ({ timeoutMs: undefined, what: 'It', signal });

test("many calls put one listener on a caller's signal, and all of them hear it", async () => {
  const controller = new AbortController();
  const { signal } = controller;
  const calls = Array.from({ length: 20 }, () => [
    withDeadline(deadline(signal), (own) => sleep(60_000, own)),
    raceAbort(new Promise(() => {}), signal),
  ]).flat();
  const listeners = getEventListeners(signal, 'abort').length;
  controller.abort();
  const codes = await Promise.all(calls.map((call) => call.catch(({ code }) => code)));
  expect([listeners, ...new Set(codes)]).toEqual([1, 'CANCELLED']);
});

test('the last call to end takes that listener off, and a later call gets a new one', async () => {
  const controller = new AbortController();
  const { signal } = controller;
  await Promise.all([sleep(1, signal), withDeadline(deadline(signal), () => sleep(2))]);
  expect(getEventListeners(signal, 'abort')).toEqual([]);
  const later = sleep(60_000, signal);
  controller.abort();
  await expect(later).rejects.toMatchObject({ code: 'CANCELLED' });
});
