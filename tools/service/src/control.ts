import {
  converge,
  hostLogger,
  resumeAfterDrop,
  runStep,
  type ChangeOptions,
  type Host,
  type OperationOptions,
} from '@winnode/core';
import { callChange, servicesStep, waitsOf, type WaitOptions } from './change-call.js';
import { checkServiceName, serviceKey } from './check.js';
import { serviceError } from './errors.js';
import { knownHashes, readInventory, type Inventory, type ServiceRecord } from './inspect.js';
import { fingerprintOf } from './wanted.js';

export type ControlOptions = WaitOptions & ChangeOptions;

export interface ControlResult {
  changed: boolean;
  /** Those that were acted on, or in a dry run would be. */
  services: string[];
  /** Running services that depend on them, and so were stopped or restarted too. */
  dependents: string[];
}

interface Control {
  starts?: boolean;
  stops?: boolean;
  needed(record: ServiceRecord): boolean;
  act(records: ServiceRecord[], inventory: Inventory): Promise<unknown>;
}

async function control(
  host: Host,
  names: readonly string[],
  options: ControlOptions,
  action: Control,
): Promise<ControlResult> {
  names.forEach(checkServiceName);
  const chosen = ({ services }: Inventory): ServiceRecord[] =>
    services.filter((record) => action.needed(record));
  const inspect = async (): Promise<Inventory> => {
    const inventory = await readInventory(host, { names, hashRecordedFiles: action.starts }, options);
    const absent = action.starts && inventory.services.find(({ installed }) => !installed);
    if (absent) throw serviceError('SERVICE_NOT_FOUND', `There is no service named ${absent.name}.`);
    return inventory;
  };
  const { plan, changed } = await runStep(host.name, servicesStep, options, () =>
    converge(host, options, {
      plan: inspect,
      hasWork: (inventory) => chosen(inventory).length > 0,
      apply: async (inventory) => void (await action.act(chosen(inventory), inventory)),
    }),
  );
  const named = new Set(names.map(serviceKey));
  const dependents = action.stops
    ? chosen(plan).flatMap(({ installed }) => installed?.runningDependents ?? [])
    : [];
  return {
    changed,
    services: chosen(plan).map(({ name }) => name),
    dependents: [...new Set(dependents)].filter((name) => !named.has(serviceKey(name))),
  };
}

/** A start by hand also settles a restart that was owed, so it records what the service now starts with. */
function startWith(host: Host, powerShellFunction: string, options: ControlOptions): Control['act'] {
  return (records, inventory) => {
    const hashes = knownHashes(inventory);
    const Steps = records.map(({ name, installed }) => ({
      name,
      fingerprint: installed?.startedWith ? fingerprintOf(installed, hashes) : '',
      watch: true,
    }));
    const args = { Steps, ...waitsOf(options) };
    return callChange(host, { function: powerShellFunction, args, serviceCount: Steps.length }, options);
  };
}

function callWithNames<Result>(
  host: Host,
  powerShellFunction: string,
  records: ServiceRecord[],
  options: ControlOptions,
): Promise<Result> {
  const args = { Names: records.map(({ name }) => name), WaitMs: waitsOf(options).WaitMs };
  return callChange(host, { function: powerShellFunction, args, serviceCount: records.length }, options);
}

export function startServices(
  host: Host,
  names: readonly string[],
  options: ControlOptions = {},
): Promise<ControlResult> {
  return control(host, names, options, {
    starts: true,
    needed: ({ installed }) => installed?.state !== 'Running',
    act: startWith(host, 'Start-ServiceSet', options),
  });
}

/** Running dependents are stopped first and started again. */
export function restartServices(
  host: Host,
  names: readonly string[],
  options: ControlOptions = {},
): Promise<ControlResult> {
  return control(host, names, options, {
    starts: true,
    stops: true,
    needed: () => true,
    act: startWith(host, 'Restart-ServiceSet', options),
  });
}

/** Stops running dependents first, and waits for the processes to exit. An absent service counts as stopped. */
export function stopServices(
  host: Host,
  names: readonly string[],
  options: ControlOptions = {},
): Promise<ControlResult> {
  return control(host, names, options, {
    stops: true,
    needed: ({ installed }) => installed !== null && installed.state !== 'Stopped',
    act: (records) => callWithNames(host, 'Stop-ServiceSet', records, options),
  });
}

/** Stops and deletes services, whoever made them, with their firewall rules. An absent one is no error. */
export function removeServices(
  host: Host,
  names: readonly string[],
  options: ControlOptions = {},
): Promise<ControlResult> {
  return control(host, names, options, {
    stops: true,
    needed: ({ installed, firewall }) => installed !== null || firewall !== null,
    async act(records) {
      const { lingering } = await callWithNames<{ lingering: string[] }>(
        host,
        'Remove-ServiceSet',
        records,
        options,
      );
      for (const name of lingering) {
        hostLogger(options.logger, host.name).warn(
          `The service ${name} is marked for deletion. It goes when programs such as the Services console let go of it, or at the next reboot.`,
        );
      }
    },
  });
}

/** Makes a later inspection plan a restart. Call it before you repair a file that a service has read. */
export async function markForRestart(
  host: Host,
  names: readonly string[],
  options: OperationOptions = {},
): Promise<void> {
  names.forEach(checkServiceName);
  await callChange(host, { function: 'Set-RestartOwed', args: { Names: names }, serviceCount: 0 }, options);
}

/** Before their files are replaced: marks `readers` for a restart and stops `runners`, in one exec. The caller holds the host's lease. */
export async function releaseServiceFiles(
  host: Host,
  { readers, runners }: Record<'readers' | 'runners', readonly string[]>,
  options: WaitOptions = {},
): Promise<void> {
  runners.forEach(checkServiceName);
  const args = { Names: runners, WaitMs: waitsOf(options).WaitMs };
  const stop = (): Promise<unknown> =>
    callChange(host, { function: 'Stop-ServiceSet', args, serviceCount: runners.length }, options);
  await resumeAfterDrop(host, options, () =>
    Promise.all([
      readers.length > 0 && markForRestart(host, readers, options),
      runners.length > 0 && runStep(host.name, servicesStep, options, stop),
    ]),
  );
}
