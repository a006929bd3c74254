import { coreError, printable, type ServiceDefinition } from '@winnode/core';
import { describeArguments } from './argument-changes.js';
import { inDependencyOrder, serviceKey } from './check.js';
import { settingDifferences, type ServiceDifference, type ServiceField } from './differences.js';
import { knownHashes, type ServiceInspection, type ServiceRecord } from './inspect.js';
import { fingerprintOf, wantedService, type FileHashes, type WantedService } from './wanted.js';

export interface PlanOptions {
  /** The hashes that the services' `exe` and `reads` files have, or will have by the time of the apply. */
  fileHashes?: FileHashes;
  /** Services to restart although nothing differs. */
  restart?: readonly string[];
  /** Running services whose differences can wait for their next start. They count as started with them. */
  keepRunning?: readonly string[];
  /** Start and stop nothing. A restart that is owed stays owed. */
  configureOnly?: boolean;
}

export interface ServiceChange {
  name: string;
  /** Only `restart` stops a running service. */
  action: 'create' | 'update' | 'restart' | 'start' | 'none';
  differences: ServiceDifference[];
  /** Running services that depend on it, which a restart stops and starts too. */
  alsoRestarts: string[];
}

/** It holds no secret. */
export interface ServicePlan {
  /** In dependency order. */
  services: ServiceChange[];
}

export interface PlannedService {
  wanted: WantedService;
  fingerprint: string;
  change: ServiceChange;
  keepsRunning: boolean;
}

const restartingFields: readonly ServiceField[] = ['commandLine', 'environment', 'restartOwed', 'forced'];

function planService(
  wanted: WantedService,
  record: ServiceRecord,
  fingerprint: string,
  options: PlanOptions,
  keepsRunning: boolean,
): ServiceChange {
  const { name } = wanted;
  const { installed, firewall } = record;
  if (!installed || installed.markedForDeletion) {
    const differences = settingDifferences(wanted, null, firewall);
    if (installed) differences.unshift({ field: 'markedForDeletion' });
    return { name, action: 'create', differences, alsoRestarts: [] };
  }

  const differences = settingDifferences(wanted, installed, firewall);
  if (keepsRunning) {
    if (installed.startedWith !== fingerprint) differences.push({ field: 'startRecord' });
    return { name, action: differences.length > 0 ? 'update' : 'none', differences, alsoRestarts: [] };
  }
  const needsRestart = (): boolean => differences.some(({ field }) => restartingFields.includes(field));
  const { state, startedWith } = installed;
  const stopped = state === 'Stopped' || state === 'Stop Pending';
  if (startedWith !== fingerprint && !needsRestart()) {
    if (stopped || startedWith === '') differences.push({ field: 'startRecord' });
    else if (!options.configureOnly) differences.push({ field: 'restartOwed' });
  }
  const paused = !stopped && state !== 'Running' && state !== 'Start Pending' && !options.configureOnly;
  if (paused || options.restart?.some((other) => serviceKey(other) === serviceKey(name)))
    differences.push({ field: 'forced' });

  if (!options.configureOnly) {
    if (state !== 'Running') differences.push({ field: 'state', from: state, to: 'Running' });
    if (!stopped && needsRestart())
      return { name, action: 'restart', differences, alsoRestarts: installed.runningDependents };
    if (state !== 'Running') return { name, action: 'start', differences, alsoRestarts: [] };
  }
  return { name, action: differences.length > 0 ? 'update' : 'none', differences, alsoRestarts: [] };
}

export function planEachService(
  definitions: readonly ServiceDefinition[],
  { digests }: ServiceInspection,
  options: PlanOptions,
): PlannedService[] {
  const hashes = knownHashes(digests, options.fileHashes);
  return inDependencyOrder(definitions).map((definition) => {
    const record = digests.services.find(({ name }) => serviceKey(name) === serviceKey(definition.name));
    if (!record) {
      throw coreError('BAD_INPUT', `The inspection does not cover the service ${definition.name}.`, {
        hint: 'Give inspectServices every service that you plan.',
      });
    }
    const wanted = wantedService(definition);
    const fingerprint = fingerprintOf(wanted, hashes);
    const keepsRunning =
      record.installed?.state === 'Running' &&
      (options.keepRunning ?? []).some((name) => serviceKey(name) === serviceKey(definition.name));
    return {
      wanted,
      fingerprint,
      keepsRunning,
      change: planService(wanted, record, fingerprint, options, keepsRunning),
    };
  });
}

export function planServices(
  definitions: readonly ServiceDefinition[],
  inspection: ServiceInspection,
  options: PlanOptions = {},
): ServicePlan {
  return { services: planEachService(definitions, inspection, options).map(({ change }) => change) };
}

export function servicePlanHasWork(plan: ServicePlan): boolean {
  return plan.services.some(({ action }) => action !== 'none');
}

const fieldWords: Readonly<Record<ServiceField, string>> = {
  commandLine: 'command line',
  environment: 'environment',
  start: 'start type',
  dependsOn: 'dependencies',
  description: 'description',
  recovery: 'recovery',
  firewall: 'firewall ports',
  logFile: 'log file',
  keyAccess: 'access to its registry key',
  state: 'not running',
  startRecord: 'the record of its start',
  restartOwed: 'its files or settings changed since it started',
  forced: 'restart required',
  markedForDeletion: 'marked for deletion',
};

export function describeReasons({ action, differences, alsoRestarts }: ServiceChange): string {
  const reasons = differences
    .filter(({ field }) => action !== 'create' && (field !== 'startRecord' || differences.length === 1))
    .map(({ field, names }) => (names ? `${fieldWords[field]} ${names.join(' ')}` : fieldWords[field]));
  const because = reasons.length > 0 ? ` (${reasons.join(', ')})` : '';
  return printable(alsoRestarts.length > 0 ? `${because}, and with it ${alsoRestarts.join(', ')}` : because);
}

/** A line for each argument that is added or removed, and two for each that changes. */
export function describeCommandLineChange({ differences }: ServiceChange): string[] {
  return differences.flatMap((each) => (each.arguments ? describeArguments(each.arguments) : []));
}

/** One line for each service that changes. */
export function describeServicePlan(plan: ServicePlan): string[] {
  return plan.services
    .filter(({ action }) => action !== 'none')
    .map((change) => `${change.action} the service ${change.name}${describeReasons(change)}`);
}
