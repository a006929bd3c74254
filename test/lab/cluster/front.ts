// Stands before the API server, as a load balancer does, so that requests can be refused, throttled or cut.
// It has to end TLS to see them, so it verifies client certificates itself and passes the identity on in the
// API server's authenticating-proxy headers.
import { once } from 'node:events';
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { Agent, createServer, request } from 'node:https';
import { createServer as createTcpServer, type Server } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createSecureContext, type TLSSocket } from 'node:tls';
import type { ControlPlane } from './control-plane.js';
import { Outage } from './outage.js';
import { listenOnLoopback } from './processes.js';

export interface ApiWrite {
  phase: 'before' | 'after';
  method: string;
  path: string;
  body: Buffer;
  /** The name in the client's certificate, if it has one. */
  user: string | undefined;
  /** Cuts the client's connection. Before, the write never happens; after, only its answer is lost. */
  reset(): void;
}
export type WriteHook = (write: ApiWrite) => void | Promise<void>;

export interface Front {
  readonly server: string;
  readonly listener: Server;
  readonly down: Outage;
  readonly throttled: Outage;
  resetConnections(): void;
  intercept(hook: WriteHook | undefined): void;
  stop(): Promise<void>;
}

function refuse(response: ServerResponse, code: number, reason: string, message: string): void {
  const retry = code === 429 ? { 'retry-after': '1' } : {};
  response.writeHead(code, { 'content-type': 'application/json', ...retry });
  response.end(
    JSON.stringify({ kind: 'Status', apiVersion: 'v1', status: 'Failure', message, reason, code }),
  );
}

/** A kubelet's first signing request carries a bootstrap token, as another client's requests may. */
function isFromNode(incoming: IncomingMessage, user: string | undefined): boolean {
  const path = incoming.url ?? '';
  const asksForCertificate = incoming.method === 'POST' && path.endsWith('/certificatesigningrequests');
  return asksForCertificate || /^system:(ovn-)?node:/.test(user ?? '');
}

export async function startFront(plane: ControlPlane): Promise<Front> {
  const ca = plane.ca.cert;
  const plainAgent = new Agent({ keepAlive: true, secureContext: createSecureContext({ ca }) });
  const vouchingAgent = new Agent({
    keepAlive: true,
    secureContext: createSecureContext({ ca, ...plane.frontIdentity }),
  });
  const down = new Outage();
  const throttled = new Outage();
  let hook: WriteHook | undefined;

  async function relay(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    if (throttled.isActive()) {
      return refuse(response, 429, 'TooManyRequests', 'Too many requests, please try again later.');
    }
    const socket = incoming.socket as TLSSocket;
    const { subject, valid_to: expiry } = socket.getPeerCertificate();
    const user =
      subject && socket.authorized && Date.parse(expiry) > Date.now() ? String(subject.CN) : undefined;
    if (subject && !user && !incoming.headers.authorization) {
      return refuse(response, 401, 'Unauthorized', 'Unauthorized');
    }
    const headers: OutgoingHttpHeaders = Object.fromEntries(
      Object.entries(incoming.headers).filter(([name]) => !/^(x-remote-|connection$|host$)/.test(name)),
    );
    if (user) Object.assign(headers, { 'x-remote-user': user, 'x-remote-group': subject.O ?? [] });

    const { method = 'GET', url: path = '/' } = incoming;
    const body = await buffer(incoming);
    const watching =
      /^(POST|PUT|PATCH|DELETE)$/.test(method) && !isFromNode(incoming, user) ? hook : undefined;
    const reset = (): void => void socket.destroy();
    await watching?.({ phase: 'before', method, path, body, user, reset });
    if (socket.destroyed) return;

    const outgoing = request(plane.server, {
      method,
      path,
      headers,
      agent: user ? vouchingAgent : plainAgent,
    });
    outgoing.on('error', reset).end(body);
    if (method === 'GET') response.on('close', () => response.writableFinished || outgoing.destroy());
    const [answer] = (await once(outgoing, 'response')) as [IncomingMessage];
    await watching?.({ phase: 'after', method, path, body, user, reset });
    if (socket.destroyed) return void answer.destroy();
    response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
    await pipeline(answer, response);
  }

  const https = createServer(
    { ...plane.serving, ca, requestCert: true, rejectUnauthorized: false, keepAliveTimeout: 0 },
    (incoming, response) => void relay(incoming, response).catch(() => incoming.socket.destroy()),
  );
  const listener = createTcpServer({ noDelay: true }, (socket) => {
    if (socket.destroyed) return;
    if (down.isActive()) socket.resetAndDestroy();
    else https.emit('connection', socket);
  });
  const listening = await listenOnLoopback(listener);
  return {
    server: `https://127.0.0.1:${listening.port}`,
    listener,
    down,
    throttled,
    resetConnections: listening.resetConnections,
    intercept(next) {
      hook = next;
    },
    async stop() {
      await listening.close();
      plainAgent.destroy();
      vouchingAgent.destroy();
    },
  };
}
