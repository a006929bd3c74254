// What is on a fresh VM, and the faults that are a state of it.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { win32 } from 'node:path';
import { LOGIN_SID, ORDINARY_SID, tokens } from './acls.js';
import { HOME } from './drive.js';
import { SYSTEM32, type Machine } from './machine.js';
import { keys } from './registry.js';

const ORDINARY_HOME = 'C:\\Users\\ordinary';
const ADMINISTRATORS = 'O:BAD:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)';
const USERS_READ = `${ADMINISTRATORS}(A;OICI;0x1200a9;;;BU)`;
const USERS_CREATE = `${USERS_READ}(A;CI;LC;;;BU)(A;CIIO;DC;;;BU)(A;OICIIO;GA;;;CO)`;

/** Each folder with its ACL, or with none where it inherits. */
const folders: [path: string, sddl?: string][] = [
  ['C:\\', USERS_CREATE],
  ['C:\\Windows', USERS_READ],
  ['C:\\Windows\\Temp', `${ADMINISTRATORS}(A;CI;0x100026;;;BU)(A;OICIIO;FA;;;CO)`],
  [`${SYSTEM32}\\config\\systemprofile`, ADMINISTRATORS],
  ['C:\\Program Files', USERS_READ],
  ['C:\\ProgramData', USERS_CREATE],
  ['C:\\Users', USERS_READ],
  [HOME, `${ADMINISTRATORS}(A;OICI;FA;;;${LOGIN_SID})`],
  [`${HOME}\\AppData\\Local\\Temp`],
  [ORDINARY_HOME, `${ADMINISTRATORS}(A;OICI;FA;;;${ORDINARY_SID})`],
];

export function installWindows(machine: Machine): void {
  const { drive, acls, services, faults } = machine;
  rmSync(drive.root, { recursive: true, force: true });
  for (const [path, sddl] of folders) {
    mkdirSync(drive.localPath(path), { recursive: true });
    if (sddl) acls.setSddl(path, sddl);
  }
  for (const name of Object.keys(machine.options.standIns.programs)) {
    const exe = win32.join(SYSTEM32, name);
    mkdirSync(drive.localPath(win32.dirname(exe)), { recursive: true });
    writeFileSync(drive.localPath(exe), 'MZ');
  }
  acls.setSddl('HKLM:', 'O:BAD:P(A;CI;KA;;;SY)(A;CI;KA;;;BA)(A;CI;KR;;;BU)(A;CI;KR;;;AC)');
  fillRegistry(machine);
  for (const name of ['RpcSs', 'EventLog', 'Schedule', 'Winmgmt', 'mpssvc', 'W32Time', 'WinDefend'])
    services.installSystemService(name, 'auto');
  machine.options.standIns.onInstall(machine);
  if (faults.has('german'))
    machine.registry.set('SYSTEM\\CurrentControlSet\\Control\\Nls\\CodePage', 'OEMCP', '850');
}

function fillRegistry({
  registry,
  build,
  machineId,
  systemUuid,
  hostName,
  computerName,
  options,
}: Machine): void {
  const old = build === 17763;
  const content = {
    [keys.currentVersion]: {
      ProductName: `Windows Server ${old ? 2019 : build === 26100 ? 2025 : 2022} Datacenter`,
      EditionID: 'ServerDatacenter',
      InstallationType: 'Server Core',
      CurrentBuild: String(build),
      CurrentBuildNumber: String(build),
      CurrentMajorVersionNumber: 10,
      CurrentMinorVersionNumber: 0,
      ReleaseId: old ? '1809' : '2009',
      DisplayVersion: old ? undefined : build === 26100 ? '24H2' : '21H2',
      UBR: old ? 5329 : 2849,
    },
    'SOFTWARE\\Microsoft\\Cryptography': { MachineGuid: machineId },
    'SOFTWARE\\OpenSSH': {
      DefaultShell:
        options.shell === 'powershell' ? `${SYSTEM32}\\WindowsPowerShell\\v1.0\\powershell.exe` : undefined,
    },
    'SYSTEM\\HardwareConfig': { LastConfig: `{${systemUuid.toLowerCase()}}` },
    'SYSTEM\\CurrentControlSet\\Control\\Nls\\CodePage': { OEMCP: '437', ACP: '1252' },
    [keys.tcpip]: { 'NV Hostname': hostName, Domain: '' },
    [keys.computerName]: { ComputerName: computerName },
    [keys.prefetch]: { BaseTime: 0 },
    [keys.environment]: {
      Path: '%SystemRoot%\\system32;%SystemRoot%;%SystemRoot%\\System32\\WindowsPowerShell\\v1.0\\;%SystemRoot%\\System32\\OpenSSH\\',
      ComSpec: '%SystemRoot%\\system32\\cmd.exe',
      windir: '%SystemRoot%',
      TEMP: '%SystemRoot%\\TEMP',
      TMP: '%SystemRoot%\\TEMP',
      OS: 'Windows_NT',
      PROCESSOR_ARCHITECTURE: 'AMD64',
      NUMBER_OF_PROCESSORS: '4',
    },
  };
  for (const [key, values] of Object.entries(content)) {
    registry.createKey(key);
    for (const [name, data] of Object.entries(values))
      registry.set(key, name, data, String(data).includes('%') ? 'ExpandString' : undefined);
  }
}

/** Brings about, or undoes where that is possible, a fault that is a state of the machine. */
export function applyFault(machine: Machine, name: string, on: boolean): void {
  const { registry, drive, acls, services, power } = machine;
  switch (name) {
    case 'disk-full':
      return drive.limitFreeSpace(on ? 512 * 1024 : undefined);
    case 'missing-boot-id':
      return registry.set(keys.prefetch, 'BootId', on ? undefined : machine.bootId);
    case 'sshd-manual':
      return services.configure(services.open('sshd'), { start: on ? 'demand' : 'auto' });
    case 'shutdown-scheduled':
      return on ? power.scheduleDistantReboot() : undefined;
    case 'never-returns':
      return !on && power.state === 'down' ? void power.rebootNow() : undefined;
    case 'address-lost':
      machine.addressLost &&= on;
      return machine.options.onReachabilityChange();
    case 'install-needs-reboot':
      return on
        ? registry.createKey(keys.servicingRebootPending)
        : registry.deleteKey(keys.servicingRebootPending);
    case 'pending-reboot':
      registry.set(
        keys.sessionManager,
        'PendingFileRenameOperations',
        on ? ['\\??\\C:\\Windows\\Temp\\old.tmp', ''] : undefined,
      );
      return on
        ? registry.createKey(keys.updateRebootRequired)
        : registry.deleteKey(keys.updateRebootRequired);
    case 'premade-install-folder':
      for (const path of on ? ['C:\\k', 'C:\\opt', 'C:\\opt\\cni', 'C:\\opt\\cni\\bin'] : []) {
        mkdirSync(drive.localPath(path), { recursive: true });
        acls.setSddl(path, `O:${ORDINARY_SID}D:(A;OICI;FA;;;${ORDINARY_SID})`);
      }
      return;
    case 'junction-install-folder':
      if (!on || drive.exists('C:\\k')) return;
      return acls.impersonate(tokens.ordinary, () => {
        drive.createFolders(`${ORDINARY_HOME}\\k`);
        drive.createJunction('C:\\k', `${ORDINARY_HOME}\\k`);
      });
  }
}
