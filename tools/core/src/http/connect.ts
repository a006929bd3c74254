import { once } from 'node:events';
import { request } from 'node:http';
import { connect as connectTcp, isIP, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { checkServerIdentity, connect as connectTls } from 'node:tls';
import { abortError, withDeadline } from '../waiting.js';
import { ProxyRefusal, ProxyUnreachable, type Route } from './failures.js';
import { openSocksTunnel } from './socks.js';
import type { Peer, Trust } from './trust.js';
import { openEitherWay } from './tunnel.js';
import type { HttpClientOptions } from './types.js';
import { basicAuthorizationOf, hostOf, isSocks, portOf } from './url.js';

const defaultConnectTimeoutMs = 15_000;

export interface ConnectOptions extends HttpClientOptions {
  trust: Trust;
  /** Aborted when the client closes. */
  closed: AbortSignal;
}

/** Plain HTTP is handed to a proxy as it is, since most proxies allow tunnels to TLS ports only. */
export function isForwarded({ url, proxy }: Route): boolean {
  return proxy !== undefined && !isSocks(proxy) && url.protocol === 'http:';
}

/** Opens the socket that requests are written to. One deadline covers all of its legs. */
export function openSocket(route: Route, peer: Peer, options: ConnectOptions): Promise<Socket> {
  const timeoutMs = options.connectTimeoutMs ?? defaultConnectTimeoutMs;
  return withDeadline({ timeoutMs, what: 'connecting', signal: options.closed }, (signal) => {
    const { url } = route;
    const { tunnel } = options;
    const fromHere = (): Promise<Socket> => openFromHere(route, peer, options, signal);
    if (!tunnel || peer !== 'server' || url.protocol !== 'https:') return fromHere();
    const throughTunnel = async (): Promise<Socket> =>
      secure(await tunnel.open(hostOf(url), portOf(url), signal), url, peer, options, signal);
    return openEitherWay({ route, tunnel, fromHere, throughTunnel }, signal, options.logger);
  });
}

async function openFromHere(
  route: Route,
  peer: Peer,
  options: ConnectOptions,
  signal: AbortSignal,
): Promise<Socket> {
  const { url, proxy } = route;
  if (!proxy) return dial(url, peer, options, signal);
  const socket = await dial(proxy, 'proxy', options, signal).catch((cause: unknown) => {
    throw new ProxyUnreachable('The proxy is unreachable.', { cause });
  });
  if (isForwarded(route)) return socket;
  const open = isSocks(proxy) ? openSocksTunnel : openHttpTunnel;
  await closingOnFailure(socket, signal, () => open(socket, url, proxy, signal));
  return url.protocol === 'https:' ? secure(socket, url, peer, options, signal) : socket;
}

async function dial(url: URL, peer: Peer, options: ConnectOptions, signal: AbortSignal): Promise<Socket> {
  const socket = connectTcp({
    host: hostOf(url),
    port: portOf(url),
    lookup: options.lookup,
    noDelay: true,
    keepAlive: true,
    keepAliveInitialDelay: 30_000,
    // Node gives up each address but the last after 250 ms, which a distant server cannot meet.
    autoSelectFamilyAttemptTimeout: 2000,
  });
  await closingOnFailure(socket, signal, () => once(socket, 'connect', { signal }));
  return url.protocol === 'https:' ? secure(socket, url, peer, options, signal) : socket;
}

async function openHttpTunnel(socket: Socket, url: URL, proxy: URL, signal: AbortSignal): Promise<void> {
  const authority = `${url.hostname}:${portOf(url)}`;
  const authorization = basicAuthorizationOf(proxy);
  const tunnel = request({
    method: 'CONNECT',
    path: authority,
    headers: { host: authority, ...(authorization && { 'proxy-authorization': authorization }) },
    createConnection: () => socket,
  });
  tunnel.on('error', () => undefined).end();
  const [{ statusCode }] = (await once(tunnel, 'connect', { signal })) as [{ statusCode: number }];
  if (statusCode < 200 || statusCode > 299) throw new ProxyRefusal(statusCode);
}

function secure(
  plain: Duplex,
  url: URL,
  peer: Peer,
  options: ConnectOptions,
  signal: AbortSignal,
): Promise<Socket> {
  return closingOnFailure(plain, signal, async () => {
    const name = (peer === 'server' && options.serverName) || hostOf(url);
    const socket = connectTls({
      socket: plain,
      secureContext: options.trust(peer),
      servername: isIP(name) ? undefined : name,
      checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
      rejectUnauthorized: !(peer === 'server' && options.insecure),
      ALPNProtocols: ['http/1.1'],
    });
    socket.once('close', () => plain.destroy());
    await closingOnFailure(socket, signal, () => once(socket, 'secureConnect', { signal }));
    return socket;
  });
}

async function closingOnFailure<Result>(
  socket: Duplex,
  signal: AbortSignal,
  work: () => Promise<Result>,
): Promise<Result> {
  // Between one leg and the next nobody listens, and an unheard error would end the process.
  socket.on('error', () => undefined);
  try {
    return await work();
  } catch (error) {
    socket.destroy();
    throw signal.aborted ? abortError(signal) : error;
  }
}
