import type { Cloud, HostFacts } from '@winnode/core';
import type { NodeSummary } from '@winnode/node';
import type { ClusterInspection } from '../inspect-cluster.js';
import type { HostInspection } from '../inspect-host.js';
import type { Neighbours } from '../inspect-neighbours.js';

/** A check whose input is absent is skipped. */
export interface PreflightInput {
  facts?: HostFacts;
  host?: HostInspection;
  cluster?: ClusterInspection;
  neighbours?: Neighbours;
  nodeName?: string;
  /** The name that the host is to be given, if any. */
  newHostName?: string;
  /** The cloud whose controller is to initialise the Node. */
  cloud?: Cloud;
  /** The Node of that name, if the cluster has one. */
  node?: Pick<NodeSummary, 'systemUuid' | 'operatingSystem' | 'managedByWmco' | 'awaitsCloud'>;
  /** The name is to pass from an old machine to this one. */
  replace?: boolean;
  installFolder: string;
  /** What is still to be copied to the host. */
  bytesNeeded?: number;
  sshdStartType?: 'auto' | 'demand' | 'disabled' | 'absent';
  rebootPending?: boolean;
  /** The payload's. */
  kubeletVersion?: string;
  /** Facts could only be read in `FullLanguage`, so with them it may be left out. */
  languageMode?: string;
  /** The node's network relies on scheduled tasks that run script files. */
  runsScriptFiles?: boolean;
  /** Whether the cluster must supply the network plugin and kube-proxy, as with kubeadm. The default is true. */
  networkFromCluster?: boolean;
}

export interface Finding {
  status: 'ok' | 'warning' | 'error' | 'skipped';
  message: string;
  fix?: string;
}

export interface Check {
  name: string;
  summary: string;
  /** Undefined if what it needs was not read. */
  run(input: PreflightInput): Finding | undefined;
}

export const ok = (message: string): Finding => ({ status: 'ok', message });
export const warning = (message: string, fix: string): Finding => ({ status: 'warning', message, fix });
export const error = (message: string, fix: string): Finding => ({ status: 'error', message, fix });

export function unchecked(why: string): Finding {
  return warning(`Not checked: ${why.replace(/\.$/, '')}.`, 'Check it by hand, or run with more rights.');
}
