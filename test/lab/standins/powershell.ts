// powershell.exe: its command line, its start-up cost and its stdin.
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { variable } from '../windows/command-line.js';
import { WindowsError } from '../windows/errors.js';
import type { ProcessContext } from '../windows/processes.js';
import { readInput } from './program-files.js';
import type { Caller, StandIns } from './types.js';

const switches = ['noprofile', 'noninteractive', 'nologo', 'noexit', 'sta', 'mta'];
const valued = [
  'command',
  'encodedcommand',
  'file',
  'executionpolicy',
  'outputformat',
  'inputformat',
  'windowstyle',
  'version',
];
const abbreviations: Record<string, string> = { ec: 'encodedcommand', ep: 'executionpolicy' };

interface Invocation {
  script: string;
  xmlErrors: boolean;
  file?: string;
  policy?: string;
}

function parse(args: string[]): Invocation {
  let encoded: string | undefined;
  let policy: string | undefined;
  let textOutput = false;
  for (let index = 0; index < args.length; index++) {
    const given = /^[-/](\w+)$/.exec(args[index] ?? '')?.[1]?.toLowerCase();
    const option =
      given && (abbreviations[given] ?? [...valued, ...switches].find((name) => name.startsWith(given)));
    if (!option) return { script: args.slice(index).join(' '), xmlErrors: false, policy };
    const rest = args.slice(index + 1);
    if (option === 'command') return { script: rest.join(' '), xmlErrors: false, policy };
    if (option === 'file') return { script: fileCall(rest), xmlErrors: false, file: rest[0] ?? '', policy };
    if (option === 'encodedcommand') encoded = rest[0];
    if (option === 'executionpolicy') policy = rest[0];
    if (option === 'outputformat') textOutput = /^t/i.test(rest[0] ?? '');
    if (valued.includes(option)) index++;
  }
  if (!encoded || !/^[A-Za-z0-9+/]+=*$/.test(encoded) || encoded.length % 4 !== 0)
    throw new WindowsError(
      87,
      'Cannot process the command because the value specified with -EncodedCommand is not properly encoded.',
    );
  return { script: Buffer.from(encoded, 'base64').toString('utf16le'), xmlErrors: !textOutput, policy };
}

function fileCall(args: string[]): string {
  const words = args.map((arg) =>
    /^-\w+$/.test(arg) ? arg : `'${arg.replace(/['\u2018-\u201b]/g, '$&$&')}'`,
  );
  return `& ${words.join(' ')}; if (-not $?) { exit $LASTEXITCODE }`;
}

function checkFile({ machine }: ProcessContext, file: string | undefined): void {
  if (file === undefined) return;
  if (!/\.ps1$/i.test(file))
    throw new WindowsError(
      87,
      `Processing -File '${file}' failed because the file does not have a '.ps1' extension.`,
    );
  if (!machine.drive.exists(file))
    throw new WindowsError(2, `The argument '${file}' to the -File parameter does not exist.`);
}

async function run(process: ProcessContext): Promise<number> {
  const { machine, token, signal } = process;
  const { workers, standIns } = machine.options;
  let invocation: Invocation;
  try {
    invocation = parse(process.args);
    checkFile(process, invocation.file);
  } catch (error) {
    process.stderr(Buffer.from(`${(error as Error).message}\r\n`));
    return 0xfffd0000;
  }
  workers.warm();
  await machine.power.sleep(machine.timings.powershellStart);
  if (machine.power.state === 'stopping' && machine.faults.has('mute-during-shutdown')) return 0;
  // The host reads stdin itself, to its end, if $input appears anywhere.
  const input = /\$input\b/i.test(invocation.script) ? (await readInput(process)).toString() : '';
  // Child processes inherit -ExecutionPolicy through this variable. Group Policy overrides both.
  const policy = invocation.policy ?? variable(process.env, 'PSExecutionPolicyPreference');

  const caller: Caller = { ...process, files: new Map() };
  const closeFiles = (): void => caller.files.forEach((file) => file.close());
  signal.addEventListener('abort', closeFiles);
  const request = {
    ...invocation,
    input: input.split(/\r?\n/).filter((line, index, all) => line || index < all.length - 1),
    drive: machine.drive.root,
    env: { ...process.env, ...(policy && { PSExecutionPolicyPreference: policy }) },
    executionPolicy: machine.faults.has('signed-scripts-only') ? 'AllSigned' : (policy ?? 'RemoteSigned'),
    build: machine.build,
    culture: machine.german ? 'de-DE' : 'en-US',
    clockOffsetMs: machine.clockOffsetMs,
    xmlBlocks: machine.faults.has('doubled-clixml') ? 2 : 1,
    moduleLogging: machine.faults.has('module-logging'),
    constrained: machine.faults.has('constrained-language'),
  };
  const call = (name: string, parameters: unknown): unknown => {
    const handler = standIns.handlers[name];
    if (!handler) throw new Error(`No stand-in answers ${name}.`);
    return machine.acls.impersonate(token, () => handler(parameters as never, caller));
  };
  return workers.run({ request, call, stdout: process.stdout, stderr: process.stderr }, signal);
}

/** A read that meets an empty pipe never returns, whatever arrives later. */
function readStdin(stdin: Readable | undefined): Promise<Buffer> | Buffer {
  if (!stdin) return Buffer.alloc(0);
  const { incoming } = stdin as Readable & { incoming?: { state: string } };
  return incoming?.state === 'open'
    ? new Promise(() => undefined)
    : buffer(stdin.iterator({ destroyOnReturn: false }));
}

export const powershell: StandIns = {
  programs: { 'WindowsPowerShell\\v1.0\\powershell.exe': run },
  handlers: { 'stdin.read': (_, { stdin }) => readStdin(stdin) },
};
