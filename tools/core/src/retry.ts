import type { Options } from 'p-retry';
import { isWinnodeError, type WinnodeError } from './errors.js';
import { onAbort } from './on-abort.js';
import { abortError, throwIfAborted } from './waiting.js';

/** p-retry's options. By default there is no limit on the retries. */
export interface RetryPolicy extends Pick<
  Options,
  'retries' | 'minTimeout' | 'maxTimeout' | 'factor' | 'maxRetryTime' | 'randomize'
> {
  /** It is asked only while the limits allow another attempt. It may wait, or throw an error of its own. */
  shouldRetry: (error: WinnodeError, attempt: number) => boolean | Promise<boolean>;
  /** Ends the pauses. An attempt that is under way keeps its result, which p-retry's own signal would drop. */
  signal?: AbortSignal | undefined;
}

/** Runs `work` again after the WinnodeErrors that the policy accepts. Any other error is thrown as it is. */
export async function retry<Result>(
  work: (attempt: number) => Promise<Result>,
  { shouldRetry, signal, maxRetryTime = Infinity, ...backoff }: RetryPolicy,
): Promise<Result> {
  const giveUpAt = performance.now() + maxRetryTime;
  // The first attempt must start in this turn of the event loop to share an exec, and `--help` must not load p-retry.
  let latest = work(1);
  // Under Jest, p-retry takes Node's own errors for non-errors and replaces them, so it sees only ours.
  const ownFailure = (): Promise<unknown> =>
    latest.then(
      () => undefined,
      (error: unknown) => (isWinnodeError(error) ? error : undefined),
    );
  if (!(await ownFailure())) return latest;

  const { default: pRetry } = await import('p-retry');
  const pause = new AbortController();
  let stopFollowing: (() => void) | undefined;
  await pRetry(
    async (attempt) => {
      stopFollowing?.();
      if (attempt > 1) latest = work(attempt);
      if (await ownFailure()) await latest;
    },
    {
      retries: Infinity,
      ...backoff,
      maxRetryTime: Math.max(giveUpAt - performance.now(), 0),
      signal: pause.signal,
      shouldRetry: async ({ error, attemptNumber }) => {
        if (!(await shouldRetry(error as WinnodeError, attemptNumber))) return false;
        throwIfAborted(signal);
        stopFollowing = signal && onAbort(signal, () => pause.abort(abortError(signal)));
        return true;
      },
    },
  );
  return latest;
}
