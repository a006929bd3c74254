import { setMaxListeners } from 'node:events';
import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from 'winston';
import { coreError, toWinnodeError } from '../error-catalog.js';
import { ExitCode, type WinnodeError } from '../errors.js';
import { withDeadline } from '../waiting.js';
import { fitAdvice, fitAdviceInJson, setInstallation } from './advice.js';
import type { Command, CommandContext, CommandResult, Tool } from './command.js';
import { createLogger, logError } from './logger.js';
import { parseInvocation } from './parse.js';
import type { Program } from './program.js';
import { ProgressBoard } from './progress.js';
import { formatError } from './report.js';
import { outputBacklog, surviveStreamErrors } from './streams.js';
import { Terminal } from './terminal.js';

interface Run {
  command: Command;
  args: Record<string, unknown>;
  rest: string[];
  argv: readonly string[];
}

interface Output {
  terminal: Terminal;
  /** Once it is set, errors go through it too, so that each line of stderr is JSON. */
  jsonLogger?: Logger;
}

function printError(error: WinnodeError, args: Run['args'], { terminal, jsonLogger }: Output): void {
  if (jsonLogger) logError(jsonLogger, error);
  else terminal.write('stderr', `${formatError(error, { verbose: args.verbose === true })}\n`);
}

/** The first signal stops cleanly; a second one stops at once. */
function watchForInterrupts(): { signal: AbortSignal; interrupt: () => void } {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const interrupt = (): void => {
    if (controller.signal.aborted) process.exit(ExitCode.interrupted);
    controller.abort(coreError('CANCELLED', 'Interrupted.'));
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  return { signal: controller.signal, interrupt };
}

async function execute({ command, args, rest, argv }: Run, output: Output): Promise<CommandResult> {
  const { terminal } = output;
  const interrupts = watchForInterrupts();
  const level = args.verbose ? 'debug' : args.quiet ? 'error' : 'info';
  const logsJson = (args.logFormat ?? command.logFormat) === 'json';
  const logger = await createLogger({ level, json: logsJson }, (text) => terminal.write('stderr', text));
  if (logsJson) output.jsonLogger = logger;
  const board = new ProgressBoard();
  if (!args.quiet && !logsJson) await terminal.startDrawing(() => board.liveLines());
  const ask = (question: string, hidden: boolean): Promise<string> =>
    terminal.ask(question, { hidden, signal: interrupts.signal, onInterrupt: interrupts.interrupt });

  const timeoutMs = (args.timeout as number | undefined) || undefined;
  const context: Omit<CommandContext, 'signal'> = {
    logger,
    timeoutMs,
    rest,
    argv,
    dryRun: args.dryRun === true,
    json: args.json === true,
    onProgress: (event) => {
      const line = board.record(event, terminal);
      if (line) logger.child({ host: event.host, step: 'step' in event ? event.step : undefined }).info(line);
    },
    write: (stream, chunk) => terminal.write(stream, chunk),
    logError: (error) => printError(error, args, output),
    backlog: outputBacklog,
    askSecret: terminal.interactive ? (question) => ask(question, true) : undefined,
    confirm: async (question) => {
      if (args.yes) return;
      if (!terminal.interactive) {
        throw coreError('NOT_CONFIRMED', `${question} There is no terminal to ask on.`, {
          hint: 'Pass --yes.',
        });
      }
      if (!/^y(?:es)?$/i.test((await ask(`${question} [y/N] `, false)).trim())) {
        throw coreError('NOT_CONFIRMED', 'Nothing was changed.');
      }
    },
  };
  const deadline = {
    timeoutMs: command.timeoutPerHost ? undefined : timeoutMs,
    what: 'The command',
    signal: interrupts.signal,
  };
  try {
    return await withDeadline(deadline, (signal) => command.run(args, { ...context, signal }));
  } finally {
    terminal.stopDrawing();
  }
}

function report(result: Partial<CommandResult>, args: Run['args'], output: Output): number {
  const { terminal } = output;
  const { changed, data, text, error } = result;
  if (args.json) {
    const object = { ok: !error, changed, ...(args.dryRun ? { dryRun: true } : {}), ...data, error };
    terminal.write('stdout', `${JSON.stringify(object, fitAdviceInJson, 2)}\n`);
  } else {
    if (text?.length) terminal.write('stdout', typeof text === 'string' ? text.replace(/\n?$/, '\n') : text);
    if (error) printError(error, args, output);
  }
  return result.exitCode ?? error?.exitCode ?? ExitCode.done;
}

/** Runs the command that `argv` names and sets the process's exit code. Only a bin calls this. */
export async function runTools(
  program: Program,
  argv: readonly string[],
  rename = (text: string): string => text,
): Promise<void> {
  surviveStreamErrors();
  setInstallation(program);
  const output: Output = { terminal: new Terminal() };
  const flagWords = argv.includes('--') ? argv.slice(0, argv.indexOf('--')) : argv;
  let args: Record<string, unknown> = {
    json: flagWords.includes('--json') || /^(?:1|true)$/i.test(process.env.WINNODE_JSON ?? ''),
  };
  try {
    const invocation = await parseInvocation(program, argv);
    if ('output' in invocation)
      return output.terminal.write('stdout', `${fitAdvice(rename(invocation.output))}\n`);
    args = invocation.args;
    const { text, ...result } = await execute({ ...invocation, argv }, output);
    const isReport = invocation.command.advises && typeof text === 'string';
    process.exitCode = report({ ...result, text: isReport ? fitAdvice(text) : text }, args, output);
  } catch (cause) {
    const error: WinnodeError = toWinnodeError(cause);
    process.exitCode = report({ error }, args, output);
  }
}

/** The bin `winnode-NAME` of a tool that is installed on its own. It is `winnode NAME`. */
export function runTool(tool: Tool, name: string): Promise<void> {
  const [, bin = '', ...words] = process.argv;
  // The bin is reached through a link, and lies in its package's bin/.
  const helpFile = existsSync(bin) ? join(realpathSync(bin), '../../dist/help.json') : undefined;
  return runTools({ tools: [tool], version: tool.version, standalone: true, helpFile }, [name, ...words]);
}
