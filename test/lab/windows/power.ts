// Shutdown, the time spent down, and boot.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { WindowsError } from './errors.js';
import type { Machine } from './machine.js';

export class Power {
  state: 'down' | 'up' | 'stopping' = 'down';
  bootedAt = 0;
  #epoch = newEpoch();
  #cancelScheduled: (() => void) | undefined;
  #waiting: (() => void)[] = [];
  #retired = false;

  constructor(private readonly machine: Machine) {}

  /** Aborted when the machine next goes down. */
  get signal(): AbortSignal {
    return this.#epoch.signal;
  }

  /** A timer that a reboot cancels. So does calling the result. */
  after(ms: number, action: () => void): () => void {
    const cancelled = new AbortController();
    if (!this.#retired)
      void sleep(ms, undefined, { signal: this.signal }).then(
        () => cancelled.signal.aborted || action(),
        () => undefined,
      );
    return () => cancelled.abort();
  }

  /** Never resolves if the machine goes down first. */
  sleep(ms: number): Promise<void> {
    return new Promise((resolve) => this.after(ms, resolve));
  }

  requestReboot(delaySeconds: number): void {
    const { faults, timings, journal } = this.machine;
    if (this.state === 'up' && faults.strikes('shutdown-in-progress')) this.requestReboot(0);
    if (this.state !== 'up') throw new WindowsError(faults.has('late-shutdown') ? 1717 : 1115);
    if (this.#cancelScheduled) throw new WindowsError(1190);
    journal.record('reboot');
    if (faults.has('reboot-drops-reply')) this.machine.options.cutConnections();
    const delay = delaySeconds * timings.shutdownSecond;
    if (delay === 0) this.#beginShutdown(timings.rebootAnswering);
    else
      this.#cancelScheduled = this.after(delay, () =>
        this.#beginShutdown(Math.max(0, timings.rebootAnswering - delay)),
      );
  }

  scheduleDistantReboot(): void {
    this.#cancelScheduled ??= this.after(3_600_000, () => void this.rebootNow());
  }

  abortReboot(): void {
    if (this.state !== 'up') throw new WindowsError(1115);
    if (!this.#cancelScheduled) throw new WindowsError(1116);
    this.#cancelScheduled();
    this.#cancelScheduled = undefined;
  }

  /** Cuts everything at once, and resolves when the machine is up again. */
  rebootNow(): Promise<void> {
    if (this.state === 'up') this.machine.journal.record('reboot');
    const up = new Promise<void>((resolve) => this.#waiting.push(resolve));
    this.#restart();
    return up;
  }

  async boot(): Promise<void> {
    this.state = 'up';
    this.bootedAt = Date.now();
    await this.machine.boot();
    for (const resolve of this.#waiting.splice(0)) resolve();
  }

  /** For good. */
  off(): void {
    this.#retired = true;
    this.#goDown();
    for (const resolve of this.#waiting.splice(0)) resolve();
  }

  #beginShutdown(answeringMs: number): void {
    this.state = 'stopping';
    this.after(answeringMs, () => this.#restart());
  }

  #restart(): void {
    const { faults, timings, journal } = this.machine;
    this.#goDown();
    if (faults.has('never-returns')) return;
    this.after(timings.rebootDown, () => {
      void this.boot();
      journal.record('up');
      if (faults.strikes('reboots-twice')) this.after(timings.rebootAnswering, () => void this.rebootNow());
    });
  }

  #goDown(): void {
    this.state = 'down';
    this.#cancelScheduled = undefined;
    this.#epoch.abort();
    this.#epoch = newEpoch();
    this.machine.halt();
  }
}

function newEpoch(): AbortController {
  const epoch = new AbortController();
  setMaxListeners(0, epoch.signal);
  return epoch;
}
