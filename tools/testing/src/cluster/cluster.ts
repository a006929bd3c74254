import type { Cluster, RequestOptions, WatchEvent } from '@winnode/cluster';
import { sleep, throwIfAborted } from '@winnode/core';
import type { Client } from '../client.js';
import type { World } from '../world.js';
import { apiError } from './api-server.js';
import { server } from './kubeadm.js';
import { copy, type Stored } from './objects.js';
import { selecting } from './selectors.js';
import { watch } from './watch.js';

const retryMs = 2000;

/** An administrator's client, with the contract of `Cluster`. */
export function fakeCluster(world: World, client: Client): Cluster {
  const { api, controllers, kubeadm, pace } = world;
  const { apiLatencyMs, leaseForbidden = false } = client.options;

  function request<Item>(
    path: string,
    writes: boolean,
    options: RequestOptions | undefined,
    action: () => unknown,
  ): Promise<Item> {
    const { signal, outageMs = 120_000, query } = options ?? {};
    const isLease = path.includes('/leases');
    return client.operation(async () => {
      if (query?.dryRun && !path.endsWith('/eviction')) world.unsupported(`a dry run on ${path}`);
      const giveUpAt = Date.now() + (pace.ridesOutOutages ? outageMs : 0);
      throwIfAborted(signal);
      if (apiLatencyMs) await sleep(apiLatencyMs(), signal);
      while (api.down || client.apiOutages > 0 || (isLease && writes && api.outages.leaseWrites > 0)) {
        if (Date.now() + retryMs > giveUpAt) throw apiError('API_UNREACHABLE', 'Gave up on the API server.');
        await sleep(retryMs, signal);
        if (client.dead) return undefined as Item;
      }
      if (isLease && leaseForbidden)
        throw apiError('API_FORBIDDEN', `The API server refused ${path}.`, { details: { status: 403 } });
      return copy(action()) as Item;
    });
  }

  function create(path: string, body: Stored, options: RequestOptions | undefined): object {
    if (path.endsWith('/selfsubjectaccessreviews')) {
      const { resource } = body.spec?.resourceAttributes as { resource: string };
      return { status: { allowed: !leaseForbidden || resource !== 'leases' } };
    }
    if (path.endsWith('/pods')) world.unsupported('running a pod, which the option verify needs');
    if (!path.endsWith('/eviction')) return api.create(path, body);
    controllers.evict(path.replace(/\/eviction$/, ''), { dryRun: options?.query?.dryRun !== undefined });
    return { status: 'Success' };
  }

  const asStored = (body: object): Stored => copy(body) as Stored;
  // An object may itself be named status.
  const objectOf = (path: string): string => (api.get(path) ? path : path.replace(/\/status$/, ''));

  return {
    server,
    ca: kubeadm.ca,
    get: (path, options) =>
      request(path, false, options, () =>
        path === '/version' ? { gitVersion: kubeadm.version } : api.get(objectOf(path)),
      ),
    list: (path, options) =>
      request(path, false, options, () =>
        api.list(path).filter(selecting(options?.query, (what) => world.unsupported(what))),
      ),
    create: (path, body, options) =>
      request(path, true, options, () => create(path, asStored(body), options)),
    replace: (path, body, options) =>
      request(path, true, options, () => api.replace(objectOf(path), asStored(body))),
    patch: (path, body, options) =>
      request(path, true, options, () => {
        const { patchType = 'merge', query } = options ?? {};
        if (patchType !== 'merge') world.unsupported(`a ${patchType} patch of ${path}`);
        return api.patch(objectOf(path), asStored(body), query?.fieldManager);
      }),
    delete: (path, options) => request(path, true, options, () => api.delete(path)),
    watch: <Item>(path: string, options?: RequestOptions) =>
      watch(world, path, options) as AsyncIterable<WatchEvent<Item>>,
    apply: (path, _, options) =>
      request(path, true, options, () => world.unsupported(`a server-side apply of ${path}`)),
    close: () => Promise.resolve(),
  };
}
