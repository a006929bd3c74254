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
import { fileFunctions } from './file-functions.js';
import type { Link, Machine, ScriptFunctions } from './machine.js';
import { serviceFunctions } from './service-functions.js';
import { featureFunctions, maintenanceFunctions, stateFunctions } from './system-functions.js';

const connectError = errorFactory(errorCatalog);
const retryMs = 2000;
const leaseLifetimeMs = 30_000;

/** A connection to a machine, with the contract of `Host` and no SSH. */
export class FakeHost implements Host, Link {
  readonly files: HostFiles;
  readonly #functions: ScriptFunctions;
  #closed = false;
  #droppedAt = 0;
  readonly #underWay = new Set<(error: Error) => void>();
  #hold: { acquired: Promise<boolean>; users: number } | undefined;

  constructor(
    private readonly machine: Machine,
    private readonly client: Client,
    readonly name: string = machine.name,
  ) {
    const { disk, world } = machine;
    this.#functions = {
      ...fileFunctions(disk),
      ...serviceFunctions(machine),
      ...stateFunctions(machine),
      ...featureFunctions(machine),
      ...maintenanceFunctions(machine),
    };
    const sftp =
      (action: (path: string) => unknown) =>
      (path: string, { signal }: { signal?: AbortSignal } = {}): Promise<never> =>
        this.#send(signal, () => Promise.resolve(action(path) as never));
    const unused = (path: string): Promise<never> =>
      this.#send(undefined, () =>
        world.unsupported(`SFTP on ${path}, which a download or a transfer of more than 64 KB needs`),
      );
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
      read: sftp((path) => {
        const text = disk.read(path);
        return text === null ? undefined : Buffer.from(text);
      }),
      ...{ write: unused, makeFolder: unused, rename: unused },
    };
  }

  async open({ signal, connectTimeoutMs = 30_000 }: ConnectOptions): Promise<this> {
    await this.reconnect({ signal, timeoutMs: connectTimeoutMs });
    return this;
  }

  get connected(): boolean {
    return this.machine.links.has(this);
  }

  drop(): void {
    if (this.machine.links.delete(this)) this.#droppedAt = Date.now();
    for (const reject of this.#underWay) reject(coreError('CONNECTION_LOST', 'The connection was lost.'));
  }

  reconnect({ signal, timeoutMs, force }: Parameters<Host['reconnect']>[0] = {}): Promise<void> {
    if (force) this.drop();
    return this.client.operation(() => this.#logIn(signal, timeoutMs));
  }

  close(): Promise<void> {
    this.#closed = true;
    this.drop();
    return Promise.resolve();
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
        const action = this.#functions[name] ?? machine.world.unsupported(`the PowerShell function ${name}`);
        const result = await machine
          .run(() => action(args as never), lock)
          .catch((error: Error) => {
            if (isWinnodeError(error)) throw error;
            machine.world.fail(`The simulation of ${name} is broken: ${error.stack}`);
          });
        return JSON.parse(JSON.stringify(result ?? null)) as Result;
      }),
    );
  }

  exec(): Promise<number> {
    return this.#send(undefined, () => this.machine.world.unsupported('running your own PowerShell'));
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

  /** The runs count as being on different machines, so none knows another to be dead. */
  async clearDeadLease(): Promise<void> {}

  /** A lease is renewed for as long as its holder lives and is logged in. */
  get leaseHasLapsed(): boolean {
    const silentSince = this.client.diedAt ?? (this.connected && this.#hold ? Infinity : this.#droppedAt);
    return Date.now() - silentSince > leaseLifetimeMs;
  }

  async #acquire({ signal, leaseWaitMs = 15 * 60_000 }: LeaseOptions): Promise<boolean> {
    const { machine } = this;
    const giveUpAt = Date.now() + leaseWaitMs;
    for (let waited = false; Date.now() <= giveUpAt; waited = true) {
      await this.reconnect({ signal });
      const holder = machine.leaseHolder;
      if (!holder || holder === this || holder.leaseHasLapsed) {
        machine.leaseHolder = this;
        return waited;
      }
      await sleep(machine.world.pace.ridesOutOutages ? retryMs : 5, signal);
    }
    throw coreError('HOST_BUSY', 'The host is held by another run.');
  }

  async #logIn(signal: AbortSignal | undefined, timeoutMs = 600_000): Promise<void> {
    const giveUpAt = Date.now() + (this.machine.world.pace.ridesOutOutages ? timeoutMs : 0);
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
        void new Promise<Result>((settle) => settle(work()))
          .then(resolve, reject)
          .finally(() => this.#underWay.delete(reject));
      });
      return raceAbort(answer, signal);
    });
  }
}
