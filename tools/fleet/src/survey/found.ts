import { inspectFacts } from '@winnode/connect';
import type { HostFacts } from '@winnode/core';
import { getNode, type NodeSummary } from '@winnode/node';
import { inspectServices, type ServiceState } from '@winnode/service';
import { unlessGone } from '../session/cluster-access.js';
import type { Io } from '../session/io.js';
import { lookUpName } from './name.js';
import { isUp, joinCordon } from './node-health.js';
import { inspectNodeState, type NodeState } from './node-state.js';
import { layout } from './layout.js';

export const wmcoDaemon = 'windows-instance-config-daemon';

/** Who a host is and what runs on it, read without a payload or a cluster. */
export interface Identity {
  facts: HostFacts;
  state: NodeState;
  /** Those that exist, of all that a node can have. */
  services: ServiceState[];
}

/** A host, and what the cluster has under its name. */
export interface Found extends Identity {
  nodeName: string;
  node: NodeSummary | undefined;
  /** A Node of that name which is another machine's. */
  namesake: NodeSummary | undefined;
  now: number;
}

/** Its calls are made at once, so they share an exec with any that the caller makes beside it. */
export function inspectIdentity({ host, options }: Io): {
  facts: Promise<HostFacts>;
  identity: Promise<Identity>;
} {
  const facts = inspectFacts(host, options);
  const names = [...layout.services.map(({ name }) => name), wmcoDaemon];
  const parts = Promise.all([facts, inspectNodeState(host, options), inspectServices(host, names, options)]);
  const identity = parts.then(([facts, state, { services }]) => ({
    facts,
    state,
    services: services.filter(({ exists }) => exists),
  }));
  return { facts, identity };
}

export async function findNode(io: Io, identity: Identity, name?: string): Promise<Found> {
  const nodeName = name ?? (await lookUpName(io, identity));
  io.run.nodeName = nodeName;
  const found = await unlessGone(io, () => getNode(io.cluster, nodeName, io.options));
  // A Windows kubelet reports its host name as machineID, so only the UUID tells machines apart.
  const isOwn = found?.systemUuid.toLowerCase() === identity.facts.systemUuid.toLowerCase();
  return {
    ...identity,
    nodeName,
    node: isOwn ? found : undefined,
    namesake: isOwn ? undefined : found,
    now: Date.now(),
  };
}

/** It has finished joining, so it may have pods. */
export function isEstablished<Host extends Found>(found: Host): found is Host & { node: NodeSummary } {
  const { node, state } = found;
  if (!node || node.cordonedFor === joinCordon) return false;
  return node.ready || node.cordonedFor !== undefined || !state.hasBootstrapKubeconfig;
}

/** Its kubelet can stop pods, so a drain can finish. */
export function isLive(found: Found): boolean {
  const kubeletRuns = found.services.some(({ name, state }) => name === 'kubelet' && state === 'Running');
  const expired = found.now >= (found.state.clientCertificate?.notAfter.getTime() ?? Infinity);
  return isEstablished(found) && isUp(found.node) && kubeletRuns && !expired;
}
