import { BlockList, isIPv4 } from 'node:net';
import type { Cluster } from '@winnode/cluster';
import type { ChangeOptions } from '@winnode/core';
import { getNode, requireNode, summarizeNode, type NodeSummary } from '../summary.js';
import { updateNode } from '../update.js';
import { addressKey, checkIdentity, type NodeIdentity } from './identity.js';

// The NodeRestriction admission plugin keeps a kubelet from setting, changing or removing labels under
// node-restriction.kubernetes.io. It guards no annotation.
const prefix = 'winnode.node-restriction.kubernetes.io/';
export const joinRecordLabel = `${prefix}join-record`;
const addressLabel = `${prefix}address-`;

export interface JoinRecord {
  version: 1;
  /** One that does not fit a label, such as an IPv6 address, is `sha224_` and its digest. */
  addresses: string[];
}

/** Undefined if winnode did not join the node, or wrote a record of a version that this one does not know. */
export function readJoinRecord({ labels }: Pick<NodeSummary, 'labels'>): JoinRecord | undefined {
  if (labels[joinRecordLabel] !== 'v1') return undefined;
  const entries = Object.entries(labels).filter(([key]) => key.startsWith(addressLabel));
  return { version: 1, addresses: entries.map(([, value]) => value).sort() };
}

function withoutRecord({ labels }: NodeSummary): Record<string, null> {
  const keys = Object.keys(labels).filter((key) => key.startsWith(prefix));
  return Object.fromEntries(keys.map((key) => [key, null]));
}

/** Once the hybrid overlay runs, the host has an address in its pods' subnet. No kubelet serves on that one. */
function outsidePodSubnet({ annotations }: NodeSummary, addresses: readonly string[]): string[] {
  const [network = '', bits = ''] = annotations['k8s.ovn.org/hybrid-overlay-node-subnet']?.split('/') ?? [];
  const pods = new BlockList();
  if (isIPv4(network) && /^(?:[12]?\d|3[0-2])$/.test(bits)) pods.addSubnet(network, Number(bits));
  return addresses.filter((address) => !pods.check(address));
}

/** When a host gains or loses an address, its other ones keep their labels. */
function addressLabels({ labels }: NodeSummary, keys: readonly string[]): Record<string, string> {
  const kept = Object.fromEntries(
    Object.entries(labels).filter(([label, key]) => label.startsWith(addressLabel) && keys.includes(key)),
  );
  const added = keys.filter((key) => !Object.values(kept).includes(key));
  let number = 1;
  for (const key of added) {
    while (`${addressLabel}${number}` in kept) number++;
    kept[`${addressLabel}${number}`] = key;
  }
  return kept;
}

/** Marks the Node as winnode's, with the addresses that its renewed certificates may name. */
export async function recordJoin(
  cluster: Cluster,
  identity: NodeIdentity,
  options: ChangeOptions = {},
): Promise<{ changed: boolean }> {
  checkIdentity(identity);
  const node = summarizeNode(await requireNode(cluster, identity.name, options.signal));
  const addresses = outsidePodSubnet(node, identity.addresses);
  const keys = [...new Set(addresses.map(addressKey))].filter((key) => key !== identity.name).sort();
  const labels = { ...withoutRecord(node), [joinRecordLabel]: 'v1', ...addressLabels(node, keys) };
  const { changed } = await updateNode(cluster, identity.name, { labels }, options);
  return { changed };
}

/** Stops the approval of the node's renewals. Deleting the Node does so too. */
export async function deleteJoinRecord(
  cluster: Cluster,
  name: string,
  options: ChangeOptions = {},
): Promise<{ changed: boolean }> {
  const node = await getNode(cluster, name, options);
  const update = node && (await updateNode(cluster, name, { labels: withoutRecord(node) }, options));
  return { changed: update?.changed ?? false };
}
