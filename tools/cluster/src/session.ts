import { buffer } from 'node:stream/consumers';
import {
  coreError,
  createHttpClient,
  raceAbort,
  withDeadline,
  type HttpClient,
  type HttpResponse,
  type Logger,
  type NetworkOptions,
} from '@winnode/core';
import type { ApiResponse } from './api-error.js';
import type { Endpoint } from './endpoint.js';
import type { Credential } from './kubeconfig-files.js';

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
  token: string | undefined;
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

/** Sends single requests with the endpoint's credential, and fetches a new one when that is refused. */
export class Session {
  readonly #endpoint: Endpoint;
  readonly #options: NetworkOptions & { logger?: Logger };
  readonly #closing = new AbortController();
  /** One for each client certificate, as a certificate is bound to its connections. */
  readonly #clients = new Map<string | undefined, HttpClient>();
  #login: Promise<Login> | undefined;

  constructor(endpoint: Endpoint, options: NetworkOptions & { logger?: Logger }) {
    this.#endpoint = endpoint;
    this.#options = options;
  }

  async send(request: ApiRequest): Promise<ApiResponse> {
    if (request.anonymous) {
      return this.#sendWith(Promise.resolve({ http: this.#clientFor({}), token: undefined }), request);
    }
    const login = this.#currentLogin();
    const response = await this.#sendWith(login, request);
    if (response.status !== 401 || typeof this.#endpoint.credential !== 'function') return response;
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
      const current = typeof credential === 'function' ? await credential(signal) : credential;
      return { http: this.#clientFor(current), token: current.token };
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
    const { http, token } = await raceAbort(login, signal);
    const url = this.#endpoint.server + path;
    const sent = {
      method,
      headers: {
        ...this.#endpoint.headers,
        accept: 'application/json',
        ...(body && { 'content-type': contentType }),
        ...(token && { authorization: `Bearer ${token}` }),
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
