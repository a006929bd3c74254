import type { OperationOptions, ProxySettings } from '@winnode/core';
import type { Ignition } from '@winnode/ignition';
import type { NetworkRecord } from '@winnode/network';
import type { ProfileName } from '../node-spec.js';
import type { RegistryCredentials } from '../pull-secret.js';
import type { MirrorRule } from '../settings.js';

/** What a node needs to know of its cluster. On OpenShift it holds secrets. */
export interface ClusterInfo {
  profile: ProfileName;
  /** The URL that nodes use. */
  apiServer: string;
  /** Verifies the API server. */
  caPem: string;
  /** Verifies the kubelet's callers. */
  kubeletCaPem: string;
  /** On OpenShift, the node bootstrapper's. */
  bootstrapToken?: string;
  serviceCidrs: string[];
  podCidrs: string[];
  /** The cluster's KubeletConfiguration, written for Linux. */
  kubeletConfig: Record<string, unknown>;
  /** The Kubernetes version that `kubeletConfig` was written for. */
  kubeletConfigVersion?: string;
  /** The DNS Service's ClusterIP, where `kubeletConfig` names a Linux node's own cache in its place. */
  dnsServiceIp?: string;
  kubeletVerbosity?: string;
  /** The cloud as OpenShift spells it, such as AWS. */
  platform?: string;
  cloudProvider?: string;
  cloudConfig?: string;
  credentialProviderConfig?: Record<string, unknown>;
  /** What `winnode network setup` left on a kubeadm cluster. */
  network?: NetworkRecord;
  vxlanPort?: number;
  proxy?: ProxySettings;
  trustedCas?: string[];
  registries?: MirrorRule[];
  pullSecret?: RegistryCredentials;
  warnings: string[];
}

export interface DiscoverOptions extends OperationOptions {
  /** An OpenShift worker's config. What it holds is not read from the API. */
  ignition?: Ignition;
  /** The API server's URL for nodes, in place of the one that the cluster publishes. */
  nodeApiServer?: string;
}
