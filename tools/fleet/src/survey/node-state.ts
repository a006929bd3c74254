import type { Cancellable, Host } from '@winnode/core';
import { inspectCertificates } from '@winnode/kubeconfig';
import { hostRecordPath, parseHostRecord, type HostRecord } from '@winnode/render';
import script from '../../../../powershell/fleet/node-state.ps1';
import { layout } from './layout.js';

export interface CertificateDates {
  notBefore: Date;
  notAfter: Date;
}

/** What a node's own files say about it. */
export interface NodeState {
  hasRecordFile: boolean;
  record: HostRecord | undefined;
  /** The one from before a change that is unfinished. */
  previousRecord: HostRecord | undefined;
  /** By this record and, during an upgrade, by the one before it. Undefined with no readable record. */
  placedFiles: string[] | undefined;
  clientCertificate: (CertificateDates & { nodeName: string | undefined }) | undefined;
  servingCertificate: CertificateDates | undefined;
  /** From the kubeconfig that the kubelet wrote for itself. */
  server: string | undefined;
  caKeyHashes: string[];
  hasBootstrapKubeconfig: boolean;
  /** With no kubeconfig they are a former node's, as WMCO leaves them, and a kubelet would use them. */
  hasAbandonedCertificates: boolean;
}

type TextField =
  'record' | 'previousRecord' | 'clientCertificate' | 'servingCertificate' | 'server' | 'caData';
type Reply = Record<TextField, string | null> & { hasBootstrapKubeconfig: boolean };

/** A damaged certificate counts as none, so that the node joins again. */
function certificatesIn(pem: string | null): ReturnType<typeof inspectCertificates> {
  try {
    return pem ? inspectCertificates(pem) : [];
  } catch {
    return [];
  }
}

export async function inspectNodeState(host: Host, { signal }: Cancellable): Promise<NodeState> {
  const reply = await host.call<Reply>({
    scripts: [script],
    function: 'Get-NodeState',
    args: { Paths: { ...layout.paths, record: hostRecordPath } },
    administrator: true,
    signal,
  });
  const inUse = (pem: string | null): string | null => (reply.server ? pem : null);
  const [client] = certificatesIn(inUse(reply.clientCertificate));
  const [record, previous] = [reply.record, reply.previousRecord].map((text) => parseHostRecord(text ?? ''));
  return {
    hasRecordFile: reply.record !== null,
    record,
    previousRecord: previous,
    placedFiles: record && [...new Set([...record.files, ...(previous?.files ?? [])])],
    clientCertificate: client && {
      ...client,
      nodeName: /system:node:([a-z0-9.-]+)/.exec(client.subject)?.[1],
    },
    servingCertificate: certificatesIn(inUse(reply.servingCertificate))[0],
    server: reply.server || undefined,
    caKeyHashes: certificatesIn(Buffer.from(reply.caData ?? '', 'base64').toString()).map(
      (ca) => ca.publicKeyHash,
    ),
    hasBootstrapKubeconfig: reply.hasBootstrapKubeconfig,
    hasAbandonedCertificates: !reply.server && (reply.clientCertificate ?? reply.servingCertificate) !== null,
  };
}
