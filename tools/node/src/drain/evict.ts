import { apiPath, type Cluster, type KubePod } from '@winnode/cluster';
import { isWinnodeError, printable, type ChangeOptions } from '@winnode/core';

export interface EvictOptions extends ChangeOptions {
  /** The default is each pod's own. */
  gracePeriodSeconds?: number;
  /** Deletes pods instead, which no disruption budget can hold back. */
  disableEviction?: boolean;
}

export interface EvictionAnswer {
  pod: KubePod;
  /** The words of a disruption budget that holds the pod back for now. */
  budget?: string;
  /** The API server never evicts a pod that several budgets match. */
  severalBudgets?: boolean;
}

/** In a dry run, the server judges the eviction and stores nothing. */
export async function evict(cluster: Cluster, pod: KubePod, options: EvictOptions): Promise<EvictionAnswer> {
  const { name = '', namespace = '', uid } = pod.metadata ?? {};
  const { gracePeriodSeconds, dryRun, signal } = options;
  const path = apiPath`/api/v1/namespaces/${namespace}/pods/${name}`;
  // The uid spares a StatefulSet's replacement, which has the same name on another node.
  const deleteOptions = { gracePeriodSeconds, preconditions: { uid }, ...(dryRun && { dryRun: ['All'] }) };
  const eviction = {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { name, namespace },
    deleteOptions,
  };
  const request = { signal, ...(dryRun && { query: { dryRun: 'All' } }) };
  try {
    if (options.disableEviction) await cluster.delete(path, { ...request, body: deleteOptions });
    else await cluster.create(`${path}/eviction`, eviction, request);
  } catch (error) {
    if (!isWinnodeError(error)) throw error;
    const { budget, cause } = error.details ?? {};
    if (typeof budget === 'string') return { pod, budget: printable(budget) };
    // The server gives this refusal no reason or cause, only these words.
    if (error.message.includes('more than one PodDisruptionBudget')) return { pod, severalBudgets: true };
    // A namespace that is being deleted refuses evictions, and removes its pods by itself.
    if (cause !== 'NamespaceTerminating' && !['API_NOT_FOUND', 'API_CONFLICT'].includes(error.code))
      throw error;
  }
  return { pod };
}
