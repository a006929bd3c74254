import type { RequestOptions, WatchEvent } from '@winnode/cluster';
import { raceAbort, throwIfAborted } from '@winnode/core';
import type { World } from '../world.js';
import { apiError } from './api-server.js';
import { copy, type Stored } from './objects.js';
import { selecting } from './selectors.js';

/** It compares the collection with what it last told, so changes in quick succession may come as one. */
export async function* watch(
  world: World,
  path: string,
  { query, signal }: RequestOptions = {},
): AsyncGenerator<WatchEvent<Stored>> {
  const isSelected = selecting(query, (what) => world.unsupported(what));
  let told: Map<string | undefined, Stored> | undefined;
  for (;;) {
    throwIfAborted(signal);
    if (world.api.down) throw apiError('API_UNREACHABLE', 'Gave up on the API server.');
    const changed = world.nextChange();
    const items = world.api.list(path).filter(isSelected);
    const now = new Map(items.map((item) => [item.metadata.uid, item]));
    if (!told) yield { type: 'LISTED', items: copy(items) };
    else {
      for (const [uid, item] of told) if (!now.has(uid)) yield { type: 'DELETED', item: copy(item) };
      for (const [uid, item] of now)
        if (told.get(uid) !== item) yield { type: told.has(uid) ? 'MODIFIED' : 'ADDED', item: copy(item) };
    }
    told = now;
    await raceAbort(changed, signal);
  }
}
