// The fields that winnode reads of OpenShift's own resources.
import type { Cluster } from '@winnode/cluster';
import type { ProxySettings } from '@winnode/core';
import { renderError } from '../errors.js';

export const configApi = '/apis/config.openshift.io/v1';
export const machineConfigApi = '/apis/machineconfiguration.openshift.io/v1';

export interface Infrastructure {
  status?: { platform?: string; platformStatus?: { type?: string } };
}

export interface NetworkOperator {
  spec?: {
    serviceNetwork?: string[];
    clusterNetwork?: { cidr: string }[];
    defaultNetwork?: {
      ovnKubernetesConfig?: {
        hybridOverlayConfig?: { hybridClusterNetwork?: { cidr: string }[]; hybridOverlayVXLANPort?: number };
      };
    };
  };
}

export interface ClusterProxy {
  status?: ProxySettings;
}

interface MirrorEntry {
  source: string;
  mirrors?: string[];
  mirrorSourcePolicy?: string;
}

export interface MirrorSet {
  /** The last is an ImageContentSourcePolicy's. */
  spec?: Partial<Record<'imageDigestMirrors' | 'imageTagMirrors' | 'repositoryDigestMirrors', MirrorEntry[]>>;
}

/** Its certificates are base64 of PEM. */
export interface ControllerConfig {
  spec?: {
    kubeAPIServerServingCAData?: string;
    additionalTrustBundle?: string | null;
    imageRegistryBundleData?: { data?: string }[];
    imageRegistryBundleUserData?: { data?: string }[];
  };
}

export interface MachineConfigPool {
  spec?: { configuration?: { name?: string } };
}

export function required<Value>(value: Value | undefined, what: string): Value {
  if (value) return value;
  throw renderError('CLUSTER_UNSUPPORTED', `The OpenShift cluster has no ${what}.`, {
    hint: 'Check with `oc get clusteroperators` that the cluster is installed and healthy.',
  });
}

export async function getRequired<Value>(
  cluster: Cluster,
  path: string,
  signal?: AbortSignal,
): Promise<Value> {
  return required(await cluster.get<Value>(path, { signal }), path.split('/').slice(-2).join('/'));
}
