// One long-lived pwsh, which runs one script at a time. Worker.cs is its other half.
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { findProgram } from '../../../scripts/lab-programs.js';
import type { Stdio } from '../ssh/guest.js';
import type { Environment } from '../windows/command-line.js';
import { WindowsError } from '../windows/errors.js';
import { filesIn } from './assembly.js';

export interface ScriptRequest {
  readonly script: string;
  readonly input: string[];
  readonly drive: string;
  readonly env: Environment;
  readonly build: number;
  readonly culture: string;
  readonly clockOffsetMs: number;
  readonly xmlErrors: boolean;
  readonly xmlBlocks: number;
  readonly executionPolicy: string;
  readonly constrained: boolean;
}

export interface ScriptJob extends Stdio {
  readonly request: ScriptRequest;
  call(name: string, parameters: unknown): unknown;
}

interface Message {
  ready?: true;
  exit?: number;
  stdout?: string;
  stderr?: string;
  call?: string;
  notify?: string;
  arguments?: unknown;
}

export class Worker {
  readonly closed: Promise<void>;
  readonly #child: ChildProcessWithoutNullStreams;
  #current: { job: ScriptJob; finish(exitCode: number): void } | undefined;
  #complaints = '';

  constructor(assembly: string, home: string, onReady: () => void) {
    const standIns = filesIn(join(import.meta.dirname, '..', 'standins'), '.ps1');
    const args = [
      '-NoProfile',
      '-NonInteractive',
      '-File',
      join(import.meta.dirname, 'worker.ps1'),
      assembly,
      ...standIns,
    ];
    this.#child = spawn(findProgram('pwsh'), args, {
      // Its own process group, so that Ctrl-C reaches the lab alone. It ends when its stdin closes.
      detached: true,
      env: {
        PATH: process.env.PATH,
        HOME: home,
        // .NET on Linux takes its roots from here, and not from the model's Cert: drive.
        SSL_CERT_FILE: join(home, 'roots.pem'),
        POWERSHELL_TELEMETRY_OPTOUT: '1',
        POWERSHELL_DIAGNOSTICS_OPTOUT: '1',
        DOTNET_EnableDiagnostics: '0',
        DOTNET_SYSTEM_IO_DISABLEFILELOCKING: '1',
        // Recompiling warm code costs seconds of CPU, more than most workers ever save by it.
        DOTNET_TieredCompilation: '0',
        // What little is not compiled ahead runs too briefly to repay optimizing, or remapping its pages.
        DOTNET_JITMinOpts: '1',
        DOTNET_EnableWriteXorExecute: '0',
        DOTNET_gcConcurrent: '0',
      },
    });
    this.#child.stdin.on('error', () => undefined);
    this.#child.stderr.on('data', (text: Buffer) => (this.#complaints += text.toString()));
    createInterface({ input: this.#child.stdout }).on('line', (line) => {
      if (!line.startsWith('{') || !line.endsWith('}')) return;
      const message = JSON.parse(line, reviveBytes) as Message;
      if (message.ready) onReady();
      else this.#receive(message);
    });
    this.closed = new Promise((resolve) => {
      this.#child.on('close', () => {
        this.#current?.job.stderr(Buffer.from(this.#complaints));
        this.#current?.finish(1);
        resolve();
      });
    });
  }

  /** What pwsh itself wrote to stderr. */
  get complaints(): string {
    return this.#complaints;
  }

  run(job: ScriptJob, signal: AbortSignal): Promise<number> {
    return new Promise((resolve) => {
      const kill = (): void => {
        finish(1);
        this.kill();
      };
      const finish = (exitCode: number): void => {
        signal.removeEventListener('abort', kill);
        this.#current = undefined;
        resolve(exitCode);
      };
      signal.addEventListener('abort', kill);
      this.#current = { job, finish };
      this.#send(job.request);
    });
  }

  kill(): void {
    this.#child.kill('SIGKILL');
  }

  #receive(message: Message): void {
    if (!this.#current) return;
    const { job, finish } = this.#current;
    if (message.stdout) job.stdout(Buffer.from(message.stdout, 'base64'));
    if (message.stderr) job.stderr(Buffer.from(message.stderr, 'base64'));
    if (message.notify) job.call(message.notify, message.arguments);
    if (message.call) void this.#answer(job, message.call, message.arguments);
    if (message.exit !== undefined) finish(message.exit);
  }

  async #answer(job: ScriptJob, name: string, parameters: unknown): Promise<void> {
    try {
      this.#send({ result: await job.call(name, parameters ?? {}) });
    } catch (error) {
      const known = error instanceof WindowsError;
      this.#send({
        code: known ? error.code : 0,
        error: known ? error.message : `Lab: ${(error as Error).stack}`,
      });
    }
  }

  #send(message: object): void {
    this.#child.stdin.write(`${JSON.stringify(message, tagTypes)}\n`);
  }
}

export function reviveBytes(_key: string, value: { $bytes?: string } | null): unknown {
  return value?.$bytes === undefined ? value : Buffer.from(value.$bytes, 'base64');
}

export function tagTypes(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  if (Buffer.isBuffer(original)) return { $bytes: original.toString('base64') };
  return original instanceof Date ? { $date: original.getTime() } : value;
}
