import {
  hostLogger,
  isOutcomeUnknown,
  isWinnodeError,
  retry,
  type Host,
  type HostCall,
  type WinnodeError,
} from '@winnode/core';
import aclScript from '../../../powershell/transfer/acl.ps1';
import receiveScript from '../../../powershell/transfer/files-receive.ps1';
import swapScript from '../../../powershell/transfer/files-swap.ps1';
import filesScript from '../../../powershell/transfer/files.ps1';
import type { TransferCache } from './cache.js';
import { chunkBytesFor, packChunk, splitIntoChunks, type Chunk } from './chunks.js';
import type { SourceFile } from './describe.js';
import { errorCatalog, transferError } from './errors.js';
import { isDownloadProgress, type DownloadOrder } from './host-download.js';
import { temporaryPath, type Access, type LayoutFolder } from './layout.js';
import type { TransferOptions } from './options.js';
import { streamChunks, type ReceiveReply, type UploadTerms } from './stream.js';
import { withFilesTurn } from './turn.js';
import { clearUploadFolder, dismissEarlierUploads, removeIfPossible } from './upload-folder.js';

/** Up to this much travels inside the call itself. */
const maxInlineBytes = 64 * 1024;
const maxAttempts = 3;
const slowestBytesPerMs = 20;

export interface Delivery {
  mode: 'apply' | 'stage' | 'commit';
  folders: LayoutFolder[];
  files: (SourceFile & { access: Access })[];
  leftovers: string[];
  keepPrevious: boolean;
  /** The host probably has some of the bytes already. */
  askFirst: boolean;
  /** For those of `files` that the host is to download itself. */
  order?: DownloadOrder;
}

export interface Delivered {
  written: string[];
  sentBytes: number;
  /** An attempt was cut off, and may have written files that the last one found in place. */
  interrupted: boolean;
}

function totalSize(chunks: readonly Chunk[]): number {
  return chunks.reduce((sum, { size }) => sum + size, 0);
}

function callReceive(
  host: Host,
  { mode, folders, files, leftovers, keepPrevious, order }: Delivery,
  chunks: readonly (Chunk & { base64?: string })[],
  upload: UploadTerms | undefined,
  { signal, onUpdate }: Pick<HostCall, 'signal' | 'onUpdate'>,
): Promise<ReceiveReply> {
  const indexes = new Map<SourceFile, number>(files.map((file, index) => [file, index]));
  return host.call<ReceiveReply>({
    scripts: [filesScript, aclScript, swapScript, receiveScript, ...(order?.scripts ?? [])],
    function: 'Receive-Files',
    args: {
      Mode: mode,
      Folders: folders,
      Files: files.map(({ path, sha256, size, access }) => ({
        path,
        sha256,
        size,
        access,
        chunkBytes: chunkBytesFor(size),
      })),
      Chunks: chunks.map(({ id, size, base64, pieces }) => ({
        id,
        size,
        base64,
        pieces: pieces.map(({ file, offset, length }) => ({ file: indexes.get(file), offset, length })),
      })),
      Leftovers: leftovers,
      Upload: upload ?? null,
      KeepPrevious: keepPrevious,
      Downloads: order?.terms,
    },
    lock: 'files',
    secret: order !== undefined || files.some(({ secret }) => secret),
    alone: upload !== undefined,
    timeoutMs: Math.min(
      10 * 60_000 + Math.ceil((totalSize(chunks) + (order?.bytes ?? 0)) / slowestBytesPerMs),
      24 * 3_600_000,
    ),
    errors: errorCatalog,
    onUpdate: (update) =>
      order && isDownloadProgress(update) ? order.onProgress(update) : onUpdate?.(update),
    signal,
  });
}

/** After a failure that running again would not get past, temporary files only take up room. */
async function abandon(host: Host, { files }: Delivery, options: TransferOptions): Promise<void> {
  await dismissEarlierUploads(host, options);
  await removeIfPossible(host, files.map(temporaryPath), options);
  await clearUploadFolder(host, options);
}

/** Gets the files to the host in one exec, and in one more after each drop or damaged chunk. */
export async function deliver(
  host: Host,
  delivery: Delivery,
  options: TransferOptions & { cache: TransferCache },
): Promise<Delivered> {
  const { cache, signal, logger, step = 'transfer' } = options;
  const { order } = delivery;
  const chunks =
    delivery.mode === 'commit'
      ? []
      : splitIntoChunks(delivery.files.filter((file) => !order?.files.has(file)));
  const total = totalSize(chunks);
  const arrived = new Set<Chunk>();
  const damaged = new Set<string>();
  let [done, sentBytes, failures, interrupted] = [0, 0, 0, false];

  const report = (): void => options.onProgress?.({ type: 'bytes', host: host.name, step, done, total });
  const onSent = (chunk: Chunk, packedBytes = 0): void => {
    sentBytes += packedBytes;
    if (arrived.has(chunk)) return;
    arrived.add(chunk);
    done += chunk.size;
    report();
  };
  const pack = (chunk: Chunk): Promise<Buffer> =>
    packChunk(
      chunk,
      cache,
      chunk.pieces.some(({ file }) => damaged.has(file.path)),
    );

  async function sendInline(): Promise<ReceiveReply> {
    const inline = await Promise.all(
      chunks.map(async (chunk) => ({ ...chunk, base64: (await pack(chunk)).toString('base64') })),
    );
    sentBytes += inline.reduce((sum, { base64 }) => sum + base64.length, 0);
    return callReceive(host, delivery, inline, undefined, { signal });
  }

  async function send(resumed: boolean): Promise<string[] | undefined> {
    // A download takes long, so it needs an upload's own exec and its way of being dismissed.
    const reply = await (total <= maxInlineBytes && !order
      ? sendInline()
      : streamChunks(host, {
          chunks,
          totalBytes: total,
          askFirst: delivery.askFirst || resumed || failures > 0,
          receive: (terms, listener) => callReceive(host, delivery, chunks, terms, listener),
          pack,
          compressMsPerByte: ({ key }) => cache.compressMsPerByte(key),
          onSent,
          onSkipped: onSent,
          signal,
        }));
    if (reply.outcome === 'done') return reply.written;
    if (reply.outcome === 'not-downloaded') return void order?.warn(reply.failures);
    if (reply.outcome !== 'damaged')
      throw transferError('UPLOAD_STALLED', 'The host did not find the data that was sent to it.');
    damaged.add(reply.path);
    throw transferError(
      'HASH_MISMATCH',
      `${reply.path} was damaged on its way to the host's disk, so it fails its SHA256.`,
    );
  }

  // The count goes on across drops, each of which starts the retries anew.
  function shouldRetry({ code, message }: WinnodeError): boolean {
    if (!['HASH_MISMATCH', 'UPLOAD_STALLED'].includes(code) || ++failures === maxAttempts) return false;
    hostLogger(logger, host.name).warn(`${message} Sending it again.`);
    return true;
  }

  if (total > 0) report();
  // The cache has the first chunks ready when the host is. A failure comes again in the chunk's turn.
  if (!delivery.askFirst) for (const chunk of chunks.slice(0, 2)) pack(chunk).catch(() => undefined);
  const written = await withFilesTurn(host, options, async ({ resumed }) => {
    try {
      return await retry(() => send(resumed), { minTimeout: 0, shouldRetry });
    } catch (error) {
      if (isOutcomeUnknown(error)) interrupted = true;
      // With HOST_BUSY and LEASE_LOST the temporary files are another run's.
      else if (!signal?.aborted && host.connected && !isWinnodeError(error, 'HOST_BUSY', 'LEASE_LOST'))
        await abandon(host, delivery, options).catch(() => undefined);
      throw error;
    }
  });
  for (const chunk of chunks) onSent(chunk);
  if (written) return { written, sentBytes, interrupted };
  // The host keeps the files that it has verified, and asks for the rest.
  const rest = await deliver(host, { ...delivery, order: undefined, askFirst: true }, options);
  return { ...rest, sentBytes: sentBytes + rest.sentBytes, interrupted: interrupted || rest.interrupted };
}
