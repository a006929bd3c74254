// The cluster's Windows Nodes, for hosts that cannot say which is theirs.
import { isIP } from 'node:net';
import type { Cluster, KubeNode } from '@winnode/cluster';
import { summarizeNode, type NodeSummary } from '@winnode/node';
import type { CheckedEntry } from '../config/entries.js';

export async function listWindowsNodes(cluster: Cluster, signal?: AbortSignal): Promise<NodeSummary[]> {
  const query = { labelSelector: 'kubernetes.io/os=windows' };
  return (await cluster.list<KubeNode>('/api/v1/nodes', { query, signal })).map(summarizeNode);
}

function namesOf({ address, target, hostname }: CheckedEntry): (string | undefined)[] {
  return [address, target.replace(/.*@/, ''), hostname];
}

function having(nodes: readonly NodeSummary[], names: readonly (string | undefined)[]): NodeSummary[] {
  const known = names.map((name) => name?.toLowerCase());
  return nodes.filter(
    ({ name, addresses }) => known.includes(name) || addresses.some(({ address }) => known.includes(address)),
  );
}

/** Those with the very name or address of the host. */
export function nodesAt(entry: CheckedEntry, nodes: readonly NodeSummary[]): NodeSummary[] {
  return having(nodes, namesOf(entry));
}

/** It also goes by an inventory's alias and by names without their domain, so nothing may be deleted on its word. */
export function guessNode(entry: CheckedEntry, nodes: readonly NodeSummary[]): NodeSummary | undefined {
  const names = [...namesOf(entry), entry.alias, entry.nodeIp];
  const shortNames = names.map((name) => (name && !isIP(name) ? name.split('.')[0] : undefined));
  return [names, shortNames].map((each) => having(nodes, each)).find(({ length }) => length === 1)?.[0];
}
