import { converge, runStep, type Host } from '@winnode/core';
import { applyTransfer, refuseBlockedFolders } from './apply.js';
import { createTransferCache } from './cache.js';
import { describeFiles } from './describe.js';
import { glanceAtFiles } from './glance.js';
import { inspectFiles, type FilesState } from './inspect.js';
import type { TransferOptions, TransferSpec } from './options.js';
import { hasTransferChanges, hasTransferWork, planTransfer, type TransferPlan } from './plan.js';

export interface TransferResult {
  /** In a dry run, whether it would change anything. Clearing leftovers is no change. */
  changed: boolean;
  plan: TransferPlan;
  /** Of file content, after compression. */
  sentBytes: number;
}

/** Makes the host's files and folders match the spec: at most one exec to inspect, and one more if there is work. */
export function transfer(
  host: Host,
  spec: TransferSpec,
  given: TransferOptions = {},
): Promise<TransferResult> {
  const options = { ...given, cache: given.cache ?? createTransferCache() };
  // A dry run has no later call that would find what a glance cannot.
  const inspect = async (): Promise<FilesState> =>
    (options.dryRun ? undefined : await glanceAtFiles(host, spec, options)) ??
    inspectFiles(host, spec, options);
  return runStep(host.name, options.step ?? 'transfer', options, async () => {
    let sentBytes = 0;
    const { plan } = await converge(host, options, {
      async plan() {
        const [files, state] = await Promise.all([describeFiles(spec.files ?? [], options), inspect()]);
        const planned = planTransfer({ files, folders: spec.folders }, state);
        refuseBlockedFolders(planned);
        return planned;
      },
      hasWork: hasTransferWork,
      async apply(planned) {
        sentBytes += (await applyTransfer(host, spec, planned, options)).sentBytes;
      },
    });
    return { changed: hasTransferChanges(plan), plan, sentBytes };
  });
}
