import { isIP } from 'node:net';
import type { KubeCsr } from '@winnode/cluster';
import { clientSigner, servingSigner } from '../access.js';
import { quoted } from '../names.js';
import { shortList } from '../polling.js';
import { addressKey } from './identity.js';
import type { CertificateRequest } from './pkcs10.js';

export type RequestKind = 'client' | 'serving' | 'other';

/** What one node may be given. */
export interface Entitlement {
  name: string;
  /** Each as `addressKey` gives it. */
  addressKeys: readonly string[];
  /** Why a bootstrap credential may not ask for its client certificate now, if it may not. */
  noBootstrap?: string;
  /** Users whose credential is a bootstrap one, beside bootstrap tokens and OpenShift's node-bootstrapper. */
  requesters?: readonly string[];
}

type Spec = KubeCsr['spec'];

const openShiftBootstrapper = 'system:serviceaccount:openshift-machine-config-operator:node-bootstrapper';

export function kindOf({ signerName }: Spec): RequestKind {
  if (signerName === clientSigner) return 'client';
  return signerName === servingSigner ? 'serving' : 'other';
}

export function nodeNameIn(request: CertificateRequest | undefined): string | undefined {
  return request?.subject.map((part) => /^CN=system:node:(.+)$/.exec(part)?.[1]).find(Boolean);
}

function requesterProblem(spec: Spec, node: Entitlement): string | undefined {
  const { username = '', groups = [] } = spec;
  if (username === `system:node:${node.name}` && groups.includes('system:nodes')) return undefined;
  if (kindOf(spec) === 'serving') return `its requester is ${quoted(username)}, not the node itself`;
  const isBootstrapper =
    (username.startsWith('system:bootstrap:') && groups.includes('system:bootstrappers')) ||
    [openShiftBootstrapper, ...(node.requesters ?? [])].includes(username);
  if (!isBootstrapper)
    return `its requester is ${quoted(username)}, neither the node nor a bootstrap credential`;
  return node.noBootstrap && `its requester is a bootstrap credential, and ${node.noBootstrap}`;
}

/** Key encipherment is asked for with RSA keys, and by kubelets before 1.27 with any. */
function usagesProblem(spec: Spec): string | undefined {
  const wanted = [kindOf(spec) === 'client' ? 'client auth' : 'server auth', 'digital signature'];
  const asked = [...new Set(spec.usages)].filter((usage) => usage !== 'key encipherment').sort();
  if (asked.join() === wanted.sort().join()) return undefined;
  return `its usages are ${(spec.usages ?? []).join(', ')}, not ${wanted.join(' and ')}`;
}

function altNamesProblem(
  spec: Spec,
  { altNames }: CertificateRequest,
  node: Entitlement,
): string | undefined {
  if (kindOf(spec) === 'client')
    return altNames.length > 0 ? 'a client request may name no address' : undefined;
  if (altNames.length === 0) return 'a serving request must name an address';
  const own = new Set([addressKey(node.name), ...node.addressKeys]);
  const foreign = altNames.filter(({ type, value }) => {
    // A node may be named like an IP address, which gives it no right to that address.
    if (type === 'IP') return !node.addressKeys.includes(addressKey(value));
    const plainName = type === 'DNS' && value === value.trim() && (value === node.name || !isIP(value));
    return !plainName || !own.has(addressKey(value));
  });
  if (foreign.length === 0) return undefined;
  return `it names ${shortList(foreign.map(({ value }) => quoted(value)))}, which is not known as the host's own`;
}

/** Why the request must stay pending, or undefined if it may be approved. */
export function refusalOf(
  spec: Spec,
  request: CertificateRequest | undefined,
  node: Entitlement,
): string | undefined {
  if (kindOf(spec) === 'other')
    return `its signer is ${quoted(spec.signerName)}, which is not one for kubelets`;
  if (!request) return 'it is not one well-formed certificate request';
  if (!request.signatureValid) return 'its signature is not a valid RSA or ECDSA one';
  const subject = [`CN=system:node:${node.name}`, 'O=system:nodes'];
  if (JSON.stringify(request.subject) !== JSON.stringify(subject)) {
    return `its subject is ${quoted(request.subject.join(', '))}, not ${quoted(subject.join(', '))}`;
  }
  return requesterProblem(spec, node) ?? usagesProblem(spec) ?? altNamesProblem(spec, request, node);
}
