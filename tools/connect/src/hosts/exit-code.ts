import { ExitCode } from '@winnode/core';

/** 1 if any host failed with 1, else the highest of their codes. An interrupt beats all. */
export function fleetExitCode(codes: readonly number[]): number {
  const highest = Math.max(ExitCode.done, ...codes);
  return highest !== ExitCode.interrupted && codes.includes(ExitCode.failed) ? ExitCode.failed : highest;
}
