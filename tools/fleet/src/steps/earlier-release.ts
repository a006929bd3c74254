// What this release merely writes differently must not cost a working node a restart of containerd, and so a drain.
import { planServices, type ServiceInspection } from '@winnode/service';
import type { WantedNode } from '../survey/want.js';

/** By path, for a node that still has what the first release wrote. */
export function earlierHashes({ state, spec }: WantedNode): Record<string, string> {
  return ((state.previousRecord ?? state.record)?.version === 1 && spec.earlierHashes) || {};
}

/** Whether containerd runs just as it should, but for having started with such files. */
export function runsWithEarlierFilesOnly(want: WantedNode, inspection: ServiceInspection): boolean {
  const earlier = Object.entries(earlierHashes(want));
  if (earlier.every(([path, hash]) => hash === want.fileHashes[path])) return false;
  const containerd = want.spec.services.filter(
    ({ name }) => name === 'containerd' && inspection.services.some((each) => each.name === name),
  );
  const fileHashes = { ...want.fileHashes, ...earlierHashes(want) };
  const [planned] = planServices(containerd, inspection, { fileHashes }).services;
  return planned?.action === 'none' || planned?.action === 'update';
}
