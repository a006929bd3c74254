// What a node will probably have to be, before PowerShell has been started. It decides only what is asked ahead.
import { isWinnodeError, type HostFacts } from '@winnode/core';
import { hostRecordPath, parseHostRecord, type HostRecord } from '@winnode/render';
import { describeFiles } from '@winnode/transfer';
import type { Io, NodeSession } from '../session/io.js';
import {
  describeRecorded,
  payloadFor,
  renderFor,
  wantedNode,
  type Overview,
  type WantedNode,
} from './want.js';

const maxRecordBytes = 1024 * 1024;

async function readRecord({ host, options: { signal } }: Io): Promise<HostRecord | undefined> {
  try {
    const content = await host.files.read(hostRecordPath, { maxBytes: maxRecordBytes, signal });
    return content && parseHostRecord(content.toString());
  } catch (error) {
    if (isWinnodeError(error, 'REMOTE_FILE_FAILED', 'OUTPUT_TOO_LARGE')) return undefined;
    throw error;
  }
}

/** Facts go into the contents of a node's files, and seldom decide which files and services it has. */
function factsFrom({ nodeName = 'unknown', nodeIp = '0.0.0.0' }: Partial<HostRecord> = {}): HostFacts {
  return {
    ...{ hostName: nodeName, addresses: [nodeIp], primaryAddress: nodeIp, administrator: true },
    ...{ dnsSuffix: '', machineId: '', systemUuid: '', architecture: '', powerShellVersion: '', user: '' },
    ...{ processors: 0, memoryBytes: 0, freeBytes: 0, clockSkewMs: 0 },
    os: { name: '', version: '', build: 0, revision: 0 },
  };
}

function overviewFrom(record: HostRecord | undefined): Overview {
  return {
    facts: factsFrom(record),
    services: [],
    state: {
      ...{ record, hasRecordFile: record !== undefined, previousRecord: undefined, placedFiles: undefined },
      ...{ clientCertificate: undefined, servingCertificate: undefined, server: undefined, caKeyHashes: [] },
      ...{ hasBootstrapKubeconfig: false, hasAbandonedCertificates: false },
    },
    features: {
      features: [],
      hostName: '',
      pendingHostName: '',
      bootId: null,
      pendingReboot: [],
      sshdStart: 'auto',
    },
  };
}

/** From the host's record, read over SFTP, or else as for a new host. */
export async function guessWanted(io: Io, session: NodeSession): Promise<WantedNode | undefined> {
  const overview = overviewFrom(await readRecord(io));
  const payload = payloadFor(session, overview);
  if (!payload) return undefined;
  const { entry } = io.run;
  const nodeName = entry.nodeName ?? overview.facts.hostName;
  try {
    const spec = renderFor(session, { ...entry, nodeName }, overview, payload);
    // The cache then has the programs' hashes by the time that the host answers.
    if (session.payload) describeFiles(spec.files, { cache: session.cache }).catch(() => undefined);
    const found = { ...overview, nodeName, node: undefined, namesake: undefined, now: Date.now() };
    const wantedFiles = spec.files.map((file) => describeRecorded(file, payload));
    return wantedNode(io, session, found, { spec, payload, wantedFiles });
  } catch {
    // If the true facts cannot be rendered either, that will say why.
    return undefined;
  }
}
