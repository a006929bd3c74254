import type { CertificateDates, NodeState } from './node-state.js';

export interface CertificateProblem {
  kind: 'missing' | 'expired' | 'expiring' | 'moved';
  reason: string;
}

// A healthy kubelet renews between 70% and 90% of a certificate's life.
const renewalOverdueAt = 0.9;

function certificateProblem(
  what: string,
  certificate: CertificateDates | undefined,
  now: number,
): CertificateProblem | undefined {
  if (!certificate) return { kind: 'missing', reason: `the kubelet has no ${what}` };
  const [start, end] = [certificate.notBefore.getTime(), certificate.notAfter.getTime()];
  const when = certificate.notAfter.toISOString();
  if (now >= end) return { kind: 'expired', reason: `the kubelet's ${what} expired at ${when}` };
  if (now - start <= renewalOverdueAt * (end - start)) return undefined;
  return { kind: 'expiring', reason: `the kubelet's ${what} expires at ${when}` };
}

function sameUrl(one: string, other: string): boolean {
  return URL.canParse(one) && new URL(one).href === new URL(other).href;
}

/** Why the kubelet needs bootstrap credentials, if it does. */
export function credentialProblem(
  state: NodeState,
  apiServer: string,
  now: number,
): CertificateProblem | undefined {
  if (state.server === undefined) return { kind: 'missing', reason: 'the kubelet has no kubeconfig' };
  const problem = certificateProblem('client certificate', state.clientCertificate, now);
  if (problem && problem.kind !== 'expiring') return problem;
  if (sameUrl(state.server, apiServer)) return undefined;
  return { kind: 'moved', reason: `the kubelet uses ${state.server}, not ${apiServer}` };
}

/** Certificates that the kubelet asks for by itself as it starts, and that are missing or overdue. */
export function certificatesDue(
  state: NodeState,
  { serving }: { serving: boolean },
  now: number,
): CertificateProblem[] {
  const client = certificateProblem('client certificate', state.clientCertificate, now);
  return [
    client?.kind === 'expiring' ? client : undefined,
    serving ? certificateProblem('serving certificate', state.servingCertificate, now) : undefined,
  ].filter((problem) => problem !== undefined);
}
