import { createHash, randomUUID } from 'node:crypto';
import { open, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { coreError, isWinnodeError, messageOf, type Cancellable, type Host } from '@winnode/core';
import { unwritable, type PlannedDownload } from './plan.js';

// One read waits for each of its round trips, so several run side by side.
const blockBytes = 256 * 1024;
const blocksInFlight = 8;

/** In order. A block is short or empty where the file has shrunk or gone. */
async function* blocksOf(
  { files }: Host,
  { path, size }: PlannedDownload,
  { signal }: Cancellable,
): AsyncGenerator<Buffer> {
  if (!files.readRange) throw coreError('USAGE', 'A download needs a Host whose files have readRange.');
  const inFlight: Promise<Buffer | undefined>[] = [];
  for (let start = 0; start < size || inFlight.length > 0;) {
    for (; start < size && inFlight.length < blocksInFlight; start += blockBytes) {
      const block = files.readRange(path, { start, length: Math.min(blockBytes, size - start), signal });
      // Its failure is met when its turn comes, if an earlier one has not ended the loop.
      block.catch(() => undefined);
      inFlight.push(block);
    }
    yield (await inFlight.shift()) ?? Buffer.alloc(0);
  }
}

/** Swaps the file in and gives true, or gives false and leaves the old one if the SHA256 differs. */
export async function fetchFile(
  host: Host,
  file: PlannedDownload,
  options: Cancellable & { private?: boolean; onBytes: (bytes: number) => void },
): Promise<boolean> {
  const { localPath } = file;
  const temporary = join(dirname(localPath), `.winnode-${randomUUID()}.tmp`);
  const hash = createHash('sha256');
  try {
    const earlier = file.action === 'replace' ? await stat(localPath) : undefined;
    const handle = await open(temporary, 'wx', options.private || earlier ? 0o600 : 0o666);
    try {
      if (earlier && !options.private) await handle.chmod(earlier.mode & 0o777);
      for await (const block of blocksOf(host, file, options)) {
        hash.update(block);
        await handle.writeFile(block);
        options.onBytes(block.length);
      }
      await handle.sync();
    } finally {
      await handle.close();
    }
    if (hash.digest('hex') !== file.sha256) return false;
    await rename(temporary, localPath);
    return true;
  } catch (cause) {
    throw isWinnodeError(cause) ? cause : unwritable(localPath, messageOf(cause));
  } finally {
    await rm(temporary, { force: true });
  }
}
