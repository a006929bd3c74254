import { ExitCode, isWinnodeError, resumeAfterDrop } from '@winnode/core';
import { payloadPartsFor } from '@winnode/render';
import { Job } from '../engine/job.js';
import { forEachHost, impatientLogin } from '../hosts/each-host.js';
import { join } from '../lists.js';
import type { FleetResult, Health, StatusOutcome } from '../results.js';
import { ioOf, type Io, type NodeSession } from '../session/io.js';
import { earlierScript } from '../steps/script.js';
import { findNode, type Found } from '../survey/found.js';
import { refuseWmcoNode } from '../survey/owner.js';
import { findWanted, inspectOverview, type Overview } from '../survey/want.js';

const noNode = 'the cluster has no Node for this machine';

/** What is wrong even where nothing says what the node should have. */
function faultsOf({ services, node }: Found): string[] {
  return [
    ...services
      .filter(({ managed, state }) => managed && state !== 'Running')
      .map(({ name, state }) => `service ${name} is ${state.toLowerCase()}`),
    node ? !node.ready && `the Node is not Ready: ${node.notReadyReason}` : noNode,
    node?.awaitsCloud && 'its cloud has not initialised the Node, so it gets no pods',
    node?.cordonedFor && `the Node is still cordoned from an unfinished ${node.cordonedFor}`,
  ].filter((reason) => typeof reason === 'string');
}

/** A Ready node that got no network program from winnode may have some that winnode cannot see, so it is only warned. */
function networkFaults(
  { run }: Io,
  { clusterInspection, info, payload }: NodeSession,
  { node, state }: Found,
): string[] {
  const { problems = [], fix = '' } = clusterInspection.network ?? {};
  const own = state.record?.network;
  if (problems.length === 0) {
    const lacksPrograms = !payload && !own && payloadPartsFor(info.network).length > 0;
    return lacksPrograms ? ["the host lacks the network's programs; winnode bootstrap adds them"] : [];
  }
  if (own || !node?.ready) return [...problems, fix];
  run.warn([...problems, fix].join(' '));
  return [];
}

function judge(
  { want: found, changes }: Pick<Job, 'want' | 'changes'>,
  { features }: Overview,
  compared: boolean,
  ofNetwork: string[],
): Health {
  if (!found.node && !found.state.clientCertificate) {
    return {
      state: 'NotJoined',
      reasons: [found.namesake ? `the Node ${found.nodeName} is another machine's` : noNode],
    };
  }
  const reasonsOf = (faulty: boolean): string[] =>
    changes.filter(({ fault = false }) => fault === faulty).flatMap(({ reason }) => reason ?? []);
  // Windows refills its pending renames after most boots, so they ask for nothing.
  const signs = features.pendingReboot.filter((sign) => sign !== 'file-renames');
  const broken = [...faultsOf(found), ...ofNetwork, ...reasonsOf(true)];
  const differences = [
    ...reasonsOf(false),
    ...(compared ? [] : ['the host has no readable record; give --payload to compare its files']),
    ...(signs.length > 0
      ? [`a reboot is pending (${signs.join(', ')}); winnode maintain does it safely`]
      : []),
  ];
  const state = broken.length > 0 ? 'Degraded' : differences.length > 0 ? 'Drifted' : 'Done';
  return { state, reasons: [...broken, ...differences] };
}

export async function readStatus(io: Io, session: NodeSession): Promise<StatusOutcome> {
  const overview = await inspectOverview(io).overview;
  const want = await findWanted(io, session, overview);
  const job = await (want
    ? Job.plan(io, join, want)
    : Job.plan(io, [earlierScript], await findNode(io, overview)));
  const { node } = job.want;
  refuseWmcoNode(overview, node);
  const health = judge(job, overview, want !== undefined, networkFaults(io, session, job.want));
  const outcome = { changed: false, summary: health.state, ...health, plan: { changes: job.changes } };
  return health.state === 'NotJoined'
    ? outcome
    : { ...outcome, kubeletVersion: node?.kubeletVersion, diffs: job.details.diffs };
}

function statusAfter(error: unknown): StatusOutcome {
  if (!isWinnodeError(error)) throw error;
  const { exitCode, code, message } = error;
  const noAnswer = exitCode === ExitCode.unreachable || exitCode === ExitCode.refused || code === 'TIMEOUT';
  if (!noAnswer || code.startsWith('API_')) {
    return {
      changed: false,
      summary: 'Degraded',
      state: 'Degraded',
      reasons: [`could not be inspected: ${message}`],
      error,
    };
  }
  // A host that is down may come back by itself. One that shows a wrong key may be an impostor.
  const distrusted = code.startsWith('HOST_KEY_') && { error };
  return { changed: false, summary: 'Unreachable', state: 'Unreachable', reasons: [message], ...distrusted };
}

export function status(session: NodeSession): Promise<FleetResult<StatusOutcome>> {
  return forEachHost(session, async (run) => {
    const io = ioOf(session, run);
    try {
      await run.connect(impatientLogin);
      return await io.step('inspect', () =>
        resumeAfterDrop(io.host, io.options, () => readStatus(io, session)),
      );
    } catch (error) {
      if (run.interrupted) throw error;
      return statusAfter(error);
    }
  });
}
