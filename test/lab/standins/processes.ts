// Native programs as a script starts them, Get-Process and Stop-Process.
import { once } from 'node:events';
import { win32 } from 'node:path';
import type { Environment } from '../windows/command-line.js';
import { WindowsError } from '../windows/errors.js';
import type { Machine } from '../windows/machine.js';
import type { ProcessContext, RunningProcess } from '../windows/processes.js';
import { sids } from '../windows/sddl.js';
import { noPrompts, pick } from './output.js';
import type { Caller, StandIns } from './types.js';

interface Selection {
  Id?: number[];
  Name?: string[];
  Force?: boolean;
}

interface Run {
  exe: string;
  line: string;
  env: Environment;
  timeoutSeconds?: number;
}

const nameOf = ({ exe }: RunningProcess): string => win32.parse(exe).name;

function select({ processes }: Machine, { Id, Name }: Selection): RunningProcess[] {
  if (Id)
    return pick(
      processes.list(),
      Id.map(String),
      ({ pid }) => String(pid),
      (id) => `Cannot find a process with the process identifier ${id}.`,
    );
  return pick(processes.list(), Name, nameOf, (name) => `Cannot find a process with the name "${name}".`);
}

async function run({ exe, line, env, timeoutSeconds }: Run, caller: Caller): Promise<object> {
  const { machine, token } = caller;
  const parent = caller.job ?? caller.signal;
  if (line.length > 32_767) throw new WindowsError(206);
  const job = new AbortController();
  const kill = (): void => job.abort();
  parent.addEventListener('abort', kill);
  const cancelTimeout = timeoutSeconds ? machine.power.after(timeoutSeconds * 1000, kill) : undefined;
  try {
    const { exitCode, stdout, stderr } = await machine.processes.run({
      exe,
      line,
      env,
      token,
      signal: job.signal,
      job: caller.job,
    });
    if (job.signal.aborted)
      throw new WindowsError(0, `${exe} did not finish within ${timeoutSeconds} seconds.`);
    return { ExitCode: exitCode | 0, Stdout: stdout, Stderr: stderr };
  } catch (error) {
    if (error instanceof WindowsError && error.code !== 0)
      return { StartError: error.code, Message: error.message };
    throw error;
  } finally {
    cancelTimeout?.();
    parent.removeEventListener('abort', kill);
  }
}

/** A service of Windows itself, which has nothing to do here but run. */
export async function idle({ reportRunning, signal }: ProcessContext): Promise<number> {
  reportRunning();
  await once(signal, 'abort');
  return 0;
}

export const processes: StandIns = {
  programs: { 'svchost.exe': idle },
  handlers: {
    'program.find': ({ name }: { name: string }, { machine, env }) => machine.processes.find(name, env),
    'program.run': run,
    'token.isAdministrator': (_, { token }) => token.includes(sids.BA),
    'Get-Process': (selection: Selection, { machine }) =>
      select(machine, selection).map((process) => ({
        Id: process.pid,
        Name: nameOf(process),
        ProcessName: nameOf(process),
        Path: process.exe,
        StartTime: new Date(process.startedAt + machine.clockOffsetMs),
      })),
    'Stop-Process': (selection: Selection, { machine, token }) => {
      machine.demandAdministrator();
      for (const process of select(machine, selection)) {
        // It asks before it ends another user's process.
        if (process.token !== token && !selection.Force) throw noPrompts();
        process.kill();
      }
    },
  },
};
