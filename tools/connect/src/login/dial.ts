import { connect, isIP, type LookupFunction } from 'node:net';
import type { Duplex } from 'node:stream';
import { abortError, messageOf, systemCodeOf } from '@winnode/core';
import type { Client } from 'ssh2';
import { connectError } from '../errors.js';
import type { Hop } from '../resolve/route.js';
import { AttemptFailure, capitalize, quoteWords } from './failure.js';

export interface Bastion {
  client: Client;
  label: string;
}

interface DialEvents {
  /** The server has sent its first bytes, which are still unread. */
  answered(stream: Duplex): void;
  failed(failure: AttemptFailure): void;
}

/** Starts one dial, and gives the function that abandons it. */
type Dialer = (events: DialEvents) => () => void;

// Slower than the second that PerSourcePenalties charges for a connection without a login.
const redialMs = 1500;
const administrativelyProhibited = 1;

export function closedEarly(label: string, words = ''): AttemptFailure {
  const message = `${capitalize(label)} closed the connection during the handshake.${quoteWords(words)}`;
  return new AttemptFailure(connectError('HANDSHAKE_CLOSED', message), 'soon');
}

export function socketFailure(error: unknown, { label, hostname, isBastion }: Hop): AttemptFailure {
  // With several addresses Node reports each one's error, and a refusal tells the most.
  const codes = ((error as { errors?: unknown[] }).errors ?? [error]).map(systemCodeOf);
  const code = codes.find((each) => each === 'ECONNREFUSED') ?? codes[0] ?? messageOf(error);
  const failure = (...args: Parameters<typeof connectError>): AttemptFailure =>
    new AttemptFailure(connectError(args[0], args[1], { cause: error }), 'soon');
  if (code === 'ENOTFOUND' || code.startsWith('EAI_')) {
    return failure(
      'DNS_FAILED',
      `DNS cannot resolve ${isBastion ? 'the bastion ' : ''}${hostname} (${code}).`,
    );
  }
  if (code === 'ECONNREFUSED')
    return failure('CONNECTION_REFUSED', `${capitalize(label)} refused the connection.`);
  if (code === 'ETIMEDOUT') return failure('CONNECT_TIMEOUT', `The connection to ${label} timed out.`);
  if (code === 'ECONNRESET' || code === 'EPIPE') return closedEarly(label);
  return failure('HOST_UNREACHABLE', `${capitalize(label)} cannot be reached (${code}).`);
}

export function forwardingFailure(
  error: Error & { reason?: unknown },
  server: string,
  bastion: string,
): AttemptFailure {
  const words = error.message.replace(/^\(SSH\) Channel open failure: /, '');
  const message = `${capitalize(bastion)} could not reach ${server}.${quoteWords(words)}`;
  if (error.reason === administrativelyProhibited) {
    return new AttemptFailure(connectError('FORWARDING_REFUSED', message), 'never');
  }
  return new AttemptFailure(
    connectError(/refused/i.test(words) ? 'CONNECTION_REFUSED' : 'HOST_UNREACHABLE', message),
    'soon',
  );
}

function awaitAnswer(stream: Duplex, hop: Hop, events: DialEvents): void {
  // Never removed: Windows often resets a connection that was already closed.
  stream.on('error', (error) => events.failed(socketFailure(error, hop)));
  stream.once('end', () => events.failed(closedEarly(hop.label)));
  stream.once('readable', () => {
    if (stream.readableLength > 0) events.answered(stream);
    else events.failed(closedEarly(hop.label));
  });
}

export function directDialer(hop: Hop, lookup: LookupFunction | undefined): Dialer {
  const family = { inet: 4, inet6: 6 }[hop.settings.word('addressfamily')?.toLowerCase() ?? 'any'];
  const binding = hop.settings.word('bindaddress') ?? '';
  return (events) => {
    const socket = connect({
      host: hop.hostname,
      port: hop.port,
      noDelay: true,
      lookup,
      family,
      localAddress: isIP(binding) ? binding : undefined,
      autoSelectFamily: true,
    });
    awaitAnswer(socket, hop, events);
    return () => socket.destroy();
  };
}

export function bastionDialer(hop: Hop, bastion: Bastion): Dialer {
  return (events) => {
    let abandoned = false;
    let opened: Duplex | undefined;
    const onOpen = (error: Error | undefined, channel?: Duplex): void => {
      opened = channel;
      if (error) events.failed(forwardingFailure(error, hop.label, bastion.label));
      else if (abandoned) channel?.resume().destroy();
      else if (channel) awaitAnswer(channel, hop, events);
    };
    try {
      bastion.client.forwardOut('127.0.0.1', 0, hop.hostname, hop.port, onOpen);
    } catch (error) {
      queueMicrotask(() => onOpen(new Error(messageOf(error))));
    }
    return () => {
      abandoned = true;
      opened?.resume().destroy();
    };
  };
}

/**
 * Gives a stream on which the server has begun to speak. A dial made while the host was down may stay silent for
 * good, and one to a busy host may only be slow. So the first is kept, with a fresh one beside it.
 */
export function reach(dial: Dialer, signal: AbortSignal): Promise<Duplex> {
  return new Promise((resolve, reject) => {
    const dials: { abandon(): void }[] = [];
    const finish = (winner?: object): void => {
      clearInterval(timer);
      signal.removeEventListener('abort', onAbort);
      for (const each of dials.splice(0)) if (each !== winner) each.abandon();
    };
    const onAbort = (): void => {
      finish();
      reject(abortError(signal));
    };
    const start = (): void => {
      dials.splice(1).forEach((stale) => stale.abandon());
      const current = {
        abandon: dial({
          answered(stream) {
            if (!dials.includes(current)) return;
            finish(current);
            resolve(stream);
          },
          failed(failure) {
            if (!dials.includes(current)) return;
            finish();
            reject(failure);
          },
        }),
      };
      dials.push(current);
    };
    const timer = setInterval(start, redialMs);
    signal.addEventListener('abort', onAbort, { once: true });
    start();
  });
}
