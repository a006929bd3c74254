// The Task Scheduler. A task runs at boot or on demand; timed triggers are kept and never fire.
import { tokens } from '../windows/acls.js';
import { expandVariables } from '../windows/command-line.js';
import { WindowsError } from '../windows/errors.js';
import type { Machine } from '../windows/machine.js';
import { KILLED, type RunningProcess } from '../windows/processes.js';
import { enumValue, like, pick } from './output.js';
import type { StandIns } from './types.js';

interface Definition {
  TaskName: string;
  TaskPath: string;
  Description: string | null;
  Actions: { Execute: string; Arguments: string | null }[];
  Triggers: { CimClass: { CimClassName: string }; Repetition: { Interval: string } | null }[] | null;
  Principal: { UserId: string };
  Settings: { Enabled: boolean; ExecutionTimeLimit: string; RestartInterval?: string | null };
}

interface Task {
  definition: Definition;
  lastRunTime: Date;
  lastResult: number;
  process?: RunningProcess;
}

interface SettingsGiven {
  Disable?: boolean;
  ExecutionTimeLimit?: string;
  RestartCount?: number;
  RestartInterval?: string;
  Priority?: number;
}

interface Selection {
  TaskName?: string[];
  TaskPath?: string[];
}

interface Registration extends Partial<
  Pick<Definition, 'TaskPath' | 'Description' | 'Principal' | 'Settings'>
> {
  TaskName: string;
  Action: Definition['Actions'];
  Trigger?: Definition['Triggers'];
  User?: string;
  Force?: boolean;
}

const result = { running: 0x41301, neverRan: 0x41303, terminated: 0x41306 };
const bootTrigger = 'MSFT_TaskBootTrigger';
const defaultSettings = { Enabled: true, ExecutionTimeLimit: 'PT72H' };
const systemAccount = /^(S-1-5-18|(NT AUTHORITY\\)?SYSTEM)$/i;

const fullName = ({ TaskPath, TaskName }: Definition): string => (TaskPath + TaskName).toLowerCase();
const cacheKey = ({ TaskPath, TaskName }: Definition): string =>
  `SOFTWARE\\Microsoft\\Windows NT\\CurrentVersion\\Schedule\\TaskCache\\Tree${TaskPath}${TaskName}`;

function tasksOf({ persistent }: Machine): Map<string, Task> {
  if (!persistent.has('tasks')) persistent.set('tasks', new Map());
  return persistent.get('tasks') as Map<string, Task>;
}

/** From .NET's `d.hh:mm:ss` to the scheduler's ISO 8601. */
function isoDuration(timeSpan: string): string {
  const [, days, ...clock] = /^(?:(\d+)\.)?(\d+):(\d+):(\d+)/.exec(timeSpan) ?? [];
  const [hours = 0, minutes, seconds] = clock.map(Number);
  const parts = [`${Number(days ?? 0) * 24 + hours}H`, `${minutes}M`, `${seconds}S`];
  return `PT${parts.filter((part) => !part.startsWith('0')).join('') || '0S'}`;
}

function milliseconds(duration: string): number {
  const amount = (unit: string): number => Number(new RegExp(`(\\d+)${unit}`).exec(duration)?.[1] ?? 0);
  return ((amount('H') * 60 + amount('M')) * 60 + amount('S')) * 1000;
}

async function runActions(machine: Machine, task: Task): Promise<number> {
  const { bootEnvironment: env, processes, power } = machine;
  const limit = milliseconds(task.definition.Settings.ExecutionTimeLimit);
  const cancelLimit =
    limit > 0 && limit < 2 ** 31 ? power.after(limit, () => task.process?.kill()) : undefined;
  try {
    let exitCode = 0;
    for (const { Execute, Arguments } of task.definition.Actions) {
      const [exe = '', line = ''] = [Execute.replaceAll('"', ''), Arguments ?? ''].map((text) =>
        expandVariables(text, env),
      );
      // Stopping a task ends its own process. What that one started lives on until the machine goes down.
      task.process = processes.start({ exe, line, env, token: tokens.system, job: power.signal });
      exitCode = await task.process.exited;
      if (exitCode === KILLED) return result.terminated;
    }
    return exitCode;
  } catch (error) {
    if (error instanceof WindowsError) return 0x80070000 + error.code;
    throw error;
  } finally {
    cancelLimit?.();
    task.process = undefined;
  }
}

function start(machine: Machine, task: Task): void {
  // Any other account has no stored password here, so its task waits for a desktop logon that never comes.
  if (task.process || task.definition.Principal.UserId !== 'SYSTEM') return;
  Object.assign(task, { lastRunTime: new Date(), lastResult: result.running });
  void runActions(machine, task).then((code) => (task.lastResult = code));
}

function select(machine: Machine, { TaskName, TaskPath = ['*'] }: Selection): Task[] {
  // These cmdlets go through WMI, which refuses an ordinary user's network logon.
  machine.demandAdministrator();
  const inFolder = [...tasksOf(machine).values()].filter(({ definition }) =>
    TaskPath.some((path) => like(definition.TaskPath, path)),
  );
  const missing = (name: string): string =>
    `No MSFT_ScheduledTask objects found with property 'TaskName' equal to '${name}'.`;
  return pick(inFolder, TaskName, (task) => task.definition.TaskName, missing);
}

function show({ definition, process }: Task): object {
  const state = process ? 'Running' : definition.Settings.Enabled ? 'Ready' : 'Disabled';
  return { ...definition, State: enumValue('TaskState', state) };
}

function register(machine: Machine, given: Registration): object {
  machine.demandAdministrator();
  if (/[<>:"/|?*]/.test(given.TaskName)) throw new WindowsError(87);
  const intervals = [
    given.Settings?.RestartInterval,
    ...(given.Trigger ?? []).map(({ Repetition }) => Repetition?.Interval),
  ];
  if (intervals.some((interval) => interval && milliseconds(interval) < 60_000))
    throw new WindowsError(
      0,
      'The task XML contains a value which is incorrectly formatted or out of range.',
    );
  const user = given.Principal?.UserId ?? given.User ?? 'Administrator';
  const definition: Definition = {
    TaskName: given.TaskName,
    TaskPath: `\\${given.TaskPath ?? ''}\\`.replace(/\\+/g, '\\'),
    Description: given.Description ?? null,
    Actions: given.Action,
    Triggers: given.Trigger ?? null,
    // Windows gives the account back by name, however it was given.
    Principal: { ...given.Principal, UserId: systemAccount.test(user) ? 'SYSTEM' : user },
    Settings: given.Settings ?? { ...defaultSettings },
  };
  const existing = tasksOf(machine).get(fullName(definition));
  if (existing && !given.Force) throw new WindowsError(183);
  const task = existing ?? { definition, lastRunTime: new Date(1999, 10, 30), lastResult: result.neverRan };
  task.definition = definition;
  tasksOf(machine).set(fullName(definition), task);
  machine.registry.set(cacheKey(definition), 'Index', 1);
  return show(task);
}

/** A handler that acts on each selected task. */
const forEachTask =
  (action: (task: Task, machine: Machine) => void) =>
  (given: Selection, { machine }: { machine: Machine }): void => {
    for (const task of select(machine, given)) action(task, machine);
  };

export const tasks: StandIns = {
  onBoot(machine) {
    for (const task of tasksOf(machine).values()) {
      const { Settings, Triggers } = task.definition;
      if (Settings.Enabled && Triggers?.some(({ CimClass }) => CimClass.CimClassName === bootTrigger))
        start(machine, task);
    }
  },
  handlers: {
    'New-ScheduledTaskAction': (given: {
      Execute: string;
      Argument?: string;
      WorkingDirectory?: string;
    }) => ({
      Execute: given.Execute,
      Arguments: given.Argument ?? null,
      WorkingDirectory: given.WorkingDirectory ?? null,
    }),
    'New-ScheduledTaskTrigger': (given: { AtStartup?: boolean; RepetitionInterval?: string }) => ({
      CimClass: { CimClassName: given.AtStartup ? bootTrigger : 'MSFT_TaskTimeTrigger' },
      Enabled: true,
      Repetition: given.RepetitionInterval ? { Interval: isoDuration(given.RepetitionInterval) } : null,
    }),
    'New-ScheduledTaskPrincipal': (given: { UserId: string; LogonType?: string; RunLevel?: string }) => ({
      UserId: given.UserId,
      LogonType: given.LogonType ?? 'Interactive',
      RunLevel: given.RunLevel ?? 'Limited',
    }),
    'New-ScheduledTaskSettingsSet': (given: SettingsGiven) => ({
      // A restart follows only a failure to launch, never an exit code.
      RestartCount: given.RestartCount ?? 0,
      RestartInterval: given.RestartInterval ? isoDuration(given.RestartInterval) : null,
      Priority: given.Priority ?? 7,
      Enabled: !given.Disable,
      ExecutionTimeLimit: given.ExecutionTimeLimit
        ? isoDuration(given.ExecutionTimeLimit)
        : defaultSettings.ExecutionTimeLimit,
    }),
    'Register-ScheduledTask': (given: Registration, { machine }) => register(machine, given),
    'Get-ScheduledTask': (given: Selection, { machine }) => select(machine, given).map(show),
    'Get-ScheduledTaskInfo': (given: Selection, { machine }) =>
      select(machine, given).map(({ definition: { TaskName, TaskPath }, lastRunTime, lastResult }) => ({
        TaskName,
        TaskPath,
        LastRunTime: lastRunTime,
        LastTaskResult: lastResult,
      })),
    'Start-ScheduledTask': forEachTask((task, machine) => {
      if (!task.definition.Settings.Enabled) throw new WindowsError(0, 'The task is disabled.');
      start(machine, task);
    }),
    'Stop-ScheduledTask': forEachTask((task) => task.process?.kill()),
    'Enable-ScheduledTask': forEachTask((task) => (task.definition.Settings.Enabled = true)),
    'Disable-ScheduledTask': forEachTask((task) => (task.definition.Settings.Enabled = false)),
    // An instance that is running goes on.
    'Unregister-ScheduledTask': forEachTask(({ definition }, machine) => {
      tasksOf(machine).delete(fullName(definition));
      machine.registry.deleteKey(cacheKey(definition));
    }),
  },
};
