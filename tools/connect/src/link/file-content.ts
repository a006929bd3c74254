// Raw requests, since ssh2-sftp-client's put and get wait for each block's answer, and its fast forms take only local
// files. A long call of either would also look like a stall.
import { coreError, formatBytes, throwIfAborted } from '@winnode/core';
import type { Stats } from 'ssh2';
import type { SftpChannel } from './sftp-channel.js';

// Just under three SSH packets, with the request's header. Windows' OpenSSH 7.7 and 8.1 fail a write past 100 KiB.
const preferredWriteBytes = 96 * 1024 - 64;
// What ssh2 sends to any server in one request.
const portableBytes = 31_952;
// A little over the channel's window, so that it is never idle.
const bytesInFlight = 2.5 * 1024 * 1024;

/** ssh2 sends the rest of a longer write only after an answer, when the file would be closed already. */
function writeSize({ raw }: SftpChannel): number {
  return Math.min(preferredWriteBytes, (raw as { _maxWriteLen?: number })._maxWriteLen ?? portableBytes);
}

/** Two round trips beside the data: the open, then the writes with the close right behind them. */
export async function writeContent(
  channel: SftpChannel,
  path: string,
  content: Uint8Array,
  { exclusive, signal }: { exclusive?: boolean; signal?: AbortSignal },
): Promise<void> {
  const { raw } = channel;
  const bytes = Buffer.from(content.buffer, content.byteOffset, content.byteLength);
  const size = writeSize(channel);
  const handle = await channel.request<Buffer>((done) => raw.open(path, exclusive ? 'wx' : 'w', done));
  const inFlight: Promise<void>[] = [];
  let failure: Error | undefined;
  const track = (request: Promise<void>): number =>
    inFlight.push(request.catch((error: Error) => void (failure ??= error)));
  for (let offset = 0; offset < bytes.length && !failure && !signal?.aborted; offset += size) {
    const length = Math.min(size, bytes.length - offset);
    track(channel.request((done) => raw.write(handle, bytes, offset, length, offset, done)));
    if (inFlight.length * size >= bytesInFlight) await inFlight.shift();
  }
  track(channel.request((done) => raw.close(handle, done)));
  await Promise.all(inFlight);
  if (failure) throw failure;
  throwIfAborted(signal);
}

function tooLarge(path: string, maxBytes: number): Error {
  return coreError('OUTPUT_TOO_LARGE', `${path} is larger than the limit of ${formatBytes(maxBytes)}.`);
}

/** One read with the close right behind it. SFTP gives fewer bytes of a disk file than asked only at its end. */
async function readAtOnce(channel: SftpChannel, handle: Buffer, length: number): Promise<Buffer> {
  const bytes = Buffer.alloc(length);
  const [got] = await Promise.all([
    channel.request<number>((done) => channel.raw.read(handle, bytes, 0, length, 0, done)),
    channel.request((done) => channel.raw.close(handle, done)).catch(() => undefined),
  ]);
  return bytes.subarray(0, got);
}

/** The file up to the size that it had when it was opened. A small one takes two round trips. */
export async function readContent(
  channel: SftpChannel,
  path: string,
  { maxBytes, signal }: { maxBytes: number; signal?: AbortSignal },
): Promise<Buffer> {
  const { raw } = channel;
  const handle = await channel.request<Buffer>((done) => raw.open(path, 'r', done));
  if (maxBytes < portableBytes) {
    const bytes = await readAtOnce(channel, handle, maxBytes + 1);
    if (bytes.length > maxBytes) throw tooLarge(path, maxBytes);
    return bytes;
  }
  try {
    const { size } = await channel.request<Stats>((done) => raw.fstat(handle, done));
    if (size > maxBytes) throw tooLarge(path, maxBytes);
    const bytes = Buffer.alloc(size);
    let end = size;
    let next = 0;
    const readBlocks = async (): Promise<void> => {
      while (next < end) {
        let offset = next;
        const blockEnd = (next = Math.min(next + portableBytes, size));
        while (offset < Math.min(blockEnd, end)) {
          throwIfAborted(signal);
          const length = blockEnd - offset;
          const got = await channel.request<number>((done) =>
            raw.read(handle, bytes, offset, length, offset, done),
          );
          if (!got) end = Math.min(end, offset);
          offset += got;
        }
      }
    };
    await Promise.all(
      Array.from({ length: Math.ceil(Math.min(size, bytesInFlight) / portableBytes) }, readBlocks),
    );
    return bytes.subarray(0, end);
  } finally {
    await channel.request((done) => raw.close(handle, done)).catch(() => undefined);
  }
}
