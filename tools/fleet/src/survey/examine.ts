import { isOutcomeUnknown, isWinnodeError, selectProxy, toWinnodeError, type HostFacts } from '@winnode/core';
import {
  inspectForPreflight,
  preflightError,
  runChecks,
  type CheckResult,
  type HostInspection,
} from '@winnode/preflight';
import { nodeProxy } from '@winnode/render';
import { Job } from '../engine/job.js';
import { join } from '../lists.js';
import type { Io, NodeSession } from '../session/io.js';
import { newHostName, refuseConflicts, refuseJunctions } from './refusals.js';
import { askAhead } from './ask-ahead.js';
import { findNode, type Found } from './found.js';
import { guessWanted } from './guess.js';
import { wantedName } from './name.js';
import { rebootSigns } from './reboot-signs.js';
import { cloudFor, clusterFor, findWanted, inspectOverview, type Overview, type WantedNode } from './want.js';
import { layout } from './layout.js';

/** As much as could be read of a host. */
interface Findings {
  facts?: HostFacts;
  overview?: Overview;
  found?: Found;
  host?: HostInspection;
  job?: Job<WantedNode>;
  /** Why the rest could not be read. */
  obstacle?: unknown;
}

function inspectReach(
  io: Io,
  session: NodeSession,
  overview?: Overview,
  want?: WantedNode,
): Promise<HostInspection> {
  const info = clusterFor(session, overview);
  return inspectForPreflight(io.host, {
    apiServer: info.apiServer,
    ca: info.caPem,
    proxy: selectProxy(info.apiServer, nodeProxy(info, session.settings) ?? {})?.href,
    ports: want?.spec.services.flatMap(({ allowPorts = [] }) => allowPorts),
    signal: io.options.signal,
  });
}

function check(
  { run }: Io,
  session: NodeSession,
  { facts, host, overview, found, job, obstacle }: Findings,
): CheckResult[] {
  const missing = job?.details.files?.files.filter(({ state }) => state === 'missing' || state === 'differs');
  return runChecks(
    {
      facts,
      host,
      cluster: session.clusterInspection,
      neighbours: session.neighbours,
      nodeName: isWinnodeError(obstacle, 'METADATA_UNAVAILABLE')
        ? undefined
        : (run.nodeName ?? (run.entry.hostname ?? facts?.hostName)?.toLowerCase()),
      newHostName: newHostName(session, run),
      cloud: found && cloudFor(session, overview),
      node: found?.node ?? found?.namesake,
      replace: session.options.replace,
      installFolder: layout.paths.installFolder,
      bytesNeeded: missing?.reduce((sum, { size }) => sum + size, 0),
      sshdStartType: overview?.features.sshdStart,
      rebootPending: overview && rebootSigns(overview.features).length > 0,
      kubeletVersion: job?.want.spec.kubeletVersion ?? session.payload?.components.kubernetes,
      languageMode: isWinnodeError(obstacle, 'CONSTRAINED_LANGUAGE')
        ? 'ConstrainedLanguage'
        : facts && 'FullLanguage',
      runsScriptFiles: job?.want.spec.network !== undefined,
      // A credential that may not read the plugin's objects still learns from the record that it was set up.
      networkFromCluster:
        session.info.profile === 'kubeadm' && (!session.info.network || !!session.clusterInspection.network),
    },
    session.skippedChecks,
  );
}

/** One exec, and a second for what the guess missed. A host that cannot be read in full still gets every check that its answers allow. */
export async function examineLeniently(
  io: Io,
  session: NodeSession,
): Promise<Findings & { checks: CheckResult[] }> {
  let obstacle: unknown;
  const attempt = <Result>(work: Promise<Result> | undefined): Promise<Result | undefined> =>
    Promise.resolve(work).catch((error: unknown) => {
      if (isOutcomeUnknown(error) || io.options.signal.aborted) throw error;
      obstacle ??= error;
      return undefined;
    });

  const guess = await attempt(guessWanted(io, session));
  const first = inspectOverview(io);
  const informed = askAhead(
    io,
    (early) =>
      guess && Promise.all([Job.plan(early, join, guess), inspectReach(early, session, guess, guess)]),
  );
  const [facts, overview] = await Promise.all([attempt(first.facts), attempt(first.overview)]);
  const want = await attempt(overview && findWanted(io, session, overview));
  // With no payload there is nothing to render, but the name can still be checked.
  const findByName = async (known: Overview): Promise<Found> =>
    findNode(io, known, await wantedName(io, known, cloudFor(session, known)));
  const found = want ?? (overview && !obstacle ? await attempt(findByName(overview)) : undefined);
  const [job, host] = await Promise.all([
    attempt(want && Job.plan(informed, join, want)),
    attempt(facts && inspectReach(informed, session, overview, want)),
  ]);
  const findings = { facts, overview, found, host, job, obstacle };
  return { ...findings, checks: check(io, session, findings) };
}

/** Inspects, plans, refuses what is unsafe and runs preflight. */
export async function examine(io: Io, session: NodeSession): Promise<Job<WantedNode>> {
  const { run } = io;
  const { job, checks, obstacle } = await io.step('inspect', () => examineLeniently(io, session));
  return io.step('preflight', () => {
    if (job) refuseConflicts(session, run, job.want);
    const failure = preflightError(checks) ?? obstacle;
    if (failure !== undefined || !job) throw toWinnodeError(failure);
    refuseJunctions(job.details.files);
    for (const { status, message, fix, ofCluster } of checks)
      if (status === 'warning') run[ofCluster ? 'warnOnce' : 'warn']([message, fix].join(' ').trim());
    for (const warning of job.want.spec.warnings) run.warnOnce(warning);
    return Promise.resolve(job);
  });
}
