import { spawnSync } from 'node:child_process';
import { chmodSync, copyFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll } from '@jest/globals';
import { findProgram } from '../../scripts/lab-programs.js';

// As root, the kubelet and kube-proxy change the kernel's settings.
const unprivileged = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};

/** A real program of a node, never as root. It runs from a copy, since the checkout may be closed to other users. */
export function useRealProgram(name: string, find: (name: string) => string = findProgram) {
  let home: string;
  beforeAll(() => {
    home = mkdtempSync(join(tmpdir(), `${name}-`));
    chmodSync(home, 0o777);
    copyFileSync(find(name), join(home, name));
    chmodSync(join(home, name), 0o755);
  });
  afterAll(() => rmSync(home, { recursive: true }));

  return {
    /** Puts a file into its working folder, where a Windows path is a plain name. */
    write(file: string, text: string): void {
      writeFileSync(join(home, file), text);
      chmodSync(join(home, file), 0o644);
    },

    /** Throws unless the program started, and ended by itself. */
    run(flags: string[]): { code: number; stdout: string; stderr: string } {
      const args = name === 'kubelet' ? [...flags, `--root-dir=${home}`] : flags;
      const { status, signal, stdout, stderr, error } = spawnSync(join(home, name), args, {
        ...unprivileged,
        cwd: home,
        env: {},
        encoding: 'utf8',
        timeout: 60_000,
      });
      if (status === null || error) {
        throw new Error(
          `The real ${name} did not run to its end (${error?.message ?? signal}). ` +
            `Under root it runs as user 65534, who must be able to run programs in ${tmpdir()}.`,
        );
      }
      return { code: status, stdout, stderr };
    },
  };
}

export const useRealKubelet = () => useRealProgram('kubelet');
