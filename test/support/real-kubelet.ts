import { spawnSync } from 'node:child_process';
import { chmodSync, copyFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll } from '@jest/globals';
import { findProgram } from '../../scripts/lab-programs.js';

// As root, the kubelet changes the kernel's settings.
const unprivileged = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};

/** The real kubelet, never as root. It runs from a copy, since the checkout may be closed to other users. */
export function useRealKubelet() {
  let home: string;
  beforeAll(() => {
    home = mkdtempSync(join(tmpdir(), 'kubelet-'));
    chmodSync(home, 0o777);
    copyFileSync(findProgram('kubelet'), join(home, 'kubelet'));
    chmodSync(join(home, 'kubelet'), 0o755);
  });
  afterAll(() => rmSync(home, { recursive: true }));

  return {
    /** Puts a file into its working folder. */
    write(name: string, text: string): void {
      writeFileSync(join(home, name), text);
      chmodSync(join(home, name), 0o644);
    },

    /** Throws unless the kubelet started, and ended by itself. */
    run(flags: string[]): { code: number; stderr: string } {
      const program = join(home, 'kubelet');
      const { status, signal, stderr, error } = spawnSync(program, [...flags, `--root-dir=${home}`], {
        ...unprivileged,
        cwd: home,
        env: {},
        encoding: 'utf8',
        timeout: 60_000,
      });
      if (status === null || error) {
        throw new Error(
          `The real kubelet did not run to its end (${error?.message ?? signal}). ` +
            `Under root it runs as user 65534, who must be able to run programs in ${tmpdir()}.`,
        );
      }
      return { code: status, stderr };
    },
  };
}
