/** How time passes for the simulated machines and control plane. */
export interface Pace {
  /** Something that takes this long in the field. */
  take(ms: number): Promise<void>;
  /** The pause before something that is held up, such as a kubelet without an API server, tries again. */
  beforeRetry(ms: number): Promise<void>;
  /** Whether a client waits for a host or an API server that is down, as the real ones do. */
  readonly ridesOutOutages: boolean;
}

/** Nothing takes time. What is held up waits for the next change and sets no timer, so it keeps no process alive. */
export function instantPace(nextChange: () => Promise<void>): Pace {
  return { take: () => Promise.resolve(), beforeRetry: nextChange, ridesOutOutages: false };
}
