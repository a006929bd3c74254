import { messageOf, sleep } from '@winnode/core';
import type { Context } from './context.js';

/** Work that runs once for any number of requests, never twice at a time, and again after a failure. */
export class Trigger {
  private isWanted = true;
  private wake: AbortController | undefined;

  readonly fire = (): void => {
    this.isWanted = true;
    this.wake?.abort();
  };

  /** Until the signal aborts. `settleMs` lets a burst of changes, or a file's writer, finish first. */
  async run(
    { logger, signal }: Context,
    { what, everyMs, settleMs }: { what: string; everyMs: number; settleMs: number },
    work: () => Promise<void>,
  ): Promise<void> {
    signal.addEventListener('abort', this.fire);
    for (let failures = 0, told; !signal.aborted;) {
      this.isWanted = false;
      try {
        await work();
        [failures, told] = [0, undefined];
      } catch (error) {
        if (!signal.aborted && messageOf(error) !== told) logger.warn(`Cannot ${what}. ${messageOf(error)}`);
        [failures, told] = [failures + 1, messageOf(error)];
      }
      this.wake = new AbortController();
      if (!this.isWanted) await sleep(pauseAfter(failures, everyMs), this.wake.signal).catch(() => undefined);
      await sleep(settleMs, signal).catch(() => undefined);
    }
    signal.removeEventListener('abort', this.fire);
  }
}

/** After a failure it doubles from two seconds, up to the usual pause. */
export function pauseAfter(failures: number, usualMs: number): number {
  return failures === 0 ? usualMs : Math.min(1000 * 2 ** failures, usualMs);
}
