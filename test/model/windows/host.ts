import { errorCatalog, type ConnectOptions } from '@winnode/connect';
import {
  coreError,
  errorFactory,
  isWinnodeError,
  lockFolder,
  raceAbort,
  sleep,
  throwIfAborted,
  withDeadline,
  type Host,
  type HostCall,
  type HostFiles,
  type LeaseOptions,
} from '@winnode/core';
import type { Client } from '../client.js';
import type { Machine } from './machine.js';

const connectError = errorFactory(errorCatalog);
const retryMs = 2000;
const leaseLifetimeMs = 30_000;

/** A connection to a machine, with the contract of `Host` and no SSH. */
export class FakeHost implements Host {
  readonly name: string;
  readonly files: HostFiles;
  #closed = false;
  #droppedAt = 0;
  readonly #underWay = new Set<(error: Error) => void>();
  #hold: { acquired: Promise<boolean>; users: number } | undefined;

  constructor(
    private readonly machine: Machine,
    private readonly client: Client,
  ) {
    this.name = machine.name;
    const { disk, world } = machine;
    const sftp =
      (action: (path: string) => unknown) =>
      (path: string, { signal }: { signal?: AbortSignal } = {}): Promise<never> =>
        this.#send(signal, async () => action(path) as never);
    const unused = () => world.fail('The model takes files inline only.');
    this.files = {
      list: sftp((folder) => {
        if (!disk.has(folder)) return undefined;
        const names = disk.below(folder).map((path) => path.slice(folder.length + 1));
        return names
          .filter((name) => !name.includes('\\'))
          .map((name) => ({ name, size: 0, isFolder: disk.folders.has(`${folder}\\${name}`) }));
      }),
      remove: sftp((path) => disk.remove(path)),
      removeFolder: sftp((path) => {
        if (disk.below(path).length > 0) throw coreError('REMOTE_FILE_FAILED', `${path} is not empty.`);
        disk.remove(path);
      }),
      ...{ read: unused, write: unused, makeFolder: unused, rename: unused },
    };
  }

  static async connect(
    machine: Machine,
    client: Client,
    { signal, connectTimeoutMs = 30_000 }: ConnectOptions,
  ) {
    const host = new FakeHost(machine, client);
    await host.reconnect({ signal, timeoutMs: connectTimeoutMs });
    return host;
  }

  get connected(): boolean {
    return this.machine.links.has(this);
  }

  drop() {
    if (this.machine.links.delete(this)) this.#droppedAt = Date.now();
    for (const reject of this.#underWay) reject(coreError('CONNECTION_LOST', 'The connection was lost.'));
  }

  reconnect({ signal, timeoutMs, force }: Parameters<Host['reconnect']>[0] = {}): Promise<void> {
    if (force) this.drop();
    return this.client.operation(() => this.#logIn(signal, timeoutMs));
  }

  async close() {
    this.#closed = true;
    this.drop();
  }

  call<Result>({ function: name, args = {}, lock, signal, timeoutMs = 120_000 }: HostCall): Promise<Result> {
    const { machine } = this;
    return withDeadline({ timeoutMs: 2 * timeoutMs, what: name, signal }, (limited) =>
      this.#send(limited, async () => {
        if (lock && this.#hold && machine.leaseHolder !== this)
          throw coreError('LEASE_LOST', 'Another run took the host over.');
        if (lock) {
          machine.disk.folders.add(lockFolder);
          machine.disk.write(`${lockFolder}\\${lock}.lock`, '');
        }
        const result = await machine.run(name, args, lock).catch((error: Error) => {
          if (isWinnodeError(error)) throw error;
          machine.world.fail(`The model's ${name} is broken: ${error.stack}`);
        });
        return JSON.parse(JSON.stringify(result ?? null));
      }),
    );
  }

  exec(): never {
    return this.machine.world.fail("The model runs no user's PowerShell.");
  }

  async withLease<Result>(
    options: LeaseOptions,
    work: (waited: boolean) => Promise<Result>,
  ): Promise<Result> {
    const outermost = !this.#hold;
    const hold = (this.#hold ??= { acquired: this.#acquire(options), users: 0 });
    hold.users++;
    try {
      return await work((await hold.acquired) && outermost);
    } finally {
      if (--hold.users === 0) {
        this.#hold = undefined;
        if (this.connected && !this.client.dead && this.machine.leaseHolder === this)
          this.machine.leaseHolder = undefined;
      }
    }
  }

  /** The model's runs are on different machines, so none knows another to be dead. */
  async clearDeadLease() {}

  /** A lease is renewed for as long as its holder lives and is logged in. */
  get #leaseHasLapsed(): boolean {
    const silentSince = this.client.diedAt ?? (this.connected && this.#hold ? Infinity : this.#droppedAt);
    return Date.now() - silentSince > leaseLifetimeMs;
  }

  async #acquire({ signal, leaseWaitMs = 15 * 60_000 }: LeaseOptions): Promise<boolean> {
    const { machine } = this;
    const giveUpAt = Date.now() + leaseWaitMs;
    for (let waited = false; Date.now() <= giveUpAt; waited = true) {
      await this.reconnect({ signal });
      const holder = machine.leaseHolder;
      if (!holder || holder === this || holder.#leaseHasLapsed) {
        machine.leaseHolder = this;
        return waited;
      }
      await sleep(retryMs, signal);
    }
    throw coreError('HOST_BUSY', 'The host is held by another run.');
  }

  async #logIn(signal: AbortSignal | undefined, timeoutMs = 600_000) {
    const giveUpAt = Date.now() + timeoutMs;
    for (;;) {
      throwIfAborted(signal);
      if (this.#closed) throw connectError('HOST_CLOSED', 'The connection was closed.');
      if (this.machine.reachable) return void this.machine.links.add(this);
      if (Date.now() >= giveUpAt) throw connectError('CONNECT_TIMEOUT', `${this.name} did not answer.`);
      await sleep(retryMs, signal);
    }
  }

  #send<Result>(signal: AbortSignal | undefined, work: () => Promise<Result>): Promise<Result> {
    return this.client.operation(async () => {
      await this.#logIn(signal);
      const answer = new Promise<Result>((resolve, reject) => {
        if (this.client.dead) return;
        this.#underWay.add(reject);
        void work()
          .then(resolve, reject)
          .finally(() => this.#underWay.delete(reject));
      });
      return raceAbort(answer, signal);
    });
  }
}
