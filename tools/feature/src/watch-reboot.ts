import {
  ExitCode,
  formatDuration,
  hostLogger,
  isWinnodeError,
  sleep,
  throwIfAborted,
  withDeadline,
  type Host,
  type OperationOptions,
  type WinnodeError,
} from '@winnode/core';
import stateScript from '../../../powershell/feature/feature-state.ps1';
import rebootScript from '../../../powershell/feature/reboot.ps1';
import { errorCatalog, featureError } from './errors.js';
import type { FeatureState } from './inspect.js';

export interface RebootOptions extends OperationOptions {
  /** How long one reboot may take. The default is 15 minutes. */
  rebootTimeoutMs?: number;
}

export const rebootStep = 'reboot';
const defaultTimeoutMs = 15 * 60_000;
const pollMs = 500;
// Someone may abort a scheduled shutdown, and then nothing would ever happen.
const askAgainMs = 60_000;
// A shutdown that an earlier request scheduled begins within this time. Any other is replaced.
const scheduledGraceMs = 4000;

/** While Windows stops or starts, anything may fail once: the link, SFTP, PowerShell, WMI. */
function isPassing(error: unknown): error is WinnodeError {
  return (
    isWinnodeError(error, 'NO_REPLY', 'TIMEOUT', 'SCRIPT_FAILED', 'SCRIPT_CORRUPTED', 'REMOTE_FILE_FAILED') ||
    (isWinnodeError(error) && error.exitCode === ExitCode.unreachable)
  );
}

function deadlineError(timeoutMs: number, lastFailure: WinnodeError | undefined, refusal = ''): WinnodeError {
  const limit = formatDuration(timeoutMs);
  return lastFailure
    ? featureError('HOST_DID_NOT_RETURN', `The host was not back ${limit} after the reboot request.`, {
        cause: lastFailure,
        details: { lastFailure: lastFailure.message },
      })
    : featureError(
        'REBOOT_NOT_STARTED',
        `The host still answers from the same boot ${limit} after the request. ${refusal}`.trim(),
      );
}

export interface RebootGoal {
  /** The boot to end. Null asks for no reboot, and only waits for the features. */
  from: string | null;
  features: readonly string[];
  /** How long a feature may stay pending once the host is back. */
  settleMs: number;
}

function isSettled(state: FeatureState): boolean {
  return !state.features.some((feature) => feature.state.endsWith('Pending'));
}

/** Gives the state of a new boot, once its features have settled or their time is up. */
export async function watchReboot(
  host: Host,
  goal: RebootGoal,
  options: RebootOptions,
): Promise<FeatureState> {
  const timeoutMs = options.rebootTimeoutMs ?? defaultTimeoutMs;
  const report = (message: string): void =>
    options.onProgress?.({ type: 'detail', host: host.name, step: rebootStep, message });
  const startedAt = performance.now();
  let askAt = 0;
  let foundScheduled = false;
  let lastFailure: WinnodeError | undefined;
  let laterRefusal: string | undefined;
  let backSince: number | undefined;

  const look = async (signal: AbortSignal): Promise<FeatureState | null> => {
    const request = performance.now() >= askAt;
    const { state, scheduled } = await host.call<{ state: FeatureState | null; scheduled: boolean }>({
      scripts: [stateScript, rebootScript],
      function: 'Watch-Reboot',
      args: {
        From: goal.from ?? 'no boot',
        Names: goal.features,
        Request: request,
        ReplaceScheduled: foundScheduled,
      },
      ...(request && { lock: 'feature' }),
      alone: true,
      errors: errorCatalog,
      signal,
    });
    if (request && !state) {
      foundScheduled = scheduled;
      askAt = performance.now() + (scheduled ? scheduledGraceMs : askAgainMs);
      report('waiting for the host to go down');
    }
    return state;
  };

  const watch = async (signal: AbortSignal): Promise<FeatureState> => {
    for (;;) {
      try {
        if (!host.connected || lastFailure?.code === 'TIMEOUT') {
          lastFailure ??= featureError('HOST_DID_NOT_RETURN', 'The connection ended.');
          // Windows may restart once more by itself.
          backSince = undefined;
          report('waiting for the host to come back');
          await host.reconnect({ timeoutMs, force: host.connected, signal });
        }
        const state = await look(signal);
        lastFailure = undefined;
        if (state) {
          backSince ??= performance.now();
          if (isSettled(state) || performance.now() - backSince >= goal.settleMs) return state;
          report('waiting for Windows to finish the features');
        }
      } catch (error) {
        throwIfAborted(signal);
        // A host that is slow to go down may answer a repeated request with any error.
        if (askAt > 0 && !foundScheduled && isWinnodeError(error, 'REBOOT_REFUSED')) {
          laterRefusal = error.message;
          askAt = performance.now() + askAgainMs;
        } else if (isPassing(error)) lastFailure = error;
        else throw error;
        hostLogger(options.logger, host.name).debug(`${error.message} Still waiting for the reboot.`);
      }
      await sleep(pollMs, signal);
    }
  };

  try {
    return await withDeadline({ timeoutMs, what: 'The reboot', signal: options.signal }, watch);
  } catch (error) {
    // The caller's own deadline must not hide that the host is gone.
    if (lastFailure && isWinnodeError(options.signal?.reason, 'TIMEOUT'))
      throw deadlineError(performance.now() - startedAt, lastFailure);
    throwIfAborted(options.signal);
    throw isWinnodeError(error, 'TIMEOUT') ? deadlineError(timeoutMs, lastFailure, laterRefusal) : error;
  }
}
