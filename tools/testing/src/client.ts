const never = new Promise<never>(() => undefined);

export interface ClientOptions {
  /** Called before each request to a host or the cluster. */
  onOperation?: () => void;
  apiLatencyMs?: () => number;
  leaseForbidden?: boolean;
}

/** One winnode process, as the hosts and the cluster see it. */
export class Client {
  diedAt: number | undefined;
  /** How many outages keep this process alone from the API server. */
  apiOutages = 0;

  constructor(readonly options: ClientOptions = {}) {}

  get dead(): boolean {
    return this.diedAt !== undefined;
  }

  /** What a dead process had already sent still takes effect, but it sends nothing more and hears no answer. */
  async operation<Result>(work: () => Promise<Result>): Promise<Result> {
    if (!this.dead) this.options.onOperation?.();
    if (this.dead) return never;
    try {
      return await work();
    } finally {
      if (this.dead) await never;
    }
  }
}
