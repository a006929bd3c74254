import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type Server } from 'node:http';
import { createServer as createTlsServer, type ServerOptions } from 'node:https';
import type { AddressInfo } from 'node:net';

export interface WebServer {
  readonly url: string;
  readonly port: number;
  readonly listener: Server;
  readonly requests: IncomingMessage[];
  stop(): Promise<void>;
}

/** An HTTP server on loopback, or an HTTPS one when given a certificate. */
export async function startWebServer(
  handle: RequestListener,
  tls?: ServerOptions,
  address: `127.${string}` = '127.0.0.1',
): Promise<WebServer> {
  const requests: IncomingMessage[] = [];
  const listener = tls ? createTlsServer(tls) : createServer();
  listener.on('request', (request, response) => {
    requests.push(request);
    handle(request, response);
  });
  await once(listener.listen(0, address), 'listening');
  const { port } = listener.address() as AddressInfo;
  return {
    url: `${tls ? 'https' : 'http'}://${address}:${port}`,
    port,
    listener,
    requests,
    async stop() {
      listener.closeAllConnections();
      await new Promise((resolve) => listener.close(resolve));
    },
  };
}
