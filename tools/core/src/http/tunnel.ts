import type { Socket } from 'node:net';
import { coreError, type CoreErrorCode } from '../error-catalog.js';
import { messageOf } from '../errors.js';
import type { Logger } from '../operation.js';
import { sleep } from '../waiting.js';
import { explainFailure, type Route } from './failures.js';
import type { Tunnel } from './types.js';

interface Ways {
  route: Route;
  tunnel: Tunnel;
  fromHere(): Promise<Socket>;
  throughTunnel(): Promise<Socket>;
}

// A firewall drops packets in silence, so the first way is not left to time out.
const headStartMs = 3000;

/** For each tunnel, whether a server has needed it. */
const needs = new WeakMap<Tunnel, Map<string, boolean>>();

/** The way that first completes TLS. A server that has answered from here is never sought through the tunnel. */
export async function openEitherWay(ways: Ways, signal: AbortSignal, logger?: Logger): Promise<Socket> {
  const { route, tunnel } = ways;
  const { host } = route.url;
  const byHost = needs.get(tunnel) ?? new Map<string, boolean>();
  needs.set(tunnel, byHost);
  const wasNeeded = byHost.get(host);
  const first = ways.fromHere();
  if (wasNeeded === false) return first;

  let tunnelled: Socket | undefined;
  const second = Promise.race([
    first.catch(() => undefined),
    sleep(wasNeeded ? 0 : headStartMs, signal),
  ]).then(async (socket) => socket ?? (tunnelled = await ways.throughTunnel()));
  const winner = await Promise.any([first, second]).catch(({ errors }: { errors: unknown[] }) => {
    const { code, message, details, hint } = explainFailure(errors[0], route);
    const both = `${message} Through ${tunnel.name}: ${messageOf(errors[1]).replace(/\.?$/, '.')}`;
    // How this machine fails says nothing about an outage on the way that has worked.
    throw wasNeeded
      ? coreError('HTTP_CONNECTION_FAILED', both)
      : coreError(code as CoreErrorCode, both, { details, hint });
  });
  for (const way of [first, second]) {
    way.then((socket) => socket !== winner && socket.destroy()).catch(() => undefined);
  }
  if (winner === tunnelled && !byHost.get(host)) logger?.info(`Reaching ${host} through ${tunnel.name}.`);
  byHost.set(host, winner === tunnelled);
  return winner;
}
