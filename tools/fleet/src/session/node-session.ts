// What a call needs before it can say what a node should be.
import type { Cluster, Right } from '@winnode/cluster';
import { definedFields, networkOptionsOf, sha256, withDeadline } from '@winnode/core';
import { resolveIgnition } from '@winnode/ignition';
import { setUpNetwork } from '@winnode/network';
import { nodeRights } from '@winnode/node';
import { inspectClusterForPreflight, inspectNeighbours, preflightError, runChecks } from '@winnode/preflight';
import { checkPayload, discoverCluster, type ClusterInfo } from '@winnode/render';
import { layout } from '../survey/layout.js';
import { flatten } from '../engine/step.js';
import { join } from '../lists.js';
import type { HostSettings, NodeOptions } from '../options.js';
import { fetchForCluster } from './default-payload.js';
import type { LocalInput, NodeSession, Session } from './io.js';
import type { InputReader } from './local-input.js';
import { once } from './once.js';

export interface Needs {
  payload: boolean;
  /** Undefined for a verb that only looks, and so needs no right of any step. */
  joins?: boolean;
  rights?: readonly Right[];
  setsUpNetwork?: boolean;
}

/** With the cluster's part added, and a payload fetched where none was named. */
type NodeInput = LocalInput & Pick<NodeSession, 'info'>;

/** The cluster and the files as they were at one moment. */
export interface Reading extends Pick<
  NodeSession,
  'clusterInspection' | 'neighbours' | 'networkSetup' | 'claims'
> {
  /** A call that comes after the reading's own gives its signal. */
  inputOf: (host: HostSettings, signal?: AbortSignal) => Promise<NodeInput>;
}

export async function discover(options: NodeOptions, cluster: Cluster): Promise<ClusterInfo> {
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

/** Those of preflight's checks that need no host. */
function refuseUnfitCluster(
  cluster: Reading['clusterInspection'],
  { payload, skippedChecks }: LocalInput,
): void {
  const { installFolder } = layout.paths;
  const checks = runChecks(
    { cluster, installFolder, kubeletVersion: payload?.components.kubernetes },
    skippedChecks,
  );
  const failure = preflightError(checks);
  if (failure) throw failure;
}

/** The cluster is read anew for each call, so that a long-lived fleet follows its CAs and its proxy. */
export async function takeReading(
  { options, cluster, joinToken }: Session,
  localInputOf: InputReader,
  hosts: readonly HostSettings[],
  needs: Needs,
): Promise<Reading> {
  const inputs = await Promise.all(hosts.map((host) => localInputOf(host)));
  const infoFor = once((nodeApiServer: string | undefined, signal = options.signal) =>
    discover({ ...options, nodeApiServer, signal }, cluster),
  );
  const info = await infoFor(inputs[0]?.sources.nodeApiServer);
  options.logger?.info(`The cluster at ${info.apiServer} has the ${info.profile} profile.`);
  const { joins } = needs;
  const context = {
    ...options,
    profile: info.profile,
    joins: joins === true,
    hasJoinToken: joinToken !== undefined,
  };
  const ofSteps = joins === undefined ? [] : flatten(join).flatMap((step) => step.needs?.(context) ?? []);
  const rights = inputs.every(({ skippedChecks }) => skippedChecks.includes('rbac'))
    ? []
    : [...nodeRights.read, ...(needs.rights ?? []), ...ofSteps];
  const clusterInspection = await inspectClusterForPreflight(cluster, { rights, signal: options.signal });
  // They are for preflight's checks, and cost a list of the Nodes.
  const neighbours =
    info.profile === 'openshift' && joins !== undefined
      ? await inspectNeighbours(cluster, options)
      : { overlayNodes: [], runsWmco: false };
  const withPayloads = async (network = info.network): Promise<Reading> => {
    const fetch = once(
      (wanted: Pick<NodeOptions, 'kubernetesVersion' | 'mirror' | 'settings'>, signal = options.signal) =>
        fetchForCluster(
          { ...options, ...wanted, signal },
          cluster,
          { ...info, network },
          { upgrades: !joins },
        ),
    );
    const inputOf = async (host: HostSettings, signal?: AbortSignal): Promise<NodeInput> => {
      const input = await localInputOf(host, signal);
      const { kubernetesVersion, mirror, nodeApiServer } = input.sources;
      const settings = { monitoring: input.settings.monitoring };
      const payload =
        input.payload ??
        (needs.payload ? await fetch({ kubernetesVersion, mirror, settings }, signal) : undefined);
      if (payload) checkPayload(payload, info.profile, network);
      return { ...input, payload, info: { ...(await infoFor(nodeApiServer, signal)), network } };
    };
    for (const host of hosts) await inputOf(host);
    return { inputOf, clusterInspection, neighbours, claims: new Map() };
  };
  if (!needs.setsUpNetwork) return withPayloads();

  let reading: Reading | undefined;
  const networkSetup = await setUpNetwork(cluster, {
    ...options,
    // A wrong payload or a missing right must be found before the cluster is changed.
    async confirm(planned) {
      reading = await withPayloads(planned.record);
      for (const host of hosts) refuseUnfitCluster(clusterInspection, await reading.inputOf(host));
      await options.confirmNetwork?.(planned);
    },
  });
  const network = { ...networkSetup, ready: true, problems: [], problemsOf: { plugin: [], kubeProxy: [] } };
  return { ...reading!, networkSetup, clusterInspection: { ...clusterInspection, network } };
}

export async function sessionFrom(session: Session, { inputOf, ...shared }: Reading): Promise<NodeSession> {
  const inputs: NodeInput[] = [];
  for (const entry of session.entries) inputs.push(await inputOf(entry, session.options.signal));
  const forHost: NodeSession['forHost'] = ({ index }) => {
    const input = inputs[index]!;
    const { payload, kubernetesVersion, mirror, nodeApiServer } = input.sources;
    const options = { ...session.options, payload, kubernetesVersion, mirror, nodeApiServer };
    return { ...session, ...shared, ...input, options, forHost };
  };
  return forHost({ index: 0 });
}

export async function openNodeSession(
  session: Session,
  inputOf: InputReader,
  needs: Needs,
): Promise<NodeSession> {
  return sessionFrom(session, await takeReading(session, inputOf, session.entries, needs));
}

/** A token is used only to join, and the payload's folder may move. */
function shapeOf({ info, settings, payload, skippedSteps, authorizedKeys }: NodeInput): unknown[] {
  const programs = payload?.files.map(({ name, sha256: hash }) => [name, hash]);
  return [
    { ...info, bootstrapToken: undefined },
    settings,
    payload?.components,
    programs,
    skippedSteps,
    authorizedKeys,
  ];
}

/** Of a host's own settings, only those count that its entry may not show: the contents of files, and secrets. */
export async function fingerprintOf(
  { inputOf }: Reading,
  { groups = {}, hosts }: Pick<NodeOptions, 'groups' | 'hosts'>,
): Promise<string> {
  const parts = shapeOf(await inputOf({}));
  for (const [name, group] of Object.entries(groups))
    parts.push(name, group.labels, group.taints, shapeOf(await inputOf(group)));
  for (const host of hosts.filter((each) => typeof each !== 'string')) {
    const unseen = definedFields(host, [
      'payload',
      'trustedCas',
      'pullSecret',
      'cloudKubeconfig',
      'proxy',
      'authorizedKeys',
    ]);
    if (Object.keys(unseen).length > 0) parts.push(host.target, shapeOf(await inputOf(unseen)));
  }
  return sha256(JSON.stringify(parts));
}
