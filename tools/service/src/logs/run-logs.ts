import { withNamedHost, type HostArguments } from '@winnode/connect/command';
import { coreError, ExitCode, hostLogger, isWinnodeError } from '@winnode/core';
import type { CommandContext, CommandResult } from '@winnode/core/cli';
import { checkServiceName } from '../check.js';
import { readServiceLog } from './read.js';

interface LogsArguments extends HostArguments {
  target: string;
  service: string;
  tail: number | undefined;
  follow: boolean;
}

const linesInJson = 1000;

export async function runLogs(args: LogsArguments, given: CommandContext): Promise<CommandResult> {
  const { service, follow } = args;
  checkServiceName(service);
  if (follow && given.json) {
    throw coreError('USAGE', '--json prints one object at the end, and --follow has no end.', {
      hint: 'Leave one of them out.',
    });
  }
  // A reader such as `head` or `grep -m1` leaves once it has what it wants.
  const readerLeft = new AbortController();
  process.stdout.once('error', () => readerLeft.abort());
  const context: CommandContext = {
    ...given,
    signal: AbortSignal.any([given.signal, readerLeft.signal]),
    // Progress lines would mix with the log, so only waiting is reported.
    onProgress(event) {
      if (event.type === 'detail') hostLogger(given.logger, event.host).info(event.message);
    },
  };
  const blocks: string[][] = [];
  const onLines = (lines: string[]): void =>
    void (context.json ? blocks.push(lines) : context.write('stdout', `${lines.join('\n')}\n`));
  const tail = args.tail ?? (context.json ? linesInJson : undefined);
  try {
    const log = await withNamedHost(args.target, args, context, (host) =>
      readServiceLog(host, service, { ...context, tail, follow, onLines }),
    );
    return { changed: false, data: { ...log, lines: blocks.flat() } };
  } catch (error) {
    if (!isWinnodeError(error, 'CANCELLED') || context.json) throw error;
    // Ctrl-C is the usual way to end it, and needs no message.
    return { changed: false, exitCode: given.signal.aborted ? ExitCode.interrupted : ExitCode.done };
  }
}
