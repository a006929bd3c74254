import { access, constants, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Cluster } from '@winnode/cluster';
import {
  coreError,
  normalizeWindowsPath,
  withDeadline,
  writeFileAtomically,
  type Host,
  type OperationOptions,
} from '@winnode/core';
import { checkNodeName } from '@winnode/node';
import { packArchive, type ArchiveFile } from './archive.js';
import { likelyCauses } from './causes.js';
import { collectCluster, type ClusterFindings } from './cluster.js';
import { archiveName, Collection } from './collection.js';
import { collectHost, type HostFindings, type HostSelection } from './host.js';
import { createMasker, type Masker } from './mask.js';
import { formatSummary, type HostSummary } from './summary.js';

export interface GatherHost extends HostSelection {
  /** The target, as the user wrote it. */
  name: string;
  host?: Host;
  /** Why there is no `host`. */
  hostProblem?: string;
  nodeName?: string;
  /** Each value becomes KEY.json. */
  extra?: Readonly<Record<string, unknown>>;
  /** The caller's own, which head the summary. */
  causes?: readonly string[];
  /** The caller's less likely ones, which end it. */
  furtherCauses?: readonly string[];
}

export interface GatherOptions extends OperationOptions {
  /** The .tar.gz file to write. */
  output: string;
  hosts: readonly GatherHost[];
  cluster?: Cluster;
  /** Why there is no `cluster`. */
  clusterProblem?: string;
  /** Values to mask wherever they appear, beside all that is shaped like a secret. */
  secrets?: readonly string[];
  /** The default is 10. */
  parallel?: number;
  /** For each host. What is unread by then is listed as missing. The default is three minutes. */
  timeoutMs?: number;
}

export interface GatherResult {
  output: string;
  bytes: number;
  hosts: HostSummary[];
  /** The text of the archive's summary.txt. */
  summary: string;
}

interface Collected {
  target: GatherHost;
  collection: Collection;
  findings: HostFindings & ClusterFindings;
}

const root = 'winnode-gather';
const formatVersion = 1;

function checkedHost(target: GatherHost): GatherHost {
  const wrongName = target.serviceNames.find((name) => !/^[\w.-]+$/.test(name));
  if (wrongName !== undefined) throw coreError('BAD_INPUT', `"${wrongName}" is not a plain service name.`);
  if (target.nodeName !== undefined) checkNodeName(target.nodeName);
  const normalized = (paths: readonly string[] = []): string[] => [
    ...new Set(paths.map((path) => normalizeWindowsPath(path))),
  ];
  return {
    ...target,
    files: normalized(target.files),
    logFolders: normalized(target.logFolders),
    secretFiles: normalized(target.secretFiles),
  };
}

async function checkOutput(output: string): Promise<void> {
  const existing = await stat(output).catch(() => undefined);
  if (existing?.isDirectory())
    throw coreError('OUTPUT_UNWRITABLE', `Cannot write ${output}: it is a folder.`);
  await access(existing ? output : dirname(output), constants.W_OK).catch((cause: unknown) => {
    throw coreError('OUTPUT_UNWRITABLE', `Cannot write ${output}: its folder is missing or read-only.`, {
      cause,
    });
  });
}

async function collect(target: GatherHost, options: GatherOptions): Promise<Collected> {
  const { cluster, clusterProblem = 'No cluster was given.', timeoutMs = 180_000 } = options;
  const { name, host, nodeName, hostProblem = 'It was not reached.', extra = {} } = target;
  const collection = new Collection();
  options.onProgress?.({ type: 'detail', host: name, step: 'gather', message: 'Reading logs and state' });
  if (!host) collection.missing.push({ what: 'All that is on the host', why: hostProblem });
  if (!cluster || !nodeName) {
    const why = cluster ? "The node's name is not known." : clusterProblem;
    collection.missing.push({ what: 'The Node, its events and its certificate requests', why });
  }
  for (const [key, json] of Object.entries(extra))
    collection.entries.push({ path: `${archiveName(key)}.json`, json });
  const read = await collection.attempt('All that was still to be read', () =>
    withDeadline({ timeoutMs, what: 'Gathering', signal: options.signal }, (signal) =>
      Promise.all([
        host && collectHost(collection, host, target, signal),
        cluster && nodeName ? collectCluster(collection, cluster, nodeName, signal) : undefined,
      ]),
    ),
  );
  return { target, collection, findings: { ...read?.[0], ...read?.[1] } };
}

async function collectAll(hosts: readonly GatherHost[], options: GatherOptions): Promise<Collected[]> {
  const collected: Collected[] = [];
  const queue = hosts.entries();
  const worker = async (): Promise<void> => {
    for (const [index, target] of queue) collected[index] = await collect(target, options);
  };
  await Promise.all(
    Array.from({ length: Math.max(1, Math.min(options.parallel ?? 10, hosts.length)) }, worker),
  );
  return collected;
}

function present(
  { target, collection, findings }: Collected,
  folder: string,
  mask: Masker,
): HostSummary & { files: ArchiveFile[] } {
  const files = collection.entries
    .map((entry) => ({
      path: entry.path,
      text: 'text' in entry ? mask.text(entry.text) : mask.json(entry.json),
    }))
    .sort((a, b) => a.path.localeCompare(b.path));
  const causes = [
    ...(target.host || !target.hostProblem ? [] : [`The host was not reached. ${target.hostProblem}`]),
    ...(target.causes ?? []),
    ...likelyCauses({ ...findings, logs: files.filter(({ path }) => path.startsWith('logs/')) }),
    ...(target.furtherCauses ?? []),
  ];
  return {
    name: target.name,
    folder,
    causes: [...new Set(causes)].map((cause) => mask.text(cause)),
    missing: collection.missing.map(({ what, why }) => ({ what, why: mask.text(why) })),
    files: files.map(({ path, text }) => ({ path: `${folder}/${path}`, text })),
  };
}

/** Writes one archive that only its owner can read. It fails only on bad input, an interrupt or an unwritable file. */
export async function gather(options: GatherOptions): Promise<GatherResult> {
  const { output, secrets = [] } = options;
  const targets = options.hosts.map(checkedHost);
  await checkOutput(output);
  const time = new Date();
  const collected = await collectAll(targets, options);

  // One host's proxy password may stand in another's log, so all are masked with all that was found.
  const mask = createMasker([...secrets, ...collected.flatMap(({ collection }) => collection.secrets)]);
  const names = targets.map(({ name, nodeName }) => archiveName(nodeName ?? name));
  const files: ArchiveFile[] = [];
  const hosts = collected.map((each, index) => {
    const name = names[index] ?? '';
    const { files: own, ...summary } = present(
      each,
      names.indexOf(name) === index ? name : `${name}_${index + 1}`,
      mask,
    );
    files.push(...own);
    return summary;
  });
  const summary = formatSummary(hosts, time);
  const manifest = `${JSON.stringify({ version: formatVersion, time, hosts }, undefined, 2)}\n`;
  const all = [{ path: 'summary.txt', text: summary }, { path: 'manifest.json', text: manifest }, ...files];
  const archive = await packArchive(
    all.map(({ path, text }) => ({ path: `${root}/${path}`, text })),
    time,
  );
  await writeFileAtomically(output, archive, 0o600);
  return { output, bytes: archive.length, hosts, summary };
}
