import type { ChangeOptions, Host } from '@winnode/core';
import swapScript from '../../../powershell/transfer/files-swap.ps1';
import filesScript from '../../../powershell/transfer/files.ps1';
import { errorCatalog } from './errors.js';
import { inspectFiles } from './inspect.js';
import { normalizeFilePath } from './layout.js';
import { withFilesTurn } from './turn.js';

function callWithPaths<Result>(
  host: Host,
  name: string,
  paths: readonly string[],
  options: ChangeOptions,
): Promise<Result> {
  const args = { Paths: paths.map(normalizeFilePath) };
  return withFilesTurn(host, options, () =>
    host.call<Result>({
      scripts: [filesScript, swapScript],
      function: name,
      args,
      lock: 'files',
      errors: errorCatalog,
      signal: options.signal,
    }),
  );
}

/**
 * Undoes a commit made with `keepPrevious`, whole or interrupted: puts the previous copies back, and removes
 * added files and staged copies. Paths that the commit did not touch are left alone.
 */
export async function restoreFiles(
  host: Host,
  paths: readonly string[],
  options: ChangeOptions = {},
): Promise<{ restored: string[] }> {
  if (!options.dryRun) return callWithPaths(host, 'Restore-PreviousFile', paths, options);
  const { files } = await inspectFiles(host, { files: paths.map((path) => ({ path })) }, options);
  return { restored: files.filter(({ previous }) => previous).map(({ path }) => path) };
}

/** Makes a commit final. */
export async function discardPrevious(
  host: Host,
  paths: readonly string[],
  options: ChangeOptions = {},
): Promise<void> {
  if (!options.dryRun) await callWithPaths(host, 'Remove-PreviousFile', paths, options);
}
