import { count, ExitCode, formatBytes } from '@winnode/core';
import type { Command, CommandContext, CommandResult } from '@winnode/core/cli';
import { describeChanges } from '@winnode/network/command';
import { formatChecks } from '@winnode/preflight';
import type {
  BootstrapOptions,
  FileDiff,
  FleetResult,
  HostOutcome,
  HostResult,
  NodeOutcome,
} from '@winnode/fleet';
import { bootstrap, gather, maintain, preflight, reset, status, upgrade } from '../verbs.js';
import type { Arguments } from './flags.js';
import { nextCommand } from './next-command.js';
import { configPathOf, optionsFrom } from './options.js';
import { fleetExitCode, reportFleet, type Report } from './report.js';
import { warnOfUnusedConfig } from './unused-config.js';

export interface Invocation<Own = unknown> {
  /** The command that was typed, and the one that collects logs. */
  command: Command;
  gatherCommand: Command;
  args: Arguments & Own;
  context: CommandContext;
}

// The host was never reached or never touched, so it has no logs to explain these.
const explainedAlready =
  /^(?:PREFLIGHT_FAILED|NODE_NAME_TAKEN|ALREADY_JOINED|MANAGED_BY_WMCO|ROLLOUT_STOPPED|DOWNGRADE_NOT_ALLOWED|HOST_BUSY|DRAIN_\w+)$/;

function adviceFor(
  { command, gatherCommand, args, context }: Invocation,
  hostCount: number,
  failed: readonly HostResult[],
): string[] {
  // A config that was found by itself must be named once targets are.
  const found = args.config === undefined ? configPathOf(args) : undefined;
  const argv = [...context.argv, ...(found ? ['-c', found] : [])];
  const line = (wanted: Command, hosts: readonly HostResult[]): string =>
    nextCommand(
      argv,
      command,
      wanted,
      hosts.map(({ target }) => target),
    );
  const withLogs = failed.filter(
    ({ error }) => error?.exitCode === ExitCode.failed && !explainedAlready.test(error.code),
  );
  return [
    ...(hostCount > 1 ? [`Retry only those: ${line(command, failed)}`] : []),
    ...(withLogs.length > 0 && /^(?:bootstrap|upgrade|maintain)$/.test(command.name)
      ? [`Collect logs: ${line(gatherCommand, withLogs)}`]
      : []),
  ];
}

function report<Outcome extends HostOutcome>(
  invocation: Invocation,
  result: FleetResult<Outcome>,
  details: Report<Outcome>['details'],
): CommandResult {
  return reportFleet(
    { result, details, advice: (failed) => adviceFor(invocation, result.hosts.length, failed) },
    invocation.context,
  );
}

function diffLines(diffs: readonly FileDiff[] = []): string[] {
  return diffs.map(({ diff }) => `\n${diff.trimEnd()}`);
}

/** A first join has dozens of changes, which only a dry run needs to list. */
function changeLines(
  { dryRun }: CommandContext,
  { changes, diffs, ok, action }: HostResult<NodeOutcome>,
): string[] {
  return dryRun || (ok && action !== 'joined') ? [...changes, ...diffLines(diffs)] : [];
}

/** For the verbs that render a node, and so depend on its settings. */
async function withOptions<Result extends FleetResult>(
  { args, context }: Invocation,
  verb: (options: BootstrapOptions) => Promise<Result>,
): Promise<Result> {
  const options = await optionsFrom(args, context);
  const warnings =
    configPathOf(args) === undefined ? await warnOfUnusedConfig(options.hosts, context.logger) : [];
  const result = await verb(options);
  warnings.forEach((warning, index) => warning && result.hosts[index]?.warnings.unshift(warning));
  return result;
}

async function runOnNodes(
  invocation: Invocation,
  verb: (options: BootstrapOptions) => Promise<FleetResult<NodeOutcome>>,
): Promise<CommandResult> {
  const { context } = invocation;
  const result = await withOptions(invocation, verb);
  const reported = report(invocation, result, (host) => changeLines(context, host));
  const { network } = result;
  if (!network) return reported;
  const planned = context.dryRun && network.changed ? `${describeChanges(network)}\n\n` : '';
  return { ...reported, data: { ...reported.data, network }, text: planned + String(reported.text) };
}

export const runBootstrap = (invocation: Invocation): Promise<CommandResult> =>
  runOnNodes(invocation, bootstrap);
export const runUpgrade = (invocation: Invocation): Promise<CommandResult> => runOnNodes(invocation, upgrade);

export async function runPreflight(invocation: Invocation): Promise<CommandResult> {
  const result = await withOptions(invocation, preflight);
  return report(invocation, result, ({ checks }) => (checks ? [formatChecks(checks)] : []));
}

export async function runStatus(invocation: Invocation): Promise<CommandResult> {
  const result = await withOptions(invocation, status);
  const codes = result.hosts.map(
    ({ error, state }) => error?.exitCode ?? (state === 'Done' ? ExitCode.done : ExitCode.notDone),
  );
  return {
    ...report(invocation, result, ({ reasons = [], diffs }) => [...reasons, ...diffLines(diffs)]),
    exitCode: fleetExitCode(codes),
  };
}

export async function runMaintain(
  invocation: Invocation<{ run: string | undefined; stopOnError: boolean }>,
): Promise<CommandResult> {
  const { args, context } = invocation;
  const run = args.run === undefined ? undefined : { path: args.run };
  const result = await maintain({
    ...(await optionsFrom(args, context)),
    run,
    stopOnError: args.stopOnError,
  });
  return report(invocation, result, ({ changes, output }) =>
    context.dryRun ? changes : output ? [output] : [],
  );
}

export async function runReset(invocation: Invocation): Promise<CommandResult> {
  const { args, context } = invocation;
  const options = await optionsFrom(args, context);
  const names = options.hosts.map(({ target }) => target);
  if (!context.dryRun && names.length > 0) {
    await context.confirm(`Drain and remove ${count(names.length, 'node')} (${names.join(', ')})?`);
  }
  const result = await reset({ ...options, force: args.force });
  return report(invocation, result, ({ changes }) => (context.dryRun ? changes : []));
}

export async function runGather(
  invocation: Invocation<{ output: string | undefined }>,
): Promise<CommandResult> {
  const { args, context } = invocation;
  const stamp = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  const result = await gather({
    ...(await optionsFrom(args, context)),
    output: args.output ?? `winnode-gather-${stamp}.tar.gz`,
  });
  const reported = report(invocation, result, ({ causes = [], missing = [] }) => [
    ...causes,
    ...missing.map(({ what, why }) => `not collected: ${what}: ${why}`),
  ]);
  const { output, bytes } = result;
  return {
    ...reported,
    data: { ...reported.data, output, bytes },
    text: `${String(reported.text)}\n\nWrote ${output} (${formatBytes(bytes)}).`,
  };
}
