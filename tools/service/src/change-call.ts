import type { Host, OperationOptions } from '@winnode/core';
import applyScript from '../../../powershell/service/service-apply.ps1';
import controlScript from '../../../powershell/service/service-control.ps1';
import { errorCatalog } from './errors.js';
import { explainFailure } from './failures.js';
import { stateScripts } from './inspect.js';

export interface WaitOptions extends OperationOptions {
  /** How long started services must stay running, counted once for all of them. The default is 3 seconds. */
  stableMs?: number;
  /** How long one service may take to start or to stop. The default is 2 minutes. */
  waitMs?: number;
  /** Called once started services run, before they are watched for `stableMs`. */
  onRunning?: () => void;
}

export const servicesStep = 'services';
const longestCallMs = 6 * 3_600_000;

export function waitsOf({ waitMs = 120_000, stableMs = 3000 }: WaitOptions): {
  WaitMs: number;
  StableMs: number;
} {
  return { WaitMs: waitMs, StableMs: stableMs };
}

export interface ChangeCall {
  function: string;
  args: Record<string, unknown>;
  serviceCount: number;
  secret?: boolean;
}

/** Calls one of the functions that change services, and puts its failure into words. */
export async function callChange<Result>(
  host: Host,
  { serviceCount, ...call }: ChangeCall,
  options: WaitOptions,
): Promise<Result> {
  const { WaitMs, StableMs } = waitsOf(options);
  // The script's own deadlines, which name the service, should come first.
  const timeoutMs = Math.min(2 * WaitMs * (serviceCount + 1) + StableMs + 120_000, longestCallMs);
  try {
    return await host.call<Result>({
      ...call,
      scripts: [...stateScripts, controlScript, applyScript],
      lock: 'service',
      timeoutMs,
      errors: errorCatalog,
      onUpdate: () => options.onRunning?.(),
      signal: options.signal,
    });
  } catch (error) {
    throw explainFailure(error, WaitMs);
  }
}
