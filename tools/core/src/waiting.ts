import { setMaxListeners } from 'node:events';
import { coreError } from './error-catalog.js';
import { isWinnodeError, type WinnodeError } from './errors.js';
import { onAbort } from './on-abort.js';
import { formatDuration } from './units.js';

/** A new error each time, since one signal serves many hosts and each labels its own error. */
export function abortError(signal: AbortSignal): WinnodeError {
  const reason: unknown = signal.reason;
  if (isWinnodeError(reason)) return reason.withHint(reason.hint);
  return (reason as Error | undefined)?.name === 'TimeoutError'
    ? coreError('TIMEOUT', 'The deadline passed.')
    : coreError('CANCELLED', 'Interrupted.', { cause: reason });
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw abortError(signal);
}

/** Stops waiting for `work` when the signal aborts. The work itself goes on. */
export function raceAbort<Result>(work: Promise<Result>, signal: AbortSignal | undefined): Promise<Result> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(abortError(signal));
    if (signal.aborted) giveUp();
    work.finally(onAbort(signal, giveUp)).then(resolve, reject);
  });
}

export async function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  try {
    await raceAbort(new Promise((resolve) => (timer = setTimeout(resolve, milliseconds))), signal);
  } finally {
    clearTimeout(timer);
  }
}

export interface Deadline {
  /** Undefined means no deadline of its own. */
  timeoutMs: number | undefined;
  /** The subject of "... did not finish within 2m". */
  what: string;
  signal?: AbortSignal;
}

/**
 * Gives `work` a signal that aborts at the deadline, with the parent signal, and when the work ends.
 * Unlike AbortSignal.any, it leaves nothing attached to a long-lived parent.
 */
export async function withDeadline<Result>(
  { timeoutMs, what, signal }: Deadline,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  throwIfAborted(signal);
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const stopFollowing = signal && onAbort(signal, () => controller.abort(signal.reason));
  const expire = (limit: number): void =>
    controller.abort(coreError('TIMEOUT', `${what} did not finish within ${formatDuration(limit)}.`));
  const timer = timeoutMs === undefined ? undefined : setTimeout(expire, timeoutMs, timeoutMs);
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    stopFollowing?.();
    controller.abort();
  }
}
