// The computer's name, and ways to restart it.
import { errorText, WindowsError } from '../windows/errors.js';
import { toOem, type ProcessContext } from '../windows/processes.js';
import { keys } from '../windows/registry.js';
import { sameText } from './output.js';
import type { Caller, StandIns } from './types.js';

function shutdown({ machine, args, stderr }: ProcessContext): number {
  const line = args
    .join(' ')
    .toLowerCase()
    .replace(/(^| )-/g, '$1/');
  try {
    machine.demandAdministrator();
    if (line === '/a') machine.power.abortReboot();
    else if (/^(\/r|\/f|\/t \d+|\/d ([pu]:)?\d+:\d+|\/c [^/]*| )+$/.test(line) && /\/r\b/.test(line))
      machine.power.requestReboot(Number(/\/t (\d+)/.exec(line)?.[1] ?? 30));
    else throw new WindowsError(87);
    return 0;
  } catch (error) {
    if (!(error instanceof WindowsError)) throw error;
    stderr(toOem(`${errorText(error.code, machine.german)}(${error.code})\r\n`));
    return error.code;
  }
}

function rename({ NewName, Force }: { NewName: string; Force?: boolean }, { machine }: Caller): void {
  const refuse = (reason: string): never => {
    throw new WindowsError(
      0,
      `Skip computer '${machine.hostName}' with new name '${NewName}' because ${reason}.`,
    );
  };
  machine.demandAdministrator();
  if (!/^[a-z0-9-]{1,63}$/i.test(NewName) || /^\d+$/.test(NewName)) refuse('the new name is not valid');
  if (sameText(NewName, machine.hostName)) refuse('the new name is the same as the current name');
  if (NewName.length > 15 && !Force) refuse('shortening the NetBIOS name needs a prompt');
  machine.registry.set(keys.tcpip, 'NV Hostname', NewName);
  machine.registry.set(keys.computerName, 'ComputerName', NewName.slice(0, 15).toUpperCase());
}

const printing =
  (text: (process: ProcessContext) => string) =>
  (process: ProcessContext): number => {
    if (process.args.length > 0) process.stderr(Buffer.from("The lab's program takes no arguments.\r\n"));
    else process.print(text(process));
    return Math.sign(process.args.length);
  };

export const computer: StandIns = {
  programs: {
    'shutdown.exe': shutdown,
    'hostname.exe': printing(({ machine }) => machine.hostName),
    'whoami.exe': printing(({ machine, env }) => `${machine.computerName}\\${env.USERNAME}`.toLowerCase()),
  },
  handlers: {
    'machine.identity': (_, { machine }) => ({ hostName: machine.hostName, build: machine.build }),
    'Rename-Computer': rename,
    'Restart-Computer': (_, { machine }) => {
      machine.demandAdministrator();
      machine.power.requestReboot(0);
    },
  },
};
