import { coreError, raceAbort, throwIfAborted, type Cancellable, type HostFiles } from '@winnode/core';
import type SftpClient from 'ssh2-sftp-client';
import { readContent, writeContent } from './file-content.js';
import { noSuchFile, SftpRefusal, type SftpChannel } from './sftp-channel.js';
import type { SftpPool } from './sftp-pool.js';

const reasonByStatus: Readonly<Record<number, string>> = {
  [noSuchFile]: 'the path does not exist',
  // Windows' server also gives this for a file that it cannot delete or rename because a program holds it.
  3: 'access is denied, or the file is in use',
  4: 'the disk is full, or the file is in use or already there',
};

/** `C:\k\a` becomes `/C:/k/a`, the form that Windows' SFTP server itself uses. */
export function toSftpPath(path: string): string {
  return path.replaceAll('\\', '/').replace(/^[a-z]:\//i, '/$&');
}

function ignoreMissing(error: unknown): undefined {
  if (error instanceof SftpRefusal && error.status === noSuchFile) return undefined;
  throw error;
}

// ssh2-sftp-client's mkdir and rmdir take `.winnode` for `./innode`, and drop the status that our errors carry.
async function makeFolder(channel: SftpChannel, path: string): Promise<void> {
  try {
    await channel.request((done) => channel.raw.mkdir(path, done));
  } catch (refusal) {
    const existing = await channel.call((client) => client.stat(path)).catch(ignoreMissing);
    if (!existing?.isDirectory) throw refusal;
  }
}

/** `currentPool` logs in again first if it has to. */
export function createFiles(currentPool: (signal?: AbortSignal) => Promise<SftpPool>): HostFiles {
  async function perform<Result>(
    action: string,
    { signal, bytes = 0 }: Cancellable & { bytes?: number } = {},
    work: (channel: SftpChannel) => Promise<Result>,
  ): Promise<Result> {
    const pool = await currentPool(signal);
    const outcome = pool.use(bytes, (channel) => {
      throwIfAborted(signal);
      return work(channel);
    });
    try {
      return await raceAbort(outcome, signal);
    } catch (error) {
      if (!(error instanceof SftpRefusal)) throw error;
      const { status, message } = error;
      throw coreError('REMOTE_FILE_FAILED', `Cannot ${action}: ${reasonByStatus[status] ?? message}.`, {
        details: { status },
      });
    }
  }

  return {
    write: (path, content, options = {}) =>
      perform(`write ${path}`, { ...options, bytes: content.length }, (channel) =>
        writeContent(channel, toSftpPath(path), content, options),
      ),
    read: (path, options) =>
      perform(`read ${path}`, options, (channel) =>
        readContent(channel, toSftpPath(path), options).catch(ignoreMissing),
      ),
    readRange: (path, { start, length, signal }) =>
      perform(`read ${path}`, { signal }, async (channel) => {
        const options = {
          readStreamOptions: { start, end: start + length - 1 },
        } as SftpClient.TransferOptions;
        const read = channel.call((client) => client.get(toSftpPath(path), undefined, options));
        // For no bytes at all, the library gives an empty array.
        return read.then((bytes) => Buffer.from(bytes as Buffer), ignoreMissing);
      }),
    list: (path, options) =>
      perform(`list ${path}`, options, async (channel) => {
        const entries = await channel.call((client) => client.list(toSftpPath(path))).catch(ignoreMissing);
        return entries?.map(({ name, size, type }) => ({ name, size, isFolder: type === 'd' }));
      }),
    makeFolder: (path, options) =>
      perform(`make the folder ${path}`, options, (channel) => makeFolder(channel, toSftpPath(path))),
    remove: (path, options) =>
      perform(`remove ${path}`, options, async (channel) => {
        await channel.call((client) => client.delete(toSftpPath(path), true));
      }),
    removeFolder: (path, options) =>
      perform(`remove the folder ${path}`, options, (channel) =>
        channel.request((done) => channel.raw.rmdir(toSftpPath(path), done)).catch(ignoreMissing),
      ),
    rename: (from, to, options) =>
      perform(`rename ${from} to ${to}`, options, async (channel) => {
        await channel.call((client) => client.rename(toSftpPath(from), toSftpPath(to)));
      }),
  };
}
