// What the stand-in programs share: their drive, their logs and their sense of time.
import { appendFileSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { win32 } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse } from 'yaml';
import type { Json } from '../cluster/api-client.js';
import type { MachineView, ProgramProcess } from '../contract.js';
import { readExeLabel } from './exe.js';

export type Log = (message: string, severity?: 'I' | 'E') => void;

export const messageOf = (error: unknown): string => (error as Error).message;

/** The 34 of v1.34.3. */
export const minorOf = (version: string): number => Number(version.split('.')[1]);

/** A machine's files, by the paths that a service would give: its working folder is System32. */
export class Drive {
  constructor(private readonly machine: MachineView) {}

  get hasLinks(): boolean {
    return !this.machine.lacksLinks;
  }

  local(path: string): string {
    return this.machine.localPath(win32.resolve('C:\\Windows\\System32', path));
  }

  private stat(path: string): ReturnType<typeof statSync> {
    try {
      return statSync(this.local(path));
    } catch {
      return undefined;
    }
  }

  isFile(path: string): boolean {
    return this.stat(path)?.isFile() ?? false;
  }

  isFolder(path: string): boolean {
    return this.stat(path)?.isDirectory() ?? false;
  }

  holdsProgram(path: string): boolean {
    return this.isFile(path) && readExeLabel(readFileSync(this.local(path))) !== undefined;
  }

  list(folder: string): string[] {
    return this.isFolder(folder) ? readdirSync(this.local(folder)).sort() : [];
  }

  read(path: string): string {
    if (this.isFile(path)) return readFileSync(this.local(path), 'utf8');
    const missing = this.isFolder(win32.dirname(path)) ? 'file' : 'path';
    throw new Error(`open ${path}: The system cannot find the ${missing} specified.`);
  }

  /** YAML or JSON that must hold a mapping. */
  readObject(path: string): Json {
    const value = parse(this.read(path), { uniqueKeys: false, logLevel: 'error' });
    if (typeof value !== 'object' || value === null) throw new Error(`${path}: couldn't get version/kind`);
    return value;
  }

  makeFolder(path: string): void {
    mkdirSync(this.local(path), { recursive: true });
  }

  write(path: string, content: string): void {
    this.makeFolder(win32.dirname(path));
    writeFileSync(this.local(path), content);
  }

  /** Like Go's OpenFile, this makes the file but not its folder. */
  openLog(path: string, until: AbortSignal): (text: string) => void {
    if (!this.isFolder(win32.dirname(path))) {
      throw new Error(`open ${path}: The system cannot find the path specified.`);
    }
    const file = this.local(path);
    appendFileSync(file, '');
    this.machine.holdOpen?.(win32.resolve('C:\\Windows\\System32', path), until);
    return (text) => {
      try {
        appendFileSync(file, text);
      } catch {
        // A program outlives the loss of its log.
      }
    };
  }
}

export function klog(write: (text: string) => void, source: string): Log {
  return (message, severity = 'I') => {
    const [, month, day, time] = /-(\d\d)-(\d\d)T(.*)Z/.exec(new Date().toISOString()) ?? [];
    write(`${severity}${month}${day} ${time}000    4312 ${source}] ${message}\n`);
  };
}

/** Windows ignores the case of a variable's name. */
export function variable(process: ProgramProcess, name: string): string | undefined {
  return Object.entries(process.env).find(([key]) => key.toUpperCase() === name)?.[1];
}

/** Ends early, without an error, when the program is stopped. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => undefined);
}

export async function untilStopped(signal: AbortSignal): Promise<void> {
  if (!signal.aborted)
    await new Promise((resolve) => signal.addEventListener('abort', resolve, { once: true }));
}

/** Tries until it works, logging each failure. Throws only when the program is stopped. */
export async function persist<T>(
  what: string,
  log: Log,
  signal: AbortSignal,
  attempt: () => Promise<T>,
): Promise<T> {
  for (let delay = 250; ; delay = Math.min(delay * 2, 2000)) {
    signal.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      if (!signal.aborted) log(`"${what}" err=${JSON.stringify(messageOf(error))}`, 'E');
      await pause(delay, signal);
    }
  }
}
