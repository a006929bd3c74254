import { isWinnodeError, toWinnodeError, type WinnodeError } from '@winnode/core';
import { fleetError } from '../errors.js';
import { forEachHost } from '../hosts/each-host.js';
import type { HostRun } from '../hosts/host-run.js';
import type { ChangeOutcome, FleetResult, HostOutcome } from '../results.js';
import { unlessForbidden, unlessGone } from '../session/cluster-access.js';
import type { Io, Session } from '../session/io.js';
import { cordonedNodes } from './occupancy.js';
import type { Slot } from './slot.js';
import type { Claim } from './slots.js';
import { Turns } from './turns.js';

const slotStep = 'take a slot';
const noLease =
  'This credential may not use the Lease kube-system/winnode-rollout, so maxUnavailable holds only within this run. See examples/rbac/day-two.yaml.';

/** The nodes that have a slot in the cluster or in this process. */
async function heldNodes({ slots }: Session, signal: AbortSignal | undefined): Promise<string[]> {
  return [...((await unlessForbidden(slots.shared.nodes(signal))) ?? []), ...(await slots.own.nodes(signal))];
}

/** One run's way through the hosts: the order of their turns, and the slots that it shares with other runs. */
export class Rollout {
  private readonly turns: Turns;
  private readonly foreseen: { index: number; leftOut: boolean }[] = [];

  private constructor(
    private readonly session: Session,
    /** As the run began. */
    private readonly held: string[],
    private readonly cordoned: string[],
  ) {
    this.turns = new Turns(session.maxUnavailable, session.entries.length, new Set([...held, ...cordoned]));
  }

  static async over<Outcome extends ChangeOutcome>(
    session: Session,
    work: (run: HostRun, rollout: Rollout) => Promise<HostOutcome>,
  ): Promise<FleetResult<Outcome>> {
    const { cluster, options } = session;
    // The server reads every Node to find the cordoned ones, and one host alone has no order to settle.
    const hasOrder = session.entries.length > 1 || options.dryRun;
    const read = (): Promise<[string[], string[]]> =>
      Promise.all([
        heldNodes(session, options.signal),
        hasOrder ? cordonedNodes(cluster, options.signal) : [],
      ]);
    const rollout = new Rollout(session, ...((await unlessGone({ session, options }, read)) ?? [[], []]));
    const result = await forEachHost<Outcome>(
      session,
      (run) => work(run, rollout),
      (run) => rollout.leave(run),
    );
    if (options.dryRun) rollout.showOrder(result);
    return result;
  }

  async isHeld(io: Io, nodeName: string): Promise<boolean> {
    if (!this.held.includes(nodeName)) return false;
    return (
      (await unlessGone(io, () => heldNodes(this.session, io.options.signal)))?.includes(nodeName) ?? false
    );
  }

  /** For a dry run. */
  foresee({ index }: HostRun, leftOut: boolean): void {
    this.foreseen.push({ index, leftOut });
  }

  queue({ index, nodeName }: HostRun, leftOut: boolean): void {
    this.turns.queue(index, nodeName, leftOut);
  }

  leave({ index, nodeName }: HostRun): void {
    this.turns.leave(index, nodeName);
  }

  hasTurn({ index }: HostRun): boolean {
    return this.turns.has(index);
  }

  /** Gives up the host's connection until its turn has come. */
  waitForTurn(io: Io): Promise<void> {
    const { run, options } = io;
    return run.standAside(() =>
      io.step('wait for its turn', () => this.turns.wait(run.index, options.signal)),
    );
  }

  /** A failure ends the rollout. There is no slot only in a forced reset whose cluster is gone. */
  async inSlot(io: Io, claim: Claim, work: (slot: Slot | undefined) => Promise<void>): Promise<void> {
    const { run, options } = io;
    let slot: Slot | undefined;
    try {
      slot = await run.offTheClock(() => unlessGone(io, () => io.step(slotStep, () => this.take(io, claim))));
      const signal = slot?.changeSignal;
      // A rollback has a new signal, and goes on.
      signal?.addEventListener(
        'abort',
        () => run.options.signal === options.signal && run.stop(signal.reason),
      );
      this.turns.throwIfStopped(run.index);
      await work(slot);
    } catch (cause) {
      this.turns.stop(refusalAfter(run, toWinnodeError(cause)));
      await slot?.release({
        keep: run.effect === 'left-out' || (claim.leftOut && run.effect !== 'rolled-back'),
      });
      throw cause;
    }
    await slot?.release({ keep: false });
  }

  private async take({ run, options: { signal, onProgress } }: Io, claim: Claim): Promise<Slot> {
    const { shared, own } = this.session.slots;
    const onWait = (message: string): void =>
      onProgress?.({ type: 'detail', host: run.entry.target, step: slotStep, message });
    const slot = await unlessForbidden(shared.take(claim, signal, onWait));
    if (!slot) run.warnOnce(noLease);
    return slot ?? own.take(claim, signal, onWait);
  }

  private showOrder({ hosts }: FleetResult<ChangeOutcome>): void {
    const order = this.foreseen.sort(
      (one, other) => Number(other.leftOut) - Number(one.leftOut) || one.index - other.index,
    );
    const others = [...new Set([...this.held, ...this.cordoned])].filter(
      (name) => !hosts.some(({ nodeName }) => nodeName === name),
    );
    order.forEach(({ index }, place) => Object.assign(hosts[index] ?? {}, { turn: place + 1 }));
    if (order.length === 0 || others.length === 0) return;
    const warning = `Out of service already, and counted against maxUnavailable: ${others.join(', ')}.`;
    this.session.options.logger?.warn(warning);
    for (const { index } of order) hosts[index]?.warnings.push(warning);
  }
}

function refusalAfter({ entry, effect }: HostRun, error: WinnodeError): () => WinnodeError {
  if (isWinnodeError(error, 'ROLLOUT_STOPPED', 'ROLLOUT_BUSY', 'CANCELLED'))
    return () => error.withHint(error.hint);
  const message = `Left as it was, because ${entry.target} ${effect === 'rolled-back' ? 'was rolled back' : 'failed'}.`;
  const hint =
    effect === 'left-out' ? undefined : "Mend the cause of that host's error, then run the command again.";
  return () => fleetError('ROLLOUT_STOPPED', message, { hint });
}
