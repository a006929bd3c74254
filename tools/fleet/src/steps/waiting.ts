import { apiPath } from '@winnode/cluster';
import { isWinnodeError, sleep, withDeadline } from '@winnode/core';
import { getNode, waitForNode, type NodeSummary, type WaitOptions, type WaitResult } from '@winnode/node';
import type { Course } from '../engine/step.js';
import type { Io } from '../session/io.js';
import type { Found } from '../survey/found.js';

const lastReportTimeoutMs = 5000;
// A kubelet renews its Lease every 10 seconds.
const leaseLooks = 30;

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
  const scope = { timeoutMs: undefined, what: 'The wait', signal: io.options.signal };
  const unlessKubeletDies = (signal: AbortSignal): Promise<WaitResult> => {
    const waiting = waitForNode(io.cluster, want.nodeName, { ...options, signal });
    return Promise.race([waiting, course.watch?.then(() => waiting) ?? waiting]);
  };
  course.node = (await io.step(name, () => withDeadline(scope, unlessKubeletDies))).node;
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

/**
 * The report that the restarted kubelet must replace. Kubelets 1.32.0 to 1.32.2 post none if nothing has changed,
 * so for them a renewed Lease shows that the report still holds.
 */
export async function outdatedReport(
  { cluster, options, run }: Io,
  { want, course: { reportBefore } }: { want: Found; course: Course },
): Promise<NodeSummary | undefined> {
  if (!/^v1\.32\.[0-2]\b/.test(reportBefore?.kubeletVersion ?? '')) return reportBefore;
  const path = apiPath`/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/${want.nodeName}`;
  const renewedAt = async (): Promise<string | undefined> =>
    (await cluster.get<{ spec?: { renewTime?: string } }>(path, options))?.spec?.renewTime;
  try {
    const first = await renewedAt();
    for (let look = 0; look < leaseLooks; look++) {
      await sleep(1000, options.signal);
      if ((await renewedAt()) !== first) return undefined;
    }
  } catch (error) {
    if (!isWinnodeError(error, 'API_FORBIDDEN')) throw error;
    run.warn(
      'This kubelet may post no status after a restart. Grant get on leases in kube-node-lease, or use 1.32.3.',
    );
  }
  return reportBefore;
}
