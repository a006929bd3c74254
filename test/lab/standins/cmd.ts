// cmd.exe /c: its length limit, its operators and redirections, and a few of its own commands.
import { win32 } from 'node:path';
import { Readable } from 'node:stream';
import type { Stdio } from '../ssh/guest.js';
import { expandVariables, splitProgram, variable } from '../windows/command-line.js';
import { absolute } from '../windows/drive.js';
import { errorText, WindowsError } from '../windows/errors.js';
import { toOem, type ProcessContext } from '../windows/processes.js';
import { badSyntax, parseCommand, type Command, type Redirection } from './cmd-syntax.js';
import { like } from './output.js';
import { driveOf, openForWriting, readWhole } from './program-files.js';
import type { StandIns } from './types.js';

const MAX_LINE = 8191;
const OWN_NAME = '"c:\\windows\\system32\\cmd.exe" ';

interface Shell extends ProcessContext {
  readonly state: { errorLevel: number; exited: boolean };
}

const pathsIn = (line: string): string[] =>
  (line.match(/(?:"[^"]*"?|[^\s",;=])+/g) ?? []).map((path) => path.replaceAll('"', ''));

function complain({ stderr, machine }: ProcessContext, error: unknown): number {
  if (!(error instanceof WindowsError)) throw error;
  stderr(toOem(`${error.code ? errorText(error.code, machine.german) : error.message}\r\n`));
  return 1;
}

/** It makes the folders on the way, and has no options: `mkdir -p a` makes two folders. */
function makeFolders(line: string, shell: Shell): number {
  if (line === '' || line.replace(/"[^"]*"/g, '').includes('/')) throw badSyntax();
  const codes = pathsIn(line).map((path) => {
    try {
      if (shell.machine.drive.exists(path))
        throw new WindowsError(0, `A subdirectory or file ${path} already exists.`);
      driveOf(shell, (drive) => drive.createFolders(path));
      return 0;
    } catch (error) {
      return complain(shell, error);
    }
  });
  return Math.max(...codes);
}

const ownCommands: Record<string, (line: string, shell: Shell) => number | void> = {
  '': () => 0,
  echo: (line, { stdout }) => void stdout(toOem(`${line || 'ECHO is on.'}\r\n`)),
  exit(line, { state }) {
    state.exited = true;
    return Number(/-?\d+/.exec(line)?.[0] ?? state.errorLevel);
  },
  md: makeFolders,
  mkdir: makeFolders,
  type: (line, shell) => pathsIn(line).forEach((path) => shell.stdout(readWhole(shell, path))),
  ver: (_, { stdout, machine }) =>
    void stdout(toOem(`\r\nMicrosoft Windows [Version 10.0.${machine.build}]\r\n`)),
};

async function runSimple(text: string, shell: Shell): Promise<number> {
  const { machine, env, token, job, signal, stdin, stdout, stderr, state } = shell;
  const [name, line] = splitProgram(text);
  if (Object.hasOwn(ownCommands, name.toLowerCase())) {
    const exitCode = ownCommands[name.toLowerCase()]?.(line, shell);
    return typeof exitCode === 'number' ? (state.errorLevel = exitCode) : 0;
  }
  if (!machine.processes.find(name, env))
    throw new WindowsError(
      0,
      `'${name}' is not recognized as an internal or external command,\r\noperable program or batch file.`,
    );
  const launch = { exe: name, line, env, token, job, signal: job ?? signal, stdin, stdout, stderr };
  const { exited } = machine.processes.start(launch);
  return (state.errorLevel = (await exited) | 0);
}

/** They take effect from left to right, so `2>&1 >nul` keeps the errors. */
async function redirected(
  shell: Shell,
  redirections: Redirection[],
  action: (shell: Shell) => Promise<number>,
): Promise<number> {
  const outputs: Record<string, Stdio['stdout'] | undefined> = { 1: shell.stdout, 2: shell.stderr };
  const files: { close(): void }[] = [];
  let { stdin } = shell;
  let inner = shell;
  try {
    for (const { handle, operator, target } of redirections) {
      const isNul = /^nul$/i.test(target);
      if (operator === '<') stdin = Readable.from(isNul ? [] : [readWhole(shell, target)]);
      else if (isNul || target.startsWith('&')) outputs[handle] = outputs[target.slice(1)];
      else {
        const file = openForWriting(shell, target, operator === '>>' ? 'Append' : 'Create');
        files.push(file);
        outputs[handle] = file.write;
      }
    }
    const discard = (): void => undefined;
    inner = { ...shell, stdin, stdout: outputs[1] ?? discard, stderr: outputs[2] ?? discard };
    return await action(inner);
  } catch (error) {
    return (shell.state.errorLevel = complain(inner, error));
  } finally {
    for (const file of files) file.close();
  }
}

function exists({ machine: { drive } }: Shell, path: string): boolean {
  if (path.endsWith('\\')) return drive.isFolder(path);
  if (!/[*?]/.test(path)) return drive.exists(path);
  const { dir, base } = win32.parse(absolute(path));
  return drive.walk(dir).some((entry) => win32.dirname(entry) === dir && like(win32.basename(entry), base));
}

function holds(shell: Shell, test: string[], ignoreCase: boolean): boolean {
  const [first = '', second = '', third] = test.map((word) => (ignoreCase ? word.toLowerCase() : word));
  if (third !== undefined) {
    const numbers = [first, third].every((word) => /^-?\d+$/.test(word));
    const order = Math.sign(numbers ? Number(first) - Number(third) : first.localeCompare(third));
    return ['neq lss leq', 'equ leq geq', 'neq gtr geq'][order + 1]?.includes(second.toLowerCase()) === true;
  }
  if (/^exist$/i.test(first)) return exists(shell, second.replaceAll('"', ''));
  if (/^defined$/i.test(first)) return variable(shell.env, second) !== undefined;
  if (/^errorlevel$/i.test(first)) return shell.state.errorLevel >= Number(second);
  return first === second;
}

/** Each side has a cmd.exe of its own. Here the first ends before the second starts. */
async function pipe(left: Command, right: Command, shell: Shell): Promise<number> {
  const chunks: Buffer[] = [];
  await execute(left, { ...shell, state: { ...shell.state }, stdout: (bytes) => void chunks.push(bytes) });
  const reader = { ...shell, state: { ...shell.state }, stdin: Readable.from(chunks) };
  return (shell.state.errorLevel = await execute(right, reader));
}

async function execute(command: Command, shell: Shell): Promise<number> {
  switch (command.kind) {
    case 'simple':
      return redirected(shell, command.redirections, (inner) => runSimple(command.text, inner));
    case 'group':
      return redirected(shell, command.redirections, (inner) => execute(command.body, inner));
    case 'if': {
      const { test, ignoreCase, negated, then, otherwise } = command;
      const chosen = holds(shell, test, ignoreCase) === negated ? otherwise : then;
      return chosen ? execute(chosen, shell) : 0;
    }
    case 'joined': {
      const { operator, left, right } = command;
      if (operator === '|') return pipe(left, right, shell);
      const exitCode = await execute(left, shell);
      const stops = shell.state.exited || operator === (exitCode === 0 ? '||' : '&&');
      return stops ? exitCode : execute(right, shell);
    }
  }
}

async function run(process: ProcessContext): Promise<number> {
  const { line, env, machine } = process;
  try {
    if (OWN_NAME.length + line.length > MAX_LINE)
      throw new WindowsError(
        0,
        machine.german ? 'Die Befehlszeile ist zu lang.' : 'The command line is too long.',
      );
    const text = line.replace(/^(\/[dqs]\s+)*\/c\s*/i, '').replace(/^"(.*)"([^"]*)$/s, '$1$2');
    const command = parseCommand(expandVariables(text.split(/[\r\n]/, 1)[0] ?? '', env));
    return await execute(command, { ...process, state: { errorLevel: 0, exited: false } });
  } catch (error) {
    return complain(process, error);
  }
}

export const cmd: StandIns = { programs: { 'cmd.exe': run } };
