import { ExitCode, isWinnodeError, messageOf, resumeAfterDrop } from '@winnode/core';
import type { NodeSummary } from '@winnode/node';
import { payloadPartsFor } from '@winnode/render';
import { Job } from '../engine/job.js';
import { forEachHost, impatientLogin } from '../hosts/each-host.js';
import { join } from '../lists.js';
import type { Health, HostResult, StatusOutcome, StatusResult } from '../results.js';
import { ioOf, type Io, type NodeSession } from '../session/io.js';
import { fewNodes, listedCluster } from '../session/listed-cluster.js';
import { earlierScript } from '../steps/script.js';
import { askAhead } from '../survey/ask-ahead.js';
import { findNode, type Found } from '../survey/found.js';
import { guessWanted } from '../survey/guess.js';
import type { NodeState } from '../survey/node-state.js';
import { refuseWmcoNode } from '../survey/owner.js';
import { rebootSigns } from '../survey/reboot-signs.js';
import { findWanted, inspectOverview, type Overview } from '../survey/want.js';
import { guessNode, listWindowsNodes } from '../survey/windows-nodes.js';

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

function clusterReasons({ clusterInspection }: NodeSession): string[] {
  const { problems = [], fix = '' } = clusterInspection.network ?? {};
  return problems.length > 0 ? [...problems, fix] : [];
}

/** A Ready node that got no network program from winnode may have some that winnode cannot see, so it is only warned. */
function networkFaults({ run }: Io, session: NodeSession, { node, state }: Found): string[] {
  const ofCluster = clusterReasons(session);
  const own = state.record?.network;
  if (ofCluster.length === 0) {
    const lacksPrograms = !session.payload && !own && payloadPartsFor(session.info.network).length > 0;
    return lacksPrograms ? ["the host lacks the network's programs; winnode bootstrap adds them"] : [];
  }
  if (own || !node?.ready) return ofCluster;
  run.warnOnce(ofCluster.join(' '));
  return [];
}

/** A host's reasons, by kind. */
export interface Findings {
  /** What the services and the Node show. */
  symptoms: string[];
  network: string[];
  /** What the node lacks, and cannot work without. */
  faults: string[];
  differences: string[];
  reboot: string[];
}

function findingsOf(
  { want: found, changes }: Pick<Job, 'want' | 'changes'>,
  { features }: Overview,
  compared: boolean,
  network: string[],
): Findings {
  const reasonsOf = (faulty: boolean): string[] =>
    changes.filter(({ fault = false }) => fault === faulty).flatMap(({ reason }) => reason ?? []);
  const signs = rebootSigns(features);
  return {
    symptoms: faultsOf(found),
    network,
    faults: reasonsOf(true),
    differences: [
      ...reasonsOf(false),
      ...(compared ? [] : ['the host has no readable record; give --payload to compare its files']),
    ],
    reboot:
      signs.length > 0 ? [`a reboot is pending (${signs.join(', ')}); winnode maintain does it safely`] : [],
  };
}

function judge({ symptoms, network, faults, differences, reboot }: Findings): Health {
  const broken = [...symptoms, ...network, ...faults];
  const reasons = [...broken, ...differences, ...reboot];
  return { state: broken.length > 0 ? 'Degraded' : reasons.length > 0 ? 'Drifted' : 'Done', reasons };
}

function outcomeOf(health: Health): StatusOutcome {
  return { changed: false, summary: health.state, ...health, healthy: health.state === 'Done' };
}

function certificateExpiry({ clientCertificate, servingCertificate }: NodeState): string | undefined {
  return [clientCertificate, servingCertificate]
    .flatMap((each) => each?.notAfter.toISOString() ?? [])
    .sort()[0];
}

/** A host that has not joined has no findings. */
export async function readStatus(
  io: Io,
  session: NodeSession,
): Promise<{ status: StatusOutcome; findings?: Findings }> {
  const guess = await guessWanted(io, session);
  const first = inspectOverview(io);
  const informed = askAhead(io, (early) => guess && Job.plan(early, join, guess));
  const overview = await first.overview;
  const want = await findWanted(io, session, overview);
  const job = await (want
    ? Job.plan(informed, join, want)
    : Job.plan(io, [earlierScript], await findNode(io, overview)));
  const { node, namesake, nodeName, state } = job.want;
  refuseWmcoNode(overview, node);
  const findings = findingsOf(job, overview, want !== undefined, networkFaults(io, session, job.want));
  const { build: windowsBuild, revision: windowsRevision } = overview.facts.os;
  const ofAnyHost = { windowsBuild, windowsRevision, plan: { changes: job.changes } };
  if (!node && !state.clientCertificate) {
    const reasons = [namesake ? `the Node ${nodeName} is another machine's` : noNode];
    return { status: { ...outcomeOf({ state: 'NotJoined', reasons }), ...ofAnyHost } };
  }
  const status = {
    ...outcomeOf(judge(findings)),
    kubeletVersion: node?.kubeletVersion,
    certificateExpiresAt: certificateExpiry(state),
    ...ofAnyHost,
    diffs: job.details.diffs,
  };
  return { status, findings };
}

function statusAfter(error: unknown): StatusOutcome {
  if (!isWinnodeError(error)) throw error;
  const { exitCode, code, message } = error;
  const noAnswer = exitCode === ExitCode.unreachable || exitCode === ExitCode.refused || code === 'TIMEOUT';
  if (!noAnswer || code.startsWith('API_'))
    return { ...outcomeOf({ state: 'Degraded', reasons: [`could not be inspected: ${message}`] }), error };
  // A host that is down may come back by itself. One that shows a wrong key may be an impostor.
  const distrusted = code.startsWith('HOST_KEY_') && { error };
  return { ...outcomeOf({ state: 'Unreachable', reasons: [message] }), ...distrusted };
}

/** A host that could not say its node's name gets that of the Node which it matches. */
async function findUnaccounted(
  { cluster, entries, options: { signal, logger } }: NodeSession,
  hosts: readonly HostResult<StatusOutcome>[],
): Promise<string[] | undefined> {
  let nodes: NodeSummary[];
  try {
    nodes = await listWindowsNodes(cluster, signal);
  } catch (error) {
    // The hosts' states are worth having without it.
    const level = isWinnodeError(error, 'API_FORBIDDEN', 'CANCELLED') ? 'debug' : 'warn';
    logger?.[level](`Other Windows Nodes were not looked for. ${messageOf(error)}`);
    return undefined;
  }
  const unclaimed = (): NodeSummary[] => {
    const claimed = new Set(hosts.map(({ nodeName }) => nodeName));
    return nodes.filter(({ name }) => !claimed.has(name));
  };
  const candidates = unclaimed();
  hosts.forEach((host, index) => (host.nodeName ??= guessNode(entries[index]!, candidates)?.name));
  return unclaimed().map(({ name }) => name);
}

export async function status(given: NodeSession): Promise<StatusResult> {
  const isFleet = given.entries.length > fewNodes;
  const cluster = isFleet ? listedCluster(given.cluster, given.options.signal) : given.cluster;
  const session = { ...given, cluster };
  const result = await forEachHost<StatusOutcome>(session, async (run) => {
    const own = { ...session.forHost(run), cluster };
    const io = ioOf(own, run);
    try {
      await run.connect(impatientLogin);
      const read = await io.step('inspect', () =>
        resumeAfterDrop(io.host, io.options, () => readStatus(io, own)),
      );
      return read.status;
    } catch (error) {
      if (run.interrupted) throw error;
      return statusAfter(error);
    }
  });
  // A host that was interrupted has no state.
  const hosts = result.hosts.map((host) => ({ ...host, healthy: host.healthy ?? false }));
  return {
    ...result,
    hosts,
    healthy: hosts.every(({ healthy }) => healthy),
    clusterReasons: clusterReasons(session).filter((each) =>
      hosts.some(({ reasons }) => reasons?.includes(each)),
    ),
    unaccountedNodes: session.options.findUnaccounted ? await findUnaccounted(session, hosts) : undefined,
  };
}
