import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Lab } from '../lab/index.js';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** Runs a Node program of this project with --json, and gives its exit code and its object. */
export function runJson(args: string[]): Promise<{ code: number | null; result: unknown }> {
  return new Promise((resolve, reject) => {
    const options = { cwd: root, env: { PATH: process.env.PATH } };
    const child = execFile(process.execPath, [...args, '--json'], options, (_, stdout, stderr) => {
      if (stdout) resolve({ code: child.exitCode, result: JSON.parse(stdout) });
      else reject(new Error(stderr));
    });
  });
}

/** The command lines of the processes that a lab's Wine hosts have. */
export function wineProcesses(labFolder: string): string[] {
  return readdirSync('/proc').flatMap((id) => {
    try {
      const ours = readFileSync(`/proc/${id}/environ`, 'latin1').includes(`WINEPREFIX=${labFolder}/`);
      return ours ? [readFileSync(`/proc/${id}/cmdline`, 'latin1')] : [];
    } catch {
      return [];
    }
  });
}

/** Runs the suite for real hosts on a lab's first host, with its reboots and features. */
export function runWindowsSuite({ hosts: [vm], sshConfig }: Lab): ReturnType<typeof runJson> {
  const words = [vm.nodeName, '-F', sshConfig, '--reboot', '--features'];
  return runJson(['--import', 'tsx', 'test/windows/main.ts', ...words]);
}
