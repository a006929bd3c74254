// The calls behind Files.cs and ItemCmdlets.cs.
import { win32 } from 'node:path';
import type { OpenMode } from '../ssh/guest.js';
import type { OpenOptions } from '../windows/drive.js';
import type { StandIns } from './types.js';

interface Target {
  path: string;
}

interface Pair {
  from: string;
  to: string;
}

export const files: StandIns = {
  handlers: {
    'file.open': ({ path, mode, ...options }: Target & OpenOptions & { mode: OpenMode }, caller) => {
      const { drive } = caller.machine;
      const file = drive.open(path, mode, options);
      const id = Math.max(0, ...caller.files.keys()) + 1;
      caller.files.set(id, file);
      return { id, localPath: file.localPath, metered: drive.metered };
    },
    'file.close': ({ id }: { id: number }, caller) => {
      caller.files.get(id)?.close();
      caller.files.delete(id);
    },
    'file.claim': ({ bytes }: { bytes: number }, { machine }) => machine.drive.claim(bytes),
    // A missing file is no error, but a missing folder is.
    'file.delete': ({ path }: Target, { machine: { drive } }) => {
      if (drive.exists(path) || !drive.isFolder(win32.dirname(path))) drive.deleteFile(path);
    },
    'file.move': ({ from, to, overwrite }: Pair & { overwrite?: boolean }, { machine }) =>
      machine.drive.move(from, to, overwrite ? 'replace' : 'plain'),
    'drive.freeSpace': (_, { machine }) => machine.drive.freeSpace,
    'file.replace': ({ from, to, backup }: Pair & { backup: string | null }, { machine }) =>
      machine.drive.replace(from, to, backup ?? undefined),
    'folder.read': ({ path }: Target, { machine }) => void machine.drive.list(path),
    'folder.create': ({ path }: Target, { machine }) => machine.drive.createFolders(path),
    'folder.delete': ({ path, recursive }: Target & { recursive: boolean }, { machine }) =>
      machine.drive.deleteFolder(path, recursive),
    'folder.link': ({ path, target }: Target & { target: string }, { machine }) =>
      machine.drive.createJunction(path, target),
  },
};
