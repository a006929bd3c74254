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
import type { Finding } from './plugin.js';
import { examineNetwork, findPlugin, rightsHint, type NetworkStatus } from './inspect.js';

export interface NetworkSetupOptions extends ChangeOptions {
  /** Called before anything is changed, also in a dry run. Throw to change nothing. */
  confirm?: (status: NetworkStatus) => Promise<void> | void;
  /** How long the plugin may go without progress. The default is 10 minutes. */
  readyTimeoutMs?: number;
}

/** `changes` lists what was done. In a dry run, the other fields describe the cluster as it is. */
export interface NetworkSetupResult extends NetworkStatus {
  changed: boolean;
}

const restoreWithinMs = 2 * 60_000;
const healthWithinMs = 2 * 60_000;

async function requireRights(cluster: Cluster, edits: readonly Edit[], signal?: AbortSignal): Promise<void> {
  const missing = await checkAccess(cluster, edits.flatMap(rightsFor), { signal });
  if (missing.length === 0) return;
  const message = `Nothing was changed. The credential may not ${missing.map(describeRight).join(', or ')}.`;
  throw new WinnodeError('API_FORBIDDEN', message, clusterErrors.API_FORBIDDEN).withHint(rightsHint);
}

/** Until `problemIn` finds none. The time starts anew with each sign of progress, as a large cluster takes long. */
async function awaitPlugin(
  cluster: Cluster,
  options: NetworkSetupOptions,
  problemIn: (finding: Finding) => Finding['waiting'],
): Promise<void> {
  const { readyTimeoutMs = 10 * 60_000, signal, onProgress } = options;
  const seen = new Set<string>();
  for (let since = Date.now(); ; await sleep(Math.min(200 + (Date.now() - since) / 10, 3000), signal)) {
    const { problem, final } = problemIn(await findPlugin(await Survey.of(cluster, signal, true))) ?? {};
    if (problem === undefined) return;
    if (final) throw networkError('NETWORK_REFUSED', problem);
    // A message that counts restarts or names new pods would otherwise be progress for ever.
    const kind = problem.replace(/\S*-[a-z0-9]{5}\b|\b\d+(?:[hms]\d*)+\b/g, '');
    if (!seen.has(kind)) {
      seen.add(kind);
      since = Date.now();
      onProgress?.({ type: 'detail', host: 'cluster', step: 'network setup', message: problem });
    } else if (Date.now() - since >= readyTimeoutMs) {
      const message = `The change was not taken up within ${formatDuration(readyTimeoutMs)}. ${problem}`;
      throw networkError('NETWORK_REFUSED', message);
    }
  }
}

const asProblem = (problem: string | undefined): Finding['waiting'] =>
  problem === undefined ? undefined : { problem };

/** An edit that is due again was undone by something else, or dropped by a plugin too old to know the field. */
function notTakenUp({ waiting, obstacles = [], edits = [] }: Finding): Finding['waiting'] {
  return waiting ?? asProblem((obstacles[0] ?? edits[0]?.amendments[0])?.problem);
}

async function awaitHealth(cluster: Cluster, options: NetworkSetupOptions): Promise<void> {
  const readyTimeoutMs = Math.min(options.readyTimeoutMs ?? Infinity, healthWithinMs);
  let last: string | undefined;
  await awaitPlugin(cluster, { ...options, readyTimeoutMs }, ({ unhealthy }) =>
    asProblem((last = unhealthy)),
  ).catch((error: unknown) => {
    if (!isWinnodeError(error, 'NETWORK_REFUSED')) throw error;
    throw networkError('NETWORK_UNSUPPORTED', `Nothing was changed. ${last}`, {
      hint: 'A change that disturbs Linux pods needs a healthy network. Mend or remove the nodes that are down.',
    });
  });
}

function wayBack({ object, restore }: Edit): string {
  return restore
    ? `patch the ${describeObject(object)} with ${JSON.stringify(restore)}`
    : `delete the ${describeObject(object)}`;
}

/** In the order of writing, so that pods restart after their config is back. */
async function restoreAfter(
  cluster: Cluster,
  begun: readonly Edit[],
  failure: unknown,
  options: NetworkSetupOptions,
): Promise<WinnodeError> {
  const error = toWinnodeError(failure);
  if (begun.length === 0) return error;
  const left: string[] = [];
  await withDeadline({ timeoutMs: restoreWithinMs, what: 'Restoring the old values' }, async (signal) => {
    for (const edit of begun) {
      await restoreEdit(cluster, edit, signal).catch((cause: unknown) => {
        left.push(`Not restored: ${wayBack(edit)}. ${messageOf(cause)}`);
      });
    }
  });
  const notes = begun.flatMap(({ amendments }) =>
    amendments.flatMap(({ afterRestore }) => afterRestore ?? []),
  );
  await awaitHealth(cluster, options).catch(() =>
    notes.push('The plugin is not healthy yet. Check its pods.'),
  );
  error.message += `\n${[...(left.length > 0 ? left : ['The old values are back.']), ...notes].join('\n')}`;
  return error;
}

/** Makes the cluster ready for Windows pods. If the plugin refuses, every old value is put back. */
export async function setUpNetwork(
  cluster: Cluster,
  options: NetworkSetupOptions = {},
): Promise<NetworkSetupResult> {
  const { signal } = options;
  const planned = await examineNetwork(cluster, signal);
  const { status, edits, recordEdits, unhealthy } = planned;
  if (!status.canSetUp)
    throw networkError('NETWORK_UNSUPPORTED', status.problems.join('\n'), { hint: status.fix });
  const changed = status.changes.length > 0;
  await requireRights(cluster, [...edits, ...recordEdits], signal);
  await options.confirm?.(status);
  if (options.dryRun || (!changed && status.ready)) return { ...status, changed };

  const disturbs = status.changes.some(({ disturbsLinux }) => disturbsLinux);
  if (disturbs && unhealthy)
    await runStep('cluster', 'wait for a healthy network', options, () => awaitHealth(cluster, options));
  // A person may have taken minutes to answer, and a patch must not undo what somebody did meanwhile.
  if (!isDeepStrictEqual((await examineNetwork(cluster, signal)).edits, edits)) {
    const message =
      "Nothing was changed, because the cluster's network settings have changed since they were read.";
    throw new WinnodeError('API_CONFLICT', message, clusterErrors.API_CONFLICT);
  }
  const begun: Edit[] = [];
  const write = async (list: readonly Edit[]): Promise<void> => {
    for (const edit of list) {
      if (edit.waits) await awaitPlugin(cluster, options, ({ lagging }) => asProblem(lagging));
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
      await awaitPlugin(
        cluster,
        options,
        (found) => notTakenUp(found) ?? asProblem(unhealthy && !disturbs ? undefined : found.unhealthy),
      );
      await write(recordEdits);
    } catch (error) {
      // Going back would disturb Linux pods a second time, which nobody has asked for.
      if (!signal?.aborted) throw await restoreAfter(cluster, begun, error, options);
      const steps = begun.filter(({ restore }) => restore).map(wayBack);
      const back =
        steps.length > 0
          ? ` It will not know the old values. To go back instead, ${steps.join(', and ')}.`
          : '';
      throw toWinnodeError(error).withHint(`The same command finishes the set-up.${back}`);
    }
  });
  return { ...(await examineNetwork(cluster, signal)).status, changes: status.changes, changed };
}
