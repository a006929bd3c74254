// When each host is next visited.
import pLimit from 'p-limit';
import type { Outcome } from './host/shared.js';
import { pauseAfter } from './trigger.js';

interface Entry {
  timer?: NodeJS.Timeout;
  isInLine?: boolean;
  running?: Promise<void>;
  /** Something happened during the visit. */
  again?: 'wake' | 'nudge';
  failures: number;
  last: Outcome;
}

export class Schedule {
  private readonly entries = new Map<string, Entry>();
  /** Resyncs and what concerns all hosts wait here, so that news of one host can pass a thousand of them. */
  private readonly line = pLimit(1);
  private isStopped = false;

  constructor(
    private readonly resyncMs: number,
    /** It gives nothing for a host that is not this replica's to visit. */
    private readonly visit: (name: string) => Promise<Outcome> | undefined,
    /** Resolves once a further host could be looked at. */
    private readonly room: () => Promise<void> = () => Promise.resolve(),
  ) {}

  has(name: string): boolean {
    return this.entries.has(name);
  }

  /** For a new input, which may have mended whatever failed. */
  wake(name: string, { inLine = false } = {}): void {
    const entry = this.entries.get(name) ?? { failures: 0, last: 'done' };
    this.entries.set(name, entry);
    entry.failures = 0;
    if (entry.running) entry.again = 'wake';
    else if (inLine) this.getInLine(name, entry);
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

  private getInLine(name: string, entry: Entry): void {
    if (entry.isInLine) return;
    entry.isInLine = true;
    void this.line(async () => {
      await this.room();
      if (entry.isInLine) this.start(name, entry);
    });
  }

  private start(name: string, entry: Entry): void {
    clearTimeout(entry.timer);
    entry.isInLine = false;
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
          () => (isDue ? this.start(name, entry) : this.getInLine(name, entry)),
          isDue ? 0 : pauseAfter(entry.failures, this.resyncMs),
        );
    });
  }
}
