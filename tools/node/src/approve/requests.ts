import { apiPath, type Cluster, type KubeCsr } from '@winnode/cluster';
import { isWinnodeError, type ChangeOptions } from '@winnode/core';
import type { CertificateRequest } from './pkcs10.js';
import { kindOf, nodeNameIn, type RequestKind } from './rules.js';

export interface Decision {
  /** The CertificateSigningRequest's name. */
  request: string;
  kind: RequestKind;
  /** The node whose certificate it asks for, if any. */
  node?: string;
  /** In a dry run, whether it would be. */
  approved: boolean;
  /** Why it was left pending. */
  reason?: string;
}

const collection = '/apis/certificates.k8s.io/v1/certificatesigningrequests';

export function listRequests(cluster: Cluster, signal: AbortSignal | undefined): Promise<KubeCsr[]> {
  return cluster.list(collection, { signal });
}

export function stateOf({ status }: KubeCsr): 'pending' | 'approved' | 'denied' {
  const types = (status?.conditions ?? []).map(({ type }) => type);
  if (types.includes('Denied') || types.includes('Failed')) return 'denied';
  return types.includes('Approved') ? 'approved' : 'pending';
}

// The hosts of a fleet may share one list, and each of them judges every pending request in it.
const contents = new WeakMap<KubeCsr, CertificateRequest | undefined>();

export async function contentOf(csr: KubeCsr): Promise<CertificateRequest | undefined> {
  if (!contents.has(csr)) {
    const { parseCertificateRequest } = await import('./pkcs10.js');
    contents.set(csr, parseCertificateRequest(Buffer.from(csr.spec.request, 'base64').toString('latin1')));
  }
  return contents.get(csr);
}

/** False if the request has gone or was denied meanwhile. */
async function approve(cluster: Cluster, csr: KubeCsr, signal: AbortSignal | undefined): Promise<boolean> {
  const { name = '', uid } = csr.metadata ?? {};
  const condition = {
    type: 'Approved',
    status: 'True',
    reason: 'WinnodeApproved',
    message: "winnode checked the signer, requester, subject, usages and the host's addresses.",
  };
  const status = { conditions: [...(csr.status?.conditions ?? []), condition] };
  try {
    // The body carries the uid and version that were checked, so a request swapped in under this name conflicts.
    await cluster.replace(collection + apiPath`/${name}/approval`, { ...csr, status }, { signal });
    return true;
  } catch (error) {
    if (!isWinnodeError(error, 'API_CONFLICT', 'API_NOT_FOUND')) throw error;
    const now = (await listRequests(cluster, signal)).find(({ metadata }) => metadata?.uid === uid);
    return now !== undefined && stateOf(now) === 'approved';
  }
}

/** Approves each pending request that `refusal` has nothing against. It never denies one. */
export async function decideAll(
  cluster: Cluster,
  requests: readonly KubeCsr[],
  refusal: (csr: KubeCsr, content: CertificateRequest | undefined) => string | undefined,
  { dryRun, signal }: ChangeOptions,
): Promise<Decision[]> {
  const decisions: Decision[] = [];
  for (const csr of requests.filter((request) => stateOf(request) === 'pending')) {
    const content = await contentOf(csr);
    let reason = refusal(csr, content);
    if (reason === undefined && !dryRun && !(await approve(cluster, csr, signal))) {
      reason = 'it changed while it was being checked';
    }
    const request = csr.metadata?.name ?? '';
    decisions.push({ request, kind: kindOf(csr.spec), node: nodeNameIn(content), approved: !reason, reason });
  }
  return decisions;
}

export function describeDecision({ request, kind, node, approved, reason }: Decision): string {
  return approved
    ? `Approved ${request}, the ${kind} request of ${node}.`
    : `Left ${request} pending: ${reason}.`;
}
