// The functions of the service scripts.
import { errorFactory } from '@winnode/core';
import { errorCatalog } from '@winnode/service';
import type { Machine, ScriptFunctions } from './machine.js';
import type { Service } from './services.js';

interface StartStep {
  name: string;
  fingerprint?: string;
  watch?: boolean;
}

interface ConfigureStep extends StartStep, Pick<Service, 'commandLine' | 'files' | 'logFile' | 'ports'> {
  fingerprint: string;
  differs: string[];
  /** The command lines for sc.exe. */
  sc: Record<'create' | 'description' | 'failure', string>;
}

interface StartSet {
  Steps: StartStep[];
  StableMs: number;
}

interface Named {
  Names: string[];
}

const serviceError = errorFactory(errorCatalog);
const controlMs = 1000;

/** The value of one of sc.exe's settings. None that is read here holds a space. */
const setting = (line: string, name: string): string => new RegExp(` ${name}= (\\S+)`).exec(line)?.[1] ?? '';

function failureActions(line: string): string {
  const delays = (setting(line, 'actions').match(/\d+/g) ?? []).map(Number);
  const words = [Number(setting(line, 'reset')), 0, 0, delays.length, 20, ...delays.flatMap((ms) => [1, ms])];
  return Buffer.from(Uint32Array.from(words).buffer).toString('hex');
}

function describe({ services }: Machine, name: string): object {
  const service = services.get(name);
  if (!service) return { name, installed: null, firewall: null };
  const { running, ports, commandLine, dependsOn, description, failureActions, files, logFile, startedWith } =
    service;
  const installed = {
    ...{ commandLine, dependsOn, description, failureActions, files, logFile, startedWith },
    state: running ? 'Running' : 'Stopped',
    processId: running ? 1000 : 0,
    exitCode: 0,
    start: 2,
    delayed: false,
    account: 'LocalSystem',
    environment: [],
    failureFlag: true,
    markedForDeletion: false,
    keySddl: '',
    runningDependents: services.runningDependents(name),
  };
  return { name, installed, firewall: ports.length > 0 ? { allows: true, ports } : null };
}

function configure({ services }: Machine, step: ConfigureStep): void {
  const { name, commandLine, files, logFile, ports, differs, sc } = step;
  const found = services.get(name);
  if (found && differs.length === 0) return;
  const owed =
    differs.includes('forced') || (differs.includes('commandLine') && found?.commandLine !== commandLine);
  const service: Service = Object.assign(
    found ?? { running: false, startedWith: '', stoppedDependents: [] },
    {
      ...{ commandLine, files, logFile, ports },
      dependsOn: setting(sc.create, 'depend').split('/').filter(Boolean),
      description: /"(.*)"/.exec(sc.description)?.[1] ?? '',
      failureActions: failureActions(sc.failure),
    },
  );
  if (owed) service.startedWith = 'owed';
  if (!service.running || !service.startedWith) service.startedWith = step.fingerprint;
  services.set(name, service);
}

async function stopTree(machine: Machine, name: string, { toRestart = false } = {}): Promise<void> {
  const { services } = machine;
  if (!services.isRunning(name)) return;
  if (toRestart) services.get(name)!.stoppedDependents.push(...services.runningDependents(name));
  services.stop(name);
  await machine.work(controlMs);
}

async function startOne(machine: Machine, name: string): Promise<void> {
  if (machine.services.isRunning(name)) return;
  await machine.work(controlMs);
  const code = machine.services.start(name);
  if (code === 0) return;
  const service = machine.services.get(name);
  if (service) service.startedWith = 'owed';
  const details = { service: name, stage: 'start', code };
  throw serviceError('SERVICE_START_FAILED', `The service ${name} failed with code ${code}.`, { details });
}

async function startSet(machine: Machine, { Steps, StableMs }: StartSet): Promise<void> {
  const { services } = machine;
  const wanted = Steps.filter(({ name, watch }) => watch || !services.isRunning(name));
  for (const { name, fingerprint } of Steps)
    if (fingerprint && services.get(name)?.running === false) services.get(name)!.startedWith = fingerprint;
  for (const { name } of wanted) await startOne(machine, name);
  for (const { name } of Steps) {
    for (const dependent of services.get(name)?.stoppedDependents.splice(0) ?? [])
      if (services.has(dependent)) await startOne(machine, dependent);
  }
  if (wanted.length > 0) await machine.work(StableMs);
}

export const serviceFunctions = (machine: Machine): ScriptFunctions => ({
  'Get-ServiceInventory'({
    Names,
    Files,
    HashRecordedFiles,
  }: Named & { Files: string[]; HashRecordedFiles: boolean }) {
    const recorded = HashRecordedFiles
      ? Names.flatMap((name) => machine.services.get(name)?.files ?? [])
      : [];
    return {
      services: Names.map((name) => describe(machine, name)),
      files: [...Files, ...recorded].map((path) => ({
        path,
        sha256: machine.disk.files.get(path)?.sha256 ?? null,
      })),
    };
  },
  async 'Set-ServiceSet'(args: { Steps: ConfigureStep[]; StableMs: number; ConfigureOnly: boolean }) {
    for (const step of args.Steps) configure(machine, step);
    if (args.ConfigureOnly) return;
    for (const { name, fingerprint } of args.Steps)
      if (machine.services.get(name)?.startedWith !== fingerprint)
        await stopTree(machine, name, { toRestart: true });
    await startSet(machine, args);
  },
  'Start-ServiceSet': (args: StartSet) => startSet(machine, args),
  async 'Restart-ServiceSet'(args: StartSet) {
    for (const { name } of args.Steps) await stopTree(machine, name, { toRestart: true });
    await startSet(machine, args);
  },
  async 'Stop-ServiceSet'({ Names }: Named) {
    for (const name of Names) await stopTree(machine, name);
  },
  async 'Remove-ServiceSet'({ Names }: Named) {
    for (const name of Names) await stopTree(machine, name);
    for (const name of Names) machine.services.delete(name);
    return { lingering: [] };
  },
  'Set-RestartOwed'({ Names }: Named) {
    for (const [name, service] of machine.services) if (Names.includes(name)) service.startedWith = 'owed';
  },
});
