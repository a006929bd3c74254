import { once, setMaxListeners } from 'node:events';
import type { Cluster, KubeNode } from '@winnode/cluster';
import { connect as connectBySsh } from '@winnode/connect';
import { coreError, sha256, sleep } from '@winnode/core';
import { summarizeNode } from '@winnode/node';
import pLimit from 'p-limit';
import type { Context, OperatorLogger } from './context.js';
import { Holds } from './holds.js';
import { fateOf } from './host/fate.js';
import type { Outcome, Shared } from './host/shared.js';
import { Visit } from './host/visit.js';
import { Hosts } from './hosts.js';
import { Inputs, type Input, type InputOptions } from './input.js';
import { Leader } from './leader.js';
import { Members } from './members.js';
import { Metrics } from './metrics.js';
import { finalizer, names } from './resource.js';
import { Schedule } from './schedule.js';
import { serve } from './server.js';
import { Store } from './store.js';

export interface OperatorOptions extends Partial<InputOptions> {
  /** The operator does not close it. */
  cluster: Cluster;
  /** The default is `winnode`. */
  namespace?: string;
  /** HOST:PORT for /healthz, /readyz and /metrics. Without it nothing is served. */
  metricsAddress?: string;
  logger: OperatorLogger;
  /** Stops it. A node that is out of service is brought back first. */
  signal: AbortSignal;
}

/** All of a Node that a visit would judge. Its heartbeats are left out. */
function digestOf(node: KubeNode): string {
  const { uid, ready, cordoned, cordonedFor, kubeletVersion, labels, taints } = summarizeNode(node);
  return sha256(JSON.stringify([uid, ready, cordoned, cordonedFor, kubeletVersion, labels, taints]));
}

class Operator {
  private readonly hosts = new Hosts();
  private readonly visits = new Map<string, { visit: Visit; own: AbortController }>();
  private readonly inputs: Inputs;
  private readonly members: Members;
  private readonly leader: Leader;
  private readonly schedule: Schedule;
  private readonly shared: Shared;
  readonly metrics: Metrics;

  constructor(
    private readonly context: Context,
    options: InputOptions,
  ) {
    const { hosts } = this;
    this.inputs = new Inputs(context, options, (input, before) => this.onInput(input, before));
    this.members = new Members(context, () => this.wakeAll({ onlyNew: true }));
    this.leader = new Leader(this.inputs, hosts, options.resyncMs);
    this.schedule = new Schedule(
      options.resyncMs,
      (name) => this.visit(name),
      () => this.shared.pools.look(() => undefined),
    );
    this.shared = {
      holds: new Holds(context),
      pools: { look: pLimit(1), change: pLimit(1), roll: pLimit(1) },
      connect: options.connect,
      drain: options.drain,
      hostNamed: (name) => hosts.items.get(name),
      fingerprint: () => this.inputs.current?.fingerprint,
      twinOf: (host) => hosts.olderTwinOf(host),
      fateOf: (name) =>
        hosts.items.has(name) ? fateOf(hosts.items.get(name)!, hosts.items.values()) : 'leave',
      onChanged: (action, elapsedMs) => this.metrics.changes.observe({ action }, elapsedMs / 1000),
    };
    this.metrics = new Metrics({
      ownHosts: () => [...hosts.items.values()].filter(({ metadata }) => this.members.owns(metadata.name)),
      isLeading: () => this.leader.isLeading,
      isInputValid: () => this.inputs.isValid,
      isHeld: () => this.shared.holds.holdsFleet(this.inputs.current?.fingerprint ?? ''),
    });
  }

  get isReady(): boolean {
    return this.hosts.synced && this.members.isMember && this.inputs.current !== undefined;
  }

  async run(): Promise<void> {
    const { context, hosts, members, leader, schedule } = this;
    const onWish = (name: string): void => {
      if (this.isReady) schedule.wake(name);
      this.dropIfQueued(name);
      leader.sources.fire();
    };
    const nodes = new Store<string>();
    await Promise.all([
      this.inputs.run(),
      members.run(),
      members.hold(`${names.operator}-leader`, (signal) => leader.lead({ ...context, signal }, members)),
      hosts.run(context, onWish, () => (this.wakeAll({ onlyNew: true }), leader.sources.fire())),
      this.shared.holds.run(() => this.wakeAll()),
      nodes.follow<KubeNode>(context, {
        path: '/api/v1/nodes',
        labelSelector: 'kubernetes.io/os=windows',
        keep: digestOf,
        onChange: (name, now, before) => {
          const host = hosts.ofNode(name);
          if (host === undefined || !nodes.synced || now === before) return;
          schedule.nudge(host);
          this.dropIfQueued(host);
        },
      }),
    ]);
  }

  /** Ends each visit as soon as it has no node out of service. */
  async finishVisits(): Promise<void> {
    const stopped = this.schedule.stop();
    for (; this.visits.size > 0; await sleep(100))
      for (const { visit, own } of this.visits.values())
        if (!visit.isCritical) own.abort(coreError('CANCELLED', 'The operator stops.'));
    await stopped;
  }

  /** A turn in a rollout may be hours away, and news of the host must not wait for it. */
  private dropIfQueued(name: string): void {
    const { visit, own } = this.visits.get(name) ?? {};
    if (visit?.isQueued) own?.abort();
  }

  private onInput(input: Input, before: Input | undefined): void {
    const { parallel = 10, maxUnavailable = 1 } = input.config;
    const { look, change, roll } = this.shared.pools;
    [look.concurrency, change.concurrency, roll.concurrency] = [parallel, parallel, maxUnavailable];
    this.leader.onInput();
    if (input.fingerprint !== before?.fingerprint)
      this.context.logger.child({ input: input.fingerprint }).info('The input is new.');
    // Another key or login may mend a host that failed.
    if (input.fingerprint !== before?.fingerprint || input.login !== before.login) this.wakeAll();
  }

  private wakeAll({ onlyNew = false } = {}): void {
    for (const name of this.hosts.items.keys())
      if (!onlyNew || !this.schedule.has(name)) this.schedule.wake(name, { inLine: true });
  }

  private visit(name: string): Promise<Outcome> | undefined {
    const host = this.hosts.items.get(name);
    const input = this.inputs.current;
    if (!host || !input || !this.isReady || !this.members.owns(name)) return undefined;
    if (host.metadata.deletionTimestamp && !host.metadata.finalizers?.includes(finalizer)) return undefined;
    const own = new AbortController();
    const context = {
      ...this.context,
      logger: this.context.logger.child({ host: name }),
      signal: own.signal,
    };
    const visit = new Visit(context, this.shared, input, host);
    this.visits.set(name, { visit, own });
    return visit.run().then((result) => {
      this.visits.delete(name);
      this.metrics.visits.inc({ result });
      return result;
    });
  }
}

/** One replica. It runs until the signal aborts, and rejects only if it cannot start. */
export async function runOperator(options: OperatorOptions): Promise<void> {
  const {
    cluster,
    namespace = 'winnode',
    logger,
    metricsAddress,
    resyncMs = 5 * 60_000,
    connect = connectBySsh,
  } = options;
  if (!(resyncMs >= 1000)) throw coreError('BAD_INPUT', 'The resync period must be a second or more.');
  // The watches and Leases outlive the caller's signal, until the last node is back in service.
  const background = new AbortController();
  setMaxListeners(0, background.signal);
  const operator = new Operator(
    { cluster, namespace, logger, signal: background.signal },
    { ...options, resyncMs, connect },
  );
  const server =
    metricsAddress === undefined
      ? undefined
      : await serve(metricsAddress, operator.metrics.registry, () => operator.isReady);
  logger.child({ namespace, address: server?.address() }).info('The operator starts.');
  const running = operator.run();
  if (!options.signal.aborted) await once(options.signal, 'abort');
  logger.info('The operator stops.');
  await operator.finishVisits();
  background.abort();
  await running;
  server?.close().closeAllConnections();
}
