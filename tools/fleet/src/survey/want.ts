import { sha256, type Cloud, type FileSpec } from '@winnode/core';
import { inspectFeatures, type FeatureState } from '@winnode/feature';
import type { Payload } from '@winnode/payload';
import { cloudOf, renderNode, type ClusterInfo, type NodeSpec } from '@winnode/render';
import { describeFiles, type DescribedFile, type HostDownload } from '@winnode/transfer';
import type { HostEntry } from '../options.js';
import type { Io, NodeSession } from '../session/io.js';
import { downloadsFor } from './downloads.js';
import { findNode, inspectIdentity, type Found, type Identity } from './found.js';
import { wantedName } from './name.js';

/** What must be read before a node can be rendered. */
export interface Overview extends Identity {
  features: FeatureState;
}

/** What a node should be, beside what its host was found to be. Steps plan from this. */
export interface WantedNode extends Found, Overview {
  spec: NodeSpec;
  cluster: ClusterInfo;
  cloud?: Cloud;
  entry: Pick<HostEntry, 'hostname' | 'addresses'>;
  components: Payload['components'];
  wantedFiles: DescribedFile[];
  fileHashes: Record<string, string>;
  /** Only for a host that downloads its programs itself. */
  downloads?: HostDownload[];
  /** False with a join token. */
  canChangeNodes: boolean;
}

export function inspectOverview(io: Io): { facts: Promise<Identity['facts']>; overview: Promise<Overview> } {
  const { facts, identity } = inspectIdentity(io);
  const parts = Promise.all([identity, inspectFeatures(io.host, undefined, io.options)]);
  return { facts, overview: parts.then(([found, features]) => ({ ...found, features })) };
}

/** A node keeps the API address that it joined by, its network programs, and on kubeadm its cloud provider or lack of one, until it is given others. */
export function clusterFor(
  { info, options, payload }: NodeSession,
  identity: Identity | undefined,
): ClusterInfo {
  const kept = options.nodeApiServer === undefined ? identity?.state.server : undefined;
  const kubelet = identity?.state.record?.services.find(({ name }) => name === 'kubelet');
  const cloudProvider = kubelet?.args?.includes('--cloud-provider=external') ? 'external' : undefined;
  const own = identity?.state.record?.network;
  // With no payload at hand, a node is compared with its own programs, which may be from before the network's set-up.
  const network = payload || own ? (info.network ?? own) : undefined;
  return {
    ...info,
    network,
    ...(kept !== undefined && URL.canParse(kept) && { apiServer: kept }),
    ...(kubelet && info.profile === 'kubeadm' && { cloudProvider }),
  };
}

export function cloudFor(session: NodeSession, identity: Identity | undefined): Cloud | undefined {
  return cloudOf(clusterFor(session, identity), session.settings);
}

export function renderFor(
  session: NodeSession,
  entry: HostEntry,
  identity: Identity,
  payload: Payload,
): NodeSpec {
  const { facts, state } = identity;
  // What was chosen at the join holds until it is chosen again.
  const recordedIp = facts.addresses.find((address) => address === state.record?.nodeIp);
  const settings = {
    ...session.settings,
    nodeName: entry.nodeName,
    nodeIp: entry.nodeIp ?? recordedIp,
    labels: { ...session.settings.labels, ...entry.labels },
    taints: entry.taints ?? session.settings.taints,
  };
  return renderNode({
    cluster: clusterFor(session, identity),
    facts: { ...facts, hostName: entry.hostname ?? facts.hostName },
    payload,
    settings,
  });
}

/** With no payload at hand, a host is compared with the one that it was given last. */
export function payloadFor({ payload }: NodeSession, { state }: Identity): Payload | undefined {
  if (payload) return payload;
  const recorded = state.record?.payload;
  return (
    recorded && { dir: '', ...recorded, files: recorded.files.map((file) => ({ ...file, path: file.name })) }
  );
}

export function describeRecorded(file: FileSpec, payload: Payload): DescribedFile {
  const { source } = file;
  if ('content' in source)
    return { ...file, sha256: sha256(source.content), size: Buffer.byteLength(source.content) };
  const { sha256: hash = '', size = 0 } = payload.files.find(({ path }) => path === source.path) ?? {};
  return { ...file, sha256: hash, size };
}

export function wantedNode(
  { run }: Io,
  session: NodeSession,
  found: Found & Overview,
  { spec, payload, wantedFiles }: Pick<WantedNode, 'spec' | 'wantedFiles'> & { payload: Payload },
): WantedNode {
  return {
    ...found,
    spec,
    cluster: clusterFor(session, found),
    cloud: cloudFor(session, found),
    entry: run.entry,
    components: payload.components,
    wantedFiles,
    fileHashes: Object.fromEntries(wantedFiles.map((file) => [file.path, file.sha256])),
    downloads: downloadsFor(session, spec),
    canChangeNodes: session.joinToken === undefined,
  };
}

/** Undefined where neither the run's payload nor the host's record says which programs it should have. */
export async function findWanted(
  io: Io,
  session: NodeSession,
  overview: Overview,
): Promise<WantedNode | undefined> {
  const payload = payloadFor(session, overview);
  if (!payload) return undefined;
  const { entry } = io.run;
  const cloud = cloudFor(session, overview);
  const nodeName = await wantedName(io, overview, cloud);
  const spec = renderFor(session, { ...entry, nodeName }, overview, payload);
  const [found, wantedFiles] = await Promise.all([
    findNode(io, overview, nodeName),
    session.payload
      ? describeFiles(spec.files, { ...io.options, cache: session.cache })
      : spec.files.map((file) => describeRecorded(file, payload)),
  ]);
  return wantedNode(io, session, { ...overview, ...found }, { spec, payload, wantedFiles });
}
