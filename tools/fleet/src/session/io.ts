import type { Cluster } from '@winnode/cluster';
import type { PublicKey } from '@winnode/connect';
import { runStep, type ChangeOptions, type Host, type ProgressEvent } from '@winnode/core';
import type { NetworkSetupResult } from '@winnode/network';
import type { Payload } from '@winnode/payload';
import type { ClusterInspection, Neighbours } from '@winnode/preflight';
import type { ClusterInfo, LoadedSettings } from '@winnode/render';
import type { TransferCache } from '@winnode/transfer';
import type { CheckedEntry } from '../config/entries.js';
import type { HostAccess, HostRun } from '../hosts/host-run.js';
import type { NodeOptions, RunOptions } from '../options.js';
import type { Slots } from '../rollout/slots.js';
import type { ClusterAccess } from './cluster-access.js';

/** What all calls on one fleet share. */
export interface Shared extends ClusterAccess {
  hosts: HostAccess;
  cache: TransferCache;
  maxUnavailable: number;
  /** In the cluster, and for a credential that may not keep them there. */
  slots: { shared: Slots; own: Slots };
}

/** What all hosts of one call share. */
export interface Session extends Shared {
  options: RunOptions;
  entries: CheckedEntry[];
  skippedSteps?: string[];
  authorizedKeys?: PublicKey[];
  /** A forced reset goes on without it. */
  clusterIsGone?: boolean;
}

export interface LocalInput {
  sources: Pick<NodeOptions, 'payload' | 'kubernetesVersion' | 'mirror' | 'downloadOnHost' | 'nodeApiServer'>;
  settings: LoadedSettings;
  /** Only a command that changes nothing may end up with none. */
  payload: Payload | undefined;
  skippedChecks: string[];
  skippedSteps: string[];
  authorizedKeys?: PublicKey[];
}

/** Of a call that says what a node should be. Work on a host takes `forHost`, as the settings here are the first host's. */
export interface NodeSession extends Omit<Session, 'skippedSteps'>, LocalInput {
  info: ClusterInfo;
  clusterInspection: ClusterInspection;
  neighbours: Neighbours;
  networkSetup?: NetworkSetupResult;
  /** Which target has each node name and each machine, as duplicates can hide behind different addresses. */
  claims: Map<string, string>;
  /** With the settings and the payload of one of `entries`. */
  forHost: (run: Pick<HostRun, 'index'>) => NodeSession;
}

/** What a step works with. */
export interface Io {
  session: Session;
  run: HostRun;
  readonly host: Host;
  cluster: Cluster;
  /** What to pass to every library call. */
  options: ChangeOptions & { signal: AbortSignal };
  /** Reports the progress of `work`, under a name for people. */
  step<Result>(name: string, work: () => Promise<Result>): Promise<Result>;
}

export function ioOf(
  session: Session,
  run: HostRun,
  { signal = run.options.signal, stepId }: { signal?: AbortSignal; stepId?: string } = {},
): Io {
  const onProgress = (event: ProgressEvent): void =>
    run.options.onProgress?.({ ...event, ...(stepId && { stepId }) });
  const options = { ...run.options, signal, onProgress };
  return {
    session,
    run,
    get host() {
      return run.host;
    },
    cluster: session.cluster,
    options,
    step: (name, work) => runStep(run.entry.target, name, options, work),
  };
}
