import type { Cluster, KubeNode } from '@winnode/cluster';
import { getNode, summarizeNode } from '@winnode/node';
import { unlessForbidden } from '../session/cluster-access.js';
import { isCordonedByChange, isUp } from '../survey/node-health.js';
import { lapseMs, type Entries } from './ledger.js';

// A holder that is out of touch may stop a kubelet for another minute, and its Node stays Ready for one more.
const doubtMs = 120_000;

/** Which nodes count against maxUnavailable. */
export interface Occupancy {
  /** Worth waiting for: a run is at work on them, or they may turn out to be in service. */
  busy: string[];
  /** Nobody is bringing them back. */
  leftOut: string[];
  /** The entries that still count. */
  entries: Entries;
}

export async function cordonedNodes(cluster: Cluster, signal: AbortSignal | undefined): Promise<string[]> {
  const query = { fieldSelector: 'spec.unschedulable=true' };
  const nodes = (await unlessForbidden(cluster.list<KubeNode>('/api/v1/nodes', { query, signal }))) ?? [];
  return nodes
    .map(summarizeNode)
    .filter(isCordonedByChange)
    .map(({ name }) => name);
}

/** Of the nodes that have an entry. `stillForMs` says how long an entry has been seen unchanged. Clocks differ, so no time in it is trusted. */
export async function readOccupancy(
  cluster: Cluster,
  entries: Entries,
  stillForMs: (node: string) => number,
  signal: AbortSignal,
): Promise<Occupancy> {
  const found: Occupancy = { busy: [], leftOut: [], entries: {} };
  for (const [name, entry] of Object.entries(entries)) {
    const stillMs = stillForMs(name);
    if (!entry.abandoned && stillMs < lapseMs) found.busy.push(name);
    else {
      const node = await getNode(cluster, name, { signal });
      if (node && (isCordonedByChange(node) || !isUp(node))) found.leftOut.push(name);
      else if (node && stillMs < doubtMs) found.busy.push(name);
      else continue;
    }
    found.entries[name] = entry;
  }
  return found;
}
