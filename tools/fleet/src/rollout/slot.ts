import { errorFactory, sleep, withDeadline } from '@winnode/core';
import { errorCatalog } from '@winnode/node';
import type { Entry } from './ledger.js';

/** Replaces the holder's entry, or with none removes it. False if the entry is no longer the holder's. */
export type Rewrite = (entry: Entry | undefined, signal: AbortSignal) => Promise<boolean>;

const renewEveryMs = 5000;
const releaseTimeoutMs = 5000;
// Both count from the last renewal. A kubelet that stops within the second still shows as NotReady within `doubtMs`.
const changeForMs = 45_000;
const rollBackForMs = 65_000;

/** A slot that is held. It renews itself, and tells when another run may soon take it. */
export class Slot {
  /** Set it once a cordon makes the node count, whatever becomes of the slot. It then never lapses. */
  cordoned = false;
  private readonly change = new AbortController();
  private readonly rollback = new AbortController();
  /** Abort when the change, and a little later its rollback, must stop. */
  readonly changeSignal: AbortSignal = this.change.signal;
  readonly rollbackSignal: AbortSignal = this.rollback.signal;
  private readonly stop = new AbortController();
  private readonly renewing: Promise<void>;

  constructor(
    private readonly node: string,
    private readonly holder: string,
    private readonly rewrite: Rewrite,
    /** Another run came first, so the host may have changed. */
    readonly waited: boolean,
  ) {
    this.renewing = this.renew();
  }

  /** With `keep`, the node goes on counting until it is seen in service. An entry that stays lapses by itself. */
  async release({ keep }: { keep: boolean }): Promise<void> {
    this.stop.abort();
    await this.renewing;
    const left = keep && !this.cordoned ? { holder: this.holder, renewals: 0, abandoned: true } : undefined;
    const deadline = { timeoutMs: releaseTimeoutMs, what: 'The release' };
    await withDeadline(deadline, (signal) => this.rewrite(left, signal)).catch(() => undefined);
  }

  private lose(controller: AbortController, why: string): void {
    if (!this.cordoned)
      controller.abort(errorFactory(errorCatalog)('ROLLOUT_LEASE_LOST', `The slot of ${this.node} ${why}.`));
  }

  private async renew(): Promise<void> {
    const { holder, change, rollback, stop } = this;
    const timers = [
      setTimeout(() => this.lose(change, 'could not be renewed'), changeForMs),
      setTimeout(() => this.lose(rollback, 'may have gone to another run'), rollBackForMs),
    ];
    const deadline = { timeoutMs: 2 * renewEveryMs, what: 'The renewal', signal: stop.signal };
    for (let renewals = 1; !stop.signal.aborted; renewals++) {
      try {
        await sleep(renewEveryMs, stop.signal);
        const isOurs = await withDeadline(deadline, (signal) => this.rewrite({ holder, renewals }, signal));
        if (isOurs) timers.forEach((timer) => timer.refresh());
        else this.lose(change, 'was taken over or deleted');
      } catch {
        // The next round tries again, and the timers tell when too many have failed.
      }
    }
    timers.forEach(clearTimeout);
  }
}
