import type { NetworkStatus } from '@winnode/network';
import { inspectClusterForPreflight } from '@winnode/preflight';
import type { ProfileName } from '@winnode/render';
import { checkEntries } from '../config/entries.js';
import type { NodeOptions } from '../options.js';
import { openClusterAccess } from './cluster-access.js';
import { discover } from './node-session.js';

export interface ClusterDescription {
  server: string;
  /** The kubeconfig's context that was used. */
  context?: string;
  /** The API server's URL as nodes reach it. */
  nodeApiServer: string;
  profile: ProfileName;
  /** This and `network` are missing where the credential may not read them. */
  version?: string;
  network?: Pick<NetworkStatus, 'plugin' | 'name' | 'ready' | 'canSetUp' | 'problems' | 'fix'>;
}

/** What a config's cluster is. It logs in to no host, but may go through the bastion of one. */
export async function describeCluster(options: NodeOptions): Promise<ClusterDescription> {
  const entries = options.hosts.length > 0 ? await checkEntries(options, { dials: true }) : [];
  const { cluster } = await openClusterAccess(options, entries);
  try {
    const { profile, apiServer } = await discover(options, cluster);
    const { version, network } = await inspectClusterForPreflight(cluster, { signal: options.signal });
    return {
      server: cluster.server,
      context: cluster.context,
      nodeApiServer: apiServer,
      profile,
      version,
      network: network && {
        plugin: network.plugin,
        name: network.name,
        ready: network.ready,
        canSetUp: network.canSetUp,
        problems: network.problems,
        fix: network.fix,
      },
    };
  } finally {
    await cluster.close();
  }
}
