import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { coreError, messageOf, systemCodeOf, windowsNameProblem } from '@winnode/core';
import type { LocalFile } from './local-file.js';
import type { PayloadOptions } from './payload.js';
import { unpackPrograms, wmcoProgramFolders } from './wmco.js';

export interface PayloadFolder {
  dir: string;
  /** Programs and image archives, by lower-case name. */
  files: Map<string, LocalFile>;
  /** For a WMCO image's folder, which may be read-only: its place in the cache. */
  cache?: string;
}

const programName = /\.exe$/i;
const packedProgramName = /\.exe\.tar\.gz$/i;
const archiveName = /\.(?:tar|tar\.gz|tgz)$/i;

async function namesIn(dir: string): Promise<string[]> {
  try {
    return (await readdir(dir)).filter((name) => !name.startsWith('.')).sort();
  } catch (cause) {
    const reasons: Record<string, string> = { ENOENT: 'does not exist', ENOTDIR: 'is not a folder' };
    const reason = reasons[systemCodeOf(cause) ?? ''] ?? `cannot be read: ${messageOf(cause)}`;
    throw coreError('INPUT_UNREADABLE', `The payload folder ${dir} ${reason}.`, { cause });
  }
}

async function filesIn(dir: string, wanted: RegExp, prefix = ''): Promise<LocalFile[]> {
  const files: LocalFile[] = [];
  for (const name of (await namesIn(dir)).filter((candidate) => wanted.test(candidate))) {
    const path = join(dir, name);
    const problem = windowsNameProblem(name);
    if (problem) throw coreError('BAD_INPUT', `The name of ${path} ${problem}.`, { hint: 'Rename it.' });
    const info = await stat(path).catch(() => undefined);
    if (info?.isFile()) files.push({ name: prefix + name, path, size: info.size, modifiedMs: info.mtimeMs });
  }
  return files;
}

function byName(files: LocalFile[]): Map<string, LocalFile> {
  const map = new Map<string, LocalFile>();
  for (const file of files) {
    const twin = map.get(file.name.toLowerCase());
    if (twin) {
      throw coreError('BAD_INPUT', `${twin.path} and ${file.path} would be one file on Windows.`, {
        hint: 'Remove one of them.',
      });
    }
    map.set(file.name.toLowerCase(), file);
  }
  return map;
}

/** Finds a payload's files, in winnode's flat layout or in that of a WMCO image. */
export async function readFolder(folder: string, options: PayloadOptions): Promise<PayloadFolder> {
  const dir = resolve(folder);
  const names = await namesIn(dir);
  const subfolders = (wanted: readonly string[]): string[] =>
    names.filter((name) => wanted.includes(name.toLowerCase())).map((name) => join(dir, name));
  const collect = async (dirs: string[], wanted: RegExp, prefix?: string): Promise<LocalFile[]> =>
    (await Promise.all(dirs.map((each) => filesIn(each, wanted, prefix)))).flat();

  const images = await collect(subfolders(['images']), archiveName, 'images/');
  if (subfolders(['kube-node']).length === 0) {
    return { dir, files: byName([...(await filesIn(dir, programName)), ...images]) };
  }
  const dirs = [dir, ...subfolders(wmcoProgramFolders)];
  const plain = [...(await collect(dirs, programName)), ...images];
  const packed = await collect(dirs, packedProgramName);
  const { cache, programs } = await unpackPrograms(dir, plain, packed, options);
  return { dir, cache, files: byName([...plain, ...programs]) };
}
