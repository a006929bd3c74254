// cmd.exe /c: its length limit, its metacharacters and a few of its own commands.
import { readFileSync } from 'node:fs';
import { expandVariables, splitProgram } from '../windows/command-line.js';
import { share } from '../windows/drive.js';
import { WindowsError } from '../windows/errors.js';
import { toOem, type ProcessContext } from '../windows/processes.js';
import type { StandIns } from './types.js';

const MAX_LINE = 8191;
const OWN_NAME = '"c:\\windows\\system32\\cmd.exe" ';

interface Step {
  /** The operator before it. */
  joint: string;
  text: string;
  redirections: string[];
}

function parse(line: string): Step[] {
  let step: Step = { joint: '&', text: '', redirections: [] };
  const steps = [step];
  for (const [token] of line.matchAll(/"[^"]*"?|\^.?|\d?[<>]+\s*(?:&\d|[^\s&|]*)|&&?|\|\|?|./gs)) {
    if (/^[&|]/.test(token)) steps.push((step = { joint: token, text: '', redirections: [] }));
    else if (/^\d?[<>]/.test(token)) step.redirections.push(token.replace(/\s|^1/g, '').toLowerCase());
    else step.text += token.replace(/^\^/, '');
  }
  return steps;
}

function complain(process: ProcessContext, text: string): number {
  process.stderr(toOem(`${text}\r\n`));
  return 1;
}

async function runStep({ text }: Step, process: ProcessContext): Promise<number> {
  const { machine, env, token, job, signal, stdin, stdout, stderr } = process;
  const [name, line] = splitProgram(text);
  switch (name.toLowerCase()) {
    case '':
      return 0;
    case 'exit':
      return Number(/-?\d+/.exec(line)?.[0] ?? 0);
    case 'echo':
      stdout(toOem(`${line}\r\n`));
      return 0;
    case 'ver':
      stdout(toOem(`\r\nMicrosoft Windows [Version 10.0.${machine.build}]\r\n`));
      return 0;
    case 'type': {
      const file = machine.drive.open(line.trim().replaceAll('"', ''), 'Open', {
        read: true,
        write: false,
        share: share.read | share.write,
      });
      stdout(readFileSync(file.localPath));
      file.close();
      return 0;
    }
  }
  if (machine.processes.find(name, env))
    return machine.processes.start({
      exe: name,
      line,
      env,
      token,
      job,
      signal: job ?? signal,
      stdin,
      stdout,
      stderr,
    }).exited;
  return complain(
    process,
    `'${name}' is not recognized as an internal or external command,\r\noperable program or batch file.`,
  );
}

async function run(process: ProcessContext): Promise<number> {
  const { line, env, machine } = process;
  if (OWN_NAME.length + line.length > MAX_LINE)
    return complain(
      process,
      machine.german ? 'Die Befehlszeile ist zu lang.' : 'The command line is too long.',
    );
  const command = line.replace(/^(\/[dqs]\s+)*\/c\s*/i, '').replace(/^"(.*)"([^"]*)$/s, '$1$2');
  const steps = parse(expandVariables(command.split(/[\r\n]/, 1)[0] ?? '', env));
  const known = ['>nul', '2>nul', '2>&1', '>&2', '<nul'];
  if (steps.some((step) => step.joint === '|' || step.redirections.some((text) => !known.includes(text))))
    return complain(process, "The lab's cmd.exe has no pipes and no redirection to files.");

  let exitCode = 0;
  for (const step of steps) {
    if ((step.joint === '&&' && exitCode !== 0) || (step.joint === '||' && exitCode === 0)) continue;
    const has = (text: string): boolean => step.redirections.includes(text);
    const stdout = has('>nul') ? () => undefined : has('>&2') ? process.stderr : process.stdout;
    const stderr = has('2>nul') ? () => undefined : has('2>&1') ? stdout : process.stderr;
    exitCode = await runStep(step, { ...process, stdout, stderr }).catch((error: unknown) => {
      if (!(error instanceof WindowsError)) throw error;
      return complain(process, error.message);
    });
    if (/^\s*exit\b/i.test(step.text)) break;
  }
  return exitCode;
}

export const cmd: StandIns = { programs: { 'cmd.exe': run } };
