import { toWinnodeError } from './error-catalog.js';
import { throwIfAborted } from './waiting.js';

/** winston, pino and `console` all fit. */
export interface Logger {
  debug(message: string): unknown;
  info(message: string): unknown;
  warn(message: string): unknown;
  /** With it, a line about one host also has the field `host`. */
  child?(fields: { host: string }): Logger;
}

/** For lines about one host. Each starts with its name, since a logger may show no fields. */
export function hostLogger(logger: Logger | undefined, host: string): Logger {
  const child = logger?.child?.({ host }) ?? logger;
  return {
    debug: (message) => child?.debug(`${host}: ${message}`),
    info: (message) => child?.info(`${host}: ${message}`),
    warn: (message) => child?.warn(`${host}: ${message}`),
  };
}

interface OfStep {
  host: string;
  step: string;
  /** For programs: the stable id of the fleet's step that this belongs to. */
  stepId?: string;
}

export type ProgressEvent =
  | (OfStep & { type: 'step-started' })
  | (OfStep & { type: 'step-done'; elapsedMs: number })
  | (OfStep & { type: 'step-failed'; elapsedMs: number })
  /** What a step is doing or waiting for. */
  | (OfStep & { type: 'detail'; message: string })
  | (OfStep & { type: 'bytes'; done: number; total: number })
  | { type: 'host-done'; host: string; ok: boolean; summary: string };

/** What every library function takes. */
export interface OperationOptions {
  logger?: Logger;
  onProgress?: (event: ProgressEvent) => void;
  signal?: AbortSignal;
}

export interface ChangeOptions extends OperationOptions {
  /** Return the plan and change nothing. */
  dryRun?: boolean;
}

/** Reports one step's progress, and names the host and the step in any error from it. */
export async function runStep<Result>(
  host: string,
  step: string,
  options: OperationOptions,
  work: () => Promise<Result>,
): Promise<Result> {
  const startedAt = Date.now();
  options.onProgress?.({ type: 'step-started', host, step });
  try {
    throwIfAborted(options.signal);
    const result = await work();
    options.onProgress?.({ type: 'step-done', host, step, elapsedMs: Date.now() - startedAt });
    return result;
  } catch (cause) {
    options.onProgress?.({ type: 'step-failed', host, step, elapsedMs: Date.now() - startedAt });
    const error = toWinnodeError(cause);
    error.host ??= host;
    error.step ??= step;
    throw error;
  }
}
