import { buffer } from 'node:stream/consumers';
import {
  coreError,
  createHttpClient,
  isWinnodeError,
  raceAbort,
  withDeadline,
  type HttpClient,
  type HttpResponse,
  type Logger,
  type NetworkOptions,
} from '@winnode/core';
import type { ApiResponse } from './api-error.js';
import type { Credential } from './credential.js';
import type { Endpoint } from './endpoint.js';

export interface ApiRequest {
  method: string;
  /** With its query. */
  path: string;
  body?: object;
  contentType?: string;
  anonymous?: boolean;
  /** Asks for a successful answer as a stream, which may be silent for this long. */
  streamIdleMs?: number;
  signal: AbortSignal | undefined;
}

interface Login {
  http: HttpClient;
  authorization?: string;
}

const attemptTimeoutMs = 30_000;
// Long enough for a person to finish a login in the browser.
const pluginTimeoutMs = 300_000;

export function parseJson(body: Buffer | string): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}

function responseOf({ status, headers, body }: HttpResponse): ApiResponse {
  return { status, body: parseJson(body), retryAfterMs: Number(headers['retry-after']) * 1000 || undefined };
}

/** Sends single requests with the endpoint's credential, and fetches a new one when that is refused or has expired. */
export class Session {
  readonly #endpoint: Endpoint;
  readonly #options: NetworkOptions & { logger?: Logger };
  readonly #closing = new AbortController();
  /** One for each client certificate, as a certificate is bound to its connections. */
  readonly #clients = new Map<string | undefined, HttpClient>();
  #login: Promise<Login> | undefined;
  #expiresAt: number | undefined;

  constructor(endpoint: Endpoint, options: NetworkOptions & { logger?: Logger }) {
    this.#endpoint = endpoint;
    this.#options = options;
  }

  async send(request: ApiRequest): Promise<ApiResponse> {
    if (request.anonymous) {
      return this.#sendWith(Promise.resolve({ http: this.#clientFor({}) }), request);
    }
    if (Date.now() > (this.#expiresAt ?? Infinity)) this.#login = undefined;
    const login = this.#currentLogin();
    const response = await this.#sendWith(login, request);
    if (response.status !== 401 || !('fetch' in this.#endpoint.credential)) return response;
    if (this.#login === login) this.#login = undefined;
    return this.#sendWith(this.#currentLogin(), request);
  }

  async close(): Promise<void> {
    this.#closing.abort(coreError('CANCELLED', 'The cluster connection was closed.'));
    await Promise.all([...this.#clients.values()].map((client) => client.close()));
  }

  #currentLogin(): Promise<Login> {
    const { credential } = this.#endpoint;
    const deadline = {
      timeoutMs: pluginTimeoutMs,
      what: 'The credential plugin',
      signal: this.#closing.signal,
    };
    this.#login ??= withDeadline(deadline, async (signal) => {
      this.#expiresAt = undefined;
      const current = 'fetch' in credential ? await credential.fetch(signal) : credential;
      this.#expiresAt = current.expiresAt;
      return { http: this.#clientFor(current), authorization: current.authorization };
    }).catch((error: unknown) => {
      this.#login = undefined;
      throw error;
    });
    return this.#login;
  }

  #clientFor({ cert, key }: Credential): HttpClient {
    const { ca, insecure, serverName, proxy } = this.#endpoint;
    const client =
      this.#clients.get(cert) ??
      createHttpClient({
        ...this.#options,
        ...(proxy && { proxy: { httpProxy: proxy, httpsProxy: proxy } }),
        // A proxy-url says how to go. And only its certificate shows that a server found another way is the same one.
        ...((proxy ?? insecure) && { tunnel: undefined }),
        ca,
        insecure,
        serverName,
        clientCertificate: cert && key ? { cert, key } : undefined,
      });
    this.#clients.set(cert, client);
    return client;
  }

  async #sendWith(login: Promise<Login>, request: ApiRequest): Promise<ApiResponse> {
    const { method, path, body, contentType = 'application/json', signal } = request;
    const { credential } = this.#endpoint;
    const { http, authorization } = await raceAbort(login, signal).catch((error: unknown) => {
      if (!isWinnodeError(error, 'TIMEOUT') || !('waitingFor' in credential)) throw error;
      throw coreError('TIMEOUT', `${error.message} ${credential.waitingFor}`, {
        hint: 'Sign in as the plugin asks, or run `kubectl get nodes` first.',
      });
    });
    const url = this.#endpoint.server + path;
    const sent = {
      method,
      headers: {
        ...(!request.anonymous && this.#endpoint.headers),
        accept: 'application/json',
        ...(body && { 'content-type': contentType }),
        ...(authorization && { authorization }),
      },
      body: body && JSON.stringify(body),
      signal,
      timeoutMs: attemptTimeoutMs,
      maxRedirects: 0,
    };
    if (request.streamIdleMs === undefined) return responseOf(await http.request(url, sent));
    const stream = await http.stream(url, { ...sent, idleTimeoutMs: request.streamIdleMs });
    if (stream.status === 200) return { status: 200, body: undefined, stream };
    return responseOf({ ...stream, body: await buffer(stream.body) });
  }
}
