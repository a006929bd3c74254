// A node's name. Every verb gets it here, so that they agree.
import { inspectCloudName } from '@winnode/connect';
import { isWinnodeError, type Cloud, type HostFacts } from '@winnode/core';
import { defaultNodeName, discoverCloud } from '@winnode/render';
import { unlessGone } from '../session/cluster-access.js';
import type { Io } from '../session/io.js';
import type { NodeState } from './node-state.js';

interface Named {
  facts: HostFacts;
  state: NodeState;
}

function joinedName({ state }: Named): string | undefined {
  return state.clientCertificate?.nodeName ?? state.record?.nodeName;
}

/** Only here is a metadata service asked. */
async function firstName(
  { host, run, options }: Io,
  facts: HostFacts,
  cloud: Cloud | undefined,
): Promise<string> {
  const cloudName = await inspectCloudName(host, cloud, options);
  const hostName = run.entry.hostname ?? facts.hostName;
  return defaultNodeName({ ...facts, hostName, cloudName }, cloud, (message) => run.warn(message));
}

/** A node keeps its name, unless it is given another or is named after a host that is being renamed. */
export async function wantedName(io: Io, named: Named, cloud: Cloud | undefined): Promise<string> {
  const { nodeName, hostname = named.facts.hostName } = io.run.entry;
  const isRenamed = hostname.toLowerCase() !== named.facts.hostName.toLowerCase();
  const kept = isRenamed && (!cloud || cloud === 'vsphere') ? undefined : joinedName(named);
  return nodeName ?? kept ?? firstName(io, named.facts, cloud);
}

/** With no cluster to ask for its cloud. */
export function guessName({ run }: Io, named: Named): string {
  return joinedName(named) ?? run.entry.nodeName ?? named.facts.hostName.toLowerCase();
}

/** For verbs that render nothing. They go on without the metadata service, which a node's own network may have cut off. */
export async function lookUpName(io: Io, named: Named): Promise<string> {
  const { cluster, session, run, options } = io;
  const known = joinedName(named) ?? run.entry.nodeName;
  if (known) return known;
  const settings = { cloud: run.entry.cloud ?? session.options.settings?.cloud };
  const cloud = await unlessGone(io, () => discoverCloud(cluster, settings, options));
  return firstName(io, named.facts, cloud).catch((error: unknown) => {
    if (!isWinnodeError(error, 'METADATA_UNAVAILABLE')) throw error;
    run.warn(error.message);
    return guessName(io, named);
  });
}
