import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { messageOf } from '@winnode/core';
import type { Registry } from 'prom-client';
import { operatorError } from './errors.js';

/** Serves /healthz, /readyz and /metrics. `:8080` means every address. */
export async function serve(address: string, registry: Registry, isReady: () => boolean): Promise<Server> {
  const [, host, port] = /^\[?(.*?)\]?:(\d+)$/.exec(address) ?? [];
  if (port === undefined) throw operatorError('LISTEN_FAILED', `"${address}" is not HOST:PORT.`);
  const answer = async (path: string | undefined): Promise<[number, string]> => {
    if (path === '/metrics') return [200, await registry.metrics()];
    if (path === '/healthz' || (path === '/readyz' && isReady())) return [200, 'ok\n'];
    return path === '/readyz' ? [503, 'not ready\n'] : [404, 'not found\n'];
  };
  const server = createServer((request, response) => {
    answer(request.url?.split('?')[0]).then(
      ([status, body]) => response.writeHead(status, { 'content-type': registry.contentType }).end(body),
      () => response.writeHead(500).end(),
    );
  });
  try {
    await once(server.listen(Number(port), host || undefined), 'listening');
  } catch (cause) {
    throw operatorError('LISTEN_FAILED', `Cannot listen at ${address}: ${messageOf(cause)}.`, { cause });
  }
  return server;
}
