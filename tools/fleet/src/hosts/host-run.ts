import { setMaxListeners } from 'node:events';
import type { ConnectOptions } from '@winnode/connect';
import { coreError, formatDuration, hostLogger, type ChangeOptions, type Host } from '@winnode/core';
import type { CheckedEntry } from '../config/entries.js';
import type { FleetOptions } from '../options.js';
import type { Change, Effect, FileDiff } from '../results.js';
import type { Places } from './places.js';

export interface HostAccess {
  /** Of `parallel`. */
  places: Places;
  connect: (target: string, options: ConnectOptions) => Promise<Host>;
}

/** One host's part in a run: its connection, its deadline and what it has to report. */
export class HostRun {
  nodeName: string | undefined;
  effect: Effect = 'untouched';
  /** Those that have been begun. */
  readonly changes: Change[] = [];
  readonly warnings: string[] = [];
  /** Fields for its result, which a failure keeps. */
  readonly shown: { plan?: { changes: Change[] }; diffs?: FileDiff[] } = {};
  startedAt = Date.now();
  private connection: Host | undefined;
  private freePlace: (() => void) | undefined;
  private deadline = new AbortController();
  private timer: NodeJS.Timeout | undefined;
  private usedMs = 0;
  private runningSince = 0;
  private readonly followParent = (): void => this.stop(this.fleet.signal?.reason);

  constructor(
    readonly entry: CheckedEntry,
    /** Its place in the order given. */
    readonly index: number,
    private readonly fleet: FleetOptions,
    private readonly access: HostAccess,
    /** What `warnOnce` has logged for any host of the run. */
    private readonly logged: Set<string>,
  ) {
    this.nodeName = entry.nodeName;
  }

  /** What to pass to every library call. */
  get options(): ChangeOptions & { signal: AbortSignal } {
    const { logger, onProgress, dryRun } = this.fleet;
    return { logger, onProgress, dryRun, signal: this.deadline.signal };
  }

  get host(): Host {
    if (!this.connection) throw coreError('INTERNAL', 'The host was used before its login.');
    return this.connection;
  }

  /** The user stopped the run, as opposed to this host's time running out. */
  get interrupted(): boolean {
    return this.fleet.signal?.aborted ?? false;
  }

  async start(): Promise<void> {
    this.freePlace = await this.access.places.take(this.fleet.signal);
    this.startedAt = Date.now();
    this.fleet.signal?.addEventListener('abort', this.followParent);
    this.renewDeadline();
  }

  async connect(defaults: ConnectOptions = {}): Promise<void> {
    const { target, ssh } = this.entry;
    this.connection = await this.access.connect(target, { ...defaults, ...ssh, ...this.options });
  }

  /** Hands the connection to the caller, who must then close it. */
  keepOpen(): Host {
    const { host } = this;
    this.connection = undefined;
    return host;
  }

  warn(message: string): void {
    if (this.warnings.includes(message)) return;
    this.warnings.push(message);
    hostLogger(this.fleet.logger, this.entry.target).warn(message);
  }

  /** For what is about the cluster or the settings, and so true of many hosts. Each has it in its result. */
  warnOnce(message: string, forAll = message): void {
    if (!this.warnings.includes(message)) this.warnings.push(message);
    if (!this.logged.has(forAll)) this.fleet.logger?.warn(forAll);
    this.logged.add(forAll);
  }

  showPlan(changes: readonly Change[], { diffs, ...details }: { diffs?: FileDiff[] }): void {
    this.shown.plan = { ...details, changes: [...changes] };
    if (this.fleet.dryRun) this.shown.diffs = diffs;
  }

  note(changes: readonly Change[]): void {
    for (const list of [this.changes, this.shown.plan?.changes ?? []])
      list.push(...changes.filter((change) => !list.some(({ text }) => text === change.text)));
    if (changes.length > 0 && !this.fleet.dryRun && this.effect === 'untouched') this.effect = 'changed';
  }

  /** Waiting for others does not use this host's time. */
  async offTheClock<Result>(wait: () => Promise<Result>): Promise<Result> {
    clearTimeout(this.timer);
    this.usedMs += Date.now() - this.runningSince;
    try {
      return await wait();
    } finally {
      this.startClock();
    }
  }

  /** Gives up its connection and its place for the wait, and has a place again afterwards. */
  standAside(wait: () => Promise<void>): Promise<void> {
    return this.offTheClock(async () => {
      await this.letGo();
      await wait();
      this.freePlace = await this.access.places.take(this.options.signal);
    });
  }

  stop(reason: unknown): void {
    this.deadline.abort(reason);
  }

  /** A rollback needs time of its own, even when the change used it all. */
  renewDeadline(): void {
    clearTimeout(this.timer);
    this.deadline = new AbortController();
    setMaxListeners(0, this.deadline.signal);
    if (this.interrupted) this.followParent();
    this.usedMs = 0;
    this.startClock();
  }

  async end(): Promise<void> {
    clearTimeout(this.timer);
    this.fleet.signal?.removeEventListener('abort', this.followParent);
    this.deadline.abort();
    await this.letGo();
  }

  private async letGo(): Promise<void> {
    const { connection } = this;
    this.connection = undefined;
    try {
      await connection?.close();
    } finally {
      this.freePlace?.();
    }
  }

  private startClock(): void {
    const { timeoutMs } = this.fleet;
    this.runningSince = Date.now();
    if (!timeoutMs) return;
    const expire = (): void =>
      this.stop(coreError('TIMEOUT', `The host did not finish within ${formatDuration(timeoutMs)}.`));
    this.timer = setTimeout(expire, timeoutMs - this.usedMs);
  }
}
