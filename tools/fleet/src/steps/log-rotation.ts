// The scheduled task that rotates the logs which their programs do not.
import { joinArguments, resumeAfterDrop } from '@winnode/core';
import { inspectTask, registerTask, taskProblem, unregisterTask, type TaskState } from '@winnode/network';
import { logTaskName } from '@winnode/render';
import { removal } from '../engine/removal.js';
import { has, toDo, type Step, type Work } from '../engine/step.js';
import type { Io } from '../session/io.js';

/** Shares the caller's exec, where no rollback can take the task's script away. A failure is left to `finish`. */
export async function registerLogTaskEarly(
  { host, options }: Io,
  { want: { spec }, all, course }: Work<unknown>,
): Promise<void> {
  if (!spec.logTask || !has(all, 'log-rotation') || course.revertible || course.hasLogTask) return;
  course.hasLogTask = await registerTask(host, spec.logTask, options).then(
    () => true,
    () => false,
  );
}

export const logRotation: Step<TaskState> = {
  id: 'log-rotation',
  optional: true,
  inspect: ({ host, options }) => inspectTask(host, logTaskName, options),

  plan({ spec: { logTask } }, state) {
    const problem = logTask && taskProblem(logTask, state);
    const text = `register the task ${logTaskName}, which rotates logs`;
    return problem
      ? [{ action: 'register', subject: logTaskName, text, reason: `task ${logTaskName} ${problem}` }]
      : [];
  },

  // By then no rollback can take its script away.
  async finish({ host, options }, { want: { spec }, changes, course }) {
    if (spec.logTask && changes.length > 0 && !course.hasLogTask)
      await registerTask(host, spec.logTask, options);
  },

  commands({ logTask }, shell) {
    if (!logTask) return {};
    const register = [
      `$null = Register-ScheduledTask -TaskName ${logTaskName} -User SYSTEM -Force`,
      `-Action (New-ScheduledTaskAction -Execute ${logTask.exe} -Argument "${joinArguments(logTask.args)}")`,
      '-Trigger (New-ScheduledTaskTrigger -AtStartup),',
      '(New-ScheduledTaskTrigger -Once -At (Get-Date) -RepetitionInterval (New-TimeSpan -Minutes 5))',
    ];
    return { now: [shell.onHost('exec', '--', register.join(' '))] };
  },
};

export const removeLogRotation = removal('log-rotation', async ({ host, options }, { setUp }) => {
  if (!setUp || !(await resumeAfterDrop(host, options, () => inspectTask(host, logTaskName, options))).exists)
    return [];
  if (!options.dryRun) await resumeAfterDrop(host, options, () => unregisterTask(host, logTaskName, options));
  return [toDo('remove', logTaskName, `remove the task ${logTaskName}`)];
});
