import {
  normalizeWindowsPath,
  secretsOfVariable,
  sha256,
  windowsPathKey,
  type ServiceDefinition,
} from '@winnode/core';
import { serviceKey } from './check.js';
import { serviceCommandLine } from './command-line.js';
import { defaultRestartAfterMs, recoveryFor, type Recovery } from './recovery.js';

/** SHA256 by Windows path, in any letter case. */
export type FileHashes = Readonly<Record<string, string>>;

export interface VariableDigest {
  name: string;
  /** Of `NAME=value`. */
  sha256: string;
}

/** All that a running process took from its definition. A change to any of it needs a restart. */
export interface Launch {
  commandLine: string;
  environment: VariableDigest[];
  files: string[];
}

/** A definition with its defaults filled in, and one spelling for everything. */
export interface WantedService extends Launch {
  name: string;
  start: 'auto' | 'demand';
  dependsOn: string[];
  description: string;
  /** `NAME=value`. */
  entries: string[];
  secret: boolean;
  recovery: Recovery;
  ports: string[];
  logFile: string;
  startUpLog: string[];
}

function uniqueBy(items: readonly string[], key: (item: string) => string): string[] {
  return [...new Map(items.map((item) => [key(item), item])).values()];
}

export function filesOf({ exe, reads = [] }: ServiceDefinition): string[] {
  return uniqueBy(
    [exe, ...reads].map((path) => normalizeWindowsPath(path)),
    windowsPathKey,
  );
}

export function wantedService(definition: ServiceDefinition): WantedService {
  const variables = Object.entries(definition.env ?? {});
  return {
    name: definition.name,
    commandLine: serviceCommandLine(definition),
    environment: variables.map(([name, value]) => ({ name, sha256: sha256(`${name}=${value}`) })),
    files: filesOf(definition),
    start: definition.start ?? 'auto',
    dependsOn: uniqueBy(definition.dependsOn ?? [], serviceKey),
    description: definition.description ?? '',
    entries: variables.map(([name, value]) => `${name}=${value}`),
    secret: variables.some(([name, value]) => secretsOfVariable(name, value).length > 0),
    recovery: recoveryFor(definition.restartAfterMs ?? defaultRestartAfterMs),
    ports: [...new Set(definition.allowPorts)].sort((left, right) => left - right).map(String),
    logFile: definition.logFile === undefined ? '' : normalizeWindowsPath(definition.logFile),
    startUpLog: definition.startUpLog ? [definition.startUpLog.begins, definition.startUpLog.ends] : [],
  };
}

/** Later sources win. */
export function hashesByPath(...sources: (FileHashes | undefined)[]): Map<string, string> {
  const entries = sources.flatMap((source) => Object.entries(source ?? {}));
  return new Map(entries.map(([path, hash]) => [windowsPathKey(path), hash.toLowerCase()]));
}

/** Stored on hosts, so the format has a version. A change to it restarts every service. */
export function fingerprintOf(launch: Launch, hashes: ReadonlyMap<string, string>): string {
  const variables = launch.environment.map((variable) => variable.sha256).sort();
  const files = launch.files
    .map(windowsPathKey)
    .sort()
    .map((key) => [key, hashes.get(key) ?? 'missing']);
  return `1:${sha256(JSON.stringify([launch.commandLine, variables, files]))}`;
}
