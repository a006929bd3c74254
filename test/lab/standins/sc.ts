// sc.exe: its odd options, its output, and the Windows error number as its exit code.
import { errorText, WindowsError } from '../windows/errors.js';
import type { Machine } from '../windows/machine.js';
import type { ProcessContext } from '../windows/processes.js';
import {
  recoveryTypes,
  startNumbers,
  type Recovery,
  type Service,
  type ServiceConfig,
  type StartType,
} from '../windows/service-record.js';
import type { StandIns } from './types.js';

const USAGE = 1639;
const stateNumbers = { Stopped: 1, 'Start Pending': 2, 'Stop Pending': 3, Running: 4 };
const startNames = {
  auto: 'AUTO_START',
  'delayed-auto': 'AUTO_START  (DELAYED)',
  demand: 'DEMAND_START',
  disabled: 'DISABLED',
};

function usage(): never {
  throw new WindowsError(USAGE);
}

/** `name=` and its value are two arguments, or one with nothing between them. */
function parseOptions(args: string[], allowed: string[]): Record<string, string | undefined> {
  const options: Record<string, string> = {};
  for (let index = 0; index < args.length; index++) {
    const [, name = '', attached] = /^(\w+)=(.*)$/s.exec(args[index] ?? '') ?? usage();
    if (!allowed.includes(name.toLowerCase())) usage();
    options[name.toLowerCase()] = attached || (args[++index] ?? usage());
  }
  return options;
}

function parseConfig(args: string[]): Partial<ServiceConfig> {
  const allowed = [
    'binpath',
    'start',
    'depend',
    'obj',
    'password',
    'displayname',
    'type',
    'error',
    'group',
    'tag',
  ];
  const {
    binpath,
    start,
    depend,
    obj,
    displayname,
    type = 'own',
    error = 'normal',
  } = parseOptions(args, allowed);
  if (!/^(own|share)$/i.test(type) || !/^(normal|severe|critical|ignore)$/i.test(error)) usage();
  if (args.length === 0 || (start !== undefined && !(start.toLowerCase() in startNumbers))) usage();
  const config = {
    binaryPath: binpath,
    start: start?.toLowerCase() as StartType | undefined,
    dependencies: depend?.split('/').filter(Boolean),
    account: obj,
    displayName: displayname,
  };
  return Object.fromEntries(Object.entries(config).filter(([, value]) => value !== undefined));
}

function parseRecovery(args: string[]): Recovery {
  const { reset = usage(), actions = usage() } = parseOptions(args, [
    'reset',
    'actions',
    'reboot',
    'command',
  ]);
  if (!/^(\d+|infinite)$/i.test(reset) || !/^((restart|reboot|run|)\/\d*(\/|$))*$/i.test(actions)) usage();
  return {
    resetSeconds: /^\d/.test(reset) ? Number(reset) : 0xffffffff,
    actions: [...actions.toLowerCase().matchAll(/([a-z]*)\/(\d+)/g)].map(([, name, delay]) => ({
      type: recoveryTypes.find((type) => type === name) ?? 'none',
      delayMs: Number(delay),
    })),
  };
}

function table(service: Service, rows: Record<string, string | number>): string {
  const lines = Object.entries(rows).map(([name, value]) => `        ${name.padEnd(19)}: ${value}`);
  return [
    `\nSERVICE_NAME: ${service.name} `,
    `        ${'TYPE'.padEnd(19)}: 10  WIN32_OWN_PROCESS  `,
    ...lines,
  ].join('\n');
}

function statusText(service: Service, extended: boolean): string {
  const { state, exitCode, pid } = service;
  const controls =
    state === 'Running'
      ? 'STOPPABLE, NOT_PAUSABLE, ACCEPTS_SHUTDOWN'
      : 'NOT_STOPPABLE, NOT_PAUSABLE, IGNORES_SHUTDOWN';
  return table(service, {
    STATE: `${stateNumbers[state]}  ${state.toUpperCase().replace(' ', '_')} ${state === 'Stopped' ? '' : `\n${' '.repeat(32)}(${controls})`}`,
    WIN32_EXIT_CODE: `${exitCode}  (0x${exitCode.toString(16)})`,
    SERVICE_EXIT_CODE: '0  (0x0)',
    CHECKPOINT: '0x0',
    WAIT_HINT: state === 'Start Pending' ? '0x7d0' : '0x0',
    ...(extended && { PID: pid, FLAGS: '' }),
  });
}

function configText(service: Service): string {
  return table(service, {
    START_TYPE: `${startNumbers[service.start]}   ${startNames[service.start]}`,
    ERROR_CONTROL: '1   NORMAL',
    BINARY_PATH_NAME: service.binaryPath,
    LOAD_ORDER_GROUP: '',
    TAG: 0,
    DISPLAY_NAME: service.displayName,
    DEPENDENCIES: service.dependencies.join(`\n${' '.repeat(27)}: `),
    SERVICE_START_NAME: service.account,
  });
}

/** Each verb's Windows function, which its messages name. */
const functions: Record<string, string> = {
  create: 'CreateService',
  config: 'ChangeServiceConfig',
  description: 'ChangeServiceConfig2',
  failure: 'ChangeServiceConfig2',
  failureflag: 'ChangeServiceConfig2',
  delete: 'DeleteService',
  start: 'StartService',
  stop: 'ControlService',
  qc: 'QueryServiceConfig',
  query: 'EnumQueryServicesStatus',
  queryex: 'EnumQueryServicesStatus',
};

async function perform(machine: Machine, verb: string, name: string, rest: string[]): Promise<string> {
  const { services, faults } = machine;
  const success = `[SC] ${functions[verb]} ${machine.german ? 'ERFOLG' : 'SUCCESS'}`;
  if (verb.startsWith('query')) return statusText(services.open(name), verb === 'queryex');
  if (verb === 'qc') return `${success}\n${configText(services.open(name))}`;
  machine.demandAdministrator();
  if (faults.strikes('database-locked', 2)) throw new WindowsError(1055);
  if (verb === 'create') {
    const config = parseConfig(rest);
    if (config.binaryPath === undefined) usage();
    services.create(name, config);
    return success;
  }
  const service = services.open(name);
  switch (verb) {
    case 'start':
      await services.start(service);
      return statusText(service, true);
    case 'stop': {
      const before = statusText(service, false);
      services.stop(service);
      return before;
    }
    case 'delete':
      services.delete(service);
      break;
    case 'config':
      services.configure(service, parseConfig(rest));
      break;
    case 'description':
      services.configure(service, { description: rest[0] ?? usage() });
      break;
    case 'failure':
      services.configure(service, { recovery: parseRecovery(rest) });
      break;
    case 'failureflag':
      services.configure(service, { failureFlag: /^[01]$/.test(rest[0] ?? '') ? rest[0] === '1' : usage() });
  }
  return success;
}

/** Errors go to stdout too. */
export async function runSc(
  machine: Machine,
  args: readonly string[],
): Promise<{ exitCode: number; stdout: string }> {
  const [given = '', name, ...rest] = args;
  const verb = given.toLowerCase();
  try {
    if (!functions[verb] || name === undefined) usage();
    return { exitCode: 0, stdout: await perform(machine, verb, name, rest) };
  } catch (error) {
    if (!(error instanceof WindowsError)) throw error;
    const { code } = error;
    if (code === USAGE)
      return {
        exitCode: code,
        stdout: `USAGE:\n        sc <server> ${verb} [service name] <option1> <option2>...`,
      };
    const failed = `${code === 1060 || code === 5 ? 'OpenService' : functions[verb]} ${machine.german ? 'FEHLER' : 'FAILED'}`;
    return { exitCode: code, stdout: `[SC] ${failed} ${code}:\n\n${errorText(code, machine.german)}\n` };
  }
}

async function run({ machine, args, print }: ProcessContext): Promise<number> {
  const { services, faults, journal } = machine;
  const [verb, name] = args;
  journal.record('sc', { args });
  if (verb === 'create' && name && !services.get(name) && faults.strikes('marked-for-deletion'))
    services.delete(services.create(name, { binaryPath: 'C:\\removed.exe' }));
  const { exitCode, stdout } = await runSc(machine, args);
  print(stdout);
  return exitCode;
}

export const sc: StandIns = { programs: { 'sc.exe': run } };
