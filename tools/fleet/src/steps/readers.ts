import { windowsPathKey } from '@winnode/core';
import { releaseServiceFiles } from '@winnode/service';
import { has } from '../engine/step.js';
import type { Change } from '../results.js';
import type { Io } from '../session/io.js';
import type { WantedNode } from '../survey/want.js';

/** The files that get content which their readers must see. */
export function writtenPaths(changes: readonly Change[]): string[] {
  return changes
    .filter((change) => has([change], 'files', 'create', 'replace'))
    .map(({ subject }) => subject);
}

/** The installed services that run one of these files, or read it as they start. */
export function readersOf({ spec, services }: WantedNode, paths: readonly string[]): string[] {
  const keys = new Set(paths.map(windowsPathKey));
  return spec.services
    .filter(({ name }) => services.some((installed) => installed.name === name))
    .filter(({ exe, reads = [] }) => [exe, ...reads].some((path) => keys.has(windowsPathKey(path))))
    .map(({ name }) => name);
}

export function runnersOf(want: WantedNode, paths: readonly string[]): string[] {
  return readersOf(
    want,
    paths.filter((path) => /\.exe$/i.test(path)),
  );
}

/** The mark outlives an interrupted run, whose successor would find the files right and restart nothing. */
export async function releaseFiles(
  { host, options }: Io,
  want: WantedNode,
  paths: readonly string[],
): Promise<void> {
  const services = { readers: readersOf(want, paths), runners: runnersOf(want, paths) };
  await releaseServiceFiles(host, services, options);
}
