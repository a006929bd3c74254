// The host's process table. None of these is a real process of the machine that runs the lab.
import { readFileSync } from 'node:fs';
import { win32 } from 'node:path';
import type { StandInProgram } from '../contract.js';
import type { Stdio } from '../ssh/guest.js';
import type { Token } from './acls.js';
import { joinArguments, splitArguments, splitProgram, variable, type Environment } from './command-line.js';
import { absolute } from './drive.js';
import { pathError } from './errors.js';
import type { Machine } from './machine.js';

/** The exit code of a process that was killed. */
export const KILLED = 0xffffffff;

export interface Launch extends Partial<Stdio> {
  readonly exe: string;
  /** The command line after the exe. */
  readonly line: string;
  readonly env?: Environment;
  readonly token?: Token;
  /** The process dies with this signal, as the members of a job do. */
  readonly signal?: AbortSignal;
  /** What its descendants die with. Without it, each dies with its parent. */
  readonly job?: AbortSignal;
  readonly onRunning?: () => void;
}

/** What a built-in program, and each stand-in that a script calls, knows of its process. */
export interface ProcessContext extends Stdio {
  readonly machine: Machine;
  readonly pid: number;
  readonly line: string;
  readonly args: string[];
  readonly env: Environment;
  readonly token: Token;
  readonly signal: AbortSignal;
  readonly job?: AbortSignal;
  reportRunning(): void;
  outliveStop?(): void;
  /** Writes a line to stdout. */
  print(text: string): void;
}

export type BuiltInProgram = (process: ProcessContext) => Promise<number> | number;

export interface RunningProcess {
  readonly pid: number;
  readonly exe: string;
  readonly line: string;
  readonly token: Token;
  readonly startedAt: number;
  readonly exited: Promise<number>;
  /** Tells the program to end. It stays in the table, holding its exe, for `lingerMs` after it has. */
  stop(lingerMs?: number): void;
  kill(): void;
}

export interface ProgramResult {
  readonly exitCode: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** Console programs write in the OEM code page. Its German letters are all that the lab's own texts need. */
const oemLetters = 'üäÄöÖÜß';
const oemBytes = '\x81\x84\x8e\x94\x99\x9a\xe1';
export const toOem = (text: string): Buffer =>
  Buffer.from(
    text.replace(/[\u0080-\uffff]/g, (letter) => oemBytes[oemLetters.indexOf(letter)] ?? '?'),
    'latin1',
  );
const fromOem = (chunks: Buffer[]): string =>
  Buffer.concat(chunks)
    .toString('latin1')
    .replace(/[\x80-\xff]/g, (byte) => oemLetters[oemBytes.indexOf(byte)] ?? '?');

export class Processes {
  readonly #table = new Map<number, RunningProcess>();
  #lastPid = 1000;

  constructor(private readonly machine: Machine) {}

  list(): RunningProcess[] {
    return [...this.#table.values()];
  }

  get(pid: number): RunningProcess | undefined {
    return this.#table.get(pid);
  }

  /** Looks for a program as CreateProcess does. */
  find(name: string, env = this.machine.environment): string | undefined {
    const { drive } = this.machine;
    const folders = /[\\/]/.test(name) ? [''] : (variable(env, 'Path') ?? '').split(';');
    return folders
      .map((folder) => absolute(win32.join(folder, /\.exe$/i.test(name) ? name : `${name}.exe`)))
      .find((path) => drive.exists(path) && !drive.isFolder(path));
  }

  /** An unquoted path with spaces is tried one word at a time. */
  resolveCommandLine(commandLine: string): { exe: string; line: string } {
    const words = commandLine.trim().split(' ');
    const splits = commandLine.trim().startsWith('"')
      ? [splitProgram(commandLine)]
      : words.map(
          (_, index) => [words.slice(0, index + 1).join(' '), words.slice(index + 1).join(' ')] as const,
        );
    for (const [name, line] of splits) {
      const exe = this.find(name);
      if (exe) return { exe, line };
    }
    throw pathError(2, splitProgram(commandLine)[0]);
  }

  start(launch: Launch): RunningProcess {
    const { machine } = this;
    const { line, env = machine.environment, token = machine.acls.token } = launch;
    const exe = this.find(launch.exe, env);
    if (!exe) throw pathError(2, launch.exe);
    const image = machine.acls.impersonate(token, () => machine.drive.mapImage(exe));
    const program = machine.builtIn(exe) ?? this.#load(exe, image.localPath);
    if (!program) {
      image.close();
      throw pathError(193, exe);
    }

    const pid = (this.#lastPid += 4);
    const life = new AbortController();
    let linger = 0;
    let outlivesStop = false;
    let finish!: (exitCode: number) => void;
    const kill = (): void => {
      linger = 0;
      finish(KILLED);
    };
    const release = (): void => {
      this.#table.delete(pid);
      image.close();
    };
    const exited = new Promise<number>((resolve) => {
      finish = (exitCode) => {
        life.abort();
        launch.signal?.removeEventListener('abort', kill);
        if (linger === 0) release();
        else if (linger < Infinity) machine.power.after(linger, release);
        resolve(exitCode >>> 0);
      };
    });
    const stop = (lingerMs = 0): void => {
      linger = outlivesStop ? Infinity : lingerMs;
      life.abort();
    };
    const process = { pid, exe, line, token, startedAt: Date.now(), exited, stop, kill };
    this.#table.set(pid, process);
    launch.signal?.addEventListener('abort', kill);

    const { stdin, stdout = () => undefined, stderr = () => undefined, onRunning = () => undefined } = launch;
    const context: ProcessContext = {
      machine,
      pid,
      line,
      env,
      token,
      stdin,
      stdout,
      stderr,
      args: splitArguments(line),
      signal: life.signal,
      job: launch.job,
      reportRunning: onRunning,
      outliveStop: () => void (outlivesStop = true),
      print: (text) => stdout(toOem(`${text}\n`.replaceAll('\n', '\r\n'))),
    };
    if (launch.signal?.aborted) kill();
    else
      void machine.acls
        .impersonate(token, async () => program(context))
        .then(finish, (error: unknown) => {
          if (!life.signal.aborted) stderr(Buffer.from(`${(error as Error).stack}\r\n`));
          finish(1);
        });
    return process;
  }

  /** Runs a program to its end and captures its output. */
  async run(launch: Launch): Promise<ProgramResult> {
    const [out, err]: [Buffer[], Buffer[]] = [[], []];
    const { exited } = this.start({
      ...launch,
      stdout: (bytes) => out.push(bytes),
      stderr: (bytes) => err.push(bytes),
    });
    return { exitCode: await exited, stdout: fromOem(out), stderr: fromOem(err) };
  }

  #load(exe: string, localPath: string): BuiltInProgram | undefined {
    const loaded = this.machine.options.loadProgram(readFileSync(localPath));
    return loaded && ((context) => this.#runStandIn(loaded.program, loaded.version, exe, context));
  }

  #runStandIn(
    program: StandInProgram,
    version: string,
    exe: string,
    context: ProcessContext,
  ): Promise<number> {
    const { args, env, token, signal, job, reportRunning, outliveStop } = context;
    return program({
      machine: this.machine,
      exe,
      args,
      env,
      version,
      signal,
      reportRunning,
      outliveStop,
      stdout: (text) => context.stdout(Buffer.from(text)),
      stderr: (text) => context.stderr(Buffer.from(text)),
      spawn: async (child, childArgs, onOutput) => {
        const output = (bytes: Buffer): void => onOutput(bytes.toString());
        const line = joinArguments(childArgs);
        return this.start({
          exe: child,
          line,
          env,
          token,
          signal: job ?? signal,
          job,
          stdout: output,
          stderr: output,
          onRunning: reportRunning,
        }).exited;
      },
    });
  }
}
