import { sleep, throwIfAborted, type Host } from '@winnode/core';
import pLimit from 'p-limit';
import { readChunk, type Chunk } from './chunks.js';
import type { Pace } from './pace.js';
import { retryRefused, uploadFolder, uploadPath } from './upload-folder.js';

const mebibyte = 1024 * 1024;
const packedAhead = 4;
const maxWrites = 32;
/** Enough to fill 1 Gbit/s at 20 ms, where a chunk takes four round trips. */
const maxBytesInFlight = 12 * mebibyte;
/** How much may wait on the host's disk for unpacking. */
const maxBacklogBytes = 192 * mebibyte;
/** From the upload's start. A host that is slower to report than this is sent the rest unmeasured. */
const hostReportMs = 3000;
const minHeldBytes = 16 * mebibyte;

export interface Upload {
  session: string;
  chunks: readonly Chunk[];
  /** The unpacked size of the whole transfer. */
  totalBytes: number;
  neededIds: () => Promise<Set<string>>;
  pack: (chunk: Chunk) => Promise<Buffer>;
  compressMsPerByte: (chunk: Chunk) => Promise<number>;
  pace: Pace;
  onSent: (chunk: Chunk, packedBytes: number) => void;
  signal: AbortSignal;
}

interface Parcel {
  chunk: Chunk;
  compressed: boolean;
  bytes: Buffer;
}

/** Each call prepares the next chunk, in the form that the measurements favour by then. */
function createPacker({
  chunks,
  pace,
  pack,
  compressMsPerByte,
  signal,
}: Upload): (chunk: Chunk) => Promise<Parcel> {
  const total = chunks.reduce((sum, { size }) => sum + size, 0);
  const reportDueAt = performance.now() + hostReportMs;
  const inOrder = pLimit(1);
  let left = total;
  const choose = async (chunk: Chunk): Promise<boolean> => {
    // A fast link would carry everything before PowerShell has started, so half waits for the host's first report.
    const held = total - left > Math.max(total / 2, minHeldBytes);
    while (held && !pace.knowsHost && performance.now() < reportDueAt) await sleep(10, signal);
    const compressed = pace.shouldCompress(chunk, left, await compressMsPerByte(chunk));
    left -= chunk.size;
    return compressed;
  };
  return async (chunk) => {
    const compressed = await inOrder(choose, chunk);
    return { chunk, compressed, bytes: await (compressed ? pack(chunk) : readChunk(chunk)) };
  };
}

async function sendParcel(
  host: Host,
  { chunk, compressed, bytes }: Parcel,
  { session, pace, signal }: Upload,
  onWritten: () => void,
): Promise<void> {
  const partial = uploadPath(`${chunk.id}.${session}.part`);
  const whole = uploadPath(`${chunk.id}.${compressed ? 'gz' : 'raw'}`);
  const startedAt = performance.now();
  await host.files.write(partial, bytes, { signal });
  pace.noteWrite(chunk, compressed, bytes.length, startedAt);
  onWritten();
  await retryRefused(() => host.files.rename(partial, whole, { signal }), 10_000, signal);
}

async function waitForUnpacking(host: Host, { neededIds, signal }: Upload): Promise<number> {
  // The host will never take the other chunks, so waiting for those to go would not end.
  const needed = await neededIds();
  for (;;) {
    const entries = (await host.files.list(uploadFolder, { signal })) ?? [];
    const waiting = entries.filter(({ name }) => needed.has(name.replace(/\.(gz|raw)$/, '')));
    const backlog = waiting.reduce((sum, { size }) => sum + size, 0);
    if (backlog <= maxBacklogBytes * 0.75) return backlog;
    await sleep(100, signal);
  }
}

function track(sizes: Map<Promise<unknown>, number>, work: Promise<unknown>, size: number): void {
  const tracked: Promise<unknown> = work.then(() => sizes.delete(tracked));
  sizes.set(tracked, size);
}

/** Sends the chunks in order, several at once, and settles only when no write is under way. */
export async function uploadChunks(host: Host, upload: Upload): Promise<void> {
  const { chunks, signal } = upload;
  const pack = createPacker(upload);
  // What is in flight is lost when the link is cut, so it is held to an eighth of the whole.
  const maxAtRisk = Math.max(upload.totalBytes / 8, mebibyte / 2);
  // A rename waits behind the data on the link. Were its chunk to keep a place meanwhile, the link would run dry.
  const writes = new Map<Promise<unknown>, number>();
  const unfinished = new Map<Promise<unknown>, number>();
  const failures: unknown[] = [];
  const hasRoom = ({ bytes }: Parcel): boolean => {
    const fits = (sizes: typeof writes, limit: number): boolean =>
      [...sizes.values()].reduce((sum, size) => sum + size, bytes.length) <= limit;
    return unfinished.size < maxWrites && fits(writes, maxBytesInFlight) && fits(unfinished, maxAtRisk);
  };
  const startPacking = (chunk: Chunk): Promise<Parcel> => {
    const packing = pack(chunk);
    // It is awaited in its turn, unless the upload has failed by then.
    packing.catch(() => undefined);
    return packing;
  };

  const packing = chunks.slice(0, packedAhead).map(startPacking);
  let backlog = 0;
  try {
    for (const [index, chunk] of chunks.entries()) {
      const parcel = await packing.shift()!;
      const next = chunks[index + packedAhead];
      if (next) packing.push(startPacking(next));
      while (unfinished.size > 0 && !hasRoom(parcel))
        await Promise.race([...writes.keys(), ...unfinished.keys()]);
      if (failures.length > 0) break;
      if (backlog > maxBacklogBytes) backlog = await waitForUnpacking(host, upload);
      throwIfAborted(signal);
      const packedBytes = parcel.bytes.length;
      backlog += packedBytes;
      const written = new Promise<void>((onWritten) => {
        const sent = sendParcel(host, parcel, upload, onWritten)
          .then(() => upload.onSent(chunk, packedBytes))
          .catch((error: unknown) => void failures.push(error))
          .finally(onWritten);
        track(unfinished, sent, packedBytes);
      });
      track(writes, written, packedBytes);
    }
  } finally {
    await Promise.all(unfinished.keys());
  }
  if (failures.length > 0) throw failures[0];
}
