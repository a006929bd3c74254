import { sleep, throwIfAborted } from '@winnode/core';
import type { Cluster, RequestOptions } from '@winnode/cluster';
import type { Client } from '../client.js';
import { apiError, copy, type Stored } from './api-server.js';
import { ca, kubernetesVersion, server } from './kubeadm.js';

const retryMs = 2000;

/** An administrator's client, with the contract of `Cluster`: it rides out an outage, and cannot watch. */
export function fakeCluster(client: Client, { mayLease }: { mayLease: boolean }): Cluster {
  const { api, controllers, random } = client.world;

  function request(
    path: string,
    writes: boolean,
    options: RequestOptions | undefined,
    action: () => unknown,
  ) {
    const { signal, outageMs = 120_000 } = options ?? {};
    const isLease = path.includes('/leases');
    return client.operation(async () => {
      const giveUpAt = Date.now() + outageMs;
      throwIfAborted(signal);
      await sleep(10 * random.between(1, 5), signal);
      while (api.down || client.apiOutages > 0 || (isLease && writes && api.outages.leaseWrites > 0)) {
        if (Date.now() + retryMs > giveUpAt) throw apiError('API_UNREACHABLE', 'Gave up on the API server.');
        await sleep(retryMs, signal);
        if (client.dead) return undefined as never;
      }
      if (isLease && !mayLease)
        throw apiError('API_FORBIDDEN', `The API server refused ${path}.`, { details: { status: 403 } });
      return copy(action()) as never;
    });
  }

  function create(path: string, body: Stored) {
    if (path.endsWith('/selfsubjectaccessreviews'))
      return { status: { allowed: mayLease || body.spec.resourceAttributes.resource !== 'leases' } };
    if (!path.endsWith('/eviction')) return api.create(path, body);
    controllers.evict(path.replace(/\/eviction$/, ''));
    return { status: 'Success' };
  }

  return {
    server,
    ca,
    get: (path, options) =>
      request(path, false, options, () =>
        path === '/version' ? { gitVersion: kubernetesVersion } : api.get(path),
      ),
    list: (path, options) => request(path, false, options, () => api.list(path, options?.query)),
    create: (path, body, options) => request(path, true, options, () => create(path, copy(body))),
    replace: (path, body, options) => request(path, true, options, () => api.replace(path, copy(body))),
    patch: (path, body, options) =>
      request(path, true, options, () => {
        if ((options?.patchType ?? 'merge') !== 'merge')
          client.world.fail('The model takes merge patches only.');
        return api.patch(path, copy(body), options?.query?.fieldManager);
      }),
    delete: (path, options) => request(path, true, options, () => api.delete(path)),
    close: () => client.world.fail("The caller's own cluster was closed."),
  };
}
