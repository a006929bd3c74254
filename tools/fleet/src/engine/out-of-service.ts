import { errorFactory, isWinnodeError, messageOf, withDeadline } from '@winnode/core';
import {
  cordonNode,
  drainNode,
  errorCatalog,
  previewDrain,
  uncordonNode,
  type DrainOptions,
} from '@winnode/node';
import type { Slot } from '../rollout/slot.js';
import { unlessForbidden, unlessGone } from '../session/cluster-access.js';
import { ioOf, type Io } from '../session/io.js';
import { isLive, type Found } from '../survey/found.js';
import { recordEvent } from './events.js';

const wasNotReady = ' of a node that was not Ready';
// A rollback must not wait long for the API server, or for a dead kubelet to stop pods.
const takeOutAgainMs = 10_000;
const earlyUncordonMs = 3000;

/** The cordon remembers how healthy the node was, since an interrupted change leaves it NotReady. */
export function cordonReason(purpose: string, ready: boolean): string {
  return ready ? purpose : `${purpose}${wasNotReady}`;
}

export function wasReady({ node }: Found, isHalfChanged: boolean): boolean {
  return node?.ready === true || (isHalfChanged && node?.cordonedFor?.endsWith(wasNotReady) === false);
}

function drainOptions({ session: { options: given }, run, options }: Io): DrainOptions {
  const forced = given.force ? { force: true, deleteEmptydirData: true } : {};
  return { ...given.drain, ...forced, ...options, ignoreDaemonsets: true, host: run.entry.target };
}

/** `reason` marks the cordon as ours, so that a later run knows to lift it. Gives whether the drain ended. */
export async function drain(
  io: Io,
  nodeName: string,
  reason: string,
  defaultTimeoutMs?: number,
): Promise<boolean> {
  const timeoutMs = io.session.options.drain?.timeoutMs ?? defaultTimeoutMs;
  const drained = await unlessGone(io, () =>
    io.step('drain', () => drainNode(io.cluster, nodeName, { ...drainOptions(io), reason, timeoutMs })),
  );
  if (drained) await recordEvent(io, nodeName, 'Drained', `Drained for ${reason}.`);
  return drained !== undefined;
}

/** Gives whether the node is now cordoned. One that is not live could not finish a drain. */
export async function takeOut(io: Io, want: Found, reason: string): Promise<boolean> {
  if (isLive(want)) return drain(io, want.nodeName, reason);
  const cordon = (): Promise<unknown> => cordonNode(io.cluster, want.nodeName, { ...io.options, reason });
  return (await unlessGone(io, () => unlessForbidden(cordon()))) !== undefined;
}

/** Fails as the drain would. A budget only gets a warning, as it may have room by then. */
export async function previewTakingOut(io: Io, { nodeName }: Found): Promise<void> {
  const preview = await unlessGone(io, () =>
    unlessForbidden(previewDrain(io.cluster, nodeName, drainOptions(io))),
  );
  if (!preview)
    return io.run.warn(`This credential could not drain ${nodeName}. See examples/rbac/day-two.yaml.`);
  for (const line of preview.heldBack) io.run.warn(`The drain would have to wait. ${line}`);
  if (preview.refusals.length === 0 || io.session.options.force) return;
  const lines = [`Node ${nodeName} could not be drained.`, ...preview.refusals];
  throw errorFactory(errorCatalog)('DRAIN_REFUSED', lines.join('\n'));
}

/** A node that somebody else cordoned stays so. */
export async function putBack({ session, cluster, options }: Io, nodeName: string): Promise<void> {
  if (session.joinToken === undefined)
    await uncordonNode(cluster, nodeName, { ...options, onlyIfOurs: true });
}

/**
 * For a node whose new kubelet has reported Ready. It keeps its slot and its previous files until the watch ends,
 * and is taken out again if the watch fails.
 */
export async function putBackDuringWatch(
  io: Io,
  { nodeName }: Found,
  reason: string,
  watch: Promise<unknown>,
  slot: Slot,
): Promise<void> {
  const { session, run, cluster } = io;
  const deadline = { timeoutMs: earlyUncordonMs, what: 'The uncordon', signal: io.options.signal };
  // The change ends with another try, which waits out an outage and reports a failure.
  await withDeadline(deadline, async (signal) => {
    await putBack(ioOf(session, run, { signal }), nodeName);
    slot.cordoned = false;
  }).catch(() => undefined);
  try {
    await watch;
  } catch (error) {
    // The node works and stays in service. The next run finds the previous files, and finishes the change.
    if (run.interrupted && isWinnodeError(error, 'CANCELLED')) return;
    await withDeadline({ timeoutMs: takeOutAgainMs, what: 'The drain' }, async (signal) => {
      await cordonNode(cluster, nodeName, { reason, signal });
      slot.cordoned = true;
      await drain(ioOf(session, run, { signal }), nodeName, reason);
    }).catch((cause: unknown) =>
      run.warn(`${nodeName} was not drained again before its rollback. ${messageOf(cause)}`),
    );
    throw error;
  }
}
