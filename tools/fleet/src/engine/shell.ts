import type { Phase } from '@winnode/render';

/** Writes the lines of a POSIX shell script that puts the output of `winnode render` on a host. */
export interface Shell {
  onHost(command: string, ...words: string[]): string;
  onCluster(...words: string[]): string;
  locally(...words: string[]): string;
  /** Where the output has a file or a folder of the host. */
  copyOf(windowsPath: string): string;
  serviceFile(phase: Phase): string;
  folderList: string;
  trustedCaFolder: string;
}
