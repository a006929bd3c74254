import { X509Certificate } from 'node:crypto';
import { converge, type ChangeOptions, type Host, type OperationOptions } from '@winnode/core';
import type { NodePaths } from '@winnode/render';
import script from '../../../../powershell/fleet/trust.ps1';
import { hasWork, readRecord, type ExtraPlan, type Outcome } from './plan.js';

export interface TrustSpec {
  trustedCas: readonly string[];
  paths: Pick<NodePaths, 'trustRecord'>;
}

/** Thumbprints: of the wanted certificates that the store has, and of all that winnode imported. */
export interface TrustState {
  present: string[];
  imported: string[];
}

export interface TrustPlan extends ExtraPlan {
  import: string[];
  remove: string[];
  /** What winnode will have imported afterwards. */
  keep: string[];
}

function byThumbprint({ trustedCas }: TrustSpec): Map<string, X509Certificate> {
  const certificates = trustedCas.map((pem) => new X509Certificate(pem));
  return new Map(
    certificates.map((certificate) => [certificate.fingerprint.replaceAll(':', ''), certificate]),
  );
}

export async function inspectTrust(
  host: Host,
  spec: TrustSpec,
  { signal }: OperationOptions = {},
): Promise<TrustState> {
  const { present, record } = await host.call<{ present: string[]; record: string | null }>({
    scripts: [script],
    function: 'Get-TrustState',
    args: { Thumbprints: [...byThumbprint(spec).keys()], RecordPath: spec.paths.trustRecord },
    signal,
  });
  return { present, imported: readRecord(record, 'thumbprints') };
}

/** A certificate that the host trusted before is never recorded, and so never removed. */
export function planTrust(spec: TrustSpec, { present, imported }: TrustState): TrustPlan {
  const wanted = byThumbprint(spec);
  const missing = [...wanted].filter(([thumbprint]) => !present.includes(thumbprint));
  const remove = imported.filter((thumbprint) => !wanted.has(thumbprint));
  return {
    import: missing.map(([thumbprint]) => thumbprint),
    remove,
    keep: [...wanted.keys()].filter(
      (thumbprint) => imported.includes(thumbprint) || !present.includes(thumbprint),
    ),
    changes: [
      ...missing.map(
        ([thumbprint, { subject }]) => `Trust the CA ${(subject ?? thumbprint).replaceAll('\n', ', ')}.`,
      ),
      ...remove.map((thumbprint) => `Remove the CA ${thumbprint}, which winnode imported.`),
    ],
  };
}

export async function applyTrust(
  host: Host,
  spec: TrustSpec,
  plan: TrustPlan,
  { signal }: OperationOptions = {},
): Promise<void> {
  if (!hasWork(plan)) return;
  const certificates = [...byThumbprint(spec)]
    .filter(([thumbprint]) => plan.import.includes(thumbprint))
    .map(([thumbprint, { raw }]) => ({ thumbprint, der: raw.toString('base64') }));
  await host.call({
    scripts: [script],
    function: 'Update-Trust',
    args: { Import: certificates, Remove: plan.remove, Keep: plan.keep, RecordPath: spec.paths.trustRecord },
    lock: 'trust',
    signal,
  });
}

export function ensureTrust(
  host: Host,
  spec: TrustSpec,
  options: ChangeOptions = {},
): Promise<Outcome<TrustPlan>> {
  return converge<TrustPlan>(host, options, {
    plan: async () => planTrust(spec, await inspectTrust(host, spec, options)),
    hasWork,
    apply: (plan) => applyTrust(host, spec, plan, options),
  });
}

export function removeTrust(
  host: Host,
  { paths }: Pick<TrustSpec, 'paths'>,
  options: ChangeOptions = {},
): Promise<Outcome<TrustPlan>> {
  return ensureTrust(host, { trustedCas: [], paths }, options);
}
