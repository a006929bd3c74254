import { fleetExitCode } from '@winnode/connect/command';
import { coreError, count, ExitCode, formatDuration, printable, WinnodeError } from '@winnode/core';
import { foldLines, formatError, type CommandContext, type CommandResult } from '@winnode/core/cli';
import {
  errorCatalog,
  type FileDiff,
  type FleetResult,
  type HostOutcome,
  type HostResult,
} from '@winnode/fleet';
import { fitTable } from './fit-table.js';

/** It is left out if it has nothing under its heading. */
export interface Section {
  heading: string;
  lines: readonly string[];
  diffs?: readonly FileDiff[];
}

export { fleetExitCode };

export interface Report<Outcome extends HostOutcome> {
  result: FleetResult<Outcome>;
  /** Lines to print under a host's name, above the table. */
  details: (host: HostResult<Outcome>) => readonly string[];
  diffs?: (host: HostResult<Outcome>) => readonly FileDiff[] | undefined;
  /** What is true of the cluster, and so is said once, before the hosts. */
  ofCluster?: readonly string[];
  /** In place of the table of results and times. */
  table?: string;
  footer?: Section;
  /** For a log that programs read, in which each host has its own error. */
  keepsErrorsApart?: boolean;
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
  if (exitCode === ExitCode.interrupted)
    return coreError('CANCELLED', 'Interrupted.', { hint: advice.join('\n') || undefined });
  return new WinnodeError(
    'HOSTS_FAILED',
    countFailures(hosts),
    { ...errorCatalog.HOSTS_FAILED, exitCode, retryable: errors.some(({ retryable }) => retryable) },
    { hint: advice.join('\n') || undefined },
  );
}

/** Hosts that failed in the very same way share an error, as when the cluster is at fault. */
function distinctErrors(failed: readonly HostResult[], apart = false): WinnodeError[] {
  const errors = new Map<string, WinnodeError>();
  for (const { error, target } of failed) {
    if (!error || error.code === 'CANCELLED') continue;
    const key = JSON.stringify([error.code, error.step, error.message, error.hint, apart && target]);
    const earlier = errors.get(key);
    // The table names all the hosts that a rollout did not reach, which may be hundreds.
    if (earlier && error.code !== 'ROLLOUT_STOPPED') earlier.host = `${earlier.host}, ${target}`;
    if (!earlier) errors.set(key, error.withHint(error.hint));
  }
  return [...errors.values()];
}

export const fold = (text: string): string => foldLines(text, process.stdout.columns);
const indented = (text: string): string => text.replace(/^(?=.)/gm, '  ');

/** Those that say the same share a heading, so that a hundred new hosts do not take a hundred screens. */
function formatSections(sections: readonly Section[]): string[] {
  const headings = new Map<string, string[]>();
  for (const { heading, lines, diffs = [] } of sections) {
    const body = [
      ...lines.map((line) => fold(indented(line))),
      ...diffs.map(({ diff }) => `\n${indented(diff.trimEnd())}`),
    ].join('\n');
    if (body) headings.set(body, [...(headings.get(body) ?? []), heading]);
  }
  return [...headings].map(([body, names]) => `${fold(names.join(', '))}\n${body}`);
}

function orderOfTurns(hosts: readonly HostResult[]): string[] {
  const order = hosts
    .flatMap((host) => ('turn' in host ? { target: host.target, turn: Number(host.turn) } : []))
    .sort((one, other) => one.turn - other.turn)
    .map(({ target }) => target);
  return order.length > 1 ? [fold(`Nodes go out of service in this order: ${order.join(', ')}.`)] : [];
}

function resultTable(hosts: readonly HostResult[]): string {
  const rows = hosts.map(({ target, nodeName, summary, elapsedMs }) => [
    target,
    nodeName ?? '-',
    summary,
    formatDuration(elapsedMs),
  ]);
  return fitTable([['HOST', 'NODE', 'RESULT', 'TIME'], ...rows], process.stdout.columns, ['NODE', 'TIME']);
}

export function reportFleet<Outcome extends HostOutcome>(
  { result, details, diffs, ofCluster = [], table, footer, keepsErrorsApart, advice }: Report<Outcome>,
  context: CommandContext,
): CommandResult {
  const { hosts, changed } = result;
  const failed = hosts.filter(({ ok }) => !ok);
  const { logError = (error) => context.write('stderr', `${formatError(error)}\n`) } = context;
  if (!context.json && hosts.length > 1)
    for (const error of distinctErrors(failed, keepsErrorsApart)) logError(error);
  const paragraphs = [
    ...formatSections([{ heading: 'The cluster', lines: ofCluster }]),
    ...formatSections(
      hosts.map((host) => ({ heading: host.target, lines: details(host), diffs: diffs?.(host) })),
    ),
    ...orderOfTurns(hosts),
    table ?? resultTable(hosts),
    ...formatSections(footer ? [footer] : []),
  ];
  return {
    changed,
    data: { hosts },
    text: printable(paragraphs.join('\n\n')),
    error: overallError(hosts, failed.length > 0 ? advice(failed) : []),
  };
}
