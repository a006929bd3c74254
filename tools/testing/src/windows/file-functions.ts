// The functions of the file scripts, for transfers that travel inline, on a disk where no ACL is ever wrong.
import { gunzipSync } from 'node:zlib';
import { errorFactory } from '@winnode/core';
import { errorCatalog } from '@winnode/transfer';
import type { Disk } from './disk.js';
import type { ScriptFunctions } from './machine.js';

interface Companion {
  path: string;
  target: string;
  role: string | undefined;
}

interface Delivery {
  Mode: 'apply' | 'stage' | 'commit';
  Folders: { path: string }[];
  Files: { path: string; sha256: string }[];
  Chunks: { base64: string; pieces: { file: number; length: number }[] }[];
  Leftovers: string[];
  KeepPrevious: boolean;
}

interface Removal {
  Files: string[];
  Trees: string[];
  EmptyFolders: string[];
  DryRun: boolean;
}

const transferError = errorFactory(errorCatalog);
const parentOf = (path: string): string => path.slice(0, path.lastIndexOf('\\'));
const isRecord = ({ role }: Companion): boolean => role === 'old' || role === 'add';

function companions(disk: Disk): Companion[] {
  return [...disk.files.keys()].flatMap((path) => {
    const [, target, role] = /^(.*)\.winnode-(new|old|add)$/.exec(path) ?? [];
    return target ? [{ path, target, role }] : [];
  });
}

const companionsOf = (disk: Disk, paths: string[]): Companion[] =>
  companions(disk).filter(({ target }) => paths.includes(target));

function unpack(chunks: Delivery['Chunks']): Map<number, string> {
  const texts = new Map<number, string>();
  for (const { base64, pieces } of chunks) {
    const bytes = gunzipSync(Buffer.from(base64, 'base64'));
    let start = 0;
    for (const { file, length } of pieces) texts.set(file, bytes.toString('utf8', start, (start += length)));
  }
  return texts;
}

function savePrevious(disk: Disk, path: string): void {
  if (disk.has(`${path}.winnode-old`) || disk.has(`${path}.winnode-add`)) return;
  disk.write(`${path}.winnode-${disk.has(path) ? 'old' : 'add'}`, disk.read(path) ?? '');
}

function receiveFiles(
  disk: Disk,
  { Mode, Folders, Files, Chunks, Leftovers, KeepPrevious }: Delivery,
): object {
  for (const { path } of Folders) disk.folders.add(path);
  const sent = unpack(Chunks);
  const ready = Files.flatMap(({ path, sha256 }, index) => {
    if (disk.files.get(path)?.sha256 === sha256) return [];
    const staged = disk.files.get(`${path}.winnode-new`);
    if (staged?.sha256 === sha256) return [{ path, text: staged.text }];
    if (Mode !== 'commit') return [{ path, text: sent.get(index) ?? '' }];
    disk.remove(`${path}.winnode-new`);
    throw transferError('NOT_STAGED', `The staged copy of ${path} is missing or altered.`);
  });
  for (const path of [...Leftovers, ...Files.map(({ path }) => `${path}.winnode-new`)]) disk.remove(path);
  for (const { path, text } of ready) {
    if (KeepPrevious) savePrevious(disk, path);
    disk.write(Mode === 'stage' ? `${path}.winnode-new` : path, text);
  }
  return { outcome: 'done', written: ready.map(({ path }) => path) };
}

function removeFiles(disk: Disk, { Files, Trees, EmptyFolders, DryRun }: Removal): object {
  const named = [...Files, ...companionsOf(disk, Files).map(({ path }) => path), ...Trees];
  const removed = [...new Set(named)].filter((path) => disk.has(path));
  const isGone = (path: string): boolean => removed.some((gone) => `${path}\\`.startsWith(`${gone}\\`));
  const kept: string[] = [];
  for (const folder of EmptyFolders.filter((path) => disk.has(path) && !isGone(path)))
    (disk.below(folder).every(isGone) ? removed : kept).push(folder);
  if (!DryRun) for (const path of removed) disk.remove(path);
  return { removed, kept, failed: [] };
}

export const fileFunctions = (disk: Disk): ScriptFunctions => ({
  'Get-FilesState'({
    Files,
    Folders,
  }: { Files: { path: string; readText: boolean }[] } & Pick<Delivery, 'Folders'>) {
    const near = new Set(Files.map(({ path }) => parentOf(path)));
    return {
      files: Files.map(({ path, readText }) => {
        const file = disk.files.get(path);
        if (!file) return { kind: 'missing', exposed: false };
        const bytes = Buffer.from(file.text);
        const base64 = readText ? bytes.toString('base64') : undefined;
        return { kind: 'file', exposed: false, size: bytes.length, sha256: file.sha256, base64 };
      }),
      folders: Folders.map(({ path }) => ({ problems: disk.folders.has(path) ? [] : ['missing'] })),
      companions: companions(disk).filter(({ path }) => near.has(parentOf(path))),
      uploadFolder: false,
    };
  },
  'Receive-Files': (args: Delivery) => receiveFiles(disk, args),
  'Remove-Files': (args: Removal) => removeFiles(disk, args),
  'Restore-PreviousFile'({ Paths }: { Paths: string[] }) {
    const found = companionsOf(disk, Paths);
    for (const { path, target, role } of found) {
      if (role === 'old') disk.move(path, target);
      if (role === 'add') disk.remove(target);
      disk.remove(path);
    }
    return { restored: found.filter(isRecord).map(({ target }) => target) };
  },
  'Remove-PreviousFile'({ Paths }: { Paths: string[] }) {
    for (const { path } of companionsOf(disk, Paths)) disk.remove(path);
    return {};
  },
});
