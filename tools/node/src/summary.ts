import { apiPath, type Cluster, type KubeNode } from '@winnode/cluster';
import { printable, type OperationOptions } from '@winnode/core';
import { nodeError } from './errors.js';
import { checkNodeName } from './names.js';

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

export interface NodeCondition {
  type: string;
  status: string;
  reason: string;
  message: string;
}

export interface NodeSummary {
  name: string;
  uid: string;
  createdAt: string;
  ready: boolean;
  notReadyReason?: string;
  /** The kubelet is healthy, and would be Ready with a network plugin. */
  lacksOnlyNetworkPlugin: boolean;
  cordoned: boolean;
  /** The reason given to `cordonNode`, while that cordon stands. */
  cordonedFor?: string;
  kubeletVersion: string;
  operatingSystem: string;
  /** Such as 20348. */
  windowsBuild?: number;
  /** A Windows kubelet gives its host name here. Tell machines apart by `systemUuid`. */
  machineId: string;
  systemUuid: string;
  bootId: string;
  /** When the kubelet last posted its status, by the host's clock. */
  heartbeat?: string;
  addresses: { type: string; address: string }[];
  labels: Record<string, string>;
  annotations: Record<string, string>;
  taints: Taint[];
  conditions: NodeCondition[];
  managedByWmco: boolean;
  /** No cloud controller has matched it to a VM yet. It may be Ready, but it gets no pods. */
  awaitsCloud?: boolean;
}

export const fieldManager = 'winnode';
export const cordonAnnotation = 'winnode/cordoned-for';
export const cloudTaint = 'node.cloudprovider.kubernetes.io/uninitialized';
// Not pub-key-hash, which WMCO also puts on Windows Nodes that are not its own.
const wmcoMarks = ['version', 'desired-version', 'username', 'byoh'].map(
  (name) => `windowsmachineconfig.openshift.io/${name}`,
);

// The kubelet joins several problems as "[first, second]", so a lone one stands at the start.
const networkOnly = /^(?:container )?runtime network not ready|^Network plugin returns error/i;

/** `kubectl uncordon` leaves our annotation behind, so a later cordon is told apart by who set the field. */
function cordonedByAnother(node: KubeNode): boolean {
  return (node.metadata?.managedFields ?? []).some(({ manager, fieldsV1 }) => {
    const spec = (fieldsV1 as Record<string, object | undefined> | undefined)?.['f:spec'];
    return manager !== fieldManager && spec !== undefined && 'f:unschedulable' in spec;
  });
}

export function describeCondition({ type, status, reason, message }: NodeCondition): string {
  return printable(`${type}=${status}${reason && ` (${reason})`}${message && `: ${message.slice(0, 300)}`}`);
}

export function summarizeNode(node: KubeNode): NodeSummary {
  const { labels = {}, annotations = {}, name = '', uid = '', creationTimestamp = '' } = node.metadata ?? {};
  const info = node.status?.nodeInfo;
  const reported = node.status?.conditions ?? [];
  const conditions = reported.map(({ type, status, reason = '', message = '' }) => ({
    type,
    status,
    reason,
    message,
  }));
  const readiness = conditions.find(({ type }) => type === 'Ready');
  const ready = readiness?.status === 'True';
  const why = readiness ? describeCondition(readiness) : 'the kubelet has posted no status';
  const cordoned = node.spec?.unschedulable === true;
  const taints = node.spec?.taints ?? [];
  const build = /^10\.0\.(\d+)/.exec(labels['node.kubernetes.io/windows-build'] ?? info?.kernelVersion ?? '');
  return {
    name,
    uid,
    createdAt: creationTimestamp,
    ready,
    notReadyReason: ready ? undefined : why,
    lacksOnlyNetworkPlugin: readiness?.status === 'False' && networkOnly.test(readiness.message),
    cordoned,
    cordonedFor: cordoned && !cordonedByAnother(node) ? annotations[cordonAnnotation] : undefined,
    kubeletVersion: info?.kubeletVersion ?? '',
    operatingSystem: info?.operatingSystem || (labels['kubernetes.io/os'] ?? ''),
    windowsBuild: build ? Number(build[1]) : undefined,
    machineId: info?.machineID ?? '',
    systemUuid: info?.systemUUID ?? '',
    bootId: info?.bootID ?? '',
    heartbeat: reported.find(({ type }) => type === 'Ready')?.lastHeartbeatTime,
    addresses: node.status?.addresses ?? [],
    labels,
    annotations,
    taints,
    conditions,
    managedByWmco: wmcoMarks.some((key) => key in labels || key in annotations),
    awaitsCloud: taints.some(({ key }) => key === cloudTaint),
  };
}

export function nodePath(name: string): string {
  checkNodeName(name);
  return apiPath`/api/v1/nodes/${name}`;
}

export async function getNode(
  cluster: Cluster,
  name: string,
  { signal }: OperationOptions = {},
): Promise<NodeSummary | undefined> {
  const node = await cluster.get<KubeNode>(nodePath(name), { signal });
  return node && summarizeNode(node);
}

export async function requireNode(cluster: Cluster, name: string, signal?: AbortSignal): Promise<KubeNode> {
  const node = await cluster.get<KubeNode>(nodePath(name), { signal });
  if (!node) throw nodeError('NODE_NOT_FOUND', `The cluster at ${cluster.server} has no Node ${name}.`);
  return node;
}
