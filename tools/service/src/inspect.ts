import { redact, windowsPathKey, type Cancellable, type Host, type ServiceDefinition } from '@winnode/core';
import firewallScript from '../../../powershell/service/firewall.ps1';
import stateScript from '../../../powershell/service/service-state.ps1';
import { checkServiceName } from './check.js';
import { decodeRecovery, restartDelays } from './recovery.js';
import { filesOf, hashesByPath, type FileHashes, type Launch } from './wanted.js';

export const stateScripts = [firewallScript, stateScript];

/** Safe to print. */
export interface ServiceState {
  name: string;
  exists: boolean;
  /** winnode made it, or has applied a definition to it. */
  managed: boolean;
  /** `Running`, `Stopped`, `Start Pending`, `Stop Pending`, `Paused` and so on, or `Absent`. */
  state: string;
  processId: number;
  /** The Windows error with which it last stopped. */
  exitCode: number;
  commandLine: string;
  start: 'auto' | 'delayed-auto' | 'demand' | 'disabled' | 'other';
  account: string;
  dependsOn: string[];
  description: string;
  environmentNames: string[];
  restartAfterMs: number[];
  allowPorts: number[];
  logFile: string;
  /** In an order in which they can be stopped. */
  runningDependents: string[];
  markedForDeletion: boolean;
}

export interface InstalledService extends Launch {
  state: string;
  processId: number;
  exitCode: number;
  start: number;
  delayed: boolean;
  account: string;
  dependsOn: string[];
  description: string;
  failureActions: string;
  failureFlag: boolean;
  markedForDeletion: boolean;
  keySddl: string;
  runningDependents: string[];
  /** A fingerprint, `owed`, or empty if winnode has never configured it. */
  startedWith: string;
  logFile: string;
}

export interface ServiceRecord {
  name: string;
  installed: InstalledService | null;
  firewall: { allows: boolean; ports: string[] } | null;
}

export interface Inventory {
  services: ServiceRecord[];
  files: { path: string; sha256: string | null }[];
}

export interface ServiceInspection {
  /** In the order asked for. */
  services: ServiceState[];
  /** For planning only: its shape may change, and it holds hashes of secrets, so never print it. */
  digests: Inventory;
}

export function startTypeOf({ start, delayed }: InstalledService): ServiceState['start'] {
  if (start === 2) return delayed ? 'delayed-auto' : 'auto';
  return start === 3 ? 'demand' : start === 4 ? 'disabled' : 'other';
}

function stateOf({ name, installed, firewall }: ServiceRecord): ServiceState {
  return {
    name,
    exists: installed !== null,
    managed: Boolean(installed?.files.length),
    state: installed?.state ?? 'Absent',
    processId: installed?.processId ?? 0,
    exitCode: installed?.exitCode ?? 0,
    commandLine: redact(installed?.commandLine ?? ''),
    start: installed ? startTypeOf(installed) : 'other',
    account: installed?.account ?? '',
    dependsOn: installed?.dependsOn ?? [],
    description: installed?.description ?? '',
    environmentNames: installed?.environment.map((variable) => variable.name) ?? [],
    restartAfterMs: restartDelays(decodeRecovery(installed?.failureActions ?? '')),
    allowPorts: firewall?.allows ? firewall.ports.map(Number).filter(Number.isInteger) : [],
    logFile: installed?.logFile ?? '',
    runningDependents: installed?.runningDependents ?? [],
    markedForDeletion: installed?.markedForDeletion ?? false,
  };
}

export function inspectionOf(inventory: Inventory): ServiceInspection {
  return { services: inventory.services.map(stateOf), digests: inventory };
}

/** What the host hashed, with the caller's hashes over it. */
export function knownHashes({ files }: Inventory, supplied?: FileHashes): Map<string, string> {
  const hashed = files.flatMap(({ path, sha256 }) => (sha256 ? [[path, sha256] as const] : []));
  return hashesByPath(Object.fromEntries(hashed), supplied);
}

export async function readInventory(
  host: Host,
  request: { names: readonly string[]; files?: readonly string[]; hashRecordedFiles?: boolean },
  { signal }: Cancellable,
): Promise<Inventory> {
  request.names.forEach(checkServiceName);
  return host.call<Inventory>({
    scripts: stateScripts,
    function: 'Get-ServiceInventory',
    args: {
      Names: request.names,
      Files: request.files ?? [],
      HashRecordedFiles: request.hashRecordedFiles ?? false,
    },
    administrator: true,
    signal,
  });
}

/** For a definition, the host also hashes those of `exe` and `reads` that `fileHashes` lacks. */
export async function inspectServices(
  host: Host,
  services: readonly (string | ServiceDefinition)[],
  options: Cancellable & { fileHashes?: FileHashes } = {},
): Promise<ServiceInspection> {
  const supplied = hashesByPath(options.fileHashes);
  const names = services.map((service) => (typeof service === 'string' ? service : service.name));
  const paths = services.flatMap((service) => (typeof service === 'string' ? [] : filesOf(service)));
  const files = [...new Set(paths)].filter((path) => !supplied.has(windowsPathKey(path)));
  return inspectionOf(await readInventory(host, { names, files }, options));
}
