// Not proper-lockfile: importing it adds signal handlers, which kill a program that embeds us and stops through
// `process.once('SIGTERM')` before it has cleaned up. Earlier releases also share the cache through this marker.
import { rm, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sleep, systemCodeOf, type OperationOptions } from '@winnode/core';

const renewEveryMs = 1000;
const abandonedAfterMs = 10_000;
const pollMs = 100;

async function tryToTake(marker: string): Promise<boolean> {
  try {
    await writeFile(marker, '', { flag: 'wx' });
    return true;
  } catch (error) {
    if (systemCodeOf(error) !== 'EEXIST') throw error;
  }
  const held = await stat(marker).catch(() => undefined);
  if (held && Math.abs(Date.now() - held.mtimeMs) > abandonedAfterMs) await rm(marker, { force: true });
  return false;
}

/** Runs that share a folder, as they do the cache, take turns. A killed run's hold ends by itself. */
export async function holdingFolder<Result>(
  dir: string,
  { signal, logger }: OperationOptions,
  work: () => Promise<Result>,
): Promise<Result> {
  const marker = join(dir, '.fetching');
  for (let polls = 0; !(await tryToTake(marker)); polls++) {
    if (polls === 5) logger?.info(`Waiting for another run that is fetching into ${dir}.`);
    await sleep(pollMs, signal);
  }
  const renewal = setInterval(
    () => void utimes(marker, new Date(), new Date()).catch(() => undefined),
    renewEveryMs,
  );
  try {
    return await work();
  } finally {
    clearInterval(renewal);
    await rm(marker, { force: true });
  }
}
