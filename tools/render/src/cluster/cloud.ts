// Which cloud's controller, if any, is to initialise a cluster's Nodes.
import type { Cluster, KubeNode } from '@winnode/cluster';
import { isWinnodeError, validate, type Cloud, type OperationOptions } from '@winnode/core';
import { configApi, type Infrastructure } from '../openshift/objects.js';
import { nodeSettingsSchema, type NodeSettings } from '../settings.js';
import type { ClusterInfo } from './cluster-info.js';

type CloudInfo = Pick<ClusterInfo, 'platform' | 'cloudProvider' | 'cloudConfig'>;

const clouds: Record<Cloud, { platform: string; providerId: string }> = {
  aws: { platform: 'AWS', providerId: 'aws://' },
  gcp: { platform: 'GCP', providerId: 'gce://' },
  azure: { platform: 'Azure', providerId: 'azure://' },
  vsphere: { platform: 'VSphere', providerId: 'vsphere://' },
};
const cloudNames = Object.keys(clouds) as Cloud[];

/** The setting `cloud` beats what the cluster says. */
export function withCloud<Info extends CloudInfo>(info: Info, cloud: NodeSettings['cloud']): Info {
  if (cloud === undefined) return info;
  if (cloud === 'none')
    return { ...info, platform: undefined, cloudProvider: undefined, cloudConfig: undefined };
  return { ...info, platform: clouds[cloud].platform, cloudProvider: info.cloudProvider ?? 'external' };
}

export function cloudOf(info: CloudInfo, settings: Pick<NodeSettings, 'cloud'> = {}): Cloud | undefined {
  const { platform, cloudProvider } = withCloud(info, settings.cloud);
  return cloudProvider ? cloudNames.find((name) => clouds[name].platform === platform) : undefined;
}

function noneIfForbidden(error: unknown): undefined {
  if (isWinnodeError(error, 'API_FORBIDDEN')) return undefined;
  throw error;
}

/** kubeadm records no cloud, but its Nodes show one. Installers set a providerID too, so it takes the controller's label as well. */
export async function cloudOfNodes(cluster: Cluster, { signal }: OperationOptions): Promise<CloudInfo> {
  const query = { labelSelector: 'node.kubernetes.io/instance-type', limit: '20' };
  const page = await cluster
    .get<{ items: KubeNode[] | null }>('/api/v1/nodes', { query, signal })
    .catch(noneIfForbidden);
  const cloud = cloudNames.find((name) =>
    page?.items?.some(({ spec }) => spec?.providerID?.startsWith(clouds[name].providerId)),
  );
  return withCloud({}, cloud);
}

/** The cloud alone, for a caller that needs nothing else of `discoverCluster`. Undefined too if it may not be read. */
export async function discoverCloud(
  cluster: Cluster,
  settings: Pick<NodeSettings, 'cloud'> = {},
  { signal }: OperationOptions = {},
): Promise<Cloud | undefined> {
  validate(nodeSettingsSchema.pick({ cloud: true }).loose(), settings, 'The config');
  if (settings.cloud) return cloudOf({}, settings);
  const openshift = await cluster
    .get<Infrastructure>(`${configApi}/infrastructures/cluster`, { signal })
    .catch(noneIfForbidden);
  const platform = openshift?.status?.platformStatus?.type ?? openshift?.status?.platform;
  return cloudOf(
    platform ? { platform, cloudProvider: 'external' } : await cloudOfNodes(cluster, { signal }),
  );
}
