import type { Cluster } from '@winnode/cluster';
import { coreError, parseHttpUrl } from '@winnode/core';
import { readNetworkRecord } from '@winnode/network';
import { cloudOfNodes } from './cloud.js';
import type { ClusterInfo, DiscoverOptions } from './cluster-info.js';
import { discoverKubeadm } from '../kubeadm/discover.js';

function checkServer(text: string): string {
  const url = parseHttpUrl(text.includes('://') ? text : `https://${text}`, "The nodes' API server");
  if (url.protocol !== 'https:') throw coreError('BAD_INPUT', "The nodes' API server needs an https:// URL.");
  return `${url.origin}${url.pathname}`.replace(/\/$/, '');
}

/** Detects the cluster's profile and reads what a node needs from it. It changes nothing. */
export async function discoverCluster(cluster: Cluster, options: DiscoverOptions = {}): Promise<ClusterInfo> {
  const override = options.nodeApiServer === undefined ? undefined : checkServer(options.nodeApiServer);
  // Every authenticated user may ask which API groups there are.
  const isOpenShift = await cluster.get('/apis/config.openshift.io/v1', { signal: options.signal });
  if (options.ignition && !isOpenShift) {
    throw coreError('BAD_INPUT', `An Ignition config was given, but ${cluster.server} is not OpenShift.`, {
      hint: 'Leave out --ignition, or use the kubeconfig of the cluster that it came from.',
    });
  }
  const discover = isOpenShift
    ? (await import('../openshift/discover.js')).discoverOpenShift
    : discoverKubeadm;
  const [info, cloud, network] = await Promise.all([
    discover(cluster, options),
    isOpenShift ? {} : cloudOfNodes(cluster, options),
    isOpenShift ? undefined : readNetworkRecord(cluster, options),
  ]);
  return { ...info, ...cloud, ...(network && { network }), apiServer: override ?? info.apiServer };
}
