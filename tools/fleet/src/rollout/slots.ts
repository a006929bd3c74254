import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { retryOnConflict, type Cluster } from '@winnode/cluster';
import { errorFactory, isWinnodeError, printable, raceAbort, sleep, withDeadline } from '@winnode/core';
import { errorCatalog } from '@winnode/node';
import pLimit from 'p-limit';
import { fleetError } from '../errors.js';
import type { Entries, Ledger, Page } from './ledger.js';
import { readOccupancy } from './occupancy.js';

export interface Claim {
  node: string;
  purpose: string;
  /** One that serves no pods anyway is not held up by nodes that were left out. */
  live: boolean;
  /** It counts already. The caller has its host's lease, so no other run is at work on it. */
  leftOut: boolean;
}

export interface Slot {
  waited: boolean;
  /** With `keep`, the node goes on counting until it is seen in service. */
  release(options: { keep: boolean }): Promise<void>;
}

export interface SlotEvents {
  signal: AbortSignal;
  onWait(why: string): void;
  /** Another run may soon take the slot. */
  onLost(error: Error): void;
}

const askAgainMs = 1000;
const renewEveryMs = 5000;
const releaseTimeoutMs = 5000;
// This leaves half a minute for a rollback before others stop doubting the node.
const trustedForMs = 45_000;
// Long enough for the hold of a program that was killed a moment ago to lapse.
const soleHolderWaitMs = 20_000;
const nodeError = errorFactory(errorCatalog);

/** The slots of maxUnavailable, shared with all who use the same ledger. */
export class Slots {
  private readonly oneAtATime = pLimit(1);
  private readonly seen = new Map<string, { value: string; since: number }>();
  /** Our own holders whose release did not reach the ledger. */
  private readonly finished = new Set<string>();

  constructor(
    private readonly cluster: Cluster,
    private readonly ledger: Ledger,
    private readonly size: number,
  ) {}

  async nodes(signal: AbortSignal): Promise<string[]> {
    return Object.keys((await this.ledger(signal)).entries);
  }

  /** Waits while other runs are at work, and fails where nodes that were left out fill the slots. */
  async take(claim: Claim, events: SlotEvents): Promise<Slot> {
    const { signal } = events;
    const holder = `${claim.purpose} on ${hostname()}, process ${process.pid}, run ${randomBytes(3).toString('hex')}`;
    const waitingSince = performance.now();
    let waited = false;
    try {
      for (;;) {
        const attempt = (): Promise<string | undefined> =>
          this.tryToTake(claim, holder, waitingSince, signal);
        const obstacle = await raceAbort(this.oneAtATime(attempt), signal);
        if (obstacle === undefined) break;
        if (obstacle) events.onWait(obstacle);
        waited ||= obstacle !== '';
        await sleep(obstacle ? askAgainMs : Math.random() * 100, signal);
      }
    } catch (error) {
      // The write may have landed although its answer was lost.
      if (!claim.leftOut && (signal.aborted || isWinnodeError(error, 'API_UNREACHABLE')))
        await this.release(claim.node, holder, false);
      throw error;
    }
    const stop = new AbortController();
    const renewing = this.renew(claim.node, holder, events, stop.signal);
    return {
      waited,
      release: async ({ keep }) => {
        stop.abort();
        await renewing;
        await this.release(claim.node, holder, keep);
      },
    };
  }

  /** Gives what stands in the way, which is empty where another run has just written. */
  private async tryToTake(
    claim: Claim,
    holder: string,
    since: number,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const page = await this.ledger(signal);
    const { sole } = page;
    if (sole && this.stillForMs('', sole.renewedAt) < sole.durationMs) {
      const words = `Another rollout is under way: ${printable(sole.holder)}.`;
      const isAlive = this.stillForMs('', sole.renewedAt) < performance.now() - since - soleHolderWaitMs / 2;
      if (!isAlive || performance.now() - since < soleHolderWaitMs) return words;
      throw nodeError('ROLLOUT_BUSY', words, { details: { holder: sole.holder } });
    }
    let entries = Object.fromEntries(
      Object.entries(page.entries).filter(([, each]) => !this.finished.has(each.holder)),
    );
    if (!claim.leftOut && entries[claim.node]?.holder !== holder) {
      delete entries[claim.node];
      const stillForMs = (node: string): number => this.stillForMs(node, JSON.stringify(page.entries[node]));
      const found = await readOccupancy(this.cluster, entries, stillForMs, signal);
      const leftOut = claim.live ? found.leftOut : [];
      if (leftOut.length >= this.size) return this.refuse(page, leftOut, signal);
      if (found.busy.length + leftOut.length >= this.size)
        return `Waiting for ${found.busy.join(', ')} to be back in service.`;
      entries = found.entries;
    }
    try {
      await page.write({ ...entries, [claim.node]: { holder, renewals: 0 } }, { signal, takeOver: true });
      return undefined;
    } catch (error) {
      if (isWinnodeError(error, 'API_CONFLICT')) return '';
      throw error;
    }
  }

  private async refuse(page: Page, leftOut: string[], signal: AbortSignal): Promise<string> {
    // A run that took its slot after the page was read has a cordon and no entry there.
    if ((await this.ledger(signal)).version !== page.version) return '';
    throw fleetError(
      'ROLLOUT_STOPPED',
      `Left as it was, because an earlier run left ${leftOut.join(', ')} out of service.`,
    );
  }

  private stillForMs(key: string, value: string): number {
    const last = this.seen.get(key);
    if (last?.value === value) return performance.now() - last.since;
    this.seen.set(key, { value, since: performance.now() });
    return 0;
  }

  /** False if the entry is no longer the holder's. */
  private update(
    node: string,
    holder: string,
    edit: (entries: Entries) => void,
    signal: AbortSignal,
  ): Promise<boolean> {
    const attempt = async (): Promise<boolean> => {
      const page = await this.ledger(signal);
      if (page.entries[node]?.holder !== holder) return false;
      const entries = { ...page.entries };
      edit(entries);
      await page.write(entries, { signal });
      return true;
    };
    return raceAbort(
      this.oneAtATime(() => retryOnConflict(attempt)),
      signal,
    );
  }

  private async renew(node: string, holder: string, events: SlotEvents, stop: AbortSignal): Promise<void> {
    const lose = (why: string): void =>
      events.onLost(nodeError('ROLLOUT_LEASE_LOST', `The slot of ${node} ${why}.`));
    const lapse = setTimeout(lose, trustedForMs, 'could not be renewed');
    for (let renewals = 1; !stop.aborted; renewals++) {
      try {
        await sleep(renewEveryMs, stop);
        const isOurs = await withDeadline(
          { timeoutMs: 2 * renewEveryMs, what: 'The renewal', signal: stop },
          (signal) => this.update(node, holder, (entries) => (entries[node] = { holder, renewals }), signal),
        );
        if (isOurs) lapse.refresh();
        else lose('was taken over or deleted');
      } catch {
        // The next round tries again, and the timer tells when too many have failed.
      }
    }
    clearTimeout(lapse);
  }

  /** An entry that cannot be removed lapses by itself, so this never fails. */
  private async release(node: string, holder: string, keep: boolean): Promise<void> {
    const edit = (entries: Entries): unknown =>
      keep ? (entries[node] = { holder: '', renewals: 0 }) : delete entries[node];
    await withDeadline({ timeoutMs: releaseTimeoutMs, what: 'The release' }, (signal) =>
      this.update(node, holder, edit, signal),
    ).catch(() => keep || this.finished.add(holder));
  }
}
