import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { retryOnConflict, type Cluster } from '@winnode/cluster';
import { errorFactory, isWinnodeError, printable, raceAbort, sleep } from '@winnode/core';
import { errorCatalog } from '@winnode/node';
import pLimit from 'p-limit';
import { fleetError } from '../errors.js';
import { lapseMs, type Entries, type Ledger, type Page } from './ledger.js';
import { cordonedNodes, readOccupancy } from './occupancy.js';
import { Slot, type Rewrite } from './slot.js';

export interface Claim {
  node: string;
  purpose: string;
  /** One that serves no pods anyway is not held up by nodes that were left out. */
  live: boolean;
  /** An earlier run left it out of service. */
  leftOut: boolean;
}

/** `raced` means that another run wrote between our read and our write. */
type Attempt = 'taken' | 'raced' | { waitingFor: string } | { sole: string };

const askAgainMs = 1000;
// Longer than the hold of a program that was killed a moment ago takes to lapse.
const soleHolderWaitMs = 20_000;
// No node has this name.
const soleHolderKey = '';

/** The slots of maxUnavailable, shared with all who use the same ledger. */
export class Slots {
  private readonly oneAtATime = pLimit(1);
  private readonly seen = new Map<string, { value: string; since: number; last: number }>();
  /** Our own holders whose release has not reached the ledger. */
  private readonly releasing = new Set<string>();

  constructor(
    private readonly cluster: Cluster,
    private readonly ledger: Ledger,
    private readonly size: number,
  ) {}

  async nodes(signal: AbortSignal | undefined): Promise<string[]> {
    return Object.keys(this.standing(await this.ledger(signal)));
  }

  /** Waits while other runs are at work, and fails where nodes that were left out fill the slots. */
  async take(claim: Claim, signal: AbortSignal, onWait: (why: string) => void): Promise<Slot> {
    const holder = `${claim.purpose} on ${hostname()}, process ${process.pid}, run ${randomBytes(3).toString('hex')}`;
    const slot = (waited: boolean): Slot =>
      new Slot(claim.node, holder, this.rewriter(claim.node, holder), waited);
    let waited = false;
    let soleSince: number | undefined;
    try {
      for (;;) {
        const attempt = await this.inTurn(() => this.tryToTake(claim, holder, signal), signal);
        if (attempt === 'taken') return slot(waited);
        if (attempt !== 'raced') {
          waited = true;
          soleSince = 'sole' in attempt ? (soleSince ?? performance.now()) : undefined;
          onWait(
            'sole' in attempt
              ? describeSoleHolder(attempt.sole, soleSince)
              : `waiting for ${attempt.waitingFor}`,
          );
        }
        await sleep(attempt === 'raced' ? Math.random() * 100 : askAgainMs, signal);
      }
    } catch (error) {
      // The write may have landed although its answer was lost.
      if (signal.aborted || isWinnodeError(error, 'API_UNREACHABLE'))
        await slot(false).release({ keep: claim.leftOut });
      throw error;
    }
  }

  private standing({ entries }: Page): Entries {
    return Object.fromEntries(
      Object.entries(entries).filter(([, { holder }]) => !this.releasing.has(holder)),
    );
  }

  private inTurn<Result>(work: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
    return raceAbort(this.oneAtATime(work), signal);
  }

  private async tryToTake(claim: Claim, holder: string, signal: AbortSignal): Promise<Attempt> {
    const page = await this.ledger(signal);
    const { sole } = page;
    if (sole && this.stillForMs(soleHolderKey, sole.renewedAt) < sole.durationMs)
      return { sole: sole.holder };
    const { [claim.node]: own, ...rest } = this.standing(page);
    let others = rest;
    // A node that counts already takes nothing more. The caller has its host's lease, so no other run is at work on it.
    if (!own) {
      const stillForMs = (node: string): number => this.stillForMs(node, JSON.stringify(rest[node]));
      const found = await readOccupancy(this.cluster, rest, stillForMs, signal);
      const wait = { waitingFor: `${found.busy.join(', ')} to be back in service` };
      // The server reads every Node to find the cordoned ones, so they are not sought while there is no room anyway.
      if (found.busy.length >= this.size && !claim.leftOut) return wait;
      const cordoned = await cordonedNodes(this.cluster, signal);
      found.leftOut.push(...cordoned.filter((name) => !Object.hasOwn(rest, name)));
      if (!found.leftOut.includes(claim.node)) {
        const leftOut = claim.live ? found.leftOut : [];
        if (leftOut.length >= this.size) return this.refuse(page, leftOut, signal);
        if (found.busy.length + leftOut.length >= this.size) return wait;
      }
      others = found.entries;
    }
    try {
      await page.write({ ...others, [claim.node]: { holder, renewals: 0 } }, { signal, takeOver: true });
      return 'taken';
    } catch (error) {
      if (isWinnodeError(error, 'API_CONFLICT')) return 'raced';
      throw error;
    }
  }

  private async refuse(page: Page, leftOut: string[], signal: AbortSignal): Promise<'raced'> {
    // A run that took its slot after the page was read has a cordon and no entry there.
    if ((await this.ledger(signal)).version !== page.version) return 'raced';
    throw fleetError(
      'ROLLOUT_STOPPED',
      `Left as it was, because an earlier run left ${leftOut.join(', ')} out of service.`,
    );
  }

  /** Only unbroken watching counts. While the API server is down, nobody can renew and no Node turns NotReady. */
  private stillForMs(key: string, value: string): number {
    const now = performance.now();
    const seen = this.seen.get(key);
    const since = seen?.value === value && now - seen.last < lapseMs / 2 ? seen.since : now;
    this.seen.set(key, { value, since, last: now });
    return now - since;
  }

  private rewriter(node: string, holder: string): Rewrite {
    return async (entry, signal) => {
      const attempt = async (): Promise<boolean> => {
        const page = await this.ledger(signal);
        const { [node]: own, ...others }: Entries = page.entries;
        if (own?.holder !== holder) return false;
        await page.write(entry ? { ...others, [node]: entry } : others, { signal });
        return true;
      };
      if (!entry) this.releasing.add(holder);
      const isOurs = await this.inTurn(() => retryOnConflict(attempt), signal);
      this.releasing.delete(holder);
      return isOurs;
    };
  }
}

/** A program that holds the whole Lease may do so for hours, so it is not waited for. */
function describeSoleHolder(holder: string, since = 0): string {
  const message = `Another rollout is under way: ${printable(holder)}.`;
  if (performance.now() - since < soleHolderWaitMs) return message;
  throw errorFactory(errorCatalog)('ROLLOUT_BUSY', message, { details: { holder } });
}
