import { join } from 'node:path';
import { count, definedFields, ExitCode, formatBytes, hostLogger } from '@winnode/core';
import { cacheFolder } from '@winnode/core/cache-folder';
import type { Command, CommandContext, CommandResult } from '@winnode/core/cli';
import { describeChanges } from '@winnode/network/command';
import { formatChecks, type CheckResult } from '@winnode/preflight';
import type {
  BootstrapOptions,
  Change,
  FileDiff,
  FleetResult,
  HostOutcome,
  HostResult,
  NodeOutcome,
  StatusOutcome,
} from '@winnode/fleet';
import { bootstrap, gather, maintain, preflight, reset, status, upgrade } from '../verbs.js';
import type { Arguments } from './flags.js';
import { nextCommand, quoteWord } from './next-command.js';
import { configPathOf, optionsFrom } from './options.js';
import { fleetExitCode, fold, reportFleet, type Report } from './report.js';
import { statusTable, unaccountedSection } from './status-report.js';
import { warnOfUnusedConfig } from './unused-config.js';

export interface Invocation<Own = unknown> {
  /** The command that was typed, and the one that collects logs. */
  command: Command;
  gatherCommand: Command;
  args: Arguments & Own & { verbose?: boolean; logFormat?: string };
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
  const typed = context.argv.filter((word) => word !== '--resume');
  const argv = [...typed, ...(found ? ['-c', found] : [])];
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
  // Any other command passes over the hosts that are finished by itself.
  const startsOver = command.name === 'maintain' && !context.dryRun && hostCount > 1;
  const isInterrupted = failed.some(({ error }) => error?.exitCode === ExitCode.interrupted);
  if (isInterrupted && !startsOver && hostCount > 1) return [];
  const resume = [
    'winnode',
    ...typed.toSpliced(typed.includes('--') ? typed.indexOf('--') : typed.length, 0, '--resume'),
  ];
  return [
    ...(startsOver ? [`Skip the finished hosts: ${resume.map(quoteWord).join(' ')}`] : []),
    ...(hostCount > 1
      ? [`${startsOver ? 'Or name the rest' : 'Retry only those'}: ${line(command, failed)}`]
      : []),
    ...(withLogs.length > 0 && /^(?:bootstrap|upgrade|maintain)$/.test(command.name)
      ? [`Collect logs: ${line(gatherCommand, withLogs)}`]
      : []),
  ];
}

function report<Outcome extends HostOutcome>(
  invocation: Invocation,
  result: FleetResult<Outcome>,
  details: Report<Outcome>['details'],
  more: Pick<Report<Outcome>, 'diffs' | 'ofCluster' | 'table' | 'footer'> = {},
): CommandResult {
  return reportFleet(
    {
      result,
      details,
      ...more,
      keepsErrorsApart: invocation.args.logFormat === 'json',
      advice: (failed) => adviceFor(invocation, result.hosts.length, failed),
    },
    invocation.context,
  );
}

/** The line, and under it the details of the change that it tells of. */
function withDetails(line: string, change: Change | undefined): string[] {
  return [line, ...(change?.details ?? []).map((detail) => `    ${detail}`)];
}

/** A first join has dozens of changes, which only a dry run needs to list. */
function changeLines(
  { dryRun }: CommandContext,
  { changes, plan, ok, action }: HostResult<NodeOutcome>,
): string[] {
  if (!dryRun) return ok && action !== 'joined' ? changes : [];
  return changes.flatMap((line) =>
    withDetails(
      line,
      plan?.changes.find(({ text }) => text === line),
    ),
  );
}

/** The whole text of a new host's files would scroll its plan off the screen. */
function diffsOfExistingFiles({ diffs, plan }: HostResult<NodeOutcome>): FileDiff[] | undefined {
  const missing = plan?.files.files.filter(({ state }) => state === 'missing').map(({ path }) => path);
  return diffs?.filter(({ path }) => !missing?.includes(path));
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
  const { args, context } = invocation;
  const result = await withOptions(invocation, verb);
  const diffs = (host: HostResult<NodeOutcome>): FileDiff[] | undefined =>
    args.verbose ? host.diffs : diffsOfExistingFiles(host);
  const details = (host: HostResult<NodeOutcome>): string[] => [
    ...changeLines(context, host),
    ...(diffs(host)?.length === host.diffs?.length ? [] : ['(With -v, the text of each new file follows.)']),
  ];
  const reported = report(invocation, result, details, { diffs });
  const { network } = result;
  if (!network) return reported;
  const planned = context.dryRun && network.changed ? `${fold(describeChanges(network))}\n\n` : '';
  return { ...reported, data: { ...reported.data, network }, text: planned + String(reported.text) };
}

export const runBootstrap = (invocation: Invocation): Promise<CommandResult> =>
  runOnNodes(invocation, bootstrap);
export const runUpgrade = (invocation: Invocation): Promise<CommandResult> => runOnNodes(invocation, upgrade);

export async function runPreflight(invocation: Invocation): Promise<CommandResult> {
  const result = await withOptions(invocation, preflight);
  const format = (checks: readonly CheckResult[]): string[] => {
    const shown = checks.filter(
      ({ status }) => invocation.args.verbose || status === 'warning' || status === 'error',
    );
    return shown.length > 0 ? [formatChecks(shown)] : [];
  };
  const ofCluster = result.hosts.flatMap(({ checks = [] }) => checks.filter((check) => check.ofCluster));
  const distinct = new Map(ofCluster.map((check) => [`${check.name} ${check.message}`, check]));
  return report(invocation, result, ({ checks = [] }) => format(checks.filter((check) => !check.ofCluster)), {
    ofCluster: format([...distinct.values()]),
  });
}

export async function runStatus(invocation: Invocation): Promise<CommandResult> {
  const { targets, group } = invocation.args;
  const findUnaccounted = targets.length === 0 && group.length === 0;
  const result = await withOptions(invocation, (options) => status({ ...options, findUnaccounted }));
  const { hosts, healthy, clusterReasons, unaccountedNodes } = result;
  const codes = hosts.map(
    ({ error, healthy }) => error?.exitCode ?? (healthy ? ExitCode.done : ExitCode.notDone),
  );
  const ownReasons = ({ reasons = [], plan }: HostResult<StatusOutcome>): string[] =>
    reasons
      .filter((line) => !clusterReasons.includes(line))
      .flatMap((line) =>
        withDetails(
          line,
          plan?.changes.find(({ reason }) => reason === line),
        ),
      );
  const reported = report(invocation, result, ownReasons, {
    diffs: ({ diffs }) => diffs,
    ofCluster: clusterReasons,
    table: statusTable(hosts, process.stdout.columns),
    footer: unaccountedSection(result),
  });
  return {
    ...reported,
    data: { healthy, ...reported.data, clusterReasons, unaccountedNodes },
    exitCode: fleetExitCode(codes),
  };
}

export async function runMaintain(
  invocation: Invocation<{
    run: string | undefined;
    stopOnError: boolean;
    ifPending: boolean;
    resume: boolean;
  }>,
): Promise<CommandResult> {
  const { args, context } = invocation;
  const result = await maintain({
    ...(await optionsFrom(args, context)),
    ...definedFields(args, ['stopOnError', 'ifPending', 'resume']),
    run: args.run === undefined ? undefined : { path: args.run },
    progressDir: join(cacheFolder(), 'maintain'),
    onOutput({ host, line }) {
      if (context.json) hostLogger(context.logger, host).info(line);
      else context.write('stdout', `${host}: ${line}\n`);
    },
  });
  return report(invocation, result, ({ changes }) => (context.dryRun ? changes : []));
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
    ...causes.map((cause, index) => `${index + 1}. ${cause}`),
    ...missing.map(({ what, why }) => `not collected: ${what}: ${why}`),
  ]);
  const { output, bytes } = result;
  return {
    ...reported,
    data: { ...reported.data, output, bytes },
    text: `${String(reported.text)}\n\nWrote ${output} (${formatBytes(bytes)}).`,
  };
}
