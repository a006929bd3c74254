import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';

export const root = join(import.meta.dirname, '..', '..');
const maxRunMs = 30 * 60_000;

/** A copy, so that a build during the benchmark cannot change what is measured. */
function copyWinnode(): string {
  const folder = mkdtempSync(join(tmpdir(), 'winnode-bench-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  for (const name of ['dist', 'package.json'])
    cpSync(join(root, name), join(folder, name), { recursive: true });
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'));
  return join(folder, 'dist', 'winnode.js');
}

export const winnodeProgram = copyWinnode();

export interface Usage {
  seconds: number;
  cpuSeconds: number;
  peakMegabytes: number;
  stdout: string;
}

export interface BenchHost {
  target: string;
  nodeName: string;
  drive: string;
  journal: string;
}

export interface BenchLab {
  identity: string;
  knownHosts: string;
  sshConfig: string;
  kubeconfig?: string;
  payload: string;
  config: string;
  mirror: string;
  hosts: BenchHost[];
}

/** Runs a program to its end. A failure is an error, so that no figure comes from a failed run. */
export async function timeProgram(
  program: string,
  args: string[],
): Promise<{ seconds: number; stdout: string; stderr: string }> {
  const startedAt = performance.now();
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'], timeout: maxRunMs });
  const output = { stdout: '', stderr: '' };
  child.stdout.on('data', (data) => (output.stdout += data));
  child.stderr.on('data', (data) => (output.stderr += data));
  const [code] = await once(child, 'close');
  if (code !== 0)
    throw new Error(`${program} ${args.join(' ')} ended with ${code}:\n${output.stderr}${output.stdout}`);
  return { seconds: (performance.now() - startedAt) / 1000, ...output };
}

const reportUsage = `process.on('exit', () => console.error('\\nusage ' + JSON.stringify(process.resourceUsage())))`;

/** The built command, from its start to its exit. */
export async function timeWinnode(args: string[]): Promise<Usage> {
  const hook = `data:text/javascript,${encodeURIComponent(reportUsage)}`;
  const { seconds, stdout, stderr } = await timeProgram(process.execPath, [
    '--import',
    hook,
    winnodeProgram,
    ...args,
  ]);
  const usage = JSON.parse(/^usage (.*)$/m.exec(stderr)![1]!) as NodeJS.ResourceUsage;
  return {
    seconds,
    stdout,
    cpuSeconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6,
    peakMegabytes: (usage.maxRSS * 1024) / 1e6,
  };
}

/** The lab gets a process of its own, so that it shares an event loop with nothing that is measured. */
export async function withLab<Result>(
  folder: string,
  flags: string[],
  work: (lab: BenchLab) => Promise<Result>,
): Promise<Result> {
  const dir = join(folder, 'lab');
  const args = ['--import', 'tsx', join(root, 'test', 'lab', 'main.ts'), '--dir', dir, ...flags];
  const child = spawn(process.execPath, args, { cwd: root, stdio: ['ignore', 'ignore', 'pipe'] });
  let complaints = '';
  child.stderr.on('data', (data) => (complaints += data));
  const closed = once(child, 'close');
  try {
    const giveUpAt = Date.now() + 5 * 60_000;
    while (!existsSync(join(dir, 'lab.json'))) {
      if (child.exitCode !== null || Date.now() > giveUpAt)
        throw new Error(`The lab did not start:\n${complaints}`);
      await setTimeout(100);
    }
    return await work(JSON.parse(readFileSync(join(dir, 'lab.json'), 'utf8')) as BenchLab);
  } finally {
    child.kill('SIGTERM');
    await closed;
    rmSync(dir, { recursive: true, force: true });
  }
}
