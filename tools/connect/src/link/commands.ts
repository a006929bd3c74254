import {
  coreError,
  raceAbort,
  retry,
  throwIfAborted,
  toWinnodeError,
  type OutputHandlers,
} from '@winnode/core';
import pLimit from 'p-limit';
import type { ClientChannel } from 'ssh2';
import { connectError } from '../errors.js';
import { connectionLost, type Link } from './link.js';

interface Started {
  channel: ClientChannel;
  closed: Promise<number>;
}

// With the four for SFTP, this makes sshd's default MaxSessions.
const maxChannels = 6;
const retriesWhenAlone = 5;

/** ssh2 gives a reason only where the server refused the channel itself, before any request on it. */
export function channelRefusal(error: Error): Error | undefined {
  if (!('reason' in error)) return undefined;
  return connectError('CHANNEL_REFUSED', 'The host refused to open another session.', { cause: error });
}

/** Runs command lines on one link. */
export class Commands {
  readonly #link: Link;
  readonly #limit = pLimit(maxChannels);
  #open = 0;
  #ended = 0;
  #abandoned = 0;

  constructor(link: Link) {
    this.#link = link;
  }

  run(commandLine: string, handlers: OutputHandlers): Promise<number> {
    const outcome = new Promise<number>((resolve, reject) => {
      this.#limit(async () => {
        const { channel, closed } = await this.#start(commandLine, handlers);
        this.#open++;
        try {
          resolve(await raceAbort(closed, handlers.signal));
        } catch (error) {
          reject(toWinnodeError(error));
          await this.#abandon(channel, closed);
        } finally {
          this.#open--;
          this.#ended++;
        }
      }).catch(reject);
    });
    return raceAbort(outcome, handlers.signal);
  }

  /** sshd counts a session until its process ends, which closing the channel does not bring about. */
  async #abandon(channel: ClientChannel, closed: Promise<number>): Promise<void> {
    if (this.#link.isAlive) channel.close();
    if (++this.#abandoned === maxChannels) {
      this.#link.drop(() => connectionLost('every session was held by a command that does not end'));
    }
    await closed.catch(() => undefined);
    this.#abandoned--;
  }

  /** A refused channel has run nothing, so it is safe to ask again once the server may have room. */
  #start(commandLine: string, handlers: OutputHandlers): Promise<Started> {
    const exec = async (): Promise<Started> => {
      throwIfAborted(handlers.signal);
      return this.#link.request<Started>(undefined, (resolve, reject) => {
        this.#link.client.exec(commandLine, (error, channel) => {
          if (!error) resolve({ channel, closed: this.#follow(channel, handlers) });
          else
            reject(
              channelRefusal(error) ?? coreError('NO_REPLY', 'The host could not start its login shell.'),
            );
        });
      });
    };
    let refusals = 0;
    let endedBefore = this.#ended;
    return retry(exec, {
      minTimeout: 200,
      factor: 1,
      signal: handlers.signal,
      shouldRetry: ({ code }) => {
        // A short command can take the free session and end again between two of our tries.
        const othersRan = this.#open > 0 || this.#ended > endedBefore;
        endedBefore = this.#ended;
        refusals = othersRan ? 1 : refusals + 1;
        return code === 'CHANNEL_REFUSED' && refusals <= retriesWhenAlone;
      },
    });
  }

  #follow(channel: ClientChannel, { onStdout, onStderr, backlog, signal }: OutputHandlers): Promise<number> {
    // A paused channel gives the server no more room to send. The link's keepalives go on.
    const streams = [channel, channel.stderr];
    const holdBack = (wait: Promise<unknown> | undefined): void => {
      if (!wait) return;
      const resume = (): void => streams.forEach((stream) => stream.resume());
      streams.forEach((stream) => stream.pause());
      raceAbort(wait, signal).then(resume, resume);
    };
    const closed = this.#link.request<number>(undefined, (resolve, reject) => {
      // An error that escaped into ssh2's parser would end the whole connection.
      const pass = (handler: typeof onStdout) => (chunk: Buffer) => {
        try {
          if (signal?.aborted) return;
          handler?.(chunk);
          holdBack(backlog?.());
        } catch (error) {
          reject(toWinnodeError(error));
        }
      };
      channel.on('data', pass(onStdout)).on('error', (error: Error) => reject(connectionLost(error.message)));
      channel.stderr.on('data', pass(onStderr));
      channel.once('close', (status: unknown) => {
        const settle = (): void =>
          typeof status === 'number'
            ? resolve(status)
            : reject(connectionLost('the command ended with no exit status'));
        if (channel.stderr.readableEnded) settle();
        else channel.stderr.once('end', settle);
      });
      channel.end();
    });
    closed.catch(() => undefined);
    return closed;
  }
}
