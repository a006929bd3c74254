import { isWinnodeError, retry, workFolder, type Cancellable, type Host } from '@winnode/core';
import pLimit from 'p-limit';

/** It exists only while an upload is under way, or after one was interrupted. */
export const uploadFolder = `${workFolder}/upload`;

export function uploadPath(name: string): string {
  return `${uploadFolder}/${name}`;
}

/** Antivirus holds a new file for a moment, and SFTP reports that as it does any other failure. */
export function retryRefused(work: () => Promise<void>, forMs: number, signal?: AbortSignal): Promise<void> {
  return retry(work, {
    minTimeout: 100,
    factor: 1,
    maxRetryTime: forMs,
    signal,
    shouldRetry: ({ code }) => code === 'REMOTE_FILE_FAILED',
  });
}

/** What stays held is for a later run: after a silent drop, the old SFTP server keeps its files open. */
export async function removeIfPossible(
  host: Host,
  paths: readonly string[],
  { signal }: Cancellable,
): Promise<void> {
  const giveUpAt = Date.now() + 3000;
  await pLimit(32).map(paths, (path) =>
    succeeds(retryRefused(() => host.files.remove(path, { signal }), giveUpAt - Date.now(), signal)),
  );
}

/**
 * A host call outlives its connection, and would hold the lock while it waited for chunks that never come.
 * It stops as soon as its .run file is gone. Resolves with whether an earlier upload left anything.
 */
export async function dismissEarlierUploads(host: Host, { signal }: Cancellable): Promise<boolean> {
  const entries = await host.files.list(uploadFolder, { signal });
  const running = entries?.filter(({ name }) => name.endsWith('.run')) ?? [];
  await removeIfPossible(
    host,
    running.map(({ name }) => uploadPath(name)),
    { signal },
  );
  return entries !== undefined;
}

async function succeeds(work: Promise<void>): Promise<boolean> {
  try {
    await work;
    return true;
  } catch (error) {
    if (!isWinnodeError(error, 'REMOTE_FILE_FAILED')) throw error;
    return false;
  }
}

/** Makes the folder and an empty file in it. Gives how long the write took, in milliseconds. */
export async function beginUpload(host: Host, running: string, { signal }: Cancellable): Promise<number> {
  // SFTP serves requests in order, so the write need not wait for the folder.
  const attempt = async (): Promise<number> => {
    const startedAt = performance.now();
    const results = await Promise.allSettled([
      host.files.makeFolder(uploadFolder, { signal }),
      host.files.write(running, new Uint8Array(), { signal }),
    ]);
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    return performance.now() - startedAt;
  };
  return attempt().catch(async (error: unknown) => {
    if (!isWinnodeError(error, 'REMOTE_FILE_FAILED')) throw error;
    await host.files.makeFolder(workFolder, { signal });
    return attempt();
  });
}

export async function clearUploadFolder(host: Host, { signal }: Cancellable): Promise<void> {
  if (await succeeds(host.files.removeFolder(uploadFolder, { signal }))) return;
  const entries = (await host.files.list(uploadFolder, { signal })) ?? [];
  await removeIfPossible(
    host,
    entries.map(({ name }) => uploadPath(name)),
    { signal },
  );
  await succeeds(host.files.removeFolder(uploadFolder, { signal }));
}
