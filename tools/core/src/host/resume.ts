import { coreError } from '../error-catalog.js';
import { isWinnodeError } from '../errors.js';
import { hostLogger, type ChangeOptions, type OperationOptions } from '../operation.js';
import { retry } from '../retry.js';
import type { Connection, Host } from './host.js';

const maxAttempts = 12;

export function isOutcomeUnknown(error: unknown): boolean {
  return isWinnodeError(error, 'CONNECTION_LOST', 'NO_REPLY');
}

/** Runs `work` again whenever its outcome is unknown, so `work` must start by reading the host's state. */
export function resumeAfterDrop<Result>(
  host: Pick<Connection, 'name'>,
  { logger, signal }: OperationOptions,
  work: (attempt: number) => Promise<Result>,
): Promise<Result> {
  return retry(work, {
    minTimeout: 100,
    maxTimeout: 5000,
    signal,
    shouldRetry(error, attempt) {
      if (!isOutcomeUnknown(error)) return false;
      // Another code, so that an outer retry does not multiply the attempts.
      if (attempt === maxAttempts) {
        throw coreError('HOST_UNSTABLE', `Gave up after ${attempt} attempts. ${error.message}`, {
          cause: error,
          host: host.name,
          step: error.step,
          hint: error.code === 'NO_REPLY' ? error.hint : undefined,
        });
      }
      hostLogger(logger, host.name).info(`${error.message} Looking at the host again.`);
      return true;
    },
  });
}

export interface Convergence<Plan> {
  /** Inspects the host and plans. It changes nothing. */
  plan(): Promise<Plan>;
  hasWork(plan: Plan): boolean;
  apply(plan: Plan): Promise<void>;
}

/**
 * Inspect, plan, apply: under the host's lease if there is work, and planned anew after each drop.
 * It gives the plan that it set out with. In a dry run, `changed` says whether it would change anything.
 */
export async function converge<Plan>(
  host: Host,
  options: ChangeOptions,
  steps: Convergence<Plan>,
): Promise<{ plan: Plan; changed: boolean }> {
  const inspect = (): Promise<Plan> => resumeAfterDrop(host, options, () => steps.plan());
  let plan = await inspect();
  if (steps.hasWork(plan) && !options.dryRun) {
    await host.withLease(options, async (waited) => {
      if (waited) plan = await inspect();
      await resumeAfterDrop(host, options, async (attempt) => {
        const current = attempt === 1 ? plan : await steps.plan();
        if (steps.hasWork(current)) await steps.apply(current);
      });
    });
  } else if (!options.dryRun) await host.clearDeadLease(options);
  return { plan, changed: steps.hasWork(plan) };
}
