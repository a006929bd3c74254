import { joinArguments, windowsPathKey, type Host, type OperationOptions } from '@winnode/core';
import script from '../../../../powershell/network/task.ps1';
import type { StartupTask } from './settings.js';

export type TaskState =
  | { exists: false }
  | {
      exists: true;
      enabled: boolean;
      atStartup: boolean;
      asSystem: boolean;
      actions: { exe: string; arguments: string }[];
    };

export function inspectTask(host: Host, name: string, { signal }: OperationOptions): Promise<TaskState> {
  return host.call({ scripts: [script], function: 'Get-StartupTaskState', args: { Name: name }, signal });
}

/** What is wrong with the task, if anything is. */
export function taskProblem(task: StartupTask, state: TaskState): string | undefined {
  if (!state.exists) return 'is missing';
  if (!state.enabled) return 'is disabled';
  if (!state.atStartup) return 'does not run at start-up';
  if (!state.asSystem) return 'does not run as SYSTEM';
  const [action, ...others] = state.actions;
  const isSame =
    action?.arguments === joinArguments(task.args) && windowsPathKey(action.exe) === windowsPathKey(task.exe);
  return isSame && others.length === 0 ? undefined : 'runs another command';
}

export async function registerTask(
  host: Host,
  task: StartupTask,
  { signal, endless = false }: OperationOptions & { endless?: boolean },
): Promise<void> {
  const args = { Name: task.name, Exe: task.exe, Arguments: joinArguments(task.args), Endless: endless };
  await host.call({ scripts: [script], function: 'Register-StartupTask', args, lock: 'network', signal });
}

export async function unregisterTask(host: Host, name: string, { signal }: OperationOptions): Promise<void> {
  await host.call({
    scripts: [script],
    function: 'Unregister-StartupTask',
    args: { Name: name },
    lock: 'network',
    signal,
  });
}
