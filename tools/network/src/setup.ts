import { isDeepStrictEqual } from 'node:util';
import { checkAccess, describeRight, errorCatalog as clusterErrors, type Cluster } from '@winnode/cluster';
import {
  formatDuration,
  isWinnodeError,
  messageOf,
  runStep,
  sleep,
  toWinnodeError,
  withDeadline,
  WinnodeError,
  type ChangeOptions,
} from '@winnode/core';
import { applyEdit, describeObject, restoreEdit, rightsFor, type Edit } from './cluster/edits.js';
import { Survey } from './cluster/survey.js';
import { networkError } from './errors.js';
import { examineNetwork, findPlugin, rightsHint, type NetworkStatus } from './inspect.js';

export interface NetworkSetupOptions extends ChangeOptions {
  /** Called before anything is changed, also in a dry run. Throw to change nothing. */
  confirm?: (status: NetworkStatus) => Promise<void> | void;
  /** How long the plugin has to take the changes up. The default is 10 minutes. */
  readyTimeoutMs?: number;
}

/** `changes` lists what was done. In a dry run, the other fields describe the cluster as it is. */
export interface NetworkSetupResult extends NetworkStatus {
  changed: boolean;
}

const restoreWithinMs = 2 * 60_000;

async function requireRights(cluster: Cluster, edits: readonly Edit[], signal?: AbortSignal): Promise<void> {
  const missing = await checkAccess(cluster, edits.flatMap(rightsFor), { signal });
  if (missing.length === 0) return;
  const message = `Nothing was changed. The credential may not ${missing.map(describeRight).join(', or ')}.`;
  throw new WinnodeError('API_FORBIDDEN', message, clusterErrors.API_FORBIDDEN).withHint(rightsHint);
}

async function awaitPlugin(cluster: Cluster, options: NetworkSetupOptions): Promise<void> {
  const { readyTimeoutMs = 10 * 60_000, signal, onProgress } = options;
  const startedAt = Date.now();
  for (let last; ; await sleep(Math.min(200 + (Date.now() - startedAt) / 10, 3000), signal)) {
    const { obstacles = [], edits = [], waiting } = await findPlugin(await Survey.of(cluster, signal, true));
    // An edit that is due again was undone by something else, or dropped by a plugin too old to know the field.
    const problem = (waiting ?? obstacles[0] ?? edits[0]?.amendments[0])?.problem;
    if (problem === undefined) return;
    if (waiting?.final) throw networkError('NETWORK_REFUSED', problem);
    if (Date.now() - startedAt >= readyTimeoutMs) {
      const message = `The change was not taken up within ${formatDuration(readyTimeoutMs)}. ${problem}`;
      throw networkError('NETWORK_REFUSED', message);
    }
    if (problem !== last)
      onProgress?.({ type: 'detail', host: 'cluster', step: 'network setup', message: problem });
    last = problem;
  }
}

/** In the order of writing, so that pods restart after their config is back. */
async function restoreAfter(
  cluster: Cluster,
  begun: readonly Edit[],
  failure: unknown,
): Promise<WinnodeError> {
  const error = toWinnodeError(failure);
  const left: string[] = [];
  await withDeadline({ timeoutMs: restoreWithinMs, what: 'Restoring the old values' }, async (signal) => {
    for (const edit of begun) {
      await restoreEdit(cluster, edit, signal).catch((cause: unknown) => {
        const how = edit.restore ? `patch it with ${JSON.stringify(edit.restore)}` : 'delete it';
        left.push(`The ${describeObject(edit.object)} could not be restored, so ${how}. ${messageOf(cause)}`);
      });
    }
  });
  if (begun.length > 0) error.message += `\n${left.join('\n') || 'The old values are back.'}`;
  return error;
}

/** Makes the cluster ready for Windows pods. If the plugin refuses, every old value is put back. */
export async function setUpNetwork(
  cluster: Cluster,
  options: NetworkSetupOptions = {},
): Promise<NetworkSetupResult> {
  const { signal } = options;
  const planned = await examineNetwork(cluster, signal);
  const { status, edits, recordEdits } = planned;
  if (!status.canSetUp)
    throw networkError('NETWORK_UNSUPPORTED', status.problems.join('\n'), { hint: status.fix });
  const changed = status.changes.length > 0;
  await requireRights(cluster, [...edits, ...recordEdits], signal);
  await options.confirm?.(status);
  if (options.dryRun || (!changed && status.ready)) return { ...status, changed };

  // A person may have taken minutes to answer, and a patch must not undo what somebody did meanwhile.
  if (!isDeepStrictEqual((await examineNetwork(cluster, signal)).edits, edits)) {
    const message =
      "Nothing was changed, because the cluster's network settings have changed since they were read.";
    throw new WinnodeError('API_CONFLICT', message, clusterErrors.API_CONFLICT);
  }
  const begun: Edit[] = [];
  const write = async (list: readonly Edit[]): Promise<void> => {
    for (const edit of list) {
      begun.push(edit);
      await applyEdit(cluster, edit, signal).catch((error: unknown) => {
        if (isWinnodeError(error, 'API_FORBIDDEN', 'API_FAILED')) begun.pop();
        throw error;
      });
    }
  };
  await runStep('cluster', 'network setup', options, async () => {
    try {
      await write(edits);
      await awaitPlugin(cluster, options);
      await write(recordEdits);
    } catch (error) {
      // Going back would disturb Linux pods a second time, which nobody has asked for.
      if (signal?.aborted) throw toWinnodeError(error).withHint('The same command finishes the set-up.');
      throw await restoreAfter(cluster, begun, error);
    }
  });
  return { ...(await examineNetwork(cluster, signal)).status, changes: status.changes, changed };
}
