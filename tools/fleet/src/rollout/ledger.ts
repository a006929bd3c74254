// Where the slots of maxUnavailable are written down: on the cluster's rollout Lease, or else in memory.
import { apiPath, type Cluster, type KubeLease } from '@winnode/cluster';
import { currentRolloutHolder, rolloutLease } from '@winnode/node';
import { z } from 'zod';

const storedSlots = z.object({
  version: z.literal(1),
  /** By node. Each renewal raises `renewals`, and a run that leaves its node out sets `abandoned`. */
  nodes: z.record(
    z.string(),
    z.object({ holder: z.string(), renewals: z.number(), abandoned: z.boolean().optional() }),
  ),
});

export type Entries = z.infer<typeof storedSlots>['nodes'];

export type Entry = Entries[string];

export interface Page {
  entries: Entries;
  /** Changes with each write. */
  version: string | undefined;
  /** A program that holds the whole Lease, through `withRolloutLease`. */
  sole?: { holder: string; renewedAt: string; durationMs: number };
  /** Rejects with API_CONFLICT if another has written since. `takeOver` ends the hold of a dead `sole`. */
  write(entries: Entries, options: { signal: AbortSignal; takeOver?: boolean }): Promise<void>;
}

export type Ledger = (signal: AbortSignal | undefined) => Promise<Page>;

export const lapseMs = 15_000;
const annotation = 'winnode/slots';
// While any slot is held, the Lease has this holder, so that `withRolloutLease` waits.
const sharedHolder = 'winnode, for the nodes in its slots annotation';
const collection = apiPath`/apis/coordination.k8s.io/v1/namespaces/${rolloutLease.namespace}/leases`;
const path = `${collection}/${rolloutLease.name}`;

/** A damaged annotation lists nothing. The nodes that are cordoned count all the same. */
function entriesOf(lease: KubeLease | undefined): Entries {
  try {
    return storedSlots.parse(JSON.parse(lease?.metadata?.annotations?.[annotation] ?? '')).nodes;
  } catch {
    return {};
  }
}

export function leaseLedger(cluster: Cluster): Ledger {
  return async (signal) => {
    const lease = await cluster.get<KubeLease>(path, { signal });
    const { holderIdentity: holder, renewTime = '', leaseDurationSeconds = 15 } = lease?.spec ?? {};
    const isAnothers = Boolean(holder) && holder !== sharedHolder;
    const sole =
      holder && isAnothers && holder !== currentRolloutHolder()
        ? { holder, renewedAt: renewTime, durationMs: leaseDurationSeconds * 1000 }
        : undefined;

    async function write(
      nodes: Entries,
      options: { signal: AbortSignal; takeOver?: boolean },
    ): Promise<void> {
      const now = new Date().toISOString().replace('Z', '000Z');
      const held = Object.values(nodes).some(({ abandoned }) => !abandoned);
      const shared = {
        holderIdentity: held ? sharedHolder : undefined,
        leaseDurationSeconds: lapseMs / 1000,
        acquireTime: holder === sharedHolder ? lease?.spec?.acquireTime : now,
        renewTime: now,
      };
      const annotations = {
        ...lease?.metadata?.annotations,
        [annotation]: JSON.stringify({ version: 1, nodes }),
      };
      const body = {
        metadata: { ...(lease?.metadata ?? rolloutLease), annotations },
        spec: isAnothers && !(sole && options.takeOver) ? lease?.spec : shared,
      };
      if (lease) await cluster.replace(path, body, { signal: options.signal });
      else await cluster.create(collection, body, { signal: options.signal });
    }
    return { entries: entriesOf(lease), version: lease?.metadata?.resourceVersion, sole, write };
  };
}

/** Its one user takes care that writes do not overlap. */
export function memoryLedger(): Ledger {
  let entries: Entries = {};
  const write = (next: Entries): Promise<void> => Promise.resolve(void (entries = next));
  return () => Promise.resolve({ entries, version: undefined, write });
}
