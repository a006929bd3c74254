// `bootstrap` and `upgrade`: the same list, with different refusals.
import { count } from '@winnode/core';
import type { NetworkStatus } from '@winnode/network';
import { hasTransferWork } from '@winnode/transfer';
import { changeHost, type Verb } from '../engine/change-host.js';
import type { Job } from '../engine/job.js';
import { has, type Course } from '../engine/step.js';
import { fleetError } from '../errors.js';
import { confirm } from '../lists.js';
import type { Action, FleetResult, HostOutcome, NodeOutcome } from '../results.js';
import { Rollout } from '../rollout/rollout.js';
import type { Io, NodeSession } from '../session/io.js';
import { getsCredentials } from '../steps/credentials.js';
import { describeReadiness, verify } from '../steps/ready.js';
import { versionsBefore } from '../steps/versions.js';
import { examine } from '../survey/examine.js';
import { isEstablished, isLive } from '../survey/found.js';
import type { WantedNode } from '../survey/want.js';

type NodeJob = Job<WantedNode>;

function refuseUnaskedVersions({ session: { options } }: Io, { want, changes }: NodeJob): void {
  const moves = changes.filter(({ step }) => step === 'versions');
  const unasked = moves.find(({ subject, action }) => subject === 'kubernetes' || action === 'upgrade');
  // The default payload follows the control plane and winnode's own releases, which may have moved on since the join.
  const isAsked = (options.payload ?? options.kubernetesVersion) !== undefined;
  const isBegun = (['kubernetes', 'containerd'] as const).every(
    (name) => want.state.record?.payload.components[name] === want.components[name],
  );
  if (unasked && isLive(want) && !isAsked && !isBegun) {
    throw fleetError('UPGRADE_NOT_ASKED', `The default payload would ${unasked.text}.`);
  }
  const downgrades = moves.filter(({ action }) => action === 'downgrade').map(({ text }) => text);
  if (downgrades.length > 0 && !options.allowDowngrade) {
    throw fleetError('DOWNGRADE_NOT_ALLOWED', `This payload would ${downgrades.join(', and ')}.`);
  }
}

function refuseUnjoined(_: Io, { want, details: { features } }: NodeJob): void {
  if (!want.node) throw fleetError('NOT_JOINED', `The cluster has no Node ${want.nodeName}.`);
  if (features?.reboot)
    throw fleetError('NOT_JOINED', `The host needs a reboot first: ${features.rebootReasons.join(', ')}.`);
}

function actionOf({ want, changes }: NodeJob, otherwise: Action): Action {
  if (changes.length === 0) return 'none';
  if (!want.node || getsCredentials(changes)) return 'joined';
  const move = changes.find(({ step, subject }) => step === 'versions' && subject === 'kubernetes');
  return move ? (move.action === 'upgrade' ? 'upgraded' : 'downgraded') : otherwise;
}

function warnOfNextSteps(
  { run }: Io,
  { spec, canChangeNodes }: WantedNode,
  { node }: Course,
  network?: NetworkStatus,
): void {
  if (node?.lacksOnlyNetworkPlugin) {
    const next = network?.ready
      ? `Its ${network.name} pod may still be starting.`
      : network?.canSetUp === false
        ? network.fix
        : 'Next, run `winnode network setup` once and then this command again, or add --setup-network to it.';
    const wait = `stays NotReady until the cluster has a Windows network plugin. ${next}`;
    run.warnOnce(`${node.name} has joined, but ${wait}`, `A node that has joined ${wait}`);
  }
  const unset = Object.entries(spec.labels).filter(([key, value]) => node?.labels[key] !== value);
  if (canChangeNodes || unset.length === 0) return;
  const labels = unset.map(([key, value]) => `${key}=${value}`).join(' ');
  run.warn(`A join token cannot label a Node. Run: winnode node label ${spec.nodeName} ${labels}`);
}

function outcomeOf(
  io: Io,
  job: NodeJob,
  course: Course,
  otherwise: Action,
  network?: NetworkStatus,
): Omit<NodeOutcome, 'plan'> {
  const { want, changes } = job;
  const { node } = course;
  const action = actionOf(job, otherwise);
  const fields = {
    changed: action !== 'none',
    action,
    ready: node?.ready ?? false,
    kubeletVersion: node?.kubeletVersion,
  };
  if (io.options.dryRun) {
    return {
      ...fields,
      summary: fields.changed ? `would make ${count(changes.length, 'change')}` : 'nothing to change',
    };
  }
  warnOfNextSteps(io, want, course, network);
  const before = versionsBefore(want).kubernetes;
  const moved =
    action === 'upgraded' || action === 'downgraded' ? ` from ${before} to ${node?.kubeletVersion}` : '';
  const done = fields.changed ? `${action}${moved}` : 'nothing to change';
  return { ...fields, summary: `${done}, ${describeReadiness(node)}` };
}

export async function apply(
  session: NodeSession,
  command: 'bootstrap' | 'upgrade',
): Promise<FleetResult<NodeOutcome>> {
  const upgrades = command === 'upgrade';
  const verb: Verb<WantedNode, HostOutcome> = {
    purpose: upgrades ? 'upgrade' : 'repair',
    look: (io) => examine(io, session.forHost(io.run)),
    refuse: upgrades ? refuseUnjoined : refuseUnaskedVersions,
    // Clearing leftovers is no change: a running pod may hold an old shim for weeks.
    hasChores: ({ details }) => details.files !== undefined && hasTransferWork(details.files),
    // A repair is not taken back from a node that was broken before it.
    reverts: ({ want, changes }) =>
      isLive(want) || has(changes, 'files', 'finish') || (upgrades && isEstablished(want)),
    confirm: (io, job, course) => job.apply(io, course, upgrades ? [verify] : confirm),
    outcome: (io, job, course) =>
      outcomeOf(io, job, course, upgrades ? 'updated' : 'repaired', session.clusterInspection.network),
  };
  const result = await Rollout.over<NodeOutcome>(session, async (run, rollout) => {
    await run.connect();
    return changeHost(verb, session.forHost(run), run, rollout);
  });
  const { networkSetup: network } = session;
  return network ? { ...result, changed: result.changed || network.changed, network } : result;
}
