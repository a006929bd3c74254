import type { Right } from '@winnode/cluster';
import type { FeaturePlan } from '@winnode/feature';
import type { NodeSummary } from '@winnode/node';
import type { NodeSpec, ProfileName } from '@winnode/render';
import type { ServicePlan } from '@winnode/service';
import type { TransferPlan } from '@winnode/transfer';
import type { Change, FileDiff } from '../results.js';
import type { Io } from '../session/io.js';
import type { WantedNode } from '../survey/want.js';
import type { Shell } from './shell.js';

export type StepChange = Omit<Change, 'step'>;

/** The tools' own plans, which a result shows beside its changes. */
export interface Details {
  features?: FeaturePlan;
  files?: TransferPlan;
  services?: ServicePlan;
  diffs?: FileDiff[];
}

/** What holds for the whole change of one host, and what its steps leave for later ones. */
export interface Course {
  /** The node works, or did before an earlier run. Keep what `undo` needs until `finish`. */
  readonly revertible: boolean;
  /** It was Ready, so the lack of a network plugin is a failure. */
  readonly mustBeReady: boolean;
  /** The Node's last report before its kubelet or its host restarted. */
  reportBefore?: NodeSummary;
  /** The new kubelet runs, and the host is still watching that it stays running. A rejection fails the change. */
  watch?: Promise<unknown>;
  /** The Node as it was seen last. */
  node?: NodeSummary;
  /** The task that rotates logs was registered along with the services. */
  hasLogTask?: boolean;
  /** The missing CAs have been imported. */
  hasCas?: boolean;
  script?: { output: string; scriptErrors: number };
}

export interface Work<State, Want = WantedNode> {
  want: Want;
  state: State;
  /** This step's changes, those of the steps before it, and those of all steps. */
  changes: Change[];
  earlier: readonly Change[];
  all: Change[];
  course: Course;
  /** What another step found. Undefined if that one is skipped. */
  stateOf: <Other>(step: Step<Other, Want>) => Other | undefined;
}

export interface RunContext {
  profile: ProfileName;
  /** The run may add a node to the cluster. */
  joins: boolean;
  hasJoinToken: boolean;
  verify?: boolean;
  replace?: boolean;
}

/** One kind of state on a node. Each method but `plan` and `report` may be cut off, and is then called again. */
export interface Step<State = unknown, Want = WantedNode> {
  /** Stable: it is in JSON, in progress events and in --skip. */
  id: string;
  /** --skip may leave it out. */
  optional?: boolean;
  /** The steps that its `apply` runs through `inner`. See `around`. */
  within?: readonly Step<unknown, Want>[];
  /** The rights that preflight asks for. */
  needs?(context: RunContext): readonly Right[];
  /**
   * All steps start this together, so their calls share one exec. It is first rehearsed on a guess that has no Node,
   * to send those calls ahead. So it must change nothing, and make its calls before it waits for anything.
   */
  inspect?(io: Io, want: Want): Promise<State>;
  /** Pure. */
  plan?(want: Want, state: State, earlier: readonly Change[]): StepChange[];
  report?(want: Want, state: State, earlier: readonly Change[]): Details;
  /** What can be done while the node still works. */
  stage?(io: Io, work: Work<State, Want>): Promise<void>;
  /** It is called also when only other steps have changes, as those may have stopped a service. */
  apply?(io: Io, work: Work<State, Want>, inner: (signal?: AbortSignal) => Promise<void>): Promise<void>;
  /** What cannot be taken back. It waits until the node is healthy. */
  finish?(io: Io, work: Work<State, Want>): Promise<void>;
  /** Takes `apply` back, however far that got, and must not need the API server. */
  undo?(io: Io, work: Work<State, Want>): Promise<void>;
  /** The rest of a rollback, once the host has been restored. */
  undoInCluster?(io: Io, work: Work<State, Want>): Promise<void>;
  /** The same by hand, on a fresh host. `first` and `last` go before and after the commands of all steps. */
  commands?(spec: NodeSpec, shell: Shell): { first?: string[]; now?: string[]; last?: string[] };
}

/** `outer` decides when the others run, and what goes on meanwhile. */
export function around<Want>(
  outer: Step<unknown, Want>,
  ...within: Step<unknown, Want>[]
): Step<unknown, Want> {
  return { ...outer, within };
}

export function flatten<Want>(steps: readonly Step<unknown, Want>[]): Step<unknown, Want>[] {
  return steps.flatMap((step) => [step, ...flatten(step.within ?? [])]);
}

/** A change for which `status` has no better words than its own. */
export function toDo(action: string, subject: string, text: string): StepChange {
  return { action, subject, text, reason: `still to do: ${text}` };
}

export function has(changes: readonly Change[], step: string, ...actions: string[]): boolean {
  return changes.some(
    (change) => change.step === step && (actions.length === 0 || actions.includes(change.action)),
  );
}
