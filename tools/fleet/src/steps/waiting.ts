import { withDeadline } from '@winnode/core';
import { getNode, waitForNode, type NodeSummary, type WaitOptions } from '@winnode/node';
import type { Course } from '../engine/step.js';
import type { Io } from '../session/io.js';
import type { Found } from '../survey/found.js';

const lastReportTimeoutMs = 5000;

export function readyTimeoutOf({ session }: Io): number {
  return session.options.readyTimeoutMs ?? 5 * 60_000;
}

export async function waitFor(
  io: Io,
  { want, course }: { want: Found; course: Course },
  name: string,
  goal: WaitOptions,
): Promise<void> {
  const options = { ...io.options, ...goal, timeoutMs: readyTimeoutOf(io), host: io.run.entry.target };
  course.node = (await io.step(name, () => waitForNode(io.cluster, want.nodeName, options))).node;
}

/**
 * A Node keeps its last report for a while, so an old one must not pass for a new kubelet's. Stopped services
 * must not wait for the API server, so an earlier look will do.
 */
export function lastReport(
  io: Io,
  { want, course }: { want: Found; course: Course },
): Promise<NodeSummary | undefined> {
  const deadline = { timeoutMs: lastReportTimeoutMs, what: 'Reading the Node', signal: io.options.signal };
  return withDeadline(deadline, (signal) => getNode(io.cluster, want.nodeName, { signal })).catch(
    () => course.node,
  );
}
