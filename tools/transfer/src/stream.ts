import { randomBytes } from 'node:crypto';
import {
  coreError,
  formatBytes,
  isOutcomeUnknown,
  isWinnodeError,
  sleep,
  withDeadline,
  type Host,
  type HostCall,
} from '@winnode/core';
import type { Chunk } from './chunks.js';
import type { DownloadFailure } from './host-download.js';
import { Pace, type HostReport } from './pace.js';
import { beginUpload, removeIfPossible, uploadPath } from './upload-folder.js';
import { uploadChunks, type Upload } from './upload.js';

/** How long a host call waits for one chunk. It bounds how long a dead run's call can hold the lock. */
const idleMs = 45_000;

export type ReceiveReply =
  | { outcome: 'done'; written: string[] }
  | { outcome: 'damaged'; path: string }
  | { outcome: 'not-downloaded'; failures: DownloadFailure[] }
  | { outcome: 'idle' }
  | { outcome: 'dismissed'; shortage: { neededBytes?: number; freeBytes: number } | null };

export interface UploadTerms {
  session: string;
  idleMs: number;
  listNeeds: boolean;
}

export interface Stream extends Omit<Upload, 'session' | 'neededIds' | 'pace' | 'signal'> {
  /** The host may have some of the bytes, so wait for it to say which chunks it needs. */
  askFirst: boolean;
  receive: (terms: UploadTerms, listener: Pick<HostCall, 'signal' | 'onUpdate'>) => Promise<ReceiveReply>;
  onSkipped: (chunk: Chunk) => void;
  signal?: AbortSignal;
}

async function readNeededIds(host: Host, session: string, signal: AbortSignal): Promise<Set<string>> {
  for (;;) {
    await sleep(50, signal);
    const content = await host.files
      .read(uploadPath(`${session}.needs`), { maxBytes: 16 * 1024 * 1024, signal })
      .catch((error: unknown) => {
        if (!isWinnodeError(error, 'REMOTE_FILE_FAILED')) throw error;
      });
    // The full stop shows that the host has finished writing.
    const text = content?.toString() ?? '';
    if (text.endsWith('.')) return new Set(text.slice(0, -1).split(' '));
  }
}

async function sendNeeded(
  host: Host,
  stream: Stream,
  { session, pace, signal }: Pick<Upload, 'session' | 'pace' | 'signal'>,
): Promise<void> {
  let reading: Promise<Set<string>> | undefined;
  const neededIds = (): Promise<Set<string>> => (reading ??= readNeededIds(host, session, signal));
  const needed = stream.askFirst ? await neededIds() : undefined;
  const chunks: Chunk[] = [];
  for (const chunk of stream.chunks) {
    if (needed?.has(chunk.id) === false) stream.onSkipped(chunk);
    else chunks.push(chunk);
  }
  await uploadChunks(host, { ...stream, chunks, session, neededIds, pace, signal });
}

/** Stops the host call after a failed upload, and finds the best explanation. */
async function explain(
  host: Host,
  failure: unknown,
  running: string,
  receiving: Promise<ReceiveReply>,
  signal: AbortSignal,
): Promise<unknown> {
  if (isOutcomeUnknown(failure) || signal.aborted) return failure;
  await removeIfPossible(host, [running], { signal });
  const reply = await receiving;
  const shortage = reply.outcome === 'dismissed' ? reply.shortage : undefined;
  if (!isWinnodeError(failure, 'REMOTE_FILE_FAILED') || shortage?.neededBytes === undefined) return failure;
  const { neededBytes, freeBytes } = shortage;
  return coreError(
    'DISK_FULL',
    `The files need ${formatBytes(neededBytes)} more on the host's disk, which has ${formatBytes(freeBytes)} free.`,
    { cause: failure },
  );
}

/** One attempt: uploads chunks while a host call unpacks them. Nothing is under way when it settles. */
export async function streamChunks(host: Host, stream: Stream): Promise<ReceiveReply> {
  const session = randomBytes(6).toString('hex');
  const running = uploadPath(`${session}.run`);
  const pace = new Pace(await beginUpload(host, running, stream));
  const onUpdate = (report: unknown): void => pace.noteHost(report as HostReport);

  let sending: Promise<void> | undefined;
  try {
    return await withDeadline(
      { timeoutMs: undefined, what: 'The upload', signal: stream.signal },
      async (signal) => {
        let allSent = false;
        const receiving = (async () => {
          // On a slow link the host may tire of waiting. The next call goes on where that one stopped.
          for (let listNeeds = true; ; listNeeds = false) {
            const nothingToCome = allSent;
            const reply = await stream.receive({ session, idleMs, listNeeds }, { signal, onUpdate });
            if (reply.outcome !== 'idle' || nothingToCome) return reply;
          }
        })();
        sending = sendNeeded(host, stream, { session, pace, signal });
        const first = await Promise.race([receiving, sending.catch((failure: unknown) => ({ failure }))]);
        if (first && 'failure' in first) throw await explain(host, first.failure, running, receiving, signal);
        allSent = true;
        return receiving;
      },
    );
  } finally {
    await sending?.catch(() => undefined);
    if (stream.signal?.aborted && host.connected) {
      await host.files.remove(running, { signal: AbortSignal.timeout(1000) }).catch(() => undefined);
    }
  }
}
