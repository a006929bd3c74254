import { checkAccess, type Cluster, type Right } from '@winnode/cluster';
import { isWinnodeError, type OperationOptions } from '@winnode/core';

/** A part is undefined where the caller has no right to read it. */
export interface ClusterInspection {
  /** The API server's, such as v1.34.3. */
  version?: string;
  missingRights?: Right[];
  /** The DaemonSets that are meant for Windows nodes. `name` is NAMESPACE/NAME. */
  windowsDaemonSets?: { name: string; images: string[] }[];
}

interface DaemonSet {
  metadata: { namespace: string; name: string };
  spec: { template: { spec: PodSpec } };
}

interface PodSpec {
  os?: { name: string };
  nodeSelector?: Record<string, string>;
  affinity?: {
    nodeAffinity?: {
      requiredDuringSchedulingIgnoredDuringExecution?: {
        nodeSelectorTerms: { matchExpressions?: { key: string; operator: string; values?: string[] }[] }[];
      };
    };
  };
  containers: { image?: string }[];
}

const osLabel = /^(beta\.)?kubernetes\.io\/os$/;

function isForWindows({ os, nodeSelector = {}, affinity }: PodSpec): boolean {
  const terms =
    affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  return (
    os?.name === 'windows' ||
    Object.entries(nodeSelector).some(([key, value]) => osLabel.test(key) && value === 'windows') ||
    terms
      .flatMap(({ matchExpressions = [] }) => matchExpressions)
      .some(
        ({ key, operator, values }) => osLabel.test(key) && operator === 'In' && values?.includes('windows'),
      )
  );
}

async function unlessForbidden<Result>(work: Promise<Result>): Promise<Result | undefined> {
  try {
    return await work;
  } catch (error) {
    if (isWinnodeError(error, 'API_FORBIDDEN')) return undefined;
    throw error;
  }
}

/** Read it once for all hosts. */
export async function inspectClusterForPreflight(
  cluster: Cluster,
  { rights = [], signal }: OperationOptions & { rights?: readonly Right[] } = {},
): Promise<ClusterInspection> {
  const [version, missingRights, daemonSets] = await Promise.all([
    unlessForbidden(cluster.get<{ gitVersion?: string }>('/version', { signal })),
    unlessForbidden(checkAccess(cluster, rights, { signal })),
    unlessForbidden(cluster.list<DaemonSet>('/apis/apps/v1/daemonsets', { signal })),
  ]);
  return {
    version: version?.gitVersion,
    missingRights,
    windowsDaemonSets: daemonSets
      ?.filter(({ spec }) => isForWindows(spec.template.spec))
      .map(({ metadata, spec }) => ({
        name: `${metadata.namespace}/${metadata.name}`,
        images: spec.template.spec.containers.map(({ image = '' }) => image),
      })),
  };
}
