import { open, rename, rm } from 'node:fs/promises';
import {
  displayUrl,
  isPassingFailure,
  parseHttpUrl,
  retry,
  sha256OfFile,
  sleep,
  type HttpClient,
  type HttpStream,
} from '@winnode/core';
import { payloadError } from '../errors.js';
import { defaultRetryForMs, refusedDownload } from './checksum.js';
import { hasContent, sizeOf, writingTo } from './local-files.js';

const maxDownloadBytes = 2 * 1024 ** 3;
const maxFruitlessTries = 4;
const pauseMs = 200;

export interface Download {
  url: string | URL;
  /** Appears only once it is whole and verified. Until then the bytes are in `PATH.part`. */
  path: string;
  sha256: string;
  onBytes?: (done: number, total: number) => void;
  /** How long each request retries passing failures. The default is 20 seconds. */
  retryForMs?: number;
  signal?: AbortSignal;
}

/** Downloads a file unless it is there already. It resumes after a cut, and from what an earlier run left. */
export function downloadFile(client: HttpClient, download: Download): Promise<{ changed: boolean }> {
  const { path, signal } = download;
  const expected = download.sha256.toLowerCase();
  const partial = `${path}.part`;
  return writingTo(path, async () => {
    const url = parseHttpUrl(download.url, "The download's address");
    if (await hasContent(path, expected, signal)) return { changed: false };

    const fetchAndHash = async (): Promise<{ actual: string; resumed: boolean }> => {
      const resumed = await fetchToEnd(client, url, partial, download);
      const actual = await sha256OfFile(partial, signal);
      if (actual !== expected) await rm(partial);
      return { actual, resumed };
    };
    let result = await fetchAndHash();
    // The bytes that it went on from may have been the wrong ones.
    if (result.actual !== expected && result.resumed) result = await fetchAndHash();
    if (result.actual !== expected) {
      throw payloadError(
        'DOWNLOAD_CORRUPT',
        `${displayUrl(url)} has the SHA256 ${result.actual}, not ${expected}.`,
        {
          details: { url: displayUrl(url), expected, actual: result.actual },
        },
      );
    }
    await rename(partial, path);
    return { changed: true };
  });
}

/** Goes on for as long as tries get further. Resolves with whether the file came in more than one piece. */
function fetchToEnd(client: HttpClient, url: URL, partial: string, download: Download): Promise<boolean> {
  const { signal, retryForMs = defaultRetryForMs } = download;
  let furthest = 0;
  let fruitless = 0;
  let wasAnswered = false;
  const fetchRest = async (): Promise<boolean> => {
    wasAnswered = false;
    const offset = await sizeOf(partial);
    const headers: Record<string, string> = offset > 0 ? { range: `bytes=${offset}-` } : {};
    const reply = await client.stream(url, {
      headers,
      retryForMs,
      maxBytes: maxDownloadBytes - offset,
      signal,
    });
    wasAnswered = true;
    try {
      // There is nothing past what is here.
      if (offset > 0 && reply.status === 416) return true;
      const resumes = offset > 0 && reply.status === 206;
      if (reply.status !== 200 && !resumes) throw refusedDownload(client, url, reply.status);
      await save(reply, partial, resumes ? offset : 0, download.onBytes);
      return resumes;
    } finally {
      reply.cancel();
    }
  };
  return retry(fetchRest, {
    minTimeout: 0,
    async shouldRetry(error) {
      // The client has already retried a request that got no answer.
      if (!wasAnswered || !isPassingFailure(error)) return false;
      const reached = await sizeOf(partial);
      fruitless = reached > furthest ? 0 : fruitless + 1;
      furthest = Math.max(furthest, reached);
      if (fruitless === maxFruitlessTries) return false;
      await sleep(pauseMs * fruitless, signal);
      return true;
    },
  });
}

async function save(
  reply: HttpStream,
  partial: string,
  offset: number,
  onBytes: Download['onBytes'],
): Promise<void> {
  const total = offset + Number(reply.headers['content-length'] ?? 0);
  const file = await open(partial, offset > 0 ? 'a' : 'w');
  try {
    let done = offset;
    for await (const block of reply.body) {
      await file.appendFile(block);
      done += block.length;
      onBytes?.(done, Math.max(done, total));
    }
  } finally {
    await file.close();
  }
}
