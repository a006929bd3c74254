import { coreError, windowsPathKey, type Host } from '@winnode/core';
import { createTransferCache } from './cache.js';
import { deliver, type Delivery } from './deliver.js';
import { openSources } from './describe.js';
import { transferError } from './errors.js';
import { orderDownloads } from './host-download.js';
import { layOut } from './layout.js';
import { sourceChanged } from './local-file.js';
import type { TransferOptions, TransferSpec } from './options.js';
import { byPath, hasTransferWork, type PlannedFile, type TransferPlan } from './plan.js';
import { uploadFolder } from './upload-folder.js';

export interface Applied {
  /** The files that got new content. */
  written: string[];
  /** Of file content, after compression. */
  sentBytes: number;
}

/** The host checks again as it works. This check comes before any byte is sent. */
export function refuseBlockedFolders({ folders }: TransferPlan): void {
  for (const { path, problems } of folders) {
    if (problems.includes('junction'))
      throw transferError('UNSAFE_FOLDER', `${path} is a junction or a link.`);
    if (problems.includes('not-a-folder')) {
      throw transferError('PATH_OCCUPIED', `${path} is a file, where a folder should be.`);
    }
  }
}

function needsContent(planned: PlannedFile | undefined): boolean {
  return planned?.state === 'missing' || planned?.state === 'differs';
}

async function carryOut(
  host: Host,
  { files = [], folders = [] }: TransferSpec,
  plan: TransferPlan | undefined,
  how: Pick<Delivery, 'mode' | 'keepPrevious'>,
  { cache = createTransferCache(), ...rest }: TransferOptions,
): Promise<Applied> {
  const options = { ...rest, cache };
  const layout = layOut(files, folders);
  if (plan && !hasTransferWork(plan)) return { written: [], sentBytes: 0 };
  if (plan) refuseBlockedFolders(plan);
  const plannedFiles = byPath(plan?.files ?? []);
  const planned = (path: string): PlannedFile | undefined => plannedFiles.get(windowsPathKey(path));
  // Until a folder is secured, its owner can change a file that the inspection found right.
  const distrusted = plan?.folders.some(
    ({ problems }) => problems.includes('owner') || problems.includes('acl'),
  );

  const sources = await openSources(files, options);
  const chosen = sources
    .map((file, index) => ({ ...file, access: layout.files[index]!.access }))
    .filter(({ path, sha256, source }) => {
      const entry = planned(path);
      if (plan && !entry) throw coreError('BAD_INPUT', `${path} is in the transfer but not in its plan.`);
      if (entry?.sha256 && entry.sha256 !== sha256)
        throw sourceChanged('path' in source ? source.path : `of ${path}`);
      return distrusted || entry?.state !== 'same';
    });
  const paths = chosen.map(({ path }) => path);
  const expected = paths.filter((path) => !plan || needsContent(planned(path)));
  if (options.dryRun) return { written: expected, sentBytes: 0 };

  const { written, sentBytes, interrupted } = await deliver(
    host,
    {
      ...how,
      folders: layout.folders,
      files: chosen,
      order: how.mode === 'commit' ? undefined : orderDownloads(host, chosen, options),
      leftovers: plan?.leftovers.filter((path) => path !== uploadFolder) ?? [],
      askFirst: paths.some((path) => planned(path)?.staged || !needsContent(planned(path))),
    },
    options,
  );
  const changed = new Set([...written, ...(interrupted ? expected : [])]);
  return { written: paths.filter((path) => changed.has(path)), sentBytes };
}

/**
 * Secures the folders, then sends, verifies and swaps in the files, in one exec. No file is swapped until all
 * are verified. With no plan it sends every file and the host leaves alone those that are right, which suits
 * small content.
 */
export function applyTransfer(
  host: Host,
  spec: TransferSpec,
  plan: TransferPlan | undefined,
  options: TransferOptions = {},
): Promise<Applied> {
  return carryOut(host, spec, plan, { mode: 'apply', keepPrevious: false }, options);
}

/** Secures the folders and leaves a verified copy of each changed file at PATH.winnode-new. */
export function stageFiles(
  host: Host,
  spec: TransferSpec,
  plan: TransferPlan,
  options: TransferOptions = {},
): Promise<Applied> {
  return carryOut(host, spec, plan, { mode: 'stage', keepPrevious: false }, options);
}

export interface CommitOptions extends TransferOptions {
  /** Keep what was there for `restoreFiles`, until `discardPrevious`. A copy from an earlier commit stays. */
  keepPrevious?: boolean;
}

/** Verifies every staged copy again and then swaps them in. It is safe to repeat. */
export async function commitFiles(
  host: Host,
  spec: TransferSpec,
  plan: TransferPlan,
  { keepPrevious = false, ...options }: CommitOptions = {},
): Promise<Pick<Applied, 'written'>> {
  const { written } = await carryOut(host, spec, plan, { mode: 'commit', keepPrevious }, options);
  return { written };
}
