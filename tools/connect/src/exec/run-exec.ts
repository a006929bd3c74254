import {
  coreError,
  formatBytes,
  hostLogger,
  isOutcomeUnknown,
  isWinnodeError,
  labelOf,
  readText,
  toWinnodeError,
  type WinnodeError,
} from '@winnode/core';
import type { CommandContext, CommandResult } from '@winnode/core/cli';
import { connectError, restate } from '../errors.js';
import { chooseHosts, type ChosenHost } from '../hosts/choose.js';
import type { HostArguments } from '../hosts/flags.js';
import { runOnHosts } from '../hosts/run-on-hosts.js';
import { resolveTarget } from '../resolve/resolve-target.js';
import { withLogin } from '../ssh-flags.js';
import { Capture, markedLines, maxCapturedBytes, withLineFeeds, type Sink } from './output.js';
import { hasWaitingInput } from './waiting-input.js';

interface ExecArguments extends HostArguments {
  target: string[];
  file: string | undefined;
  stopOnError: boolean;
  lf: boolean;
}

interface Job extends Pick<ExecArguments, 'stopOnError' | 'lf'> {
  script: string;
  many: boolean;
}

/** A POSIX exit status has 8 bits, and cutting 256 down to them would turn a failure into a success. */
export function localExitCode(code: number): number {
  return code >= 0 && code <= 255 ? code : 1;
}

/** The usual advice for these errors is to run the command again, which may be wrong for a user's script. */
export function forUserScript(cause: unknown): WinnodeError {
  const error = toWinnodeError(cause);
  if (!isOutcomeUnknown(error) && !isWinnodeError(cause, 'TIMEOUT', 'CANCELLED')) return error;
  return restate(error, {
    hint: 'The script may have run, or may still be running. Look at the host before you run it again.',
    retryable: false,
  });
}

async function readScript({ file }: ExecArguments, { rest }: CommandContext): Promise<string> {
  const hint = "Put it after --, as in: -- 'Get-Service sshd'. Or name a script with --file.";
  if (file === undefined) {
    if (rest.join('').trim() === '') throw coreError('USAGE', 'There is no PowerShell to run.', { hint });
    return rest.join(' ');
  }
  if (rest.length > 0) {
    throw coreError('USAGE', '--file and PowerShell after -- do not go together.', {
      hint: 'Leave one out.',
    });
  }
  const script = await readText({ path: file }, 'The script');
  if (script.trim() !== '') return script;
  throw coreError('BAD_INPUT', `${labelOf({ path: file }, 'The script')} is empty.`, {
    hint: 'Check that it is the right file.',
  });
}

async function planScript({ target, login }: ChosenHost, { script, many }: Job): Promise<CommandResult> {
  await resolveTarget(target, login);
  const text = `Would run${many ? '' : ` on ${target}`}: ${script.trimEnd()}`;
  return { changed: false, data: { target, script }, text };
}

async function runScript(
  { target, login }: ChosenHost,
  { script, many, stopOnError, lf }: Job,
  context: CommandContext,
): Promise<CommandResult> {
  const captured = { stdout: new Capture(), stderr: new Capture() };
  const sinkFor = (stream: 'stdout' | 'stderr'): Sink => {
    const write = (chunk: Buffer): void => context.write(stream, chunk);
    if (many && !context.json) return markedLines(target, write);
    const sink = context.json ? captured[stream] : { add: write, end: () => undefined };
    return lf ? withLineFeeds(sink) : sink;
  };
  const [stdout, stderr] = [sinkFor('stdout'), sinkFor('stderr')];
  // Progress lines would mix with the script's own output, so only waiting is reported.
  const onProgress: CommandContext['onProgress'] = (event) => {
    if (event.type === 'detail') hostLogger(context.logger, target).info(event.message);
  };
  const code = await withLogin(target, { ...login, onProgress }, (host) =>
    host
      .exec(script, {
        stopOnError,
        signal: context.signal,
        onStdout: (chunk) => stdout.add(chunk),
        onStderr: (chunk) => stderr.add(chunk),
        backlog: context.backlog,
      })
      .catch((cause: unknown) => Promise.reject(Object.assign(forUserScript(cause), { step: 'exec' })))
      .finally(() => [stdout, stderr].forEach((sink) => sink.end())),
  );
  const exitCode = localExitCode(code);
  const truncated = captured.stdout.truncated || captured.stderr.truncated;
  if (truncated) {
    const logger = many ? hostLogger(context.logger, target) : context.logger;
    logger.warn(`Output past the limit of ${formatBytes(maxCapturedBytes)} was left out.`);
  }
  const reportsError = context.json || many;
  if (exitCode !== code && !reportsError) context.logger.info(`The script's exit code was ${code}.`);
  return {
    changed: true,
    data: { target, exitCode: code, stdout: captured.stdout.text, stderr: captured.stderr.text, truncated },
    error:
      code !== 0 && reportsError
        ? connectError('EXEC_FAILED', `The script exited with ${code}.`, { host: target, step: 'exec' })
        : undefined,
    exitCode,
  };
}

export async function runExec(args: ExecArguments, context: CommandContext): Promise<CommandResult> {
  const script = await readScript(args, context);
  const choice = await chooseHosts(args.target, args, context);
  const job = { ...args, script, many: choice.many };
  const result = await runOnHosts(
    choice,
    context,
    (host, own) => (context.dryRun ? planScript(host, job) : runScript(host, job, own)),
    args,
  );
  // By now a slow writer has had its time. A flag that was given standard input has read it.
  const wasRead = Object.values(args).some((value) => value === '-' || value === '/dev/stdin');
  if (!wasRead && (await hasWaitingInput())) {
    context.logger.warn(
      'Standard input was left unread: a script gets none.\n' +
        '  To run it as the script, use --file -. To silence this, add </dev/null.',
    );
  }
  return result;
}
