// One Wine prefix: switching it on and off, and running a command line in it.
import { spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { winePrograms } from '../../../scripts/setup-wine.js';
import type { Stdio } from '../ssh/guest.js';
import { KILLED } from '../windows/processes.js';
import { Line, onFrames, sendFrame } from './line.js';

const overrides =
  'sc.exe,powershell.exe,shutdown.exe,hostname.exe,whoami.exe,icacls.exe=n;mshtml,winemenubuilder.exe=';

export class Prefix {
  readonly #programs = winePrograms();
  #line: Line | undefined;
  /** Starting and stopping happen in turn. */
  #settled: Promise<unknown> = Promise.resolve();

  constructor(readonly folder: string) {}

  start(answers: Line['answers'] = new Map()): Promise<unknown> {
    return (this.#settled = this.#settled.then(async () => {
      const line = (this.#line = new Line());
      answers.forEach((answer, purpose) => line.answers.set(purpose, answer));
      writeFileSync(join(this.folder, 'drive_c', 'windows', 'lab-line'), await line.open());
      // A session that never gets a command keeps Wine up. Even if the lab is killed, it ends, and Wine after it.
      await this.#openSession(line);
    }));
  }

  /** Ends every process of this prefix, and of no other. */
  stop(): Promise<unknown> {
    const stop = async (): Promise<void> => {
      await once(this.#spawn(this.#programs.wineserver, ['--kill']), 'exit');
      this.#line?.close();
      this.#line = undefined;
      await once(this.#spawn(this.#programs.wineserver, ['--wait']), 'exit');
    };
    return (this.#settled = this.#settled.then(stop, stop));
  }

  /** Gives the 32-bit exit code. */
  async run(commandLine: string, { stdin, stdout, stderr }: Stdio, signal?: AbortSignal): Promise<number> {
    await this.#settled;
    if (!this.#line || signal?.aborted) return KILLED;
    const socket = await this.#openSession(this.#line);
    let exitCode = KILLED;
    onFrames(socket, (kind, bytes) => {
      if (kind !== 'x') return (kind === 'o' ? stdout : stderr)(bytes);
      exitCode = bytes.readUInt32LE();
      socket.destroy();
    });
    sendFrame(socket, 'c', Buffer.from(commandLine, 'utf16le'));
    // Reading to the end must leave the channel open, as it also carries the output.
    void (async () => {
      for await (const bytes of stdin?.iterator({ destroyOnReturn: false }) ?? [])
        sendFrame(socket, 'i', bytes);
      sendFrame(socket, 'i');
    })().catch(() => undefined);
    signal?.addEventListener('abort', () => socket.destroy());
    if (signal?.aborted) socket.destroy();
    await new Promise((closed) => socket.once('close', closed));
    return exitCode;
  }

  /** Runs one of Wine's own programs. With mscoree off, a new prefix does not ask for Mono. */
  async setUp(...args: string[]): Promise<void> {
    const child = this.#spawn(this.#programs.wine, args, 'mscoree,mshtml,winemenubuilder.exe=');
    const [code] = await once(child, 'exit');
    if (code !== 0) throw new Error(`wine ${args.join(' ')} ended with ${code}.`);
  }

  #openSession(line: Line): Promise<Socket> {
    const id = randomUUID();
    return new Promise((resolve, reject) => {
      line.answers.set(id, resolve);
      this.#spawn(this.#programs.wine, ['C:\\windows\\lab-session.exe', id]).on('exit', (code) => {
        line.answers.delete(id);
        reject(new Error(`Wine ended with ${code} before it opened a session.`));
      });
    });
  }

  /** Wine's children inherit its streams and outlive it, so it gets none. */
  #spawn(program: string, args: string[], dllOverrides = overrides): ChildProcess {
    return spawn(program, args, {
      stdio: 'ignore',
      detached: true,
      cwd: this.folder,
      env: {
        WINEPREFIX: this.folder,
        WINESERVER: this.#programs.wineserver,
        WINEDLLOVERRIDES: dllOverrides,
        WINEDEBUG: '-all',
        HOME: this.folder,
        TMPDIR: this.folder,
        USER: 'Administrator',
        LC_ALL: 'C.UTF-8',
        POWERSHELL_TELEMETRY_OPTOUT: '1',
        POWERSHELL_UPDATECHECK: 'Off',
        // 5.1 writes no colours into a pipe.
        TERM: 'dumb',
        NO_COLOR: '1',
        DOTNET_EnableDiagnostics: '0',
        // Each of these spares a short-lived process work that pays only in a long one.
        DOTNET_EnableWriteXorExecute: '0',
        DOTNET_TieredPGO: '0',
        DOTNET_gcConcurrent: '0',
      },
    });
  }
}
