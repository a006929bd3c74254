import { openCluster, type Cluster } from '@winnode/cluster';
import { openTunnel } from '@winnode/connect';
import { coreError, isWinnodeError, messageOf, networkOptionsOf, type OperationOptions } from '@winnode/core';
import { discoverCredentials, readJoinValues } from '@winnode/kubeconfig';
import type { CheckedEntry } from '../config/entries.js';
import type { FleetOptions } from '../options.js';

export interface ClusterAccess {
  cluster: Cluster;
  /** Set when a join token is all that we have. It can get Nodes, but not change them. */
  joinToken?: string;
}

async function logIn(options: Omit<FleetOptions, 'hosts'>): Promise<ClusterAccess> {
  const { join, kubeconfig, context, terminal, logger, signal } = options;
  const network = networkOptionsOf(options);
  if (!join) {
    return { cluster: await openCluster({ kubeconfig, context }, { network, terminal, logger, signal }) };
  }
  if (kubeconfig) throw coreError('USAGE', 'Give a kubeconfig or the values of a join line, not both.');

  const values = await readJoinValues(join, { logger });
  const { server, ca, token } = await discoverCredentials({ ...values, ...network, logger, signal });
  return { cluster: await openCluster({ server, ca, token }, { network, logger, signal }), joinToken: token };
}

/** An API server that this machine cannot reach is sought through the first bastion that a host has. */
export async function openClusterAccess(
  options: Omit<FleetOptions, 'hosts'>,
  entries: readonly CheckedEntry[],
): Promise<ClusterAccess> {
  const entry = options.tunnel ? undefined : entries.find(({ hasBastion }) => hasBastion);
  const tunnel = entry && (await openTunnel(entry.target, { ...entry.ssh, logger: options.logger }));
  if (!tunnel) return logIn(options);
  try {
    const { cluster, joinToken } = await logIn({ ...options, tunnel });
    return { cluster: { ...cluster, close: () => cluster.close().finally(() => tunnel.close()) }, joinToken };
  } catch (error) {
    await tunnel.close();
    throw error;
  }
}

/** For the verbs that go on without a cluster. Every request fails as the opening did. */
export function missingCluster(error: Error): Cluster {
  const fail = (): Promise<never> => Promise.reject(error);
  const requests = { get: fail, list: fail, create: fail, replace: fail, patch: fail, delete: fail };
  return { server: '', ca: undefined, ...requests, close: () => Promise.resolve() };
}

export function requireAdministrator(options: Pick<FleetOptions, 'join'>, command: string): void {
  if (!options.join) return;
  throw coreError('USAGE', `${command} drains and changes Nodes, which a join token may not do.`, {
    hint: 'Give a kubeconfig with --kubeconfig.',
  });
}

export async function unlessForbidden<Result>(work: Promise<Result>): Promise<Result | undefined> {
  try {
    return await work;
  } catch (error) {
    if (isWinnodeError(error, 'API_FORBIDDEN')) return undefined;
    throw error;
  }
}

interface Forcible {
  session: { options: { force?: boolean }; clusterIsGone?: boolean };
  options: OperationOptions;
  run?: { warn(message: string): void };
}

/** In a forced reset, a failure on the cluster's side is a warning. The limit on nodes out of service still holds. */
export async function unlessGone<Result>(
  { session, options, run }: Forcible,
  work: () => Promise<Result>,
): Promise<Result | undefined> {
  try {
    return session.clusterIsGone ? undefined : await work();
  } catch (error) {
    const isLimit = isWinnodeError(error, 'ROLLOUT_STOPPED', 'ROLLOUT_BUSY');
    if (!session.options.force || options.signal?.aborted || isLimit) throw error;
    if (isWinnodeError(error, 'API_UNREACHABLE', 'API_UNTRUSTED', 'API_UNAUTHORIZED'))
      session.clusterIsGone = true;
    (run ?? options.logger)?.warn(`Going on, as forced. ${messageOf(error)}`);
    return undefined;
  }
}
