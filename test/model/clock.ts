// Virtual time. It moves on only when nothing else can, so a minute of waiting costs nothing.
import { jest } from '@jest/globals';

const longestWaitMs = 12 * 3_600_000;

/** By the global timer, so that it follows the virtual clock. */
export const pause = (ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms));

export function startClock() {
  jest.useFakeTimers({
    now: Date.UTC(2030, 0, 1),
    doNotFake: ['nextTick', 'setImmediate', 'queueMicrotask'],
  });
}

export function stopClock() {
  jest.clearAllTimers();
  jest.useRealTimers();
}

const isReadingFiles = () => process.getActiveResourcesInfo().some((kind) => /^(FSReq|CloseReq)/.test(kind));

/** Fires timer after timer until `work` settles. */
export async function runClock<Result>(work: Promise<Result>): Promise<Result> {
  let settled = false;
  const finish = () => (settled = true);
  work.then(finish, finish);
  const deadline = Date.now() + longestWaitMs;
  for (;;) {
    do await new Promise(setImmediate);
    while (isReadingFiles());
    if (settled) return work;
    if (jest.getTimerCount() === 0)
      throw new Error('The runs wait for something that nothing will bring about.');
    if (Date.now() > deadline) throw new Error('The runs have not ended after 12 virtual hours.');
    jest.advanceTimersToNextTimer();
  }
}
