import { join } from 'node:path';
import type { Shell } from '@winnode/fleet';
import { serviceFileName, treeName, trustedCaFolder } from './tree.js';

const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

const line = (...words: string[]): string => words.map(shellWord).join(' ');

/** For a POSIX shell in which TARGET is set. `clusterArgs` are the flags that named the cluster. */
export function shellFor(output: string, clusterArgs: readonly string[]): Shell {
  return {
    onHost: (command, ...words) => `winnode ${command} "$TARGET" ${line(...words)}`.trimEnd(),
    onCluster: (...words) => line('winnode', ...words, ...clusterArgs),
    locally: line,
    copyOf: (windowsPath) => join(output, treeName(windowsPath)),
    serviceFile: (phase) => join(output, serviceFileName(phase)),
    folderList: join(output, 'folders.json'),
    trustedCaFolder: join(output, trustedCaFolder),
  };
}
