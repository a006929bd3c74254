import type { WinnodeError } from '@winnode/core';
import type { FeaturePlan } from '@winnode/feature';
import type { HostSummary } from '@winnode/gather';
import type { NetworkSetupResult } from '@winnode/network';
import type { CheckResult } from '@winnode/preflight';
import type { ServicePlan } from '@winnode/service';
import type { TransferPlan } from '@winnode/transfer';

/** One thing that stands between a host and what it should be. It holds no secret. */
export interface Change {
  /** The step's stable id, such as `files`. */
  step: string;
  /** Such as `create`, `restart` or `remove`. */
  action: string;
  /** What it acts on, such as a path or a service's name. */
  subject: string;
  /** One line for people. */
  text: string;
  /** Further lines for people, such as the arguments in which a service's command line differs. */
  details?: string[];
  /** How `status` words it. A change that only follows from another has none. */
  reason?: string;
  /** The node cannot do its work without it, now or soon. */
  fault?: boolean;
  /** The node is out of service meanwhile, so it takes a slot of `maxUnavailable`. */
  interrupts?: boolean;
  /** It disturbs pods, so the node takes a slot and is drained. */
  disrupts?: boolean;
}

export interface FileDiff {
  path: string;
  /** A unified diff from the host's text to the wanted one. */
  diff: string;
}

/** What a run did to a host, or in a dry run would do. */
export type Action =
  'none' | 'joined' | 'repaired' | 'updated' | 'upgraded' | 'downgraded' | 'rebooted' | 'reset';

/** How a run left a host, whether it succeeded or not. */
export type Effect = 'untouched' | 'changed' | 'rolled-back' | 'left-out';

export interface HostOutcome {
  changed: boolean;
  /** A few words for the table. */
  summary: string;
  /** For a failure that still has something to report. */
  error?: WinnodeError;
}

/** Of the verbs that change hosts. */
export interface ChangeOutcome extends HostOutcome {
  action: Action;
  plan: { changes: Change[] };
  /** In a dry run: the node's place, from 1, among those that go out of service. */
  turn?: number;
}

interface HostResultBase extends HostOutcome {
  target: string;
  ok: boolean;
  nodeName?: string;
  effect: Effect;
  /** What was changed, or in a dry run would be. After a failure, what had been begun. */
  changes: string[];
  warnings: string[];
  elapsedMs: number;
}

/** A host that failed early has only the common fields. */
export type HostResult<Outcome extends HostOutcome = HostOutcome> = HostResultBase &
  Partial<Omit<Outcome, keyof HostOutcome>>;

/** A command rejects only for what concerns every host. One host's failure is in its result. */
export interface FleetResult<Outcome extends HostOutcome = HostOutcome> {
  ok: boolean;
  changed: boolean;
  hosts: HostResult<Outcome>[];
  /** Of a bootstrap that was asked to set up the cluster's network. */
  network?: NetworkSetupResult;
}

export interface NodeOutcome extends ChangeOutcome {
  ready: boolean;
  kubeletVersion: string | undefined;
  plan: { features: FeaturePlan; files: TransferPlan; services: ServicePlan; changes: Change[] };
  /** In a dry run. */
  diffs?: FileDiff[];
}

export interface MaintainOutcome extends ChangeOutcome {
  /** The end of what the script printed. */
  output?: string;
  /** How many errors the script reported and went on from. */
  scriptErrors?: number;
}

export type HostState = 'Done' | 'Drifted' | 'Degraded' | 'NotJoined' | 'Unreachable';

export interface Health {
  state: HostState;
  reasons: string[];
}

export interface StatusOutcome extends HostOutcome, Health {
  /** The state is Done. */
  healthy: boolean;
  kubeletVersion?: string;
  /** Such as 20348. */
  windowsBuild?: number;
  /** The number after the build, which each cumulative update raises. */
  windowsRevision?: number;
  /** When the first of the kubelet's certificates expires, in ISO 8601. */
  certificateExpiresAt?: string;
  diffs?: FileDiff[];
  /** What bootstrap would do. */
  plan?: { changes: Change[] };
}

export interface StatusResult extends FleetResult<StatusOutcome> {
  /** Every host is Done. */
  healthy: boolean;
  /** Those of the hosts' reasons that are about the cluster. */
  clusterReasons: string[];
  /** Windows Nodes that are none of the hosts'. It needs `findUnaccounted`, and the right to list Nodes. */
  unaccountedNodes?: string[];
}

export interface PreflightOutcome extends HostOutcome {
  checks: CheckResult[];
}

export interface GatherOutcome extends HostOutcome, Pick<HostSummary, 'causes' | 'missing'> {}

export interface GatherResult extends FleetResult<GatherOutcome> {
  output: string;
  bytes: number;
}
