import {
  converge,
  joinArguments,
  printable,
  type ChangeOptions,
  type Host,
  type OperationOptions,
} from '@winnode/core';
import type { ImageArchive, NodePaths } from '@winnode/render';
import script from '../../../../powershell/fleet/images.ps1';
import { extrasError } from './errors.js';
import { hasWork, readRecord, type ExtraPlan, type Outcome } from './plan.js';

export interface ImagesSpec {
  images: readonly ImageArchive[];
  paths: Pick<NodePaths, 'ctr' | 'imageRecord'>;
}

export interface ImagesState {
  /** The hashes of the archives that winnode imported. */
  imported: string[];
}

export interface ImagesPlan extends ExtraPlan, ImagesState {
  import: ImageArchive[];
}

// Server Core is several gigabytes, and Windows unpacks it slowly.
const importTimeoutSeconds = 45 * 60;

export async function inspectImages(
  host: Host,
  spec: ImagesSpec,
  { signal }: OperationOptions = {},
): Promise<ImagesState> {
  const { record } = await host.call<{ record: string | null }>({
    scripts: [script],
    function: 'Get-ImageRecord',
    args: { RecordPath: spec.paths.imageRecord },
    signal,
  });
  return { imported: readRecord(record, 'archives') };
}

export function planImages({ images }: ImagesSpec, { imported }: ImagesState): ImagesPlan {
  const pending = images.filter(({ sha256 }) => !imported.includes(sha256));
  return {
    import: pending,
    // An archive that comes back later is imported again, since its successor may have taken its tags.
    imported: imported.filter((hash) => images.some(({ sha256 }) => sha256 === hash)),
    changes: pending.map(({ path }) => `Import the images in ${path}.`),
  };
}

/** The archives must be on the host, and containerd must be running. */
export async function applyImages(
  host: Host,
  { paths }: ImagesSpec,
  plan: ImagesPlan,
  { signal }: OperationOptions = {},
): Promise<void> {
  const archives = [...plan.imported];
  for (const { path, sha256 } of plan.import) {
    archives.push(sha256);
    const { exitCode, output } = await host.call<{ exitCode: number; output: string }>({
      scripts: [script],
      function: 'Import-ImageArchive',
      args: {
        Ctr: paths.ctr,
        Arguments: joinArguments(['--namespace', 'k8s.io', 'images', 'import', path]),
        TimeoutSeconds: importTimeoutSeconds,
        RecordPath: paths.imageRecord,
        Record: JSON.stringify({ version: 1, archives }),
      },
      lock: 'images',
      alone: true,
      timeoutMs: (importTimeoutSeconds + 60) * 1000,
      signal,
    });
    if (exitCode !== 0) {
      const reason = printable(output).trim().slice(-500) || `exit code ${exitCode}`;
      throw extrasError('IMAGE_IMPORT_FAILED', `ctr.exe could not import ${path}: ${reason}`);
    }
  }
}

export function ensureImages(
  host: Host,
  spec: ImagesSpec,
  options: ChangeOptions = {},
): Promise<Outcome<ImagesPlan>> {
  return converge<ImagesPlan>(host, options, {
    plan: async () => planImages(spec, await inspectImages(host, spec, options)),
    hasWork,
    apply: (plan) => applyImages(host, spec, plan, options),
  });
}
