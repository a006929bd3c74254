import { fleetExitCode } from '@winnode/connect/command';
import { coreError, count, ExitCode, formatDuration, printable, WinnodeError } from '@winnode/core';
import { formatError, formatTable, type CommandContext, type CommandResult } from '@winnode/core/cli';
import { errorCatalog, type FleetResult, type HostOutcome, type HostResult } from '@winnode/fleet';

export { fleetExitCode };

export interface Report<Outcome extends HostOutcome> {
  result: FleetResult<Outcome>;
  /** Lines to print under a host's name, above the table. */
  details: (host: HostResult<Outcome>) => readonly string[];
  /** What to try after these targets have failed. */
  advice: (failed: HostResult<Outcome>[]) => string[];
}

/** A host that only waited for one that failed has not failed itself. */
function countFailures(hosts: readonly HostResult[]): string {
  const kinds: string[] = hosts.flatMap(({ error, effect }) => {
    if (!error) return [];
    if (effect === 'rolled-back') return 'rolled back';
    if (effect === 'left-out') return 'left out of service';
    return error.code === 'ROLLOUT_STOPPED' ? 'untouched' : 'failed';
  });
  if (kinds.every((kind) => kind === 'failed'))
    return `${kinds.length} of ${count(hosts.length, 'host')} failed.`;
  const done = hosts.length - kinds.length;
  const counts = ['failed', 'rolled back', 'left out of service', 'untouched']
    .filter((kind) => kinds.includes(kind))
    .map((kind) => `${kinds.filter((each) => each === kind).length} ${kind}`);
  return `Of ${count(hosts.length, 'host')}: ${[...(done > 0 ? [`${done} done`] : []), ...counts].join(', ')}.`;
}

function overallError(hosts: readonly HostResult[], advice: string[]): WinnodeError | undefined {
  const errors = hosts.flatMap(({ error }) => error ?? []);
  const exitCode = fleetExitCode(errors.map((error) => error.exitCode));
  const [first] = errors;
  if (!first) return undefined;
  if (hosts.length === 1) return first.withHint([first.hint, ...advice].join('\n'));
  if (exitCode === ExitCode.interrupted) return coreError('CANCELLED', 'Interrupted.');
  return new WinnodeError(
    'HOSTS_FAILED',
    countFailures(hosts),
    { ...errorCatalog.HOSTS_FAILED, exitCode, retryable: errors.some(({ retryable }) => retryable) },
    { hint: advice.join('\n') || undefined },
  );
}

export function reportFleet<Outcome extends HostOutcome>(
  { result, details, advice }: Report<Outcome>,
  context: CommandContext,
): CommandResult {
  const { hosts, changed } = result;
  const failed = hosts.filter(({ ok }) => !ok);
  if (!context.json && hosts.length > 1) {
    const errors = failed.flatMap(({ error }) => (error && error.code !== 'CANCELLED' ? error : []));
    const { logError = (error) => context.write('stderr', `${formatError(error)}\n`) } = context;
    // Every host that a rollout did not reach has the same reason, and the table names them all.
    const firstStopped = errors.find(({ code }) => code === 'ROLLOUT_STOPPED');
    for (const error of errors)
      if (error.code !== 'ROLLOUT_STOPPED' || error === firstStopped) logError(error);
  }
  const sections = hosts.flatMap((host) => {
    const lines = details(host);
    return lines.length > 0 ? `${host.target}\n${lines.join('\n').replace(/^(?=.)/gm, '  ')}\n` : [];
  });
  const order = hosts
    .flatMap((host) => ('turn' in host ? { target: host.target, turn: Number(host.turn) } : []))
    .sort((one, other) => one.turn - other.turn);
  if (order.length > 1)
    sections.push(
      `Nodes go out of service in this order: ${order.map(({ target }) => target).join(', ')}.\n`,
    );
  const rows = hosts.map(({ target, nodeName, summary, elapsedMs }) => [
    target,
    nodeName ?? '-',
    summary,
    formatDuration(elapsedMs),
  ]);
  return {
    changed,
    data: { hosts },
    text: printable([...sections, formatTable([['HOST', 'NODE', 'RESULT', 'TIME'], ...rows])].join('\n')),
    error: overallError(hosts, failed.length > 0 ? advice(failed) : []),
  };
}
