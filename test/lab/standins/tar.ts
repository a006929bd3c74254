// tar.exe, which is libarchive's bsdtar: -c, -t and -x on files and folders, plain or gzipped.
import { win32 } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Header, Parser, Pax } from 'tar';
import { WindowsError } from '../windows/errors.js';
import { toOem, type ProcessContext } from '../windows/processes.js';
import { driveOf, readInput, readWhole, writeWhole } from './program-files.js';
import type { StandIns } from './types.js';

interface Member {
  path: string;
  type: string;
  linkpath?: string;
  chunks: Buffer[];
}

interface Job {
  process: ProcessContext;
  options: Map<string, string>;
  names: string[];
  /** Notes a failure and lets the other members go on. */
  attempt(name: string, action: () => void): void;
}

const fatal = (message: string): WindowsError => new WindowsError(0, message);

/** Without a dash, the first word's letters take their values from the words after it. Options end at the first name. */
function parseArguments(args: string[]): Pick<Job, 'options' | 'names'> {
  const options = new Map<string, string>();
  const names = [...args];
  for (let first = true; names[0] !== undefined && (first || /^-./.test(names[0])); first = false) {
    const word = names.shift() ?? '';
    if (word === '--strip-components') {
      options.set(word, names.shift() ?? '');
      continue;
    }
    const letters = [...word.replace(/^-/, '')];
    for (let letter = letters.shift(); letter; letter = letters.shift()) {
      if (!'ctxzvfC'.includes(letter))
        throw fatal(`The lab's tar has only -c -t -x -z -v -f -C and --strip-components, and not ${word}`);
      const attached = 'fC'.includes(letter) && word.startsWith('-') ? letters.splice(0).join('') : '';
      const value = 'fC'.includes(letter) ? attached || names.shift() : '';
      if (value === undefined) throw fatal(`Option -${letter} requires an argument`);
      options.set(letter, value);
    }
  }
  return { options, names };
}

/** It finds the compression by itself, whatever -z says. */
async function readMembers({ process, options }: Job): Promise<Member[]> {
  const file = options.get('f') ?? '\\\\.\\tape0';
  if (file !== '-' && !process.machine.drive.exists(file))
    throw fatal(`Error opening archive: Failed to open '${file}'`);
  const bytes = file === '-' ? await readInput(process) : readWhole(process, file);
  const members: Member[] = [];
  return new Promise((resolve, reject) => {
    const parser = new Parser({ strict: true, brotli: false, zstd: false });
    parser.on('entry', (entry) => {
      const chunks: Buffer[] = [];
      members.push({ path: entry.path, type: entry.type, linkpath: entry.linkpath, chunks });
      entry.on('data', (chunk: Buffer) => chunks.push(chunk));
    });
    parser.on('error', () =>
      reject(
        fatal(
          members.length > 0 ? 'Truncated tar archive' : 'Error opening archive: Unrecognized archive format',
        ),
      ),
    );
    parser.on('end', () => resolve(members)).end(bytes);
  });
}

function extract({ process, options }: Job, { path, type, chunks }: Member): void {
  const kept = path
    .split(/[\\/]/)
    .slice(Number(options.get('--strip-components') ?? 0))
    .join('/');
  if (kept === '') return;
  const parts = kept.replace(/^([a-z]:)?\/*/i, '').split('/');
  if (parts.includes('..')) throw fatal("Path contains '..'");
  if (type !== 'File' && type !== 'Directory') throw fatal(`The lab's tar makes no ${type}`);
  const target = win32.join(options.get('C') ?? '.', ...parts.map((part) => part.replace(/[:*?"<>|]/g, '_')));
  driveOf(process, (drive) => {
    drive.createFolders(type === 'File' ? win32.dirname(target) : target);
    try {
      // So the new file inherits its folder's ACL, and a running exe cannot be replaced.
      if (type === 'File' && drive.exists(target)) drive.deleteFile(target);
    } catch {
      throw fatal("Can't unlink already-existing object");
    }
  });
  if (type === 'File') writeWhole(process, target, Buffer.concat(chunks));
}

/** The shape of `list_item_verbose`, with a fixed mode, owner and date. */
function describe({ path, type, linkpath, chunks }: Member): string {
  const letter = { Directory: 'd', SymbolicLink: 'l', Link: 'h' }[type] ?? '-';
  const size = chunks.reduce((sum, { length }) => sum + length, 0);
  const link = linkpath ? ` ${type === 'Link' ? 'link to' : '->'} ${linkpath}` : '';
  return `${letter}rwxr-xr-x  0 0      0 ${String(size).padStart(11)} Jan 01  1970 ${path}${link}`;
}

async function read(job: Job): Promise<void> {
  const { process, options, names, attempt } = job;
  const members = await readMembers(job);
  const isNamed = ({ path }: Member, name: string): boolean =>
    `${path}/`.startsWith(name.replace(/\/?$/, '/'));
  for (const member of members.filter(
    (each) => names.length === 0 || names.some((name) => isNamed(each, name)),
  )) {
    if (options.has('t')) process.print(options.has('v') ? describe(member) : member.path);
    else attempt(member.path, () => extract(job, member));
    if (options.has('x') && options.has('v')) process.stderr(toOem(`x ${member.path}\r\n`));
  }
  for (const name of names)
    attempt(name, () => {
      if (!members.some((member) => isNamed(member, name))) throw fatal('Not found in archive');
    });
}

function create({ process, options, names, attempt }: Job): void {
  const { drive } = process.machine;
  if (names.length === 0) throw fatal('no files or directories specified');
  const blocks: Buffer[] = [];
  for (const name of names) {
    const top = /^([a-z]:)?[\\/]/i.test(name) ? name : win32.join(options.get('C') ?? '.', name);
    for (const source of [top, ...drive.walk(top)])
      attempt(name, () => {
        const isFolder = drive.isFolder(source);
        const content = isFolder ? Buffer.alloc(0) : readWhole(process, source);
        const inside = win32.join(name, win32.relative(top, source), isFolder ? '\\' : '');
        const path = inside.replaceAll('\\', '/').replace(/^([a-z]:)?\/*/i, '');
        const header = new Header({
          path,
          type: isFolder ? 'Directory' : 'File',
          size: content.length,
          mode: 0o777,
          mtime: new Date(),
        });
        const block = Buffer.alloc(512);
        if (header.encode(block)) blocks.push(new Pax({ path }).encode());
        blocks.push(block, content, Buffer.alloc(-content.length & 511));
      });
  }
  const plain = Buffer.concat([...blocks, Buffer.alloc(1024)]);
  const [file, bytes] = [options.get('f'), options.has('z') ? gzipSync(plain) : plain];
  if (file === undefined) throw fatal("Failed to open '\\\\.\\tape0'");
  if (file === '-') process.stdout(bytes);
  else writeWhole(process, file, bytes);
}

async function run(process: ProcessContext): Promise<number> {
  let failed = false;
  const report = (name: string, error: unknown): void => {
    if (!(error instanceof WindowsError)) throw error;
    process.stderr(toOem(`${name}: ${error.message}\r\n`));
    failed = true;
  };
  const attempt: Job['attempt'] = (name, action) => {
    try {
      action();
    } catch (error) {
      report(name, error);
    }
  };
  try {
    const job = { ...parseArguments(process.args), process, attempt };
    const [mode, other] = [...job.options.keys()].filter((letter) => 'ctx'.includes(letter));
    if (!mode) throw fatal('Must specify one of -c, -r, -t, -u, -x');
    if (other) throw fatal(`Can't specify both -${other} and -${mode}`);
    const folder = job.options.get('C');
    if (folder !== undefined && !process.machine.drive.isFolder(folder))
      throw fatal(`could not chdir to '${folder}'`);
    await (mode === 'c' ? create(job) : read(job));
    if (failed) throw fatal('Error exit delayed from previous errors.');
  } catch (error) {
    report('tar', error);
  }
  return failed ? 1 : 0;
}

export const tar: StandIns = { programs: { 'tar.exe': run } };
