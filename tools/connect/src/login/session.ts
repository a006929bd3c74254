import type { Duplex } from 'node:stream';
import { abortError, formatDuration, type Logger } from '@winnode/core';
import ssh2, { type Client, type ClientErrorExtensions, type NextAuthHandler } from 'ssh2';
import { connectError } from '../errors.js';
import type { Hop } from '../resolve/route.js';
import { algorithmsOf, reviewAlgorithms } from './algorithms.js';
import { Authentication } from './authentication.js';
import { allowCertificates } from './certificate-login.js';
import { closedEarly } from './dial.js';
import { AttemptFailure, quoteWords } from './failure.js';
import type { LoginGate } from './gate.js';
import type { PasswordVerdict } from './password-trials.js';
import { ProxyCommandStream } from './proxy-command.js';

interface LoginOptions {
  signal: AbortSignal;
  silenceTimeoutMs: number;
  logger: Logger | undefined;
  loginGate: LoginGate | undefined;
}

type SshError = Error & ClientErrorExtensions;

const keepalivesBeforeDrop = 5;

/** One SSH connection to one hop. */
export class Session {
  readonly client: Client = new ssh2.Client();
  readonly label: string;
  readonly stream: Duplex;
  /** Resolves with the reason, once. */
  readonly ended: Promise<SshError>;
  isAlive = true;
  readonly #hop: Hop;
  #resolveEnded: (reason: SshError) => void = () => undefined;
  #silenceTimer: NodeJS.Timeout | undefined;

  constructor(hop: Hop, stream: Duplex) {
    this.#hop = hop;
    this.label = hop.label;
    this.stream = stream;
    this.ended = new Promise((resolve) => (this.#resolveEnded = resolve));
    // Never removed: Windows often resets a connection that was already closed.
    this.client.on('error', (error) => {
      // After an agent's error, ssh2 goes on to the next key.
      if (error.level !== 'agent') this.destroy(error);
    });
    this.client.on('end', () => this.destroy()).on('close', () => this.destroy());
  }

  destroy(reason: SshError = new Error('closed by the other side')): void {
    if (!this.isAlive) return;
    this.isAlive = false;
    clearInterval(this.#silenceTimer);
    this.#resolveEnded(reason);
    this.stream.destroy();
  }

  logIn({ signal, silenceTimeoutMs, logger, loginGate }: LoginOptions): Promise<void> {
    const { hostKey, credentials, settings, user } = this.#hop;
    const authentication = new Authentication(this.#hop);
    const keepaliveInterval = silenceTimeoutMs / keepalivesBeforeDrop;
    let shownKey: Buffer | undefined;
    let firstWords: string | undefined;
    return new Promise((resolve, reject) => {
      const fail = (failure: Error): void => {
        signal.removeEventListener('abort', onAbort);
        reject(failure);
        this.destroy(failure);
      };
      const onAbort = (): void => {
        const unanswered = authentication.passwordSent && !credentials.proven;
        fail(unanswered ? this.#unansweredPassword() : abortError(signal));
      };
      signal.addEventListener('abort', onAbort, { once: true });
      void this.ended.then((reason) => fail(this.#explain(reason, authentication, firstWords ?? '')));
      this.client.once('change password', () => fail(authentication.refusal()));
      this.client.once('handshake', (negotiated) => {
        if (shownKey) hostKey.accept(shownKey, logger);
        reviewAlgorithms(settings, negotiated);
        if (credentials.keys.some(({ certificate }) => certificate)) allowCertificates(this.client);
      });
      this.client.once('ready', () => {
        signal.removeEventListener('abort', onAbort);
        credentials.proven = true;
        if (authentication.isKeyOnTrial) this.#hop.keyTrial?.onPassed();
        this.#watchForSilence(keepaliveInterval);
        resolve();
      });
      this.client.connect({
        sock: this.stream,
        username: user,
        readyTimeout: 0,
        keepaliveInterval,
        keepaliveCountMax: Number.MAX_SAFE_INTEGER,
        algorithms: { ...algorithmsOf(settings), serverHostKey: hostKey.algorithms },
        hostVerifier: (key: Buffer): boolean => {
          const refusal = hostKey.judge(key);
          if (refusal) fail(new AttemptFailure(refusal, 'never'));
          else shownKey = key;
          return !refusal;
        },
        authHandler: (methods: string[] | null, _partial: unknown, next: NextAuthHandler): void => {
          const method = authentication.next(methods);
          if (!method) return fail(authentication.refusal());
          const send = (): void => {
            authentication.noteSent(method);
            next(method);
          };
          const { password, proven } = credentials;
          const carriesPassword = method.type === 'password' || method.type === 'keyboard-interactive';
          if (!loginGate || !carriesPassword || password === undefined || proven) return send();
          loginGate
            .tryPassword({ user, password }, () => this.#verdictOn(send, authentication))
            .then((verdict) => verdict === 'withheld' && fail(authentication.withheld()), fail);
        },
      });
      this.stream.once('data', (chunk: Buffer) => (firstWords = chunk.toString('latin1', 0, 200)));
    });
  }

  async #verdictOn(send: () => void, authentication: Authentication): Promise<PasswordVerdict> {
    if (!this.isAlive) return 'unsent';
    const ready = new Promise<void>((resolve) => this.client.once('ready', resolve));
    send();
    await Promise.race([ready, this.ended]);
    if (!authentication.passwordSent) return 'unsent';
    return this.#hop.credentials.proven ? 'accepted' : 'refused';
  }

  /** Any byte is a sign of life. ssh2 counts only a keepalive's answer, which can wait long behind an upload. */
  #watchForSilence(intervalMs: number): void {
    let silentIntervals = 0;
    this.stream.on('data', () => (silentIntervals = 0));
    this.#silenceTimer = setInterval(() => {
      if (++silentIntervals <= keepalivesBeforeDrop) return;
      this.destroy(
        new Error(`no answer to keepalives for ${formatDuration(intervalMs * keepalivesBeforeDrop)}`),
      );
    }, intervalMs);
  }

  #unansweredPassword(): AttemptFailure {
    const message = `The login to ${this.label} ended with no answer to the password.`;
    return new AttemptFailure(connectError('PASSWORD_REFUSED', message), 'never');
  }

  #explain(reason: SshError, authentication: Authentication, firstWords: string): AttemptFailure {
    if (/too many authentication/i.test(reason.message)) return authentication.refusal(true);
    if (authentication.passwordSent && !this.#hop.credentials.proven) return this.#unansweredPassword();
    if (/no matching|protocol version/i.test(reason.message)) {
      const message = `The handshake with ${this.label} failed.${quoteWords(reason.message)}`;
      return new AttemptFailure(
        this.#hop.hostKey.fingerprintMismatch ?? connectError('HANDSHAKE_FAILED', message),
        'never',
      );
    }
    const proxyFailure =
      this.stream instanceof ProxyCommandStream ? this.stream.failure(this.label) : undefined;
    return proxyFailure ?? closedEarly(this.label, firstWords.startsWith('SSH-') ? '' : firstWords);
  }
}
