// The script of `maintain --run`. It runs as SYSTEM from a scheduled task, and so outlives the run that began it.
import { randomUUID } from 'node:crypto';
import { count, joinArguments, printable, redact, resumeAfterDrop } from '@winnode/core';
import { applyTransfer, removeFiles } from '@winnode/transfer';
import taskScript from '../../../../powershell/fleet/maintain-task.ps1';
import maintainScript from '../../../../powershell/fleet/maintain.ps1';
import { toDo, type Step } from '../engine/step.js';
import { fleetError } from '../errors.js';
import type { Io } from '../session/io.js';
import type { Found } from '../survey/found.js';
import { layout } from '../survey/layout.js';
import { ScriptOutput, type LogPiece } from './script-output.js';

export interface Maintained extends Found {
  script: string | undefined;
}

const taskName = 'winnode-maintain';
const longestRunMs = 4 * 3_600_000;
// Installers give 3010 for "done, and a restart is owed", which comes next anyway.
const successCodes = [0, 3010];

export function maintenanceFolder(): string {
  return `${layout.paths.installFolder}\\maintain`;
}

/** Waits for the task, and removes its files afterwards. */
async function finishTask<Result>(
  { host, options }: Io,
  name: string,
  args: Record<string, unknown>,
  output?: ScriptOutput,
): Promise<Result> {
  const result = await resumeAfterDrop(host, options, () =>
    host.call<Result>({
      scripts: [maintainScript],
      function: name,
      args: { TaskName: taskName, ...args, ...(output && { OutputOffset: output.offset }) },
      onUpdate: (piece) => output?.push(piece as LogPiece),
      // The interrupted run's call holds the lock for as long as the script runs.
      lock: args.NoWait ? undefined : 'maintain',
      alone: true,
      timeoutMs: longestRunMs,
      signal: options.signal,
    }),
  ).finally(() => output?.end());
  await removeFiles(host, { trees: [maintenanceFolder()] }, options);
  return result;
}

/** A script that reboots the host is run again. */
async function runAsSystem(io: Io, text: string): Promise<{ output: string; scriptErrors: number }> {
  const folder = maintenanceFolder();
  const files = [
    // 5.1 reads a file without a BOM as ANSI.
    { path: `${folder}\\script.ps1`, source: { content: `\uFEFF${text}` }, secret: true },
    { path: `${folder}\\task.ps1`, source: { content: taskScript } },
  ];
  await applyTransfer(
    io.host,
    { files, folders: [{ path: folder, access: 'private' }] },
    undefined,
    io.options,
  );

  const runId = randomUUID();
  const flags = [
    '-NoProfile',
    '-NonInteractive',
    '-ExecutionPolicy',
    'Bypass',
    '-File',
    `${folder}\\task.ps1`,
  ];
  const stops = io.session.options.stopOnError ? ['-StopOnError'] : [];
  const args = {
    Folder: folder,
    RunId: runId,
    Arguments: joinArguments([...flags, '-Folder', folder, '-RunId', runId, ...stops]),
  };
  const { onOutput } = io.session.options;
  const result = await finishTask<{ exitCode: number | null; errors: number; output: string }>(
    io,
    'Invoke-MaintenanceTask',
    args,
    onOutput && new ScriptOutput((line) => onOutput({ host: io.run.entry.target, line })),
  );

  const { exitCode, errors: scriptErrors = 0 } = result;
  const output = printable(redact(result.output.replace(/^\uFEFF/, ''))).trim();
  const succeeded = exitCode !== null && successCodes.includes(exitCode);
  // A script may set its own $ErrorActionPreference, and then goes on.
  const failsOnError = stops.length > 0 && scriptErrors > 0;
  if (succeeded && !failsOnError) return { output, scriptErrors };
  const exit = exitCode === null ? 'ended without an exit code' : `exited with ${exitCode}`;
  const stop = succeeded ? `reported ${count(scriptErrors, 'error')}` : 'was stopped at its first error';
  const ending = failsOnError ? stop : exit;
  throw fleetError(
    'MAINTENANCE_FAILED',
    [`The script ${ending}.`, ...output.split('\n').slice(-10)].join('\n').trim(),
  );
}

interface MaintenanceState {
  running: boolean;
  leftovers: boolean;
  /** Group Policy's, if it is not the Bypass that winnode asks for. */
  executionPolicy: string;
}

function readState({ host, options }: Io): Promise<MaintenanceState> {
  return host.call({
    scripts: [maintainScript],
    function: 'Get-MaintenanceState',
    args: { TaskName: taskName, Folder: maintenanceFolder() },
    signal: options.signal,
  });
}

export const script: Step<unknown, Maintained> = {
  id: 'script',

  async inspect(io, want) {
    if (want.script === undefined) return;
    const { executionPolicy } = await readState(io);
    if (!['Restricted', 'AllSigned'].includes(executionPolicy)) return;
    throw fleetError(
      'SCRIPTS_FORBIDDEN',
      `Group Policy sets PowerShell's execution policy to ${executionPolicy}, so the script could not run.`,
    );
  },

  plan: (want) =>
    want.script === undefined
      ? []
      : [{ action: 'run', subject: taskName, text: 'run the script as SYSTEM', disrupts: true }],

  async apply(io, { want: { script: text }, course }) {
    if (text === undefined) return;
    const { scriptErrors } = (course.script = await io.step('run script', () => runAsSystem(io, text)));
    if (scriptErrors > 0)
      io.run.warn(
        `The script reported ${count(scriptErrors, 'error')} and went on. With --stop-on-error, the first one fails the node.`,
      );
  },
};

/** The script of an interrupted `maintain`. No verb may reboot, uncordon or change a node under it. */
export const earlierScript: Step<MaintenanceState, Found> = {
  id: 'earlier-script',

  inspect: readState,

  plan(_, { running, leftovers }) {
    const reason = 'the script of an earlier winnode maintain is still running';
    return [
      ...(running
        ? [
            {
              action: 'wait',
              subject: taskName,
              text: 'wait for the script of an earlier winnode maintain',
              reason,
              fault: true,
            },
          ]
        : []),
      ...(running || leftovers
        ? [toDo('remove', taskName, 'remove the task and the files of an earlier winnode maintain')]
        : []),
    ];
  },

  async stage(io, { state, changes }) {
    if (changes.length === 0) return;
    const abandons = state.running && io.session.options.force === true;
    const next = abandons ? 'Going on, as forced.' : 'Waiting for it to end.';
    if (state.running) io.run.warn(`The script of an earlier winnode maintain is still running. ${next}`);
    await io.step('wait for the earlier script', () =>
      finishTask(io, 'Complete-Maintenance', abandons ? { NoWait: true } : {}),
    );
    io.run.note(changes);
  },
};
