// The replicas. Each holds a Lease of its own, and all derive from those who has which host.
import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { apiPath, withLease, type KubeLease } from '@winnode/cluster';
import { coreError, messageOf, sha256, sleep } from '@winnode/core';
import type { Context } from './context.js';
import { names } from './resource.js';
import { Store } from './store.js';

const prefix = `${names.operator}-replica-`;
const lapseMs = 15_000;
const forever = 2 ** 31 - 1;

/** Rendezvous hashing: a replica that comes or goes moves only its own share. */
export function ownerAmong(replicas: readonly string[], host: string): string | undefined {
  const score = (replica: string): string => sha256(`${replica} ${host}`);
  return replicas.reduce<string | undefined>(
    (best, replica) => (best === undefined || score(replica) > score(best) ? replica : best),
    undefined,
  );
}

export class Members {
  readonly id: string = `${hostname()
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, 50)}-${randomBytes(3).toString('hex')}`;
  private readonly leases = new Store<string>();
  /** By our own clock, since a holder's may be off. */
  private readonly renewedAt = new Map<string, number>();
  private live: string[] = [];
  private holdsOwn = false;

  constructor(
    private readonly context: Context,
    private readonly onChange: () => void,
  ) {}

  get isMember(): boolean {
    return this.live.includes(prefix + this.id);
  }

  /** Two replicas may agree only after some seconds. The host's own lease keeps them apart meanwhile. */
  owns(host: string): boolean {
    return ownerAmong(this.live, host) === prefix + this.id;
  }

  async run(): Promise<void> {
    const timer = setInterval(() => this.count(), 1000);
    await Promise.all([
      this.leases.follow<KubeLease>(this.context, {
        path: this.path(),
        keep: ({ spec }) => (spec?.holderIdentity ? (spec.renewTime ?? '') : ''),
        onChange: (name, now, before) => {
          if (!now) this.renewedAt.delete(name);
          else if (name.startsWith(prefix) && now !== before) this.renewedAt.set(name, performance.now());
          this.count();
        },
      }),
      this.hold(prefix + this.id, async (signal) => {
        // Nobody could renew while the API server was down, so everybody gets the time to do it.
        for (const name of this.renewedAt.keys()) this.renewedAt.set(name, performance.now());
        this.holdsOwn = true;
        await sleep(forever, signal).finally(() => (this.holdsOwn = false));
      }),
    ]);
    clearInterval(timer);
    await this.forget(prefix + this.id, AbortSignal.timeout(5000)).catch(() => undefined);
  }

  /** Runs `work` whenever this replica holds the Lease, until the operator stops. */
  async hold(name: string, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const { cluster, namespace, logger, signal } = this.context;
    const failure = (what: unknown): Error => coreError('LEASE_LOST', `It ${String(what)}.`);
    const options = {
      namespace,
      name,
      holder: this.id,
      waitMs: Infinity,
      signal,
      busyError: failure,
      lostError: failure,
    };
    while (!signal.aborted) {
      // A standby waits on the watch, where withLease would ask every second.
      if (!(await this.isFree(name))) continue;
      await withLease(cluster, options, work).catch((error: unknown) => {
        if (!signal.aborted) logger.warn(`The Lease ${name} is not held. ${messageOf(error)}`);
      });
      await sleep(1000, signal).catch(() => undefined);
    }
  }

  /** For the leader: a killed replica leaves its Lease behind. */
  async forgetDead(signal: AbortSignal): Promise<void> {
    for (const [name, at] of this.renewedAt)
      if (performance.now() - at > 4 * lapseMs) await this.forget(name, signal);
  }

  /** Says no after a pause, or yes once the Lease is unheld or its holder has missed a renewal. */
  private async isFree(name: string): Promise<boolean> {
    const { leases, context } = this;
    const before = leases.items.get(name);
    if (leases.synced && !before) return true;
    await sleep(before ? lapseMs / 3 : 200, context.signal).catch(() => undefined);
    return leases.synced && !context.signal.aborted && leases.items.get(name) === before;
  }

  private async forget(name: string, signal: AbortSignal): Promise<void> {
    await this.context.cluster.delete(this.path() + apiPath`/${name}`, { signal });
  }

  private path(): string {
    return apiPath`/apis/coordination.k8s.io/v1/namespaces/${this.context.namespace}/leases`;
  }

  private count(): void {
    const fresh = [...this.renewedAt]
      .filter(([, at]) => performance.now() - at < lapseMs)
      .map(([name]) => name);
    const live = this.holdsOwn ? fresh.sort() : [];
    if (live.join() === this.live.join()) return;
    this.live = live;
    this.context.logger.info(`Replicas that share the hosts: ${live.length}.`);
    this.onChange();
  }
}
