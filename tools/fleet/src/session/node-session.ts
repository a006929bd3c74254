// What a call needs before it can say what a node should be.
import type { Cluster, Right } from '@winnode/cluster';
import { readPublicKeys } from '@winnode/connect';
import { networkOptionsOf, sha256, withDeadline } from '@winnode/core';
import { resolveIgnition } from '@winnode/ignition';
import { setUpNetwork } from '@winnode/network';
import { nodeRights } from '@winnode/node';
import { openPayload } from '@winnode/payload';
import {
  checkSkipNames,
  inspectClusterForPreflight,
  inspectNeighbours,
  preflightError,
  runChecks,
} from '@winnode/preflight';
import { checkPayload, discoverCluster, loadSettings, type ClusterInfo } from '@winnode/render';
import { layout } from '../survey/layout.js';
import { flatten } from '../engine/step.js';
import { join } from '../lists.js';
import type { NodeOptions } from '../options.js';
import { fetchForCluster } from './default-payload.js';
import type { LocalInput, NodeSession, Session } from './io.js';

export interface Needs {
  payload: boolean;
  /** Undefined for a verb that only looks, and so needs no right of any step. */
  joins?: boolean;
  rights?: readonly Right[];
  setsUpNetwork?: boolean;
}

async function discover(options: NodeOptions, cluster: Cluster): Promise<ClusterInfo> {
  const { nodeApiServer, logger } = options;
  const deadline = { timeoutMs: options.timeoutMs, what: 'Reading the cluster', signal: options.signal };
  return withDeadline(deadline, async (signal) => {
    const ignition =
      options.ignition &&
      (await resolveIgnition(options.ignition, {
        ca: options.ignitionCa,
        logger,
        signal,
        ...networkOptionsOf(options),
      }));
    return discoverCluster(cluster, { ignition, nodeApiServer, logger, signal });
  });
}

/** Everything about the node that can be found wrong without the network. */
export async function readLocalInput(options: NodeOptions): Promise<LocalInput> {
  const names = (options.skip ?? [])
    .flatMap((list) => list.split(','))
    .map((name) => name.trim().toLowerCase());
  const skippedSteps = names.filter((name) =>
    flatten(join).some(({ id, optional }) => optional && id === name),
  );
  const skippedChecks = checkSkipNames(names.filter((name) => !skippedSteps.includes(name)));
  const settings = await loadSettings(options.settings ?? {});
  const payload = options.payload === undefined ? undefined : await openPayload(options.payload, options);
  if (payload) checkPayload(payload);
  const authorizedKeys = await readPublicKeys(options.authorizedKeys ?? []);
  return { settings, payload, skippedChecks, skippedSteps, authorizedKeys };
}

/** Those of preflight's checks that need no host. */
function refuseUnfitCluster({ clusterInspection: cluster, payload, skippedChecks }: NodeSession): void {
  const { installFolder } = layout.paths;
  const checks = runChecks(
    { cluster, installFolder, kubeletVersion: payload?.components.kubernetes },
    skippedChecks,
  );
  const failure = preflightError(checks);
  if (failure) throw failure;
}

/** The cluster is read anew for each call, so that a long-lived fleet follows its CAs and its proxy. */
export async function openNodeSession(
  session: Session,
  input: LocalInput,
  needs: Needs,
): Promise<NodeSession> {
  const { options, cluster, joinToken } = session;
  const info = await discover(options, cluster);
  options.logger?.info(`The cluster at ${info.apiServer} has the ${info.profile} profile.`);
  const { joins } = needs;
  const context = {
    ...options,
    profile: info.profile,
    joins: joins === true,
    hasJoinToken: joinToken !== undefined,
  };
  const ofSteps = joins === undefined ? [] : flatten(join).flatMap((step) => step.needs?.(context) ?? []);
  const rights = input.skippedChecks.includes('rbac')
    ? []
    : [...nodeRights.read, ...(needs.rights ?? []), ...ofSteps];
  const clusterInspection = await inspectClusterForPreflight(cluster, { rights, signal: options.signal });
  const neighbours =
    info.profile === 'openshift'
      ? await inspectNeighbours(cluster, options)
      : { overlayNodes: [], runsWmco: false };
  const withPayload = async (network = info.network): Promise<NodeSession> => {
    const known = { ...info, network };
    const payload =
      input.payload ??
      (needs.payload ? await fetchForCluster(options, cluster, known, { upgrades: !joins }) : undefined);
    if (payload) checkPayload(payload, info.profile, network);
    return { ...session, ...input, info: known, clusterInspection, neighbours, payload, claims: new Map() };
  };
  if (!needs.setsUpNetwork) return withPayload();

  let opened: NodeSession | undefined;
  const networkSetup = await setUpNetwork(cluster, {
    ...options,
    // A wrong payload or a missing right must be found before the cluster is changed.
    async confirm(planned) {
      opened = await withPayload(planned.record);
      refuseUnfitCluster(opened);
      await options.confirmNetwork?.(planned);
    },
  });
  const network = { ...networkSetup, ready: true, problems: [], problemsOf: { plugin: [], kubeProxy: [] } };
  return { ...opened!, networkSetup, clusterInspection: { ...clusterInspection, network } };
}

/** A token is used only to join, and the payload's folder may move. */
export function fingerprintOf({
  info,
  settings,
  payload,
  skippedSteps,
  authorizedKeys,
}: NodeSession): string {
  const programs = payload?.files.map(({ name, sha256: hash }) => [name, hash]);
  return sha256(
    JSON.stringify([
      { ...info, bootstrapToken: undefined },
      settings,
      payload?.components,
      programs,
      skippedSteps,
      authorizedKeys,
    ]),
  );
}
