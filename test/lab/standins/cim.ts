// Get-CimInstance.
import { win32 } from 'node:path';
import { expandVariables } from '../windows/command-line.js';
import { WindowsError } from '../windows/errors.js';
import type { Machine } from '../windows/machine.js';
import { keys } from '../windows/registry.js';
import { like, sameText } from './output.js';
import type { StandIns } from './types.js';

type Instance = Record<string, unknown>;
type Query = { ClassName: string; Filter?: string; Property?: string[] };
const MEMORY = 16 * 2 ** 30;
const startModes = { auto: 'Auto', 'delayed-auto': 'Auto', demand: 'Manual', disabled: 'Disabled' };

function operatingSystem(machine: Machine): Instance {
  const { registry, build, clockOffsetMs, power, faults, persistent, german } = machine;
  const jumps = faults.has('clock-jump') ? Number(persistent.get('clock-jumps') ?? 0) + 1 : 0;
  persistent.set('clock-jumps', jumps);
  return {
    Caption: `Microsoft ${String(registry.get(keys.currentVersion, 'ProductName'))}`,
    Version: `10.0.${build}`,
    BuildNumber: String(build),
    CSName: machine.computerName,
    ProductType: 3,
    OSArchitecture: german ? '64-Bit' : '64-bit',
    OSLanguage: german ? 1031 : 1033,
    SystemDrive: 'C:',
    LastBootUpTime: new Date(power.bootedAt + clockOffsetMs - jumps * 3_600_000),
    LocalDateTime: new Date(Date.now() + clockOffsetMs),
    TotalVisibleMemorySize: MEMORY / 1024,
    FreePhysicalMemory: MEMORY / 2048,
  };
}

const classes: Record<string, (machine: Machine) => Instance[]> = {
  win32_operatingsystem: (machine) => [operatingSystem(machine)],
  win32_computersystem: ({ computerName, hostName }) => [
    {
      Name: computerName,
      DNSHostName: hostName,
      Domain: 'WORKGROUP',
      PartOfDomain: false,
      Manufacturer: 'QEMU',
      Model: 'Standard PC',
      SystemType: 'x64-based PC',
      HypervisorPresent: true,
      NumberOfProcessors: 1,
      NumberOfLogicalProcessors: 4,
      TotalPhysicalMemory: MEMORY,
    },
  ],
  win32_computersystemproduct: ({ systemUuid }) => [
    { UUID: systemUuid, Vendor: 'QEMU', Name: 'Standard PC' },
  ],
  win32_logicaldisk: ({ drive }) => [
    { DeviceID: 'C:', DriveType: 3, FileSystem: 'NTFS', Size: 120 * 2 ** 30, FreeSpace: drive.freeSpace },
  ],
  win32_process: ({ processes, clockOffsetMs }) =>
    processes.list().map(({ pid, exe, line, startedAt }) => ({
      ProcessId: pid,
      Name: win32.basename(exe),
      ExecutablePath: exe,
      CommandLine: `"${exe}" ${line}`,
      CreationDate: new Date(startedAt + clockOffsetMs),
    })),
  win32_service: ({ services, bootEnvironment }) =>
    services.list().map((service) => ({
      Name: service.name,
      DisplayName: service.displayName,
      Description: service.description || null,
      State: service.state,
      Started: service.state !== 'Stopped',
      StartMode: startModes[service.start],
      DelayedAutoStart: service.start === 'delayed-auto',
      PathName: expandVariables(service.binaryPath, bootEnvironment),
      StartName: service.account,
      ProcessId: service.pid,
      ExitCode: service.exitCode,
      ServiceSpecificExitCode: 0,
    })),
};

const comparison = String.raw`(\w+)\s*(=|<>|!=|like)\s*(?:'((?:\\[\\'"]|[^'\\])*)'|"((?:\\[\\'"]|[^"\\])*)"|(\w+))`;

/** WQL comparisons joined by AND and OR, without parentheses. */
function matches(instance: Instance, filter: string): boolean {
  const groups = [[true]];
  const rest = filter.replace(
    new RegExp(String.raw`\s*${comparison}\s*(and\b|or\b|$)`, 'giy'),
    (...parts: (string | undefined)[]) => {
      const [, name, operator, single, double, bare, joint] = parts;
      const property = Object.keys(instance).find((key) => sameText(key, name));
      if (!property) throw new WindowsError(0, 'Invalid query');
      const wanted = (single ?? double ?? bare ?? '').replace(/\\(.)/g, '$1');
      const actual = String(instance[property]);
      const wildcard = wanted.replaceAll('%', '*').replaceAll('_', '?');
      groups
        .at(-1)
        ?.push(
          sameText(operator, 'like')
            ? like(actual, wildcard)
            : sameText(actual, wanted) === (operator === '='),
        );
      if (sameText(joint, 'or')) groups.push([]);
      return '';
    },
  );
  if (rest !== '') throw new WindowsError(0, 'Invalid query');
  return groups.some((group) => group.every(Boolean));
}

/** What was not asked for is there, and empty. */
function project(instance: Instance, wanted: string[]): Instance {
  const isAmong = (names: string[], name: string): boolean => names.some((other) => sameText(other, name));
  if (!wanted.every((name) => isAmong(Object.keys(instance), name)))
    throw new WindowsError(0, 'Invalid query');
  return Object.fromEntries(
    Object.entries(instance).map(([name, value]) => [name, isAmong(wanted, name) ? value : null]),
  );
}

export const cim: StandIns = {
  handlers: {
    'Get-CimInstance': ({ ClassName, Filter = '', Property }: Query, { machine }) => {
      const instances = classes[ClassName.toLowerCase()];
      if (!instances) throw new WindowsError(0, 'Invalid class');
      // WMI refuses an ordinary user who came in over the network, as an SSH login does.
      machine.demandAdministrator();
      return instances(machine)
        .filter((instance) => matches(instance, Filter))
        .map((instance) => (Property ? project(instance, Property) : instance));
    },
  },
};
