import { AsyncLocalStorage } from 'node:async_hooks';
import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { withLease, type Cluster, type KubeLease } from '@winnode/cluster';
import { printable, type OperationOptions } from '@winnode/core';
import { rolloutLease } from './access.js';
import { nodeError } from './errors.js';

export interface RolloutLeaseOptions extends OperationOptions {
  /** Shown to a run that finds the lease held, such as `upgrade`. */
  purpose: string;
  /** How long to wait for a live holder. The default is not at all. */
  waitMs?: number;
  /** How long the lease outlives a dead run. The default is 15. */
  durationSeconds?: number;
}

// A timer that the work left behind keeps its async context, so the hold says when it is over.
const holds = new AsyncLocalStorage<{ holder: string; over: boolean }>();

function busyError(lease: KubeLease): Error {
  const { holderIdentity: holder = 'another run', acquireTime = 'an unknown time' } = lease.spec ?? {};
  return nodeError(
    'ROLLOUT_BUSY',
    `Another rollout is under way since ${acquireTime}: ${printable(holder)}.`,
    {
      details: { holder },
    },
  );
}

const lostError = (what: string): Error => nodeError('ROLLOUT_LEASE_LOST', `The rollout lease ${what}.`);

/** The holderIdentity of the `withRolloutLease` call that the caller runs inside. */
export function currentRolloutHolder(): string | undefined {
  const hold = holds.getStore();
  return hold?.over ? undefined : hold?.holder;
}

/**
 * Keeps two rollouts apart. The work's signal aborts with ROLLOUT_LEASE_LOST if another run takes over, and
 * before one could, if renewals fail.
 */
export async function withRolloutLease<Result>(
  cluster: Cluster,
  options: RolloutLeaseOptions,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const holder = `${options.purpose} on ${hostname()}, process ${process.pid}, run ${randomBytes(3).toString('hex')}`;
  const hold = { holder, over: false };
  try {
    return await withLease(cluster, { ...options, ...rolloutLease, holder, busyError, lostError }, (signal) =>
      holds.run(hold, work, signal),
    );
  } finally {
    hold.over = true;
  }
}
