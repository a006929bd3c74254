// The payload's image archives, imported into containerd.
import { win32 } from 'node:path';
import { joinArguments, printable } from '@winnode/core';
import type { ImageArchive, NodePaths } from '@winnode/render';
import script from '../../../../powershell/fleet/images.ps1';
import { toDo, type Step } from '../engine/step.js';
import { fleetError } from '../errors.js';
import type { Io } from '../session/io.js';
import { readHashRecord } from './hash-record.js';

// Server Core is several gigabytes, and Windows unpacks it slowly.
const importTimeoutSeconds = 45 * 60;

const pendingOf = (images: readonly ImageArchive[], imported: readonly string[]): ImageArchive[] =>
  images.filter(({ sha256 }) => !imported.includes(sha256));

/** ctr 1.7 reads an archive itself unless told otherwise, and only the daemon decompresses one. */
const importWords = (path: string): string[] => [
  ...['--namespace', 'k8s.io', 'images', 'import'],
  ...(/gz$/i.test(path) ? ['--local=false'] : []),
];

/** The archives must be on the host, and containerd must be running. */
async function importImages(
  { host, options }: Io,
  paths: NodePaths,
  images: readonly ImageArchive[],
  imported: readonly string[],
): Promise<void> {
  // An archive that comes back later is imported again, since its successor may have taken its tags.
  const archives = imported.filter((hash) => images.some(({ sha256 }) => sha256 === hash));
  for (const { path, sha256 } of pendingOf(images, imported)) {
    archives.push(sha256);
    const { exitCode, output } = await host.call<{ exitCode: number; output: string }>({
      scripts: [script],
      function: 'Import-ImageArchive',
      args: {
        Ctr: paths.ctr,
        Arguments: joinArguments([...importWords(path), path]),
        TimeoutSeconds: importTimeoutSeconds,
        RecordPath: paths.imageRecord,
        Record: JSON.stringify({ version: 1, archives }),
      },
      lock: 'images',
      alone: true,
      timeoutMs: (importTimeoutSeconds + 60) * 1000,
      signal: options.signal,
    });
    if (exitCode !== 0) {
      const reason = printable(output).trim().slice(-500) || `exit code ${exitCode}`;
      throw fleetError('IMAGE_IMPORT_FAILED', `ctr.exe could not import ${path}: ${reason}`);
    }
  }
}

/** Its state is the hashes of the archives that winnode imported. */
export const images: Step<string[]> = {
  id: 'images',
  optional: true,

  async inspect({ host, options }, { spec }) {
    const { record } = await host.call<{ record: string | null }>({
      scripts: [script],
      function: 'Get-ImageRecord',
      args: { RecordPath: spec.paths.imageRecord },
      signal: options.signal,
    });
    return readHashRecord(record, 'archives');
  },

  plan: ({ spec }, imported) =>
    pendingOf(spec.images, imported).map(({ path }) => toDo('import', path, `Import the images in ${path}.`)),

  async apply(io, { want: { spec }, state, changes }) {
    if (changes.length > 0)
      await io.step('import images', () => importImages(io, spec.paths, spec.images, state));
  },

  /** The previous archives take their tags back. */
  async undo(io, { want: { spec, state } }) {
    const previous = (state.previousRecord ?? state.record)?.payload.files ?? [];
    const placed = new Set(state.placedFiles);
    const archives = previous
      .map(({ name, sha256 }) => ({ path: win32.join(spec.paths.images, win32.basename(name)), sha256 }))
      .filter(({ path }) => placed.has(path));
    await importImages(
      io,
      spec.paths,
      archives,
      spec.images.map(({ sha256 }) => sha256),
    );
  },

  commands({ images, paths }, shell) {
    const quoted = (word: string): string => `'${word.replace(/['\u2018-\u201b]/g, '$&$&')}'`;
    return {
      now: images.map(({ path }) =>
        shell.onHost('exec', '--', [paths.ctr, ...importWords(path), quoted(path)].join(' ')),
      ),
    };
  },
};
