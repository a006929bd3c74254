// Runs one command's work on each of its hosts, and makes one result of theirs.
import {
  coreError,
  count,
  ExitCode,
  toWinnodeError,
  withDeadline,
  WinnodeError,
  type ErrorDescription,
} from '@winnode/core';
import { formatError, type CommandContext, type CommandResult } from '@winnode/core/cli';
import pLimit from 'p-limit';
import { connectError } from '../errors.js';
import { createLoginGate } from '../login/gate.js';
import { resolveTarget } from '../resolve/resolve-target.js';
import type { Choice, ChosenHost } from './choose.js';
import { fleetExitCode } from './exit-code.js';

/** The context and the login carry this host's own deadline. */
export type HostWork = (host: ChosenHost, context: CommandContext) => Promise<CommandResult>;

interface HostResult {
  target: string;
  ok: boolean;
  changed: boolean;
  error: WinnodeError | undefined;
  elapsedMs: number;
}

function runOnHost(
  { target, login }: ChosenHost,
  context: CommandContext,
  work: HostWork,
): Promise<CommandResult> {
  return withDeadline(
    { timeoutMs: context.timeoutMs, what: 'The command', signal: context.signal },
    (signal) => work({ target, login: { ...login, signal } }, { ...context, signal }),
  );
}

/** A bad key or a host that is named twice stops the command before any host is dialled. */
async function checkHosts(hosts: readonly ChosenHost[]): Promise<void> {
  const targetByRoute = new Map<string, string>();
  for (const { target, login } of hosts) {
    const resolved = await resolveTarget(target, login).catch((cause: unknown) => {
      throw Object.assign(toWinnodeError(cause), { host: target });
    });
    const hops = [...resolved.jumps, resolved].map(({ hostname, port }) => `${hostname}:${port}`);
    const route = [...hops, resolved.proxyCommand].join(' ').toLowerCase();
    const earlier = targetByRoute.get(route);
    if (earlier !== undefined) {
      throw coreError('USAGE', `${earlier} and ${target} are the same host.`, {
        hint: 'Name each host once.',
      });
    }
    targetByRoute.set(route, target);
  }
}

function overallError(hosts: readonly HostResult[]): WinnodeError | undefined {
  const errors = hosts.flatMap(({ error }) => error ?? []);
  const failures = errors.filter(({ code }) => code !== 'HOST_NOT_STARTED');
  const exitCode = fleetExitCode(failures.map((error) => error.exitCode));
  if (exitCode === ExitCode.done) return undefined;
  if (exitCode === ExitCode.interrupted) return coreError('CANCELLED', 'Interrupted.');
  const namesOf = (some: WinnodeError[]): string => some.map(({ host }) => host).join(' ');
  const left = errors.filter(({ code }) => code === 'HOST_NOT_STARTED');
  const description: ErrorDescription = {
    exitCode,
    retryable: failures.every(({ retryable }) => retryable),
    cause: `${failures.length} of ${count(hosts.length, 'host')} failed.`,
    fix: `Failed: ${namesOf(failures)}${left.length > 0 ? `\nNot started: ${namesOf(left)}` : ''}`,
  };
  return new WinnodeError('HOSTS_FAILED', description.cause, description);
}

/** One host's result is the command's. Of many, each prints its text as it ends, with its target before each line. */
export async function runOnHosts(
  { hosts, many, parallel }: Choice,
  context: CommandContext,
  work: HostWork,
  { stopOnError = false }: { stopOnError?: boolean } = {},
): Promise<CommandResult> {
  if (!many) return runOnHost(hosts[0], context, work);
  await checkHosts(hosts);
  const loginGate = createLoginGate();
  let firstFailed: string | undefined;

  async function resultOf({ target, login }: ChosenHost): Promise<HostResult> {
    if (stopOnError && firstFailed !== undefined && !context.signal.aborted) {
      const error = connectError('HOST_NOT_STARTED', `Not started, as ${firstFailed} failed.`, {
        host: target,
      });
      return { target, ok: false, changed: false, error, elapsedMs: 0 };
    }
    const startedAt = Date.now();
    const { changed, data, text, error } = await runOnHost(
      { target, login: { ...login, loginGate } },
      context,
      work,
    ).catch((cause: unknown): CommandResult => ({ changed: false, error: toWinnodeError(cause) }));
    if (error) {
      error.host = target;
      firstFailed ??= target;
    }
    if (!context.json) {
      const lines = typeof text === 'string' ? text.split('\n') : [];
      context.write('stdout', lines.map((line) => `${target}: ${line}\n`).join(''));
      const { logError = (error) => context.write('stderr', `${formatError(error)}\n`) } = context;
      // The script's own output has said what went wrong, so one line is enough.
      if (error?.code === 'EXEC_FAILED') context.write('stderr', `error: ${target}: ${error.message}\n`);
      else if (error && error.code !== 'CANCELLED') logError(error);
    }
    return { target, ok: !error, changed, ...data, error, elapsedMs: Date.now() - startedAt };
  }

  const results = await pLimit(parallel).map(hosts, resultOf);
  return {
    changed: results.some(({ changed }) => changed),
    data: { hosts: results },
    error: overallError(results),
  };
}
