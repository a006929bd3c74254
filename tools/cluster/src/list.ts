import { isMapping } from '@winnode/core';
import { apiError, type ApiResponse } from './api-error.js';
import { clusterError } from './errors.js';
import type { ListOptions, RequestOptions } from './types.js';

/** GET requests to one server. Each rides out an outage, and gives the answer whatever its status. */
export interface Reader {
  server: string;
  read(path: string, options: RequestOptions & { streamIdleMs?: number }): Promise<ApiResponse>;
}

export interface Listing<Item> {
  items: Item[];
  resourceVersion: string | undefined;
}

interface Page<Item> {
  items: Item[] | null;
  metadata?: { continue?: string; resourceVersion?: string };
}

const pageSize = '500';
const maxRestarts = 3;

/** Never a part of the list: callers act on what is not in it. */
export async function readList<Item>(
  reader: Reader,
  path: string,
  options: ListOptions,
  restarts = 0,
): Promise<Listing<Item>> {
  const items: Item[] = [];
  for (let next: string | undefined; ;) {
    const response = await reader.read(path, {
      ...options,
      query: { limit: pageSize, ...options.query, continue: next },
    });
    const { status, body } = response;
    if (status === 404 && options.mayBeAbsent && !next) return { items, resourceVersion: undefined };
    // The snapshot that the earlier pages came from has expired.
    if (status === 410 && next && restarts < maxRestarts)
      return readList(reader, path, options, restarts + 1);
    if (status >= 300 || body === undefined) throw apiError(reader.server, `GET ${path}`, response);
    if (!isMapping(body) || !(body.items === null || Array.isArray(body.items))) {
      throw clusterError(
        'API_FAILED',
        `${reader.server} answered GET ${path} with something other than a list.`,
      );
    }
    const page = body as unknown as Page<Item>;
    for (const item of page.items ?? []) items.push((options.trim?.(item as object) ?? item) as Item);
    next = page.metadata?.continue;
    if (!next) return { items, resourceVersion: page.metadata?.resourceVersion };
  }
}
