// The CAs in the machine's root store. One that the host trusted before is never recorded, and so never removed.
import { X509Certificate } from 'node:crypto';
import { resumeAfterDrop } from '@winnode/core';
import script from '../../../../powershell/fleet/trust.ps1';
import { removal } from '../engine/removal.js';
import { toDo, type Step, type StepChange, type Work } from '../engine/step.js';
import type { Io } from '../session/io.js';
import { readHashRecord } from './hash-record.js';
import { layout } from '../survey/layout.js';

/** Thumbprints: of the wanted certificates that the store has, and of all that winnode imported. */
interface TrustState {
  present: string[];
  imported: string[];
}

const thumbprintOf = ({ fingerprint }: X509Certificate): string => fingerprint.replaceAll(':', '');
const parse = (pems: readonly string[]): X509Certificate[] => [
  ...new Map(pems.map((pem) => new X509Certificate(pem)).map((each) => [each.fingerprint, each])).values(),
];

async function inspectTrust({ host, options }: Io, pems: readonly string[]): Promise<TrustState> {
  const { present, record } = await host.call<{ present: string[]; record: string | null }>({
    scripts: [script],
    function: 'Get-TrustState',
    args: { Thumbprints: parse(pems).map(thumbprintOf), RecordPath: layout.paths.trustRecord },
    signal: options.signal,
  });
  return { present, imported: readHashRecord(record, 'thumbprints') };
}

function compare(
  pems: readonly string[],
  { present, imported }: TrustState,
): {
  missing: X509Certificate[];
  unwanted: string[];
  /** All that winnode has imported, once the missing ones are. */
  recorded: string[];
} {
  const wanted = parse(pems);
  const missing = wanted.filter((each) => !present.includes(thumbprintOf(each)));
  const unwanted = imported.filter((thumbprint) => !wanted.map(thumbprintOf).includes(thumbprint));
  return { missing, unwanted, recorded: [...new Set([...imported, ...missing.map(thumbprintOf)])] };
}

async function update(
  { host, options }: Io,
  recorded: string[],
  add: X509Certificate[],
  remove: string[],
): Promise<void> {
  if (add.length + remove.length === 0) return;
  const args = {
    Import: add.map((each) => ({ thumbprint: thumbprintOf(each), der: each.raw.toString('base64') })),
    Remove: remove,
    Keep: recorded.filter((thumbprint) => !remove.includes(thumbprint)),
    RecordPath: layout.paths.trustRecord,
  };
  await resumeAfterDrop(host, options, () =>
    host.call({ scripts: [script], function: 'Update-Trust', args, lock: 'trust', signal: options.signal }),
  );
}

function removalOf(thumbprint: string): StepChange {
  return toDo('remove', thumbprint, `Remove the CA ${thumbprint}, which winnode imported.`);
}

/** A host that downloads needs this before the step's own turn. */
export async function importCas(io: Io, { want, state, course }: Work<TrustState>): Promise<void> {
  if (course.hasCas) return;
  const { missing, recorded } = compare(want.spec.trustedCas, state);
  if (missing.length > 0) await io.step('trust CAs', () => update(io, recorded, missing, []));
}

export const trust: Step<TrustState> = {
  id: 'trust',
  optional: true,
  inspect: (io, { spec }) => inspectTrust(io, spec.trustedCas),

  plan({ spec }, state) {
    const { missing, unwanted } = compare(spec.trustedCas, state);
    const importOf = (each: X509Certificate): StepChange =>
      toDo(
        'import',
        thumbprintOf(each),
        `Trust the CA ${(each.subject ?? thumbprintOf(each)).replaceAll('\n', ', ')}.`,
      );
    return [...missing.map(importOf), ...unwanted.map(removalOf)];
  },

  apply: importCas,

  // A removed certificate could not be brought back, as only its thumbprint is known.
  finish(io, { want, state }) {
    const { unwanted, recorded } = compare(want.spec.trustedCas, state);
    return update(io, recorded, [], unwanted);
  },

  undo(io, { want, state }) {
    const { missing, recorded } = compare(want.spec.trustedCas, state);
    return update(io, recorded, [], missing.map(thumbprintOf));
  },

  commands({ trustedCas, paths }, shell) {
    if (trustedCas.length === 0) return {};
    const folder = `${paths.installFolder}\\trusted-cas`;
    const importAll =
      `Get-ChildItem ${folder} | ForEach-Object { $null = Import-Certificate -FilePath $_.FullName ` +
      `-CertStoreLocation Cert:\\LocalMachine\\Root }; Remove-Item ${folder} -Recurse`;
    return {
      now: [
        shell.onHost('transfer', shell.trustedCaFolder, '--to', folder),
        shell.onHost('exec', '--', importAll),
      ],
    };
  },
};

export const removeTrust = removal('trust', async (io, { setUp }) => {
  if (!setUp) return [];
  const { imported } = await inspectTrust(io, []);
  if (!io.options.dryRun) await update(io, imported, [], imported);
  return imported.map(removalOf);
});
