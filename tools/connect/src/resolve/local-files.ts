import { homedir, userInfo } from 'node:os';
import { join } from 'node:path';
import {
  isWinnodeError,
  readText,
  systemCodeOf,
  toWinnodeError,
  type Logger,
  type TextSource,
} from '@winnode/core';
import { restate } from '../errors.js';
import type { ConnectOptions, FileSource } from '../options.js';

export function homeFolder(options: ConnectOptions): string {
  return options.homeFolder ?? homedir();
}

export function systemSshFolder(): string {
  return process.platform === 'win32'
    ? join(process.env.ProgramData ?? 'C:\\ProgramData', 'ssh')
    : '/etc/ssh';
}

export function localUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container's user often has no entry in the password database.
    return process.env.USER ?? process.env.USERNAME ?? '';
  }
}

export function expandHome(path: string, options: ConnectOptions): string {
  const [tilde, user] = /^~([^\\/]*)/.exec(path) ?? [];
  if (tilde === undefined) return path;
  if (user === '' || user === localUser()) return join(homeFolder(options), path.slice(tilde.length));
  warnOnce(options, `winnode cannot look up the home folder in ${path}. Write the path in full.`);
  return path;
}

export function toTextSource(source: FileSource, options: ConnectOptions): TextSource {
  return typeof source === 'string' ? { path: expandHome(source, options) } : source;
}

const warningsGiven = new WeakMap<Logger, Set<string>>();

/** Every host of a run reads the same files, and would repeat the same words. */
export function warnOnce({ logger }: ConnectOptions, message: string): void {
  if (!logger) return;
  const given = warningsGiven.get(logger) ?? new Set<string>();
  if (!given.has(message)) logger.warn(message);
  warningsGiven.set(logger, given.add(message));
}

export function isMissing(error: unknown): boolean {
  return ['ENOENT', 'ENOTDIR', 'EISDIR'].includes(systemCodeOf((error as Error).cause) ?? '');
}

/** For the files that OpenSSH also passes over when it cannot read them. */
export async function readOptionalText(
  path: string,
  what: string,
  options: ConnectOptions = {},
): Promise<string | undefined> {
  try {
    return await readText({ path }, what);
  } catch (error) {
    if (!isWinnodeError(error, 'INPUT_UNREADABLE')) throw error;
    if (!isMissing(error)) warnOnce(options, `${error.message} It is not used.`);
    return undefined;
  }
}

/** Hosts that share a key cache share one result. */
export async function loadOnce<Value>(
  { keyCache }: ConnectOptions,
  name: string,
  load: () => Promise<Value>,
): Promise<Value> {
  const loading = (keyCache?.get(name) as Promise<Value> | undefined) ?? load();
  keyCache?.set(name, loading);
  // Each host labels its own error.
  return loading.catch((error: unknown) => Promise.reject(restate(toWinnodeError(error))));
}
