import { retryOnConflict, type Cluster } from '@winnode/cluster';
import type { ChangeOptions } from '@winnode/core';
import { cordonAnnotation, requireNode, summarizeNode } from './summary.js';
import { patchNode } from './update.js';

export interface CordonOptions extends ChangeOptions {
  /** Marks the cordon as temporary and winnode's own, in the same write, so a resumed run can lift it. */
  reason?: string;
}

export interface CordonResult {
  changed: boolean;
  /** Someone else had cordoned the node, so it should stay cordoned afterwards. */
  cordonedBefore: boolean;
}

export function cordonNode(
  cluster: Cluster,
  name: string,
  { reason, dryRun, signal }: CordonOptions = {},
): Promise<CordonResult> {
  let sent = false;
  return retryOnConflict(async () => {
    const stored = await requireNode(cluster, name, signal);
    const { cordoned, cordonedFor } = summarizeNode(stored);
    const temporary = cordonedFor !== undefined;
    // A cordon with no reason is meant to last, so it takes over from a temporary one.
    if (cordoned && !(temporary && reason === undefined)) {
      // A conflict may be our own write, whose answer was lost. Given a reason, the annotation tells.
      const ours = temporary || (sent && reason === undefined);
      return { changed: sent && ours, cordonedBefore: !ours };
    }
    const metadata = {
      resourceVersion: stored.metadata?.resourceVersion,
      annotations: { [cordonAnnotation]: reason ?? null },
    };
    sent = true;
    if (!dryRun) await patchNode(cluster, name, { metadata, spec: { unschedulable: true } }, signal);
    return { changed: true, cordonedBefore: false };
  });
}

/** With `onlyIfOurs`, it lifts only a cordon that was made with a reason. */
export async function uncordonNode(
  cluster: Cluster,
  name: string,
  { onlyIfOurs, dryRun, signal }: ChangeOptions & { onlyIfOurs?: boolean } = {},
): Promise<{ changed: boolean }> {
  const node = summarizeNode(await requireNode(cluster, name, signal));
  const changed = onlyIfOurs ? node.cordonedFor !== undefined : node.cordoned;
  if (!dryRun && (changed || cordonAnnotation in node.annotations)) {
    const metadata = { annotations: { [cordonAnnotation]: null } };
    await patchNode(cluster, name, { metadata, ...(changed && { spec: { unschedulable: null } }) }, signal);
  }
  return { changed };
}
