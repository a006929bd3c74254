import { StringDecoder } from 'node:string_decoder';
import { isMapping, isPassingFailure, sleep, throwIfAborted } from '@winnode/core';
import { apiError } from './api-error.js';
import { clusterError } from './errors.js';
import { readList, type Reader } from './list.js';
import { isPassingResponse } from './patience.js';
import { parseJson } from './session.js';
import type { RequestOptions, WatchEvent } from './types.js';

interface Frame {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK' | 'ERROR';
  object: { code?: number; metadata?: { resourceVersion?: string } };
}

const frameTypes: readonly unknown[] = ['ADDED', 'MODIFIED', 'DELETED', 'BOOKMARK', 'ERROR'];
// The server is asked to end each watch, so that a silence past that time shows a dead connection.
const shortestWatchSeconds = 60;
const silenceMarginMs = 15_000;
const steadyAfterMs = 10_000;
const longestPauseMs = 5000;

/** Whole lines only, as a connection may end within one. */
async function* linesOf(blocks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const decoder = new StringDecoder();
  let rest = '';
  for await (const block of blocks) {
    const lines = decoder.write(block).split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    yield* lines.filter((line) => line.trim() !== '');
  }
}

/** What one connection brings, until it ends or drops. Expired history is an ERROR frame either way. */
async function* framesAfter(
  reader: Reader,
  path: string,
  resourceVersion: string,
  options: RequestOptions,
): AsyncGenerator<Frame, void, void> {
  const seconds = Math.round(shortestWatchSeconds * (1 + Math.random() / 2));
  const query = {
    ...options.query,
    limit: undefined,
    watch: 'true',
    allowWatchBookmarks: 'true',
    resourceVersion,
    timeoutSeconds: String(seconds),
  };
  const response = await reader.read(path, {
    ...options,
    query,
    streamIdleMs: seconds * 1000 + silenceMarginMs,
  });
  if (response.status === 410) return yield { type: 'ERROR', object: { code: 410 } };
  if (!response.stream) throw apiError(reader.server, `the watch of ${path}`, response);
  try {
    for await (const line of linesOf(response.stream.body)) {
      const frame = parseJson(line);
      if (!isMapping(frame) || !frameTypes.includes(frame.type) || !isMapping(frame.object)) {
        throw clusterError(
          'API_FAILED',
          `${reader.server} answered the watch of ${path} with something other than events.`,
        );
      }
      yield frame as unknown as Frame;
    }
  } catch (error) {
    if (!isPassingFailure(error)) throw error;
  }
}

export async function* watchList<Item>(
  reader: Reader,
  path: string,
  options: RequestOptions,
): AsyncGenerator<WatchEvent<Item>> {
  let version: string | undefined;
  for (let briefWatches = 0; ; briefWatches++) {
    if (version === undefined) {
      const { items, resourceVersion = '' } = await readList<Item>(reader, path, options);
      version = resourceVersion;
      yield { type: 'LISTED', items };
    }
    const openedAt = performance.now();
    for await (const { type, object } of framesAfter(reader, path, version, options)) {
      throwIfAborted(options.signal);
      if (type === 'ERROR') {
        const failure = { status: object.code ?? 500, body: object };
        if (failure.status !== 410 && !isPassingResponse(failure))
          throw apiError(reader.server, `the watch of ${path}`, failure);
        // The server no longer has, or cannot give, the changes since that version.
        version = undefined;
        break;
      }
      version = object.metadata?.resourceVersion ?? version;
      if (type !== 'BOOKMARK') yield { type, item: object as Item };
    }
    if (performance.now() - openedAt > steadyAfterMs) briefWatches = 0;
    await sleep(Math.min(100 * 2 ** briefWatches, longestPauseMs) * (1 + Math.random() / 4), options.signal);
  }
}
