// What the readers of all kinds of inventory share.
import { coreError, type WinnodeError } from '@winnode/core';

export function inventoryError(where: string, problem: string, hint?: string): WinnodeError {
  return coreError('BAD_INPUT', `${where} ${problem}.`, { hint });
}

/** For the name of a group or an output: windows, k8s_win or WinNodes, but not darwin or non_windows. */
export function namesWindows(name: string): boolean {
  return /(?<!no[nt]?[-_]?)(?:windows|(?<![a-z])win(?:$|[^a-z]|node|worker|server|host|rm))/i.test(name);
}
