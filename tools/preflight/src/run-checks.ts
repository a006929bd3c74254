import { coreError, count, printable, redact, type WinnodeError } from '@winnode/core';
import { apiServerCheck } from './checks/api-server.js';
import type { Finding, PreflightInput } from './checks/check.js';
import { clusterChecks } from './checks/cluster.js';
import { machineChecks } from './checks/machine.js';
import { nodeNameCheck } from './checks/node-name.js';
import { occupantChecks } from './checks/occupants.js';
import { wmcoCheck } from './checks/wmco.js';
import { failure } from './errors.js';

export interface CheckResult extends Finding {
  name: string;
  /** It is about the cluster, and so not the fault of this host. */
  ofCluster?: true;
}

const checks = [
  ...machineChecks,
  ...occupantChecks,
  nodeNameCheck,
  ...clusterChecks,
  apiServerCheck,
  wmcoCheck,
];

const ofCluster = [...clusterChecks, wmcoCheck];

export const preflightChecks: readonly { name: string; summary: string }[] = checks.map(
  ({ name, summary }) => ({
    name,
    summary,
  }),
);

/** Takes names in any letter case, one by one or joined by commas, and refuses an unknown one. */
export function checkSkipNames(names: readonly string[]): string[] {
  const given = names
    .flatMap((list) => list.split(','))
    .map((name) => name.trim().toLowerCase())
    .filter(Boolean);
  const known = checks.map(({ name }) => name);
  const unknown = given.find((name) => !known.includes(name));
  if (unknown === undefined) return given;
  throw coreError('BAD_INPUT', `There is no check named "${printable(unknown)}" to skip.`, {
    hint: `The checks are ${known.join(', ')}.`,
  });
}

/** One result for every check, in a fixed order. */
export function runChecks(input: PreflightInput, skip: readonly string[] = []): CheckResult[] {
  const skipped = checkSkipNames(skip);
  return checks.map((check): CheckResult => {
    const { name } = check;
    const identity = { name, ...(ofCluster.includes(check) && { ofCluster: true as const }) };
    if (skipped.includes(name)) return { ...identity, status: 'skipped', message: 'Skipped on request.' };
    const finding = check.run(input) ?? { status: 'skipped', message: 'What it needs was not read.' };
    return { ...identity, ...finding, message: printable(redact(finding.message)) };
  });
}

/** Undefined if no check is an error. */
export function preflightError(results: readonly CheckResult[]): WinnodeError | undefined {
  const errors = results.filter(({ status }) => status === 'error');
  if (errors.length === 0) return undefined;
  const lines = errors.map(({ name, message, fix }) => `${name}: ${message} ${fix}`);
  return failure('PREFLIGHT_FAILED', [`${count(errors.length, 'check')} failed.`, ...lines].join('\n'), {
    hint: `If a check is wrong about your set-up, pass ${errors.map(({ name }) => `--skip ${name}`).join(' ')}.`,
    details: { checks: errors },
  });
}

export function formatChecks(results: readonly CheckResult[]): string {
  const width = Math.max(0, ...results.map(({ name }) => name.length));
  const row = (status: string, name: string, text: string): string =>
    `${status.padEnd(7)}  ${name.padEnd(width)}  ${text}`;
  return results
    .flatMap(({ status, name, message, fix }) => [
      row(status, name, message),
      ...(fix ? [row('', '', fix)] : []),
    ])
    .join('\n');
}
