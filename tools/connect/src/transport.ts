import type { Duplex } from 'node:stream';
import {
  formatDuration,
  isWinnodeError,
  raceAbort,
  throwIfAborted,
  withDeadline,
  type WinnodeError,
  type Cancellable,
  type HostFiles,
  type OutputHandlers,
  type Transport,
} from '@winnode/core';
import { restate } from './errors.js';
import { Commands } from './link/commands.js';
import { createFiles } from './link/files.js';
import { connectionLost, hostClosed, Link } from './link/link.js';
import { SftpPool } from './link/sftp-pool.js';
import { forwardingFailure } from './login/dial.js';
import { LoginLoop } from './login/login-loop.js';
import { timeoutsOf, type ConnectOptions } from './options.js';
import { resolveRoute, type Hop } from './resolve/route.js';

interface Channels {
  link: Link;
  commands: Commands;
  sftp: SftpPool;
}

/** One login under way, shared by all who wait for it. It stops when the last of them gives up. */
interface PendingLogin {
  loop: LoginLoop;
  controller: AbortController;
  channels: Promise<Channels>;
  waiters: number;
}

function gaveUp(error: WinnodeError, waitedMs: number): WinnodeError {
  return restate(error, { message: `${error.message} Gave up after ${formatDuration(waitedMs)}.` });
}

export class SshTransport implements Transport {
  readonly name: string;
  readonly files: HostFiles = createFiles(async (signal) => (await this.#ready({ signal })).sftp);
  readonly #hops: readonly Hop[];
  #options: ConnectOptions;
  #channels: Channels | undefined;
  #login: PendingLogin | undefined;
  #closed = false;
  /** A refusal that no later operation may provoke again. */
  #finalRefusal: WinnodeError | undefined;

  constructor(name: string, hops: readonly Hop[], options: ConnectOptions) {
    this.name = name;
    this.#hops = hops;
    this.#options = options;
  }

  get connected(): boolean {
    return this.#channels?.link.isAlive ?? false;
  }

  async run(commandLine: string, handlers: OutputHandlers): Promise<number> {
    return (await this.#ready({ signal: handlers.signal })).commands.run(commandLine, handlers);
  }

  /** A connection from the last hop to another server. */
  async forward(host: string, port: number, signal: AbortSignal): Promise<Duplex> {
    const { link } = await this.#ready({ signal });
    return link.request(signal, (resolve, reject) =>
      link.client.forwardOut('127.0.0.1', 0, host, port, (error, channel) => {
        if (error) reject(forwardingFailure(error, `${host}:${port}`, this.name).error);
        else if (signal.aborted) channel.resume().destroy();
        else resolve(channel);
      }),
    );
  }

  async reconnect(options: Cancellable & { timeoutMs?: number; force?: boolean } = {}): Promise<void> {
    if (options.force) this.#channels?.link.drop(() => connectionLost('dropped to log in afresh'));
    await this.#ready(options);
  }

  async close(): Promise<void> {
    this.#closed = true;
    const login = this.#login;
    login?.controller.abort(hostClosed());
    await login?.channels.catch(() => undefined);
    await this.#channels?.link.close();
  }

  async #ready({ signal, timeoutMs }: Cancellable & { timeoutMs?: number }): Promise<Channels> {
    throwIfAborted(signal);
    if (this.#closed) throw hostClosed();
    if (this.#finalRefusal) throw restate(this.#finalRefusal);
    if (this.#channels?.link.isAlive) return this.#channels;
    const login = (this.#login ??= this.#startLogin());
    const deadline = {
      timeoutMs: timeoutMs ?? timeoutsOf(this.#options).reconnectTimeoutMs,
      what: 'The login',
      signal,
    };
    const startedAt = performance.now();
    login.waiters++;
    try {
      for (;;) {
        const answersBefore = login.loop.answers;
        try {
          return await withDeadline(deadline, (limited) => raceAbort(login.channels, limited));
        } catch (error) {
          if (!isWinnodeError(error, 'TIMEOUT')) throw error;
          // Time that the user spends at a prompt is not the host's.
          const wasAsked = login.loop.isAsking || login.loop.answers > answersBefore;
          if (signal?.aborted || !wasAsked) throw gaveUp(login.loop.cause, performance.now() - startedAt);
        }
      }
    } finally {
      if (--login.waiters === 0) {
        login.controller.abort();
        this.#login = undefined;
      }
    }
  }

  #startLogin(): PendingLogin {
    const loop = new LoginLoop(this.name, this.#hops, this.#options);
    const controller = new AbortController();
    const channels = loop.run(controller.signal).then((sessions) => {
      const link = new Link(sessions);
      const sftp = new SftpPool(link, timeoutsOf(this.#options).stallTimeoutMs);
      // A later login belongs to the step that needs it, which reports its own progress.
      this.#options = { ...this.#options, onProgress: undefined };
      return (this.#channels = { link, sftp, commands: new Commands(link) });
    });
    channels.catch((error: unknown) => {
      if (isWinnodeError(error, 'PASSWORD_REFUSED', 'HOST_KEY_CHANGED')) this.#finalRefusal = error;
    });
    return { loop, controller, channels, waiters: 0 };
  }
}

export async function openTransport(target: string, options: ConnectOptions): Promise<Transport> {
  const hops = await raceAbort(resolveRoute(target, options), options.signal);
  const transport = new SshTransport(target, hops, options);
  try {
    await transport.reconnect({ signal: options.signal, timeoutMs: timeoutsOf(options).connectTimeoutMs });
    const fingerprint = hops.at(-1)?.hostKey.fingerprint;
    if (fingerprint) await options.onHostKey?.(fingerprint);
    return transport;
  } catch (error) {
    await transport.close();
    throw error;
  }
}
