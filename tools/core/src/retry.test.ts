import { getEventListeners } from 'node:events';
import { readFile } from 'node:fs/promises';
import { expect, jest, test } from '@jest/globals';
import { coreError } from './error-catalog.js';
import { retry } from './retry.js';

const lost = (): Promise<never> => Promise.reject(coreError('CONNECTION_LOST', 'Lost.'));
const always = { minTimeout: 1, shouldRetry: () => true };

test('starts at once, numbers the attempts, and leaves no listener on the signal', async () => {
  const { signal } = new AbortController();
  const work = jest.fn((attempt: number) => (attempt < 3 ? lost() : Promise.resolve('done')));
  const result = retry(work, { ...always, signal });
  expect(work).toHaveBeenCalledTimes(1);
  expect(await result).toBe('done');
  expect([work.mock.calls, getEventListeners(signal, 'abort')]).toEqual([[[1], [2], [3]], []]);
});

test.each([
  ['the retries are used up', { retries: 2 }, 3],
  ['the time is up', { maxRetryTime: -1 }, 1],
  ['the policy declines', { shouldRetry: (_: unknown, attempt: number) => attempt < 2 }, 2],
])('throws the last error when %s', async (_name, policy, attempts) => {
  const work = jest.fn(lost);
  await expect(retry(work, { ...always, ...policy })).rejects.toMatchObject({ code: 'CONNECTION_LOST' });
  expect(work).toHaveBeenCalledTimes(attempts);
});

test.each([1, 2])("throws Node's own error from attempt %i as it is", async (failing) => {
  const work = (attempt: number) => (attempt < failing ? lost() : readFile(new URL('.', import.meta.url)));
  await expect(retry(work, always)).rejects.toMatchObject({ code: 'EISDIR' });
});

test('a signal ends a pause', async () => {
  const stop = new AbortController();
  const shouldRetry = () => Boolean(setImmediate(() => stop.abort()));
  await expect(
    retry(lost, { minTimeout: 3_600_000, shouldRetry, signal: stop.signal }),
  ).rejects.toMatchObject({ code: 'CANCELLED' });
});

test('an attempt that succeeds as the signal aborts keeps its result', async () => {
  const stop = new AbortController();
  const work = (attempt: number) => (attempt === 1 ? lost() : Promise.resolve(stop.abort() ?? 'made'));
  expect(await retry(work, { ...always, signal: stop.signal })).toBe('made');
});
