import { coreError, formatDuration, isWinnodeError, printable, type WinnodeError } from '@winnode/core';
import type { ClientErrorExtensions, SFTPWrapper } from 'ssh2';
import SftpClient from 'ssh2-sftp-client';
import { connectError } from '../errors.js';
import { channelRefusal } from './commands.js';
import { connectionLost, type Link } from './link.js';

type Callback<Result> = (error?: Error | null, result?: Result) => void;

export const noSuchFile = 2;

/** The server's answer that it will not do something, as against a failure of the link. */
export class SftpRefusal extends Error {
  readonly status: number;

  constructor(status: number) {
    super(`SFTP status ${status}`);
    this.status = status;
  }
}

function spoiled(): WinnodeError {
  return connectError(
    'SFTP_SPOILED',
    'SFTP cannot start, because the login shell prints text first. A PowerShell profile is the usual cause.',
  );
}

function startFailure(error: Error): Error {
  if (error.message.startsWith('Unable to start subsystem')) {
    return connectError('SFTP_UNAVAILABLE', 'The host refused to start SFTP.');
  }
  // Programs also die at their start while Windows shuts down, so this is worth another look.
  return (
    channelRefusal(error) ??
    coreError('NO_REPLY', `The SFTP server ended as it started (${printable(error.message)}).`, {
      hint: 'Check the Subsystem line in sshd_config, and that `sftp HOST` works.',
    })
  );
}

/** One SFTP session. Every request on it ends: with an answer, a drop, or the stall deadline. */
export class SftpChannel {
  readonly raw: SFTPWrapper;
  readonly client: SftpClient;
  readonly #link: Link;
  readonly #stallTimeoutMs: number;
  #stallTimer: NodeJS.Timeout | undefined;
  #unanswered = 0;
  isOpen = true;

  private constructor(link: Link, raw: SFTPWrapper, stallTimeoutMs: number) {
    this.#link = link;
    this.#stallTimeoutMs = stallTimeoutMs;
    this.raw = raw;
    // Its own connect() would log in a second time, and its default callbacks print.
    this.client = Object.assign(new SftpClient('winnode', {}), { sftp: raw });
    (this.client as unknown as { client: NodeJS.EventEmitter }).client.setMaxListeners(0);
    const onEnd = (): void => {
      this.isOpen = false;
      raw.end();
    };
    raw.on('end', onEnd).on('error', onEnd);
  }

  static async open(link: Link, stallTimeoutMs: number): Promise<SftpChannel> {
    const timer = setTimeout(() => link.drop(() => connectionLost('SFTP did not start')), stallTimeoutMs);
    try {
      return await link.request<SftpChannel>(undefined, (resolve, reject) => {
        link.client.sftp((error: (Error & ClientErrorExtensions) | undefined, raw) => {
          if (!error) resolve(new SftpChannel(link, raw, stallTimeoutMs));
          // ssh2 would go on reading the text as one huge packet.
          else if (error.level === 'sftp-protocol') link.drop(spoiled);
          else reject(startFailure(error));
        });
      });
    } catch (error) {
      // Text that starts outside ASCII reads as a negative length, on which ssh2's parser throws.
      throw isWinnodeError(error) && (error.cause as Error | undefined)?.name === 'TypeError'
        ? spoiled()
        : error;
    } finally {
      clearTimeout(timer);
    }
  }

  async request<Result = void>(send: (done: Callback<Result>) => void): Promise<Result> {
    if (this.#unanswered++ === 0) {
      const reason = `SFTP gave no answer for ${formatDuration(this.#stallTimeoutMs)}`;
      this.#stallTimer = setTimeout(
        () => this.#link.drop(() => connectionLost(reason)),
        this.#stallTimeoutMs,
      );
    }
    try {
      return await this.#link.request<Result>(undefined, (resolve, reject) => {
        const ended = (): void => reject(connectionLost('the SFTP server ended'));
        if (!this.isOpen) return ended();
        send((error, result) => {
          const status = (error as { code?: unknown } | null | undefined)?.code;
          if (!error) resolve(result as Result);
          else if (typeof status === 'number') reject(new SftpRefusal(status));
          // ssh2-sftp-client's stat has its own word for the status.
          else if (status === 'ENOENT') reject(new SftpRefusal(noSuchFile));
          else ended();
        });
      });
    } finally {
      if (--this.#unanswered === 0) clearTimeout(this.#stallTimer);
      else this.#stallTimer?.refresh();
    }
  }

  /** The same guarantees for a call of ssh2-sftp-client. */
  call<Result>(send: (client: SftpClient) => Promise<Result>): Promise<Result> {
    return this.request<Result>((done) => void send(this.client).then((result) => done(null, result), done));
  }
}
