import { mkdir } from 'node:fs/promises';
import {
  coreError,
  hostLogger,
  messageOf,
  normalizeWindowsPath,
  printableLine,
  resumeAfterDrop,
  retry,
  runStep,
  type ChangeOptions,
  type Host,
  type RetryPolicy,
} from '@winnode/core';
import pLimit from 'p-limit';
import { transferError } from '../errors.js';
import { fetchFile } from './fetch-file.js';
import { listRemote, planDownload, unwritable, type DownloadPlan, type PlannedDownload } from './plan.js';

export interface DownloadSpec {
  /** Full paths on the host. A file lands in `to` under its own name, and so do the contents of a folder. */
  sources: readonly string[];
  /** A local folder, which is made as needed. */
  to: string;
  /** What is written is for the local user alone. */
  private?: boolean;
}

export interface DownloadResult {
  /** In a dry run, whether it would change anything. */
  changed: boolean;
  plan: DownloadPlan;
  receivedBytes: number;
}

const step = 'download';
const filesAtOnce = 4;
const afterMismatch: RetryPolicy = {
  retries: 2,
  minTimeout: 0,
  shouldRetry: ({ code }) => code === 'HASH_MISMATCH',
};

/** The sources, each once and in its one spelling. */
export function checkDownloadSpec({ sources, to }: DownloadSpec): string[] {
  if (to === '' || (process.platform !== 'win32' && /^[a-z]:[\\/]/i.test(to))) {
    throw coreError('USAGE', `A download goes to a local folder, and "${to}" is none.`, {
      hint: "Name the host's files as the sources, and a folder of this machine as the destination.",
    });
  }
  return [...new Set(sources.map((source) => normalizeWindowsPath(source, 'The source')))];
}

/** Copies files and folders from the host, leaving out those whose local copy has the same SHA256. */
export function download(
  host: Host,
  spec: DownloadSpec,
  options: ChangeOptions = {},
): Promise<DownloadResult> {
  return runStep(host.name, step, options, async () => {
    const sources = checkDownloadSpec(spec);
    const list = (paths: readonly string[]): ReturnType<typeof listRemote> =>
      resumeAfterDrop(host, options, () => listRemote(host, paths, options));
    const plan = await planDownload(await list(sources), spec.to, options);
    for (const { path, reason } of plan.skipped)
      hostLogger(options.logger, host.name).warn(`${printableLine(path)} is left out, as ${reason}.`);
    const wanted = plan.files.filter(({ action }) => action !== 'none');
    const changed = wanted.length > 0 || plan.folders.length > 0;
    if (options.dryRun) return { changed, plan, receivedBytes: 0 };

    const total = wanted.reduce((sum, { size }) => sum + size, 0);
    let receivedBytes = 0;
    const onBytes = (bytes: number): void => {
      receivedBytes += bytes;
      options.onProgress?.({
        type: 'bytes',
        host: host.name,
        step,
        done: Math.min(receivedBytes, total),
        total,
      });
    };
    const fetchOptions = { signal: options.signal, private: spec.private, onBytes };

    async function fetchVerified(file: PlannedDownload, attempt: number): Promise<void> {
      // The host may have rewritten the file since it was hashed.
      const [now] = attempt > 1 ? await list([file.path]) : [];
      if (now?.kind === 'file') Object.assign(file, { size: now.size, sha256: now.sha256 });
      if (await resumeAfterDrop(host, options, () => fetchFile(host, file, fetchOptions))) return;
      throw transferError(
        'HASH_MISMATCH',
        `${printableLine(file.path)} differed from its SHA256 ${attempt} times.`,
        {
          hint: 'A program may keep rewriting it. Copy it on the host first, and download the copy.',
        },
      );
    }

    for (const folder of plan.folders) {
      await mkdir(folder, { recursive: true, mode: spec.private ? 0o700 : 0o777 }).catch((cause: unknown) => {
        throw unwritable(folder, messageOf(cause));
      });
    }
    // After a failure no file is begun, and those under way end first, so that none leaves a temporary file.
    let failure: Error | undefined;
    await pLimit(filesAtOnce).map(wanted, async (file) => {
      if (failure) return;
      await retry((attempt) => fetchVerified(file, attempt), afterMismatch).catch(
        (error: Error) => (failure ??= error),
      );
    });
    if (failure) throw failure;
    return { changed, plan, receivedBytes };
  });
}
