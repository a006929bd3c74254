// When each host is next visited.
import type { Outcome } from './host/shared.js';
import { pauseAfter } from './trigger.js';

interface Entry {
  timer?: NodeJS.Timeout;
  running?: Promise<void>;
  /** Something happened during the visit. */
  again?: 'wake' | 'nudge';
  failures: number;
  last: Outcome;
}

export class Schedule {
  private readonly entries = new Map<string, Entry>();
  private isStopped = false;

  constructor(
    private readonly resyncMs: number,
    /** It gives nothing for a host that is not this replica's to visit. */
    private readonly visit: (name: string) => Promise<Outcome> | undefined,
  ) {}

  has(name: string): boolean {
    return this.entries.has(name);
  }

  /** For a new input, which may have mended whatever failed. */
  wake(name: string): void {
    const entry = this.entries.get(name) ?? { failures: 0, last: 'done' };
    this.entries.set(name, entry);
    entry.failures = 0;
    if (entry.running) entry.again = 'wake';
    else this.start(name, entry);
  }

  /** For a change in its Node, which a failing change makes itself. */
  nudge(name: string): void {
    const entry = this.entries.get(name);
    if (entry?.running) entry.again ??= 'nudge';
    else if (entry && entry.last !== 'change-failed') this.start(name, entry);
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    for (const { timer } of this.entries.values()) clearTimeout(timer);
    await Promise.all([...this.entries.values()].map(async ({ running }) => running));
  }

  private start(name: string, entry: Entry): void {
    clearTimeout(entry.timer);
    entry.again = undefined;
    const visit = this.isStopped ? undefined : this.visit(name);
    if (!visit) return void this.entries.delete(name);
    entry.running = visit.then((outcome) => {
      const isDue = entry.again === 'wake' || (entry.again === 'nudge' && outcome === 'done');
      Object.assign(entry, {
        running: undefined,
        last: outcome,
        failures: outcome === 'done' ? 0 : entry.failures + 1,
      });
      if (!this.isStopped)
        entry.timer = setTimeout(
          () => this.start(name, entry),
          isDue ? 0 : pauseAfter(entry.failures, this.resyncMs),
        );
    });
  }
}
