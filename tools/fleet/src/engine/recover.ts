// After a failure, a node is either put back or said to stay out. Each function gives the error to end with.
import {
  isWinnodeError,
  messageOf,
  resumeAfterDrop,
  toWinnodeError,
  withDeadline,
  type WinnodeError,
} from '@winnode/core';
import pRetry from 'p-retry';
import { fleetError } from '../errors.js';
import type { HostRun } from '../hosts/host-run.js';
import type { Slot } from '../rollout/slot.js';
import { ioOf, type Io } from '../session/io.js';
import { readyTimeoutOf } from '../steps/waiting.js';
import { inspectIdentity, isLive, type Found } from '../survey/found.js';
import type { Job } from './job.js';
import { putBack } from './out-of-service.js';
import { has, type Course } from './step.js';

const putBackAfterInterruptMs = 10_000;
// A timeout or a host that stays away may be the change's own doing, and would cost a node at each try.
const apartFromChange = /^(?:API_|ROLLOUT_|CONNECTION_LOST$|CANCELLED$)/;

export function staysOut(run: HostRun, nodeName: string, because: string): void {
  run.effect = 'left-out';
  run.warn(`${nodeName} stays out of service, because ${because}.`);
}

/** For a node that is as fit for service as it was, so that a failure must not cost the cluster a node. */
export async function putBackAfter(
  { session, run }: Io,
  nodeName: string,
  failure: unknown,
): Promise<WinnodeError> {
  const error = toWinnodeError(failure);
  try {
    const deadline = {
      timeoutMs: run.interrupted ? putBackAfterInterruptMs : undefined,
      what: 'The uncordon',
    };
    await withDeadline(deadline, (signal) => putBack(ioOf(session, run, { signal }), nodeName));
  } catch (cause) {
    staysOut(run, nodeName, `it could not be uncordoned: ${messageOf(cause).replace(/\.$/, '')}`);
    return error;
  }
  return error.code === 'DRAIN_TIMEOUT'
    ? error.withHint(
        'The node is back in service, unchanged. Make room for those pods elsewhere, then run the command again.',
      )
    : error;
}

/** This run has changed nothing on the host, but an earlier one may have. */
export async function recoverFromDrain<Want extends Found>(
  io: Io,
  { want, changes }: Job<Want>,
  failure: unknown,
): Promise<WinnodeError> {
  const earlier = want.node?.cordonedFor;
  const isHalfChanged =
    !isLive(want) ||
    has(changes, 'files', 'finish') ||
    want.state.previousRecord ||
    earlier?.startsWith('maintain');
  if (earlier === undefined || !isHalfChanged) return putBackAfter(io, want.nodeName, failure);
  staysOut(io.run, want.nodeName, `an earlier ${earlier} is unfinished`);
  return toWinnodeError(failure);
}

/** By SSH alone and as far as it goes, so that the services run even while the API server is down. */
async function restoreHost<Want extends Found>(io: Io, job: Job<Want>, course: Course): Promise<void> {
  const failures: unknown[] = [];
  for (const undo of job.calls('undo', io, course)) {
    await undo().catch((error: unknown) => {
      if (!io.host.connected) throw error;
      failures.push(error);
    });
  }
  if (failures.length > 0) throw failures[0];
}

async function rollBack<Want extends Found>(
  io: Io,
  job: Job<Want>,
  course: Course,
  slot?: Slot,
): Promise<void> {
  const { session, run, host, options } = io;
  course.reportBefore = undefined;
  try {
    const signal = AbortSignal.any([options.signal, ...(slot ? [slot.rollbackSignal] : [])]);
    await restoreHost(ioOf(session, run, { signal }), job, course);
  } catch (error) {
    if (!slot?.rollbackSignal.aborted) throw error;
    // Another node may be out by now, so only one that is down anyway may be restarted.
    const { services } = await resumeAfterDrop(host, options, () => inspectIdentity(io).identity);
    if (services.every(({ state }) => state === 'Running')) throw error;
    await restoreHost(io, job, course);
  }

  const inCluster = async (): Promise<void> => {
    await job.run('undoInCluster', io, course);
    await putBack(io, job.want.nodeName);
  };
  await pRetry(inCluster, {
    retries: Infinity,
    factor: 1,
    maxRetryTime: readyTimeoutOf(io),
    shouldRetry: ({ error }) => isWinnodeError(error, 'API_UNREACHABLE') && !io.options.signal.aborted,
  }).catch((cause: unknown) => {
    throw fleetError('ROLLBACK_FAILED', `The previous files and services are back. ${messageOf(cause)}`, {
      cause,
    });
  });
}

export async function recoverFromChange<Want extends Found>(
  { session, run }: Io,
  job: Job<Want>,
  course: Course,
  failure: unknown,
  slot: Slot | undefined,
): Promise<WinnodeError> {
  // Its exec must have ended before anything is taken back.
  await course.watch?.catch(() => undefined);
  course.watch = undefined;
  const cause = toWinnodeError(failure);
  const { code, step, message } = cause;
  const endWith = (ending: WinnodeError, because: string): WinnodeError => {
    if (slot) staysOut(run, job.want.nodeName, because);
    return ending;
  };
  const again = `The same command${session.options.progressDir === undefined ? '' : ' with --resume'}`;
  if (run.interrupted) return endWith(cause, `its change was interrupted. ${again} finishes it`);
  if (code === 'LEASE_LOST') return endWith(cause, 'another run took its host over');
  if (!course.revertible) return endWith(cause, 'its change failed');

  const retryable = cause.retryable && apartFromChange.test(code);
  const context = { cause, step, retryable, details: { cause: code } };
  run.renewDeadline();
  const io = ioOf(session, run);
  try {
    await io.step('roll back', () => rollBack(io, job, course, slot));
  } catch (second) {
    if (run.interrupted) return endWith(toWinnodeError(second), 'its rollback was interrupted');
    const both = `${message}\nThe rollback did not finish: ${messageOf(second)}`;
    return endWith(fleetError('ROLLBACK_FAILED', both, context), 'its rollback did not finish');
  }
  const version = course.node?.kubeletVersion;
  run.effect = 'rolled-back';
  run.note([
    { step: 'rollback', action: 'restore', subject: job.want.nodeName, text: `roll back to ${version}` },
  ]);
  return fleetError('UPGRADE_ROLLED_BACK', `${message}\nThe node was rolled back to ${version}.`, context);
}
