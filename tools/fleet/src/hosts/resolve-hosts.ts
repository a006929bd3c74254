// Finds the listed host behind a name that only the cluster knows, as `kubectl get nodes` shows it.
import { isIP } from 'node:net';
import { connect } from '@winnode/connect';
import { messageOf, throwIfAborted, withDeadline } from '@winnode/core';
import { getNode, type NodeSummary } from '@winnode/node';
import { nodeSettingsSchema } from '@winnode/render';
import { checkEntries, type CheckedEntry } from '../config/entries.js';
import { findHost, hostsNamed, selectHosts, withoutUser, type HostSelection } from '../config/select.js';
import type { FleetOptions, HostEntry } from '../options.js';
import { openClusterAccess } from '../session/cluster-access.js';
import { inspectNodeState } from '../survey/node-state.js';
import { nodesAt } from '../survey/windows-nodes.js';
import { forEachHost, impatientLogin } from './each-host.js';
import { Places } from './places.js';

type Options = Omit<FleetOptions, 'hosts'> & { hosts: readonly HostEntry[] };

// The command itself opens the cluster next, and says what is wrong with it.
const clusterPatienceMs = 30_000;

const couldNameNode = (name: string): boolean =>
  isIP(name) === 0 && nodeSettingsSchema.shape.nodeName.safeParse(name).success;

function windowsNodes(options: Options, entries: CheckedEntry[], names: string[]): Promise<NodeSummary[]> {
  const deadline = { timeoutMs: clusterPatienceMs, what: 'Looking for the Node', signal: options.signal };
  return withDeadline(deadline, async (signal) => {
    const { cluster } = await openClusterAccess({ ...options, signal }, entries);
    const nodes = await Promise.all(names.map((name) => getNode(cluster, name, { signal }))).finally(() =>
      cluster.close(),
    );
    return nodes.flatMap((node) => (node?.operatingSystem === 'windows' ? node : []));
  });
}

/** The name of each entry's Node, where an address settles it. */
function namesByAddress(
  entries: readonly CheckedEntry[],
  nodes: readonly NodeSummary[],
): Map<CheckedEntry, string> {
  const names = new Map<CheckedEntry, string>();
  for (const node of nodes) {
    const [match, ...others] = entries.filter((entry) => nodesAt(entry, [node]).length > 0);
    if (match && others.length === 0) names.set(match, node.name);
  }
  return names;
}

/** Behind NAT or a DNS name no address agrees, so hosts are asked until each Node is found. */
async function askHosts(
  options: Options,
  entries: readonly CheckedEntry[],
  wanted: readonly string[],
): Promise<Map<CheckedEntry, string>> {
  const names = new Map<CheckedEntry, string>();
  const { logger, parallel = 10 } = options;
  logger?.info(`Asking the listed hosts which of them is ${wanted.join(' or ')}.`);
  const allFound = new AbortController();
  const signal = AbortSignal.any([allFound.signal, ...(options.signal ? [options.signal] : [])]);
  const hosts = { places: new Places(Math.max(parallel, 1)), connect };
  await forEachHost(
    { entries, hosts, options: { ...options, signal, onProgress: undefined } },
    async (run) => {
      await run.connect(impatientLogin);
      const { clientCertificate, record } = await inspectNodeState(run.host, run.options);
      const name = clientCertificate?.nodeName ?? record?.nodeName ?? '';
      if (wanted.includes(name)) names.set(entries[run.index]!, name);
      if (new Set(names.values()).size === wanted.length) allFound.abort();
      return { changed: false, summary: name };
    },
  );
  return names;
}

/** One for each of the options' hosts. */
async function registeredNames(options: Options, unknown: string[]): Promise<(string | undefined)[]> {
  const entries = await checkEntries(options, { dials: true });
  const nodes = await windowsNodes(options, entries, unknown);
  const unnamed = entries.filter(({ nodeName }) => nodeName === undefined);
  const names = namesByAddress(unnamed, nodes);
  const missing = nodes.map(({ name }) => name).filter((name) => ![...names.values()].includes(name));
  const others = unnamed.filter((entry) => !names.has(entry));
  const asked =
    missing.length > 0 && others.length > 0 ? await askHosts(options, others, missing) : undefined;
  return entries.map((entry) => names.get(entry) ?? asked?.get(entry));
}

/**
 * As `selectHosts`, but a name that matches no host may be what one of them registered as. It changes nothing.
 * With `nodeBeatsGroup`, the cluster is asked about a group's name too, so that a Node of that name picks only its own host.
 */
export async function resolveHosts(
  options: Options,
  selection: HostSelection,
  { nodeBeatsGroup = false }: { nodeBeatsGroup?: boolean } = {},
): Promise<HostEntry[]> {
  const { hosts, logger, signal } = options;
  const { names = [] } = selection;
  const isUnknown = (name: string): boolean =>
    nodeBeatsGroup ? !findHost(hosts, name) : hostsNamed(hosts, name).length === 0;
  const unknown = [...new Set(names.filter(isUnknown).map(withoutUser))].filter(couldNameNode);
  if (unknown.length === 0 || hosts.length === 0) return selectHosts(hosts, selection, { logger });

  const registered = await registeredNames(options, unknown).catch((error: unknown) => {
    logger?.debug(`Could not look for a Node named ${unknown.join(' or ')}. ${messageOf(error)}`);
    return [];
  });
  throwIfAborted(signal);
  const known = hosts.map((host, index) => ({ ...host, registeredAs: registered[index] }));
  return selectHosts(known, selection, { logger });
}
