import { join } from 'node:path';
import { isWinnodeError } from '@winnode/core';
import { openFleet } from '@winnode/fleet';
import { Client } from '../../tools/testing/src/client.js';
import { fakeCluster } from '../../tools/testing/src/cluster/cluster.js';
import { FakeHost } from '../../tools/testing/src/windows/host.js';
import { hostNames, type Call, type Story } from './story.js';
import type { WatchedWorld } from './world.js';

/** A process that keeps one fleet open, and makes calls on it. */
export class Operator {
  readonly client: Client;
  readonly #fleet: ReturnType<typeof openFleet>;
  #interruption = new AbortController();
  #announceDeath!: (nothing: undefined) => void;
  readonly #death = new Promise<undefined>((resolve) => (this.#announceDeath = resolve));

  constructor(
    world: WatchedWorld,
    private readonly story: Story,
    private readonly folder: string,
  ) {
    const client = (this.client = new Client({
      onOperation: () => world.onOperation(),
      apiLatencyMs: () => 10 * world.random.between(1, 5),
      leaseForbidden: story.leaseForbidden,
    }));
    this.#fleet = openFleet({
      cluster: {
        ...fakeCluster(world, client),
        // A watch would tell a dead or cut-off process of changes.
        watch: undefined,
        close: () => world.fail("The caller's own cluster was closed."),
      },
      connect: (target, options) => new FakeHost(world.machine(target), client).open(options),
      maxUnavailable: story.maxUnavailable ?? story.limit,
      ssh: { sshConfig: 'none' },
      cacheDir: join(folder, 'cache'),
    });
  }

  /** Undefined if the process is killed first. A run may fail as a whole, but only with one of winnode's errors. */
  async call({ verb, config: { payload, ...settings }, hosts = hostNames(this.story.size) }: Call) {
    const options = {
      hosts,
      settings,
      payload: join(this.folder, payload),
      signal: this.#interruption.signal,
      ...(verb === 'apply' && { allowDowngrade: true }),
      ...(verb === 'maintain' && { run: { content: 'Install-Updates' } }),
    };
    const result = this.#fleet
      .then((fleet) => fleet[verb](options))
      .catch((error: unknown) => {
        if (!isWinnodeError(error)) throw error;
        return { ok: false, hosts: hosts.map((target) => ({ target, ok: false, error })) };
      });
    return Promise.race([result, this.#death]);
  }

  /** Ctrl-C, for the calls that are under way. */
  interrupt() {
    this.#interruption.abort();
    this.#interruption = new AbortController();
  }

  kill() {
    this.client.diedAt ??= Date.now();
    this.#announceDeath(undefined);
    // This only ends the run's timers. Whatever it does about it reaches nothing.
    this.interrupt();
  }

  async close() {
    await (await this.#fleet).close();
  }
}
