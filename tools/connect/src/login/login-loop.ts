import type { Duplex } from 'node:stream';
import {
  abortError,
  formatDuration,
  hostLogger,
  isWinnodeError,
  raceAbort,
  sleep,
  throwIfAborted,
  toWinnodeError,
  withDeadline,
  type WinnodeError,
} from '@winnode/core';
import pRetry, { AbortError } from 'p-retry';
import { connectError } from '../errors.js';
import { timeoutsOf, type ConnectOptions } from '../options.js';
import type { Hop } from '../resolve/route.js';
import { formatAddress } from '../resolve/target.js';
import { scanCertificate } from './certificate-scan.js';
import { bastionDialer, closedEarly, directDialer, reach } from './dial.js';
import { AttemptFailure } from './failure.js';
import { ProxyCommandStream } from './proxy-command.js';
import { Session } from './session.js';

// From 9.8, sshd charges an address 1 s for a connection without a login and 5 s for a refused login, lets the
// debt run down in real time, and shuts the address out at 15 s. These pauses keep it below that.
const backoff = { minTimeout: 100, maxTimeout: 1100, randomize: true };
const maxJitterMs = 400;
const pausesAfterRefusalMs = [1000, 2000, 3000];
const laterPauseAfterRefusalMs = 5000;
const proxyCommandTurnMs = 3000;

/** Tries until it has logged in to every hop. Bastions stay logged in from one attempt to the next. */
export class LoginLoop {
  /** Whether the user is being asked for a secret, and how many they have given. */
  isAsking = false;
  answers = 0;
  readonly #name: string;
  readonly #hops: readonly Hop[];
  readonly #options: ConnectOptions;
  readonly #sessions: Session[] = [];
  readonly #refusalTimes: number[] = [];
  #lastError: WinnodeError | undefined;

  constructor(name: string, hops: readonly Hop[], options: ConnectOptions) {
    this.#name = name;
    this.#hops = hops;
    this.#options = options;
  }

  /** What to report when time runs out. */
  get cause(): WinnodeError {
    return this.#lastError ?? this.#timedOut();
  }

  async run(signal: AbortSignal): Promise<Session[]> {
    try {
      return await pRetry((attempt) => this.#attempt(attempt, signal), {
        ...backoff,
        retries: Infinity,
        signal,
      });
    } catch (error) {
      for (const session of this.#sessions.reverse()) session.destroy();
      throw signal.aborted ? abortError(signal) : error;
    }
  }

  async #attempt(attempt: number, signal: AbortSignal): Promise<Session[]> {
    // At its cap p-retry's delay is fixed, which would keep many hosts in step.
    if (attempt > 4) await sleep(Math.random() * maxJitterMs, signal);
    for (;;) {
      const broken = this.#sessions.findIndex((session) => !session.isAlive);
      if (broken >= 0) for (const session of this.#sessions.splice(broken)) session.destroy();
      const hop = this.#hops[this.#sessions.length];
      if (!hop) return this.#sessions;
      const typesLeft = hop.hostKey.algorithms.length;
      const neededCertificate = hop.hostKey.needsCertificate;
      try {
        await this.#logIn(hop, signal);
      } catch (failure) {
        throwIfAborted(signal);
        const { length } = hop.hostKey.algorithms;
        if (length > 0 && length < typesLeft) continue;
        if (hop.hostKey.needsCertificate && !neededCertificate) continue;
        await this.#consider(failure, signal).catch((error: unknown) => {
          throw new AbortError(toWinnodeError(error));
        });
        if ((failure as AttemptFailure).retry === 'soon') throw failure;
      }
    }
  }

  /** Throws if there is to be no further attempt. */
  async #consider(failure: unknown, signal: AbortSignal): Promise<void> {
    if (!(failure instanceof AttemptFailure)) throw failure;
    const { error, retry, askForMore } = failure;
    if (askForMore) {
      this.isAsking = true;
      const answered = await raceAbort(askForMore(), signal).finally(() => (this.isAsking = false));
      if (answered) return void this.answers++;
    }
    if (retry === 'never') throw error;
    if (retry === 'soon') return this.#report(error);
    const refusals = this.#refusalTimes.push(performance.now());
    const pauseMs = pausesAfterRefusalMs[refusals - 1] ?? laterPauseAfterRefusalMs;
    const waitedMs = performance.now() - (this.#refusalTimes[0] ?? 0);
    if (waitedMs + pauseMs > timeoutsOf(this.#options).loginWaitMs) throw error;
    this.#report(error);
    await sleep(pauseMs + Math.random() * maxJitterMs, signal);
  }

  #report(error: WinnodeError): void {
    const { logger, onProgress } = this.#options;
    const isNews = error.message !== this.#lastError?.message;
    this.#lastError = error;
    const wait = formatDuration(timeoutsOf(this.#options).loginWaitMs);
    const plan =
      error.code === 'LOGIN_REFUSED' ? `Waiting up to ${wait} for the key to arrive.` : 'Waiting for SSH.';
    hostLogger(logger, this.#name).debug(error.message);
    if (isNews)
      onProgress?.({
        type: 'detail',
        host: this.#name,
        step: 'connect',
        message: `${error.message} ${plan}`,
      });
  }

  async #logIn(hop: Hop, outerSignal: AbortSignal): Promise<void> {
    const { logger, loginGate } = this.#options;
    const { attemptTimeoutMs, silenceTimeoutMs } = timeoutsOf(this.#options);
    const logIn = (): Promise<void> =>
      withDeadline(
        { timeoutMs: attemptTimeoutMs, what: 'The login', signal: outerSignal },
        async (signal) => {
          if (hop.hostKey.needsCertificate) await this.#checkCertificate(hop, signal);
          await hop.credentials.readCertificates();
          const session = new Session(hop, await this.#open(hop, signal));
          await session.logIn({ signal, silenceTimeoutMs, logger, loginGate });
          this.#sessions.push(session);
          hostLogger(logger, this.#name).debug(`logged in to ${hop.label} as ${hop.user}.`);
        },
      ).catch((error: unknown) => {
        throw isWinnodeError(error, 'TIMEOUT') ? new AttemptFailure(this.#timedOut(), 'soon') : error;
      });
    if (!loginGate) return logIn();
    if (!hop.proxyCommand) return loginGate.pass(formatAddress(hop), outerSignal, logIn);
    // Only the command knows when it is past its bastion, so a dead host gives up its place after a fixed time.
    const { login } = await loginGate.pass(hop.proxyCommand.template, outerSignal, async () => {
      const started = logIn();
      const turn = { timeoutMs: proxyCommandTurnMs, what: 'The turn' };
      await withDeadline(turn, (signal) => raceAbort(started, signal)).catch(() => undefined);
      return { login: started };
    });
    return login;
  }

  /** Hosts share what a bastion showed, as sshd charges for each connection that ends without a login. */
  async #checkCertificate(hop: Hop, signal: AbortSignal): Promise<void> {
    const cache = hop.isBastion ? this.#options.keyCache : undefined;
    const name = `certificate of ${hop.label}`;
    const shared = cache?.get(name) as ReturnType<typeof scanCertificate> | undefined;
    const seen =
      shared &&
      (await raceAbort(
        shared.catch(() => undefined),
        signal,
      ));
    if (seen && !hop.hostKey.judgeCertificate(seen)) return;
    const scan = this.#open(hop, signal).then((stream) =>
      scanCertificate(stream, signal)
        .catch(() => {
          throwIfAborted(signal);
          throw (stream instanceof ProxyCommandStream && stream.failure(hop.label)) || closedEarly(hop.label);
        })
        .finally(() => stream.destroy()),
    );
    cache?.set(name, scan);
    const refusal = hop.hostKey.judgeCertificate(await scan);
    if (refusal) throw new AttemptFailure(refusal, 'never');
  }

  async #open(hop: Hop, signal: AbortSignal): Promise<Duplex> {
    throwIfAborted(signal);
    if (hop.proxyCommand) return new ProxyCommandStream(hop.proxyCommand.line);
    const bastion = this.#sessions.at(-1);
    return reach(bastion ? bastionDialer(hop, bastion) : directDialer(hop, this.#options.lookup), signal);
  }

  #timedOut(): WinnodeError {
    const hop = this.#hops[this.#sessions.length] ?? this.#hops.at(-1);
    const bastion = this.#sessions.at(-1);
    const way = bastion ? ` through ${bastion.label}` : hop?.proxyCommand ? ' through its ProxyCommand' : '';
    return connectError('CONNECT_TIMEOUT', `The connection to ${hop?.label}${way} timed out.`);
  }
}
