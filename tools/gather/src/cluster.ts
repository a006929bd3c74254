import { apiPath, type Cluster, type KubeNode, type KubePod } from '@winnode/cluster';
import { summarizeNode, type NodeSummary } from '@winnode/node';
import type { Collection } from './collection.js';

interface Csr {
  metadata: { name: string; creationTimestamp?: string };
  spec: { request: string; signerName: string; username?: string; usages?: string[] };
  status?: { conditions?: { type: string }[]; certificate?: string };
}

export interface GatheredRequest {
  name: string;
  signerName: string;
  conditions: { type: string }[];
}

export interface ClusterFindings {
  /** Null if the cluster has no such Node, and undefined if it could not be asked. */
  node?: NodeSummary | null;
  requests?: GatheredRequest[];
}

const maxItems = 200;
// A bundle is wanted most when the cluster is down, so it is not waited for.
const outageMs = 5000;

/** A bootstrap request is known only by its subject, which stands in its DER behind its length. */
function isRequestOf(name: string, { spec }: Csr): boolean {
  const subject = `system:node:${name}`;
  const der = Buffer.from(
    Buffer.from(spec.request, 'base64')
      .toString()
      .replace(/-----.*-----/g, ''),
    'base64',
  );
  return spec.username === subject || der.includes(Buffer.from([subject.length, ...Buffer.from(subject)]));
}

function describeRequest({ metadata, spec, status }: Csr): GatheredRequest & Record<string, unknown> {
  const { signerName, username, usages } = spec;
  const { name, creationTimestamp } = metadata;
  const conditions = status?.conditions ?? [];
  return {
    name,
    creationTimestamp,
    signerName,
    username,
    usages,
    conditions,
    issued: Boolean(status?.certificate),
  };
}

/** A pod's spec is left out, as its environment and arguments may hold secrets. */
function describePod({ metadata, status }: KubePod): object {
  const containers = (status?.containerStatuses ?? []).map(({ name, image, restartCount, state }) => ({
    name,
    image,
    restartCount,
    waiting: state?.waiting,
    exitCode: state?.terminated?.exitCode,
  }));
  return {
    namespace: metadata?.namespace,
    name: metadata?.name,
    phase: status?.phase,
    reason: status?.reason,
    containers,
  };
}

export async function collectCluster(
  into: Collection,
  cluster: Cluster,
  name: string,
  signal: AbortSignal,
): Promise<ClusterFindings> {
  const list = <Item>(path: string, fieldSelector?: string): Promise<Item[]> =>
    cluster.list<Item>(path, { signal, outageMs, query: { fieldSelector } });
  const withoutManagedFields = <Item extends { metadata?: object }>(item: Item): Item => ({
    ...item,
    metadata: { ...item.metadata, managedFields: undefined },
  });
  const [node, requests] = await Promise.all([
    into.addJson('cluster/node.json', 'The Node', async () => {
      const found = await cluster.get<KubeNode>(apiPath`/api/v1/nodes/${name}`, { signal, outageMs });
      return found ? withoutManagedFields(found) : null;
    }),
    into.addJson('cluster/certificate-requests.json', "The Node's certificate requests", async () => {
      const all = await list<Csr>('/apis/certificates.k8s.io/v1/certificatesigningrequests');
      return all
        .filter((csr) => isRequestOf(name, csr))
        .slice(-maxItems)
        .map(describeRequest);
    }),
    into.addJson('cluster/events.json', "The Node's events", async () => {
      const events = await list<{ metadata?: object }>(
        '/api/v1/events',
        `involvedObject.kind=Node,involvedObject.name=${name}`,
      );
      return events.slice(-maxItems).map(withoutManagedFields);
    }),
    into.addJson('cluster/pods.json', "The Node's pods", async () =>
      (await list<KubePod>('/api/v1/pods', `spec.nodeName=${name}`)).slice(0, maxItems).map(describePod),
    ),
  ]);
  return { node: node && summarizeNode(node), requests };
}
