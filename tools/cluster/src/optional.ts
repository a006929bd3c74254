// The members that a caller's own Cluster may lack.
import { coreError } from '@winnode/core';
import type { ApplyOptions, Cluster, RequestOptions, WatchEvent } from './types.js';

function lacks(member: string): Error {
  return coreError('BAD_INPUT', `This Cluster has no ${member} method.`, {
    hint: 'Implement it, or use the Cluster that openCluster gives.',
  });
}

/**
 * Lists a collection and then gives each change, across dropped connections and expired history. It ends when
 * the loop is left, and throws at the signal, at a refusal, or after `outageMs` without a server.
 */
export function listAndWatch<Item>(
  cluster: Cluster,
  path: string,
  options?: RequestOptions,
): AsyncIterable<WatchEvent<Item>> {
  if (!cluster.watch) throw lacks('watch');
  return cluster.watch(path, options);
}

/** Creates or updates the object at `path`. The body needs its apiVersion, kind and name. */
export async function serverSideApply<Item>(
  cluster: Cluster,
  path: string,
  body: object,
  options: ApplyOptions,
): Promise<Item> {
  if (!cluster.apply) throw lacks('apply');
  return cluster.apply(path, body, options);
}
