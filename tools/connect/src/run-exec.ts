import {
  coreError,
  formatBytes,
  hostLogger,
  isOutcomeUnknown,
  isWinnodeError,
  toWinnodeError,
  type WinnodeError,
} from '@winnode/core';
import type { CommandContext, CommandResult } from '@winnode/core/cli';
import { connectError, restate } from './errors.js';
import { sshOptionsFrom, withHost, type SshArguments } from './ssh-flags.js';
import { resolveTarget } from './resolve/resolve-target.js';

const maxCapturedBytes = 16 * 1024 * 1024;

/** Keeps the start of a stream. The script is left to finish, as cutting it short could do harm. */
export class Capture {
  readonly #chunks: Buffer[] = [];
  #room = maxCapturedBytes;
  truncated = false;

  readonly add = (chunk: Buffer): void => {
    this.truncated ||= chunk.length > this.#room;
    if (this.#room > 0) this.#chunks.push(chunk.subarray(0, this.#room));
    this.#room = Math.max(0, this.#room - chunk.length);
  };

  get text(): string {
    return Buffer.concat(this.#chunks).toString();
  }
}

/** A POSIX exit status has 8 bits, and cutting 256 down to them would turn a failure into a success. */
export function localExitCode(code: number): number {
  return code >= 0 && code <= 255 ? code : 1;
}

/** The usual advice for these errors is to run the command again, which may be wrong for a user's script. */
function forUserScript(cause: unknown): WinnodeError {
  const error = toWinnodeError(cause);
  if (!isOutcomeUnknown(error) && !isWinnodeError(cause, 'TIMEOUT', 'CANCELLED')) return error;
  return restate(error, {
    hint: 'The script may have run, or may still be running. Look at the host before you run it again.',
  });
}

export async function runExec(
  target: string,
  args: SshArguments,
  context: CommandContext,
): Promise<CommandResult> {
  const script = context.rest.join(' ');
  if (script.trim() === '') {
    throw coreError('USAGE', 'There is no PowerShell to run.', {
      hint: "Put it after --, as in: -- 'Get-Service sshd'",
    });
  }
  if (context.dryRun) {
    await resolveTarget(target, sshOptionsFrom(args, context));
    return { changed: false, data: { target, script }, text: `Would run on ${target}: ${script}` };
  }
  const [stdout, stderr] = [new Capture(), new Capture()];
  // Progress lines would mix with the script's own output, so only waiting is reported.
  const onProgress: CommandContext['onProgress'] = (event) => {
    if (event.type === 'detail') hostLogger(context.logger, target).info(event.message);
  };
  const code = await withHost(target, args, { ...context, onProgress }, (host) =>
    host
      .exec(script, {
        signal: context.signal,
        onStdout: context.json ? stdout.add : (chunk) => context.write('stdout', chunk),
        onStderr: context.json ? stderr.add : (chunk) => context.write('stderr', chunk),
        backlog: context.backlog,
      })
      .catch((cause: unknown) => Promise.reject(Object.assign(forUserScript(cause), { step: 'exec' }))),
  );
  const exitCode = localExitCode(code);
  const truncated = stdout.truncated || stderr.truncated;
  if (truncated)
    context.logger.warn(`Output past the limit of ${formatBytes(maxCapturedBytes)} was left out.`);
  if (exitCode !== code && !context.json) context.logger.info(`The script's exit code was ${code}.`);
  const failed = code !== 0 && context.json;
  return {
    changed: true,
    data: { target, exitCode: code, stdout: stdout.text, stderr: stderr.text, truncated },
    error: failed
      ? connectError('EXEC_FAILED', `The script exited with ${code}.`, { host: target, step: 'exec' })
      : undefined,
    exitCode,
  };
}
