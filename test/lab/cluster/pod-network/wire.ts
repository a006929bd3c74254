// No packet travels in the lab. A Windows node looks here for what its packets would meet at the other end.
import type { Json } from '../api-client.js';
import type { NetConf } from './net-conf.js';

export const cnis = ['ready', 'calico', 'flannel', 'none'] as const;
export type Cni = (typeof cnis)[number];

export interface Wire {
  readonly cni: Cni;
  readonly server: string;
  readonly podCidr: string;
  readonly serviceCidr: string;
  readonly clusterDns: string;
  /** The Nodes, as the Linux node last saw them. */
  nodes: Json[];
  /** What Linux's flanneld last started with. */
  flannel?: NetConf;
  calicoPools?: Json[];
}

/** The running clusters that have a pod network to judge, by the port of their API server. */
export const wires = new Map<string, Wire>();

export const wireAt = (server: string): Wire | undefined => wires.get(new URL(server).port);

export const isApiServer = ({ server }: Wire, host?: string, port?: string): boolean =>
  ['127.0.0.1', 'localhost'].includes(host ?? '') && port === new URL(server).port;
