// Whether Flannel's Linux pods run with the present config, which they read only as they start.
import type { KubeConfigMap, KubeNode } from '@winnode/cluster';
import { patchEdit, type Edit } from '../cluster/edits.js';
import type { DaemonSet, Survey } from '../cluster/survey.js';
import type { Finding } from '../plugin.js';
import type { NetConf } from './net-conf.js';

/** A number, on the ConfigMap and on the pods' template. While the ConfigMap's is higher, a restart is owed. */
const annotation = 'winnode/net-conf-revision';

const revisionOf = ({ metadata }: { metadata?: { annotations?: Record<string, string> } }): number =>
  Number(metadata?.annotations?.[annotation]) || 0;

/** `mark` is the metadata that a changed ConfigMap gets. */
export function restart(
  linux: DaemonSet,
  configMap: KubeConfigMap,
  problem?: string,
): { mark: object; edits: Edit[] } {
  const { namespace, name } = linux.metadata;
  const revision = Math.max(revisionOf(configMap), revisionOf(linux.spec.template) + 1);
  const mark = { annotations: { [annotation]: String(revision) } };
  const edits = patchEdit({ api: 'apps/v1', kind: 'DaemonSet', namespace, name }, linux, [
    {
      problem,
      text: "Restart Flannel's Linux pods. Until all are done, restarted nodes cannot reach the others",
      disturbsLinux: true,
      patch: { spec: { template: { metadata: mark } } },
    },
  ]);
  return { mark, edits };
}

function vniOf({ metadata }: KubeNode): number | undefined {
  const found = /"VNI":(\d+)/.exec(metadata?.annotations?.['flannel.alpha.coreos.com/backend-data'] ?? '');
  return found ? Number(found[1]) : undefined;
}

/** The DaemonSet replaces one pod at a time, and one that is unavailable already would stall it. */
export function unavailablePods({ metadata, status = {} }: DaemonSet): string | undefined {
  const { desiredNumberScheduled: all = 0, numberAvailable: available = 0 } = status;
  const isSeen = (status.observedGeneration ?? 0) >= (metadata.generation ?? 0);
  if (isSeen && available >= all && (status.updatedNumberScheduled ?? 0) >= all) return undefined;
  return `The DaemonSet ${metadata.namespace}/${metadata.name} is changing, or has pods that are unavailable.`;
}

export async function linuxSide(
  survey: Survey,
  linux: DaemonSet,
  configMap: KubeConfigMap,
  { type, vni }: NetConf,
): Promise<Pick<Finding, 'edits' | 'waiting'>> {
  const { metadata, spec, status = {} } = linux;
  // A node that is down reads the config when it returns.
  const nodes = (
    await survey.list<KubeNode>('/api/v1/nodes', { labelSelector: 'kubernetes.io/os=linux' })
  ).filter((node) =>
    node.status?.conditions?.some((each) => each.type === 'Ready' && each.status === 'True'),
  );
  const behind = nodes.find((node) => type === 'vxlan' && (vniOf(node) ?? vni) !== vni);
  const outdated = `Flannel on ${behind?.metadata?.name ?? 'the Linux nodes'} still runs with an earlier config.`;
  const all = Math.min(status.desiredNumberScheduled ?? 0, nodes.length);
  const isSeen = (status.observedGeneration ?? 0) >= (metadata.generation ?? 0);
  const done = isSeen ? Math.min(status.updatedNumberScheduled ?? 0, status.numberAvailable ?? 0) : 0;
  const isRolling = !isSeen || done < all;

  if (revisionOf(configMap) > revisionOf(spec.template) || (behind && !isRolling))
    return { edits: restart(linux, configMap, outdated).edits };
  // At other times, a Linux pod that is down is no matter for Windows nodes.
  if (!isRolling || !(behind || (survey.awaitsChange && revisionOf(spec.template) > 0))) return {};
  const problem = `Only ${done} of the ${all} pods of ${metadata.namespace}/${metadata.name} run with the new config.`;
  return { waiting: { problem } };
}
