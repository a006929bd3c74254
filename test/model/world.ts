import { isReady, nodePath } from '../../tools/testing/src/cluster/objects.js';
import { Machine } from '../../tools/testing/src/windows/machine.js';
import { World } from '../../tools/testing/src/world.js';
import { pause } from './clock.js';
import type { Random } from './random.js';

/** A world in which things take as long as in the field, watched for how many nodes are out at once. */
export class WatchedWorld extends World {
  readonly refusedKubeletFlags = ['node-lables'];
  readonly log: string[] = [];
  /** Rejects at the first breach of the limit, or when the model is asked for something that it lacks. */
  readonly failed: Promise<never>;
  /** By node: why it is out. */
  readonly out = new Map<string, string>();
  mostOut = 0;
  /** Called before each request to a host or the cluster. */
  onOperation = () => {};
  onNodeOut: (name: string) => void = () => {};
  /** The nodes that have been in service since they last joined. Until then, a node is no loss. */
  readonly #serving = new Set<string>();
  #reject!: (error: Error) => void;

  constructor(
    hostNames: string[],
    readonly limit: number,
    readonly random: Random,
  ) {
    super({ pace: { take: pause, beforeRetry: pause, ridesOutOutages: true } });
    this.failed = new Promise((_, reject) => (this.#reject = reject));
    for (const [index, name] of hostNames.entries()) {
      const number = index + 1;
      const latencyMs = 100 * random.between(2, 8);
      this.machines.set(
        name,
        new Machine(this, { name, number, latencyMs, hasContainers: number % 10 !== 0 }),
      );
    }
  }

  note(text: string) {
    this.log.push(`${new Date().toISOString().slice(11, 22)} ${text}`);
  }

  /** The product may catch what is thrown, so the test hears of it by another way too. */
  override fail(message: string): never {
    const error = new Error(message);
    this.#reject(error);
    throw error;
  }

  /** The invariant. */
  override onNodeChange() {
    for (const [name, machine] of this.machines) {
      const [before, now] = [this.out.get(name), this.#whyOut(machine)];
      if (before === now) continue;
      this.note(`${name} is ${now ? `out: ${now}` : 'no longer out'}`);
      if (now) this.out.set(name, now);
      else this.out.delete(name);
      if (!before) this.onNodeOut(name);
    }
    this.mostOut = Math.max(this.mostOut, this.out.size);
    if (this.out.size <= this.limit) return;
    const names = [...this.out].map(([name, why]) => `${name} (${why})`).join(', ');
    this.#reject(new Error(`${this.out.size} nodes are out, with a limit of ${this.limit}: ${names}.`));
  }

  /** Nothing but winnode cordons a node, stops a service or reboots a machine here. */
  #whyOut({ name, kubelet, power }: Machine): string | undefined {
    const node = this.api.get(nodePath(name));
    if (!node) this.#serving.delete(name);
    else if (isReady(node) && kubelet.healthy && !node.spec.unschedulable) this.#serving.add(name);
    if (!this.#serving.has(name)) return undefined;
    const trouble = power === 'off' ? 'rebooting' : kubelet.running ? 'kubelet unhealthy' : 'kubelet stopped';
    return (
      [node!.spec.unschedulable && 'cordoned', !kubelet.healthy && trouble].filter(Boolean).join(', ') ||
      undefined
    );
  }
}
