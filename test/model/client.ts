import type { World } from './world.js';

const never = new Promise<never>(() => undefined);

/** One winnode process, as the hosts and the cluster see it. */
export class Client {
  /** By the virtual clock. */
  diedAt: number | undefined;
  /** How many outages keep this process alone from the API server. */
  apiOutages = 0;

  constructor(readonly world: World) {}

  get dead(): boolean {
    return this.diedAt !== undefined;
  }

  /** What a dead process had already sent still takes effect, but it sends nothing more and hears no answer. */
  async operation<Result>(work: () => Promise<Result>): Promise<Result> {
    if (!this.dead) this.world.onOperation();
    if (this.dead) return never;
    try {
      return await work();
    } finally {
      if (this.dead) await never;
    }
  }
}
