import { randomUUID } from 'node:crypto';
import { joinArguments, printable, redact, resumeAfterDrop } from '@winnode/core';
import { nodeLayout } from '@winnode/render';
import { applyTransfer, removeFiles } from '@winnode/transfer';
import taskScript from '../../../../powershell/fleet/maintain-task.ps1';
import script from '../../../../powershell/fleet/maintain.ps1';
import { bootstrapError } from '../errors.js';
import type { HostRun } from '../fleet/host-run.js';

const taskName = 'winnode-maintain';
const defaultTimeoutMs = 4 * 3_600_000;
// Installers give 3010 for "done, and a restart is owed", which comes next anyway.
const successCodes = [0, 3010];

export function maintenanceFolder(): string {
  return `${nodeLayout().paths.installFolder}\\maintain`;
}

/** Runs PowerShell as SYSTEM and gives the end of its output. A script that reboots the host is run again. */
export async function runAsSystem(run: HostRun, text: string): Promise<string> {
  const { host, options } = run;
  const folder = maintenanceFolder();
  const files = [
    // 5.1 reads a file without a BOM as ANSI.
    { path: `${folder}\\script.ps1`, source: { content: `\uFEFF${text}` }, secret: true },
    { path: `${folder}\\task.ps1`, source: { content: taskScript } },
  ];
  await applyTransfer(host, { files, folders: [{ path: folder, access: 'private' }] }, undefined, options);

  const runId = randomUUID();
  const flags = [
    '-NoProfile',
    '-NonInteractive',
    '-ExecutionPolicy',
    'Bypass',
    '-File',
    `${folder}\\task.ps1`,
  ];
  const commandLine = joinArguments([...flags, '-Folder', folder, '-RunId', runId]);
  const result = await resumeAfterDrop(host, options, () =>
    host.call<{ exitCode: number | null; output: string }>({
      scripts: [script],
      function: 'Invoke-MaintenanceTask',
      args: { TaskName: taskName, Folder: folder, RunId: runId, Arguments: commandLine },
      lock: 'maintain',
      alone: true,
      timeoutMs: defaultTimeoutMs,
      signal: options.signal,
    }),
  );
  await removeFiles(host, { trees: [folder] }, options);

  const output = printable(redact(result.output.replace(/^\uFEFF/, ''))).trim();
  if (result.exitCode !== null && successCodes.includes(result.exitCode)) return output;
  const ending = result.exitCode === null ? 'ended without an exit code' : `exited with ${result.exitCode}`;
  throw bootstrapError(
    'MAINTENANCE_FAILED',
    [`The script ${ending}.`, ...output.split('\n').slice(-10)].join('\n').trim(),
  );
}

export async function removeMaintenanceTask({ host, options }: HostRun): Promise<void> {
  const call = {
    scripts: [script],
    function: 'Remove-MaintenanceTask',
    args: { TaskName: taskName },
    lock: 'maintain',
  };
  await resumeAfterDrop(host, options, () => host.call({ ...call, signal: options.signal }));
}
