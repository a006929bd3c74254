import { setMaxListeners } from 'node:events';
import type { Dispatcher } from 'undici';
import { coreError } from '../error-catalog.js';
import { raceAbort, throwIfAborted, withDeadline } from '../waiting.js';
import { openSocket } from './connect.js';
import { exchange } from './exchange.js';
import { describeRoute, explainFailure, type Route } from './failures.js';
import { proxySettingsFrom, selectProxy } from './proxy.js';
import { followRedirects } from './redirects.js';
import { retryPassing } from './retry.js';
import { loadTrust, type Peer } from './trust.js';
import type {
  HttpClient,
  HttpClientOptions,
  HttpReply,
  HttpRequest,
  HttpStream,
  NetworkOptions,
} from './types.js';
import { displayUrl, parseHttpUrl } from './url.js';

const defaultTimeoutMs = 60_000;
const defaultMaxBytes = 64 * 1024 * 1024;

interface Dispatchers {
  named: Dispatcher;
  /** For origins that a redirect led to. They are shown no client certificate. */
  elsewhere: Dispatcher;
}

/** The one path for every request that winnode makes. It keeps connections open until it is closed. */
export function createHttpClient(options: HttpClientOptions = {}): HttpClient {
  const settings = options.proxy ?? proxySettingsFrom(options.env ?? process.env);
  const routeTo = (url: URL): Route => ({ url, proxy: selectProxy(url, settings) });
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  let dispatchers: Promise<Dispatchers> | undefined;

  async function send<Reply extends HttpReply>(
    address: string | URL,
    request: HttpRequest,
    finish: (reply: HttpStream, attempt: AbortSignal) => Promise<Reply>,
  ): Promise<Reply> {
    const start = parseHttpUrl(address, 'The address');
    const { signal, timeoutMs = defaultTimeoutMs, method = 'GET' } = request;
    const { named, elsewhere } = await (dispatchers ??= createDispatchers(options, routeTo, closing.signal));
    const tryOnce = async (attempt: AbortSignal): Promise<Reply> => {
      const reply = await followRedirects(start, request, (url, hop, isElsewhere) =>
        exchange(isElsewhere ? elsewhere : named, routeTo(url), hop, attempt),
      );
      options.logger?.debug(`${method} ${displayUrl(start)} answered ${reply.status}.`);
      return finish(reply, attempt);
    };
    return retryPassing(
      async () => {
        try {
          throwIfAborted(closing.signal);
          return await withDeadline({ timeoutMs, what: 'the request', signal }, tryOnce);
        } catch (failure) {
          throwIfAborted(signal);
          throwIfAborted(closing.signal);
          throw explainFailure(failure, routeTo(start));
        }
      },
      request,
      options.logger,
    );
  }

  return {
    request: (url, request) =>
      send(url, { ...request, maxBytes: request?.maxBytes ?? defaultMaxBytes }, async (reply, attempt) => {
        const body = await raceAbort(collect(reply.body), attempt).finally(() => reply.cancel());
        return { status: reply.status, headers: reply.headers, url: reply.url, body };
      }),
    stream: (url, request = {}) => send(url, request, (reply) => Promise.resolve(reply)),
    describeRoute: (url) => describeRoute(selectProxy(url, settings)),
    async close() {
      closing.abort(coreError('CANCELLED', 'The HTTP client was closed.'));
      const made = await dispatchers?.catch(() => undefined);
      await Promise.all([made?.named.destroy(), made?.elsewhere.destroy()]);
    },
  };
}

export async function withHttpClient<Result>(
  options: HttpClientOptions,
  work: (client: HttpClient) => Promise<Result>,
): Promise<Result> {
  const client = createHttpClient(options);
  try {
    return await work(client);
  } finally {
    await client.close();
  }
}

/** Picks the network's options out of a function's, whose other fields may mean something else here. */
export function networkOptionsOf({ env, proxy, extraCas, lookup, tunnel }: NetworkOptions): NetworkOptions {
  return { env, proxy, extraCas, lookup, tunnel };
}

async function createDispatchers(
  options: HttpClientOptions,
  routeTo: (url: URL) => Route,
  closed: AbortSignal,
): Promise<Dispatchers> {
  const [{ Agent }, trust] = await Promise.all([import('undici'), loadTrust(options)]);
  const agentFor = (peer: Peer): Dispatcher =>
    new Agent({
      connect: ({ protocol, host }, done) => {
        openSocket(routeTo(new URL(`${protocol}//${host}`)), peer, { ...options, trust, closed }).then(
          (socket) => done(null, socket),
          (failure: Error) => done(failure, null),
        );
      },
    });
  return { named: agentFor('server'), elsewhere: agentFor('redirected-server') };
}

async function collect(body: AsyncIterable<Buffer>): Promise<Buffer> {
  const blocks: Buffer[] = [];
  for await (const block of body) blocks.push(block);
  return Buffer.concat(blocks);
}
