// What each pod network provides. A new one is one folder, and a line in plugins.ts.
import type { Edit } from './cluster/edits.js';
import type { NetworkRecord } from './cluster/record.js';
import type { Survey } from './cluster/survey.js';
import type { OverlayNetwork } from './host/settings.js';

export type PluginName = 'calico' | 'flannel' | 'ovn' | 'other' | 'none';

/** A plugin, as one cluster runs it. */
export interface Finding {
  plugin: PluginName;
  /** For people, such as "Flannel with vxlan". */
  name: string;
  /** What `network setup` cannot mend. */
  obstacles?: { problem: string; fix: string }[];
  edits?: Edit[];
  /** The plugin has its settings, and has not taken them up. `final` means that it will not. */
  waiting?: { problem: string; final?: boolean };
  /** It has yet to carry out an edit that a later one relies on. */
  lagging?: string;
  /** Its Linux side is not whole, so a disturbing change could not be told from a failed one. */
  unhealthy?: string;
  /** Its kube-proxy is part of it. */
  includesKubeProxy?: boolean;
  /** What hosts need to know, if winnode can run kube-proxy for this plugin. */
  forHosts?: Pick<NetworkRecord, 'plugin' | 'netConf' | 'flanneld'>;
}

export interface NetworkInput {
  /** Undefined means OpenShift's hybrid overlay, which needs none. */
  record?: NetworkRecord;
  nodeName: string;
  nodeIp: string;
  kubeletVersion: string;
  serviceCidrs: readonly string[];
  paths: { kubeconfig: string; logRunner: string };
  /** The SHA256 of a program in the payload. */
  hashOf: (program: string) => string | undefined;
  logRunnerFlags: (logFile: string) => string[];
  /** What a program that shares the kubelet's kubeconfig and proxy must restart for. */
  kubeletInputs: unknown;
}

export type HostSide = Pick<
  OverlayNetwork,
  'name' | 'overlayService' | 'configs' | 'vipEndpoint' | 'vipOffset' | 'daemon' | 'certificateFolder'
>;

export interface Plugin {
  /** Undefined if the cluster does not run it. It changes nothing. */
  examine(survey: Survey): Promise<Finding | undefined>;
  /** Pure. */
  hostSide(input: NetworkInput): HostSide;
  /** Where to look when its HNS network does not appear. */
  hint: string;
}
