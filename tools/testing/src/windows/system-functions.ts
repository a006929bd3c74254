// The functions that read the machine, install its feature, reboot it and run maintenance on it.
import type { Machine, ScriptFunctions } from './machine.js';

type Texts<Name extends string> = Record<Name, string>;
type NodePaths = Texts<
  'record' | 'kubeconfig' | 'bootstrapKubeconfig' | 'clientCertificate' | 'servingCertificate'
>;
type TaskRun = Texts<'Folder' | 'RunId'>;

const scriptMs = 45_000;

function firstMatch(text: string | null, pattern: RegExp): string | null {
  return text === null ? null : (pattern.exec(text)?.[1] ?? '');
}

function featureState(machine: Machine, names: string[]): object {
  return {
    features: names.map((name) => ({ name, state: machine.containers })),
    hostName: machine.name,
    pendingHostName: machine.pendingName,
    bootId: String(machine.boots),
    pendingReboot: machine.containers === 'InstallPending' ? ['servicing'] : [],
    sshdStart: 'auto',
  };
}

export const stateFunctions = (machine: Machine): ScriptFunctions => ({
  'Get-HostFacts': () => ({
    hostName: machine.name,
    dnsSuffix: '',
    machineId: machine.uuid,
    systemUuid: machine.uuid,
    os: { name: 'Windows Server 2022 Datacenter', version: '10.0.20348', build: 20348, revision: 1 },
    architecture: 'AMD64',
    powerShellVersion: '5.1.20348.1',
    user: 'Administrator',
    administrator: true,
    addresses: [machine.address],
    primaryAddress: machine.address,
    processors: 4,
    memoryBytes: 2 ** 34,
    freeBytes: 2 ** 36,
    clockMs: Date.now(),
  }),
  'Get-NodeState'({ Paths }: { Paths: NodePaths }) {
    const { disk } = machine;
    const certificate = /(-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----)/;
    const kubeconfig = disk.read(Paths.kubeconfig);
    return {
      record: disk.read(Paths.record),
      previousRecord: disk.read(`${Paths.record}.winnode-old`),
      clientCertificate: firstMatch(disk.read(Paths.clientCertificate), certificate),
      servingCertificate: firstMatch(disk.read(Paths.servingCertificate), certificate),
      server: firstMatch(kubeconfig, /server"?:\s*"?(https:\/\/[^\s"]+)/),
      caData: firstMatch(kubeconfig, /certificate-authority-data"?:\s*"?([A-Za-z0-9+/=]+)/),
      hasBootstrapKubeconfig: disk.has(Paths.bootstrapKubeconfig),
    };
  },
  'Get-KubeletConfigText': ({ Path }: Texts<'Path'>) => ({
    current: machine.disk.read(Path),
    previous: machine.disk.read(`${Path}.winnode-old`),
  }),
  'Get-PreflightState': ({ Services, Server }: { Services: string[]; Server: object | null }) => ({
    listeners: [],
    services: [...machine.services]
      .filter(([name]) => Services.includes(name))
      .map(([name, { running, commandLine }]) => ({ name, running, commandLine, managed: true })),
    probe: Server && {
      ...{ stage: 'done', socketError: '', message: '', proxyStatus: 0, certificate: '' },
      ...(machine.world.api.down && { stage: 'connect', socketError: 'ConnectionRefused' }),
    },
    unread: {},
  }),
  // A kubeadm node with no further CAs or images has none of these.
  'Get-TrustState': ({ RecordPath }: Texts<'RecordPath'>) => ({
    present: [],
    record: machine.disk.read(RecordPath),
  }),
  'Get-ImageRecord': ({ RecordPath }: Texts<'RecordPath'>) => ({ record: machine.disk.read(RecordPath) }),
  'Get-PresentHnsNetwork': () => ({ names: [] }),
  'Get-DefenderState': () => ({ recorded: false, runs: false, excluded: false }),
  'Get-StartupTaskState': ({ Name }: Texts<'Name'>) => machine.startupTasks.get(Name) ?? { exists: false },
  'Register-StartupTask'({ Name, Exe, Arguments }: Texts<'Name' | 'Exe' | 'Arguments'>) {
    const actions = [{ exe: Exe, arguments: Arguments }];
    machine.startupTasks.set(Name, { exists: true, enabled: true, atStartup: true, asSystem: true, actions });
    return {};
  },
  'Unregister-StartupTask': ({ Name }: Texts<'Name'>) => ({ removed: machine.startupTasks.delete(Name) }),
  'Stop-ContainerShim': () => ({ stopped: 0 }),
});

export const featureFunctions = (machine: Machine): ScriptFunctions => ({
  'Get-FeatureState': ({ Names }: { Names: string[] }) => featureState(machine, Names),
  async 'Install-FeatureSet'({ Names, HostName }: { Names: string[]; HostName: string }) {
    if (HostName) machine.pendingName = HostName;
    if (machine.containers === 'Available') {
      await machine.work(20_000);
      machine.containers = 'InstallPending';
    }
    return {
      failure: null,
      restartNeeded: machine.containers !== 'Installed',
      state: featureState(machine, Names),
    };
  },
  'Watch-Reboot'({ From, Names, Request }: { From: string; Names: string[]; Request: boolean }) {
    if (String(machine.boots) !== From) return { state: featureState(machine, Names), scheduled: false };
    return { state: null, scheduled: Request && !machine.scheduleReboot() };
  },
});

export function maintenanceFunctions(machine: Machine): ScriptFunctions {
  const { disk, task } = machine;
  const hasResult = ({ Folder, RunId }: TaskRun): boolean =>
    disk.read(`${Folder}\\result.txt`)?.startsWith(RunId) ?? false;

  async function waitForTask(): Promise<void> {
    while (task.running) await machine.work(5000);
  }

  async function runTask({ Folder, RunId }: TaskRun): Promise<void> {
    task.running = true;
    await machine.work(scriptMs);
    disk.write(`${Folder}\\result.txt`, `${RunId} 0 0`);
    task.running = false;
  }

  return {
    async 'Invoke-MaintenanceTask'(args: TaskRun) {
      await waitForTask();
      if (!hasResult(args)) await runTask(args);
      return { exitCode: 0, errors: 0, output: '' };
    },
    'Get-MaintenanceState': ({ Folder }: Texts<'Folder'>) => ({
      running: disk.has(Folder) && task.running,
      leftovers: disk.has(Folder),
    }),
    'Complete-Maintenance': waitForTask,
  };
}
