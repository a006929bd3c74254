import type { FileSpec, FolderSpec, ProxySettings, ServiceDefinition } from '@winnode/core';
import type { OverlayNetwork, StartupTask } from '@winnode/network';

export type { OverlayNetwork, StartupTask };

export type ProfileName = 'kubeadm' | 'openshift';

/** Services start in this order: at once, when the Node exists, and when its pod network does. */
export const phases = ['join', 'registered', 'network'] as const;
export type Phase = (typeof phases)[number];

export interface NodeService extends ServiceDefinition {
  phase: Phase;
}

export interface NodeTaint {
  key: string;
  value?: string;
  effect: 'NoSchedule' | 'PreferNoSchedule' | 'NoExecute';
}

export interface NodePaths {
  installFolder: string;
  bootstrapKubeconfig: string;
  /** The kubelet writes it when it joins. */
  kubeconfig: string;
  clientCertificate: string;
  servingCertificate: string;
  /** Verifies the API server. */
  ca: string;
  /** Verifies the kubelet's callers. */
  kubeletCa: string;
  ctr: string;
  logRunner: string;
  registries: string;
  images: string;
  /** Which CAs and image archives winnode imported. */
  trustRecord: string;
  imageRecord: string;
  /** There while Microsoft Defender has an exclusion that winnode added. */
  defenderRecord?: string;
}

export interface ImageArchive {
  /** On the host. */
  path: string;
  sha256: string;
}

export interface NodeSpec {
  profile: ProfileName;
  nodeName: string;
  nodeIp: string;
  /** The URL at which the node reaches the API server. */
  apiServer: string;
  kubeletVersion: string;
  /** Parents come first. */
  folders: FolderSpec[];
  files: FileSpec[];
  /** By path: what an earlier release made of the same input. Its reader can go on with that until it next starts. */
  earlierHashes?: Record<string, string>;
  services: NodeService[];
  /** All that the Node should have. A kubelet sets its share only when it first registers. */
  labels: Record<string, string>;
  /** Those of `labels` that a kubelet may not set. */
  adminLabels: Record<string, string>;
  taints: NodeTaint[];
  /** Whether the kubelet asks the cluster for its serving certificate. */
  servingCsr: boolean;
  warnings: string[];
  /** One PEM certificate each. */
  trustedCas: string[];
  images: ImageArchive[];
  sandboxImage: string;
  /** The services' proxy. Its URLs may hold a password. */
  proxy?: ProxySettings;
  network?: OverlayNetwork;
  /** Rotates the logs that their programs do not. */
  logTask?: StartupTask;
  excludeFromDefender?: boolean;
  paths: NodePaths;
}
