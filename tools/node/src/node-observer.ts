import type { Cluster, KubeNode } from '@winnode/cluster';
import { messageOf, raceAbort, type Logger } from '@winnode/core';
import { getNode, summarizeNode, type NodeSummary } from './summary.js';

// A proxy can hold a stream back, and a dead connection is silent, so a quiet watch is checked now and then.
const checkWatchEveryMs = 10_000;

/** Follows one Node: by a watch while that works, and otherwise by `get`, which is all that a join token may do. */
export class NodeObserver {
  readonly #cluster: Cluster;
  readonly #name: string;
  readonly #logger: Logger | undefined;
  #watch: 'unstarted' | 'live' | 'absent' = 'unstarted';
  #news: { node: KubeNode | undefined } | undefined;
  #wake: (() => void) | undefined;

  constructor(cluster: Cluster, name: string, logger: Logger | undefined) {
    this.#cluster = cluster;
    this.#name = name;
    this.#logger = logger;
  }

  /** What the watch has brought since the last look, or else what the server says now. */
  async look(signal: AbortSignal): Promise<NodeSummary | undefined> {
    const news = this.#news;
    this.#news = undefined;
    return news ? news.node && summarizeNode(news.node) : getNode(this.#cluster, this.#name, { signal });
  }

  /** Waits until another look is due, at most `limitMs`. The first call starts the watch, which ends with its signal. */
  async pause(pollMs: number, limitMs: number, signal: AbortSignal): Promise<void> {
    if (this.#watch === 'unstarted') void this.#follow(signal);
    if (this.#news) return;
    const pauseMs = Math.min(this.#watch === 'live' ? checkWatchEveryMs : pollMs, limitMs);
    let timer: NodeJS.Timeout | undefined;
    const due = new Promise<void>((resolve) => {
      this.#wake = resolve;
      timer = setTimeout(resolve, pauseMs);
    });
    await raceAbort(due, signal).finally(() => clearTimeout(timer));
  }

  async #follow(signal: AbortSignal): Promise<void> {
    this.#watch = 'absent';
    if (!this.#cluster.watch) return;
    const query = { fieldSelector: `metadata.name=${this.#name}` };
    try {
      for await (const event of this.#cluster.watch<KubeNode>('/api/v1/nodes', { query, signal })) {
        const node = event.type === 'LISTED' ? event.items[0] : event.item;
        this.#news = { node: event.type === 'DELETED' ? undefined : node };
        this.#watch = 'live';
        this.#wake?.();
      }
    } catch (error) {
      // A failure that matters to the wait, such as a long outage, meets `get` too.
      if (!signal.aborted)
        this.#logger?.debug(`Polling Node ${this.#name}, as its watch failed. ${messageOf(error)}`);
    }
    this.#watch = 'absent';
    this.#wake?.();
  }
}
