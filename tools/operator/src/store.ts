import { listAndWatch } from '@winnode/cluster';
import { isWinnodeError, messageOf, sleep } from '@winnode/core';
import type { Context } from './context.js';

export interface Source<Item, Kept> {
  path: string;
  /** For one object, which a right by name allows. */
  name?: string;
  labelSelector?: string;
  /** Not every cluster has this resource. */
  optional?: boolean;
  /** What to remember of an object, since a thousand whole Nodes would fill the memory. */
  keep: (item: Item) => Kept;
  onChange: (name: string, now: Kept | undefined, before: Kept | undefined) => void;
  /** After each listing, also an empty one, and after the first failure. */
  onSynced?: () => void;
}

const retryMs = 5000;
const absentRetryMs = 60_000;

/** A collection as a watch last showed it. */
export class Store<Kept> {
  readonly items: Map<string, Kept> = new Map();
  /** While it is false, an object's absence means nothing. */
  synced: boolean = false;
  /** The first listing has come or failed. */
  hasTried: boolean = false;

  /** Watches until the signal aborts, and outlasts every failure. */
  async follow<Item extends { metadata?: { name?: string } }>(
    { cluster, logger, signal }: Context,
    { path, name, labelSelector, optional, keep, onChange, onSynced }: Source<Item, Kept>,
  ): Promise<void> {
    const query = { labelSelector, fieldSelector: name && `metadata.name=${name}` };
    const nameOf = (item: Item): string => item.metadata?.name ?? '';
    const set = (key: string, now: Kept | undefined): void => {
      const before = this.items.get(key);
      if (now === undefined) this.items.delete(key);
      else this.items.set(key, now);
      onChange(key, now, before);
    };
    for (let told; !signal.aborted;) {
      try {
        for await (const event of listAndWatch<Item>(cluster, path, { query, signal })) {
          if (event.type !== 'LISTED') {
            set(nameOf(event.item), event.type === 'DELETED' ? undefined : keep(event.item));
            continue;
          }
          const listed = new Set(event.items.map(nameOf));
          for (const key of this.items.keys()) if (!listed.has(key)) set(key, undefined);
          // Emptied as it is read, as the watch would keep the array alive.
          for (const item of event.items.splice(0)) set(nameOf(item), keep(item));
          [this.synced, this.hasTried, told] = [true, true, undefined];
          onSynced?.();
        }
      } catch (error) {
        this.synced = false;
        if (signal.aborted) return;
        const isAbsent = optional === true && isWinnodeError(error, 'API_NOT_FOUND');
        if (messageOf(error) !== told)
          logger[isAbsent ? 'debug' : 'warn'](`Cannot watch ${path}. ${messageOf(error)}`);
        told = messageOf(error);
        if (!this.hasTried) onSynced?.();
        this.hasTried = true;
        await sleep(isAbsent ? absentRetryMs : retryMs, signal).catch(() => undefined);
      }
    }
  }
}
