// The cluster for a verb that only looks at many hosts: a few paged lists answer for all of them.
import type { Cluster, KubeNode, ListOptions, RequestOptions } from '@winnode/cluster';
import { isWinnodeError, raceAbort } from '@winnode/core';
import { unlessForbidden } from './cluster-access.js';
import { once } from './once.js';

/** Up to this many Nodes are asked for by name, which is cheaper than a list of a large cluster. */
export const fewNodes = 10;

const nodesPath = '/api/v1/nodes';

export function withReads(cluster: Cluster, reads: Partial<Pick<Cluster, 'get' | 'list'>>): Cluster {
  return {
    server: cluster.server,
    ca: cluster.ca,
    get: cluster.get.bind(cluster),
    list: cluster.list.bind(cluster),
    create: cluster.create.bind(cluster),
    replace: cluster.replace.bind(cluster),
    patch: cluster.patch.bind(cluster),
    delete: cluster.delete.bind(cluster),
    close: cluster.close.bind(cluster),
    ...reads,
  };
}

/** A Node's images and the record of who wrote its status are most of its size, and no verb reads them. */
function trimNode({ metadata, status, ...rest }: KubeNode): KubeNode {
  const managedFields = metadata?.managedFields?.filter(({ subresource }) => subresource !== 'status');
  return { ...rest, metadata: { ...metadata, managedFields }, status: { ...status, images: undefined } };
}

/** V8 lets garbage grow to several times what is in use, so whole Nodes are held only a small page at a time. */
function sparing(path: string, options: ListOptions): ListOptions {
  return path === nodesPath
    ? { ...options, query: { ...options.query, limit: '200' }, trim: trimNode }
    : options;
}

/** Each collection is read once, when a host first needs it. Nothing that waits for a change may use it. */
export function listedCluster(cluster: Cluster, signal: AbortSignal | undefined): Cluster {
  // A refusal is kept too, or each host would ask again.
  const listing = once(({ path, ...options }: ListOptions & { path: string }) =>
    cluster.list<unknown>(path, { ...sparing(path, options), signal }).catch((error: unknown) => {
      if (isWinnodeError(error, 'API_FORBIDDEN')) return error;
      throw error;
    }),
  );

  async function list<Item>(path: string, { signal: own, ...options }: ListOptions = {}): Promise<Item[]> {
    const items = await raceAbort(listing({ path, ...options }), own);
    if (!Array.isArray(items)) throw items;
    return items as Item[];
  }

  const nodesByPath = once(async (labelSelector: string) => {
    const nodes = await unlessForbidden(list<KubeNode>(nodesPath, { query: { labelSelector } }));
    return nodes && new Map(nodes.map((node) => [`${nodesPath}/${node.metadata?.name}`, node]));
  });
  const missing = new Set<string>();

  async function get(path: string, options: RequestOptions = {}): Promise<unknown> {
    const among = (selector: string): Promise<Map<string, KubeNode> | undefined> =>
      raceAbort(nodesByPath(selector), options.signal);
    const windows = path.startsWith(`${nodesPath}/`) ? await among('kubernetes.io/os=windows') : undefined;
    if (windows?.has(path)) return windows.get(path);
    // A host that has not joined may share its name with a Linux Node.
    const others = windows && missing.add(path).size > fewNodes && (await among('kubernetes.io/os!=windows'));
    return others ? others.get(path) : cluster.get(path, options);
  }

  return withReads(cluster, { get: get as Cluster['get'], list });
}
