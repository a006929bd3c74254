import type { NetworkOptions, OperationOptions } from '@winnode/core';
import { apiError, type ApiResponse } from './api-error.js';
import { resolveEndpoint, type ClusterSource } from './endpoint.js';
import type { PluginTerminal } from './exec-plugin.js';
import { readList, type Reader } from './list.js';
import { rideOutOutage } from './patience.js';
import { Session, type ApiRequest } from './session.js';
import type { Cluster, RequestOptions } from './types.js';
import { watchList } from './watch.js';

export interface ClusterOptions extends OperationOptions {
  /** Proxies and extra CAs. Its `env` also supplies KUBECONFIG. */
  network?: NetworkOptions;
  /** For a credential plugin. Without one, each line of its stderr is a warning, and it can ask nothing. */
  terminal?: PluginTerminal;
  /** How long a request keeps trying while the server is down or throttles. The default is two minutes. */
  outageMs?: number;
  /** The same for an address where nothing has answered yet. The default is 10 seconds. */
  firstContactMs?: number;
}

type CallOptions = RequestOptions & Pick<ApiRequest, 'body' | 'contentType' | 'streamIdleMs'>;

const patchTypes = {
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  json: 'application/json-patch+json',
};

function withQuery(path: string, query: RequestOptions['query'] = {}): string {
  const given = Object.entries(query).filter((pair): pair is [string, string] => Boolean(pair[1]));
  if (given.length === 0) return path;
  return `${path}${path.includes('?') ? '&' : '?'}${new URLSearchParams(given).toString()}`;
}

/** Reads and checks the kubeconfig, and makes no request. Close the result when done. */
export async function openCluster(source: ClusterSource, options: ClusterOptions = {}): Promise<Cluster> {
  const { network, logger, outageMs = 120_000, firstContactMs = 10_000 } = options;
  const endpoint = await resolveEndpoint(source, network?.env ?? process.env, options);
  const { server, context, ca } = endpoint;
  const session = new Session(endpoint, { ...network, logger });
  let answered = false;

  async function send(method: string, path: string, given: CallOptions): Promise<ApiResponse> {
    const { body, contentType, anonymous, streamIdleMs, signal = options.signal } = given;
    const attempt = (): Promise<ApiResponse> =>
      session.send({
        method,
        path: withQuery(path, given.query),
        body,
        contentType,
        anonymous,
        streamIdleMs,
        signal,
      });
    const response = await rideOutOutage(attempt, {
      server,
      signal,
      logger,
      outageMs: given.outageMs ?? outageMs,
      firstContactMs: answered ? undefined : firstContactMs,
    });
    answered = true;
    return response;
  }

  async function call<Item>(
    method: string,
    path: string,
    given: CallOptions & { mayBeMissing?: boolean },
  ): Promise<Item> {
    const response = await send(method, path, given);
    if (response.status === 404 && given.mayBeMissing) return undefined as Item;
    if (response.status < 300 && response.body !== undefined) return response.body as Item;
    throw apiError(server, `${method} ${path}`, response);
  }

  const reader: Reader = { server, read: (path, given) => send('GET', path, given) };
  return {
    server,
    context,
    ca,
    list: async <Item>(path: string, given = {}) => (await readList<Item>(reader, path, given)).items,
    watch: (path, given) => watchList(reader, path, { ...given, signal: given?.signal ?? options.signal }),
    get: (path, given) => call('GET', path, { ...given, mayBeMissing: true }),
    create: (path, body, given) => call('POST', path, { ...given, body }),
    replace: (path, body, given) => call('PUT', path, { ...given, body }),
    patch: (path, body, given) =>
      call('PATCH', path, { ...given, body, contentType: patchTypes[given?.patchType ?? 'merge'] }),
    apply(path, body, { fieldManager, force, dryRun, ...given }) {
      const query = {
        ...given.query,
        fieldManager,
        ...(force && { force: 'true' }),
        ...(dryRun && { dryRun: 'All' }),
      };
      // JSON is YAML.
      return call('PATCH', path, { ...given, query, body, contentType: 'application/apply-patch+yaml' });
    },
    delete: async (path, given) =>
      (await call('DELETE', path, { ...given, mayBeMissing: true })) !== undefined,
    close: () => session.close(),
  };
}
