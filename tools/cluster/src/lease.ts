import {
  abortError,
  isWinnodeError,
  messageOf,
  printable,
  sleep,
  withDeadline,
  type OperationOptions,
} from '@winnode/core';
import { retryOnConflict } from './conflict.js';
import { apiPath, type Cluster, type KubeLease } from './types.js';

export interface LeaseOptions extends OperationOptions {
  namespace: string;
  name: string;
  /** The holderIdentity. No two calls may share one. */
  holder: string;
  /** How long to wait for a live holder. The default is not at all. */
  waitMs?: number;
  /** How long the Lease outlives a dead holder. The default is 15. */
  durationSeconds?: number;
  /** What to throw when a live holder keeps the Lease. */
  busyError: (lease: KubeLease) => Error;
  /** What to abort the work with. `what` completes "The Lease ...". */
  lostError: (what: string) => Error;
}

type Claim = LeaseOptions & { cluster: Cluster; collection: string; path: string; durationSeconds: number };

const releaseTimeoutMs = 5000;

const microTime = (): string => new Date().toISOString().replace('Z', '000Z');
const renewEveryMs = ({ durationSeconds }: Claim): number => (durationSeconds * 1000) / 5;
/** As in client-go, the last third of the duration is the work's time to stop. */
const trustedForMs = ({ durationSeconds }: Claim): number => (durationSeconds * 1000 * 2) / 3;
// Others may write the Lease's annotations, so a new resourceVersion is no sign of the holder's life.
const signOfLife = ({ spec }: KubeLease): string => `${spec?.holderIdentity} ${spec?.renewTime}`;

/** False if another write came first. */
async function take(claim: Claim, lease: KubeLease | undefined): Promise<boolean> {
  const { cluster, namespace, name, holder, durationSeconds, signal } = claim;
  const now = microTime();
  const spec = {
    holderIdentity: holder,
    leaseDurationSeconds: durationSeconds,
    acquireTime: now,
    renewTime: now,
  };
  try {
    if (lease) await cluster.replace(claim.path, { ...lease, spec }, { signal });
    else await cluster.create(claim.collection, { metadata: { namespace, name }, spec }, { signal });
    return true;
  } catch (error) {
    if (isWinnodeError(error, 'API_CONFLICT')) return false;
    throw error;
  }
}

/**
 * Gives the time just before the write that took the Lease. A holder is dead once its Lease has stood still
 * for its duration on our own clock, as its clock may be off.
 */
async function acquire(claim: Claim): Promise<number> {
  const { cluster, name, holder, waitMs = 0, logger, signal } = claim;
  const startedAt = performance.now();
  let seen: { lease: KubeLease; at: number } | undefined;

  function isHeldByAnother(lease: KubeLease): boolean {
    const { holderIdentity, leaseDurationSeconds = claim.durationSeconds } = lease.spec ?? {};
    if (!holderIdentity || holderIdentity === holder) return false;
    const now = performance.now();
    if (!seen) logger?.info(`The Lease ${name} is held by ${printable(holderIdentity)}. Waiting.`);
    if (!seen || signOfLife(seen.lease) !== signOfLife(lease)) {
      if (seen && now - startedAt >= waitMs) throw claim.busyError(lease);
      seen = { lease, at: now };
    }
    return now - seen.at < leaseDurationSeconds * 1000;
  }

  try {
    for (;;) {
      const lease = await cluster.get<KubeLease>(claim.path, { signal });
      const sentAt = performance.now();
      const taken = !(lease && isHeldByAnother(lease)) && (await take(claim, lease));
      // A write that sat out an outage has used up the hold that it gives, so it is made again.
      if (taken && performance.now() - sentAt < trustedForMs(claim) / 2) return sentAt;
      await sleep(Math.min(Math.max((performance.now() - startedAt) / 10, 100), 1000), signal);
    }
  } catch (error) {
    if (!signal?.aborted) throw error;
    const reason = abortError(signal);
    throw seen && reason.code === 'TIMEOUT' ? claim.busyError(seen.lease) : reason;
  }
}

/** False if the Lease is no longer ours. */
function rewrite({ cluster, path, holder }: Claim, change: object, signal: AbortSignal): Promise<boolean> {
  return retryOnConflict(async () => {
    const lease = await cluster.get<KubeLease>(path, { signal });
    if (lease?.spec?.holderIdentity !== holder) return false;
    await cluster.replace(path, { ...lease, spec: { ...lease.spec, ...change } }, { signal });
    return true;
  });
}

/** Renews until `signal` aborts. It goes on after a lapse, so that the work's clean-up is covered if it can be. */
async function keep(
  claim: Claim,
  takenAt: number,
  lose: (what: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const lapseAfter = (sentAt: number): NodeJS.Timeout =>
    setTimeout(lose, sentAt + trustedForMs(claim) - performance.now(), 'could not be renewed in time');
  const attempt = { timeoutMs: trustedForMs(claim) / 2, what: 'The renewal', signal };
  let sentAt = takenAt;
  let lapse = lapseAfter(sentAt);
  while (!signal.aborted) {
    try {
      await sleep(Math.max(sentAt + renewEveryMs(claim) - performance.now(), 0), signal);
      sentAt = performance.now();
      if (!(await withDeadline(attempt, (own) => rewrite(claim, { renewTime: microTime() }, own)))) {
        lose('was taken over or deleted');
        break;
      }
      clearTimeout(lapse);
      lapse = lapseAfter(sentAt);
    } catch (error) {
      if (!signal.aborted) claim.logger?.warn(`Could not renew the Lease ${claim.name}. ${messageOf(error)}`);
    }
  }
  clearTimeout(lapse);
}

/**
 * Holds a Lease while `work` runs, and leaves its metadata alone. The work's signal aborts when the Lease is
 * lost, and when renewals have failed for so long that another could soon take it.
 */
export async function withLease<Result>(
  cluster: Cluster,
  options: LeaseOptions,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const { namespace, name, durationSeconds = 15, logger, signal } = options;
  const collection = apiPath`/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`;
  const claim = { ...options, cluster, durationSeconds, collection, path: collection + apiPath`/${name}` };
  const takenAt = await acquire(claim);

  const working = new AbortController();
  const follow = (): void => working.abort(signal?.reason);
  signal?.addEventListener('abort', follow, { once: true });
  if (signal?.aborted) follow();
  // Renewal goes on after an interrupt, until the work has finished cleaning up.
  const finished = new AbortController();
  const renewal = keep(claim, takenAt, (what) => working.abort(options.lostError(what)), finished.signal);
  try {
    return await withDeadline({ timeoutMs: undefined, what: 'The work', signal: working.signal }, work);
  } finally {
    signal?.removeEventListener('abort', follow);
    finished.abort();
    await renewal;
    await withDeadline({ timeoutMs: releaseTimeoutMs, what: 'The release' }, (own) =>
      rewrite(claim, { holderIdentity: null }, own),
    ).catch((error: unknown) => logger?.warn(`The Lease ${name} is left to expire. ${messageOf(error)}`));
  }
}
