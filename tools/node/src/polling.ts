import { isWinnodeError, sleep, withDeadline, type OperationOptions } from '@winnode/core';

export interface Polling<Result> {
  timeoutMs: number | undefined;
  signal: AbortSignal | undefined;
  /** Runs at this deadline or the caller's, so that either one explains what was awaited. */
  onTimeout: (elapsedMs: number) => Result;
  /** Replaces the sleep between two probes. */
  pause?: (usualMs: number, signal: AbortSignal) => Promise<void>;
}

export interface WaitingOptions extends OperationOptions {
  timeoutMs?: number;
  /** The host that progress events name. The default is the node's name. */
  host?: string;
}

/** Asks until the probe gives a value: ten times a second at first, once a second after ten seconds. */
export async function pollUntil<Result>(
  { timeoutMs, signal: parent, onTimeout, pause = sleep }: Polling<Result>,
  probe: (signal: AbortSignal) => Promise<Result | undefined>,
): Promise<Result> {
  const startedAt = performance.now();
  const elapsedMs = (): number => performance.now() - startedAt;
  try {
    return await withDeadline({ timeoutMs, what: 'The wait', signal: parent }, async (signal) => {
      for (;;) {
        const result = await probe(signal);
        if (result !== undefined) return result;
        await pause(Math.min(Math.max(elapsedMs() / 10, 100), 1000), signal);
      }
    });
  } catch (error) {
    if (isWinnodeError(error, 'TIMEOUT')) return onTimeout(elapsedMs());
    throw error;
  }
}

/** Reports what a wait is waiting for, once each time that it changes. */
export function detailReporter(
  name: string,
  step: string,
  options: WaitingOptions,
): (message: string) => void {
  let last: string | undefined;
  return (message) => {
    if (message !== last) options.onProgress?.({ type: 'detail', host: options.host ?? name, step, message });
    last = message;
  };
}

export function shortList(items: readonly string[], separator = ', ', limit = 5): string {
  const rest = items.length > limit ? [`and ${items.length - limit} more`] : [];
  return [...items.slice(0, limit), ...rest].join(separator);
}
