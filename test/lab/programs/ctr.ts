import { readFileSync } from 'node:fs';
import type { ProgramProcess, StandInProgram } from '../contract.js';
import { defaultPipe, runtimeAt } from './containerd.js';
import { Flags } from './flags.js';
import { imagesIn, readImageArchive, type Images } from './images.js';
import { Drive, messageOf, variable } from './runtime.js';

/** Only the daemon's transfer service decompresses, from 1.7.16 on. ctr uses it by default from 2.0 on. */
function decompresses({ version }: ProgramProcess, flags: Flags): boolean {
  const local = flags.has('local') ? flags.isOn('local') : /^v?1\./.test(version);
  return !local && Number(/^v?1\.7\.(\d+)/.exec(version)?.[1] ?? Infinity) >= 16;
}

function importImages(process: ProgramProcess, images: Images, args: string[]): string[] {
  const flags = new Flags(args, {
    style: 'flag',
    values: 'base-name index-name platform snapshotter label',
    switches: 'all-platforms digests no-unpack local discard-unpacked-layers',
  });
  const [file] = flags.rest;
  const drive = new Drive(process.machine);
  if (!file || !drive.isFile(file))
    throw new Error(`open ${file ?? ''}: The system cannot find the file specified.`);
  const isGzip = readFileSync(drive.local(file)).toString('hex', 0, 2) === '1f8b';
  if (isGzip && !decompresses(process, flags)) throw new Error('archive/tar: invalid tar header');
  const found = readImageArchive(drive.local(file));
  Object.assign(images, found);
  return Object.entries(found).map(([name, digest]) => `unpacking ${name} (${digest})...done`);
}

function listImages(images: Images, args: string[]): string[] {
  const flags = new Flags(args, { style: 'flag', values: '', switches: 'quiet q' });
  const wanted = flags.rest.map((filter) => filter.replace(/^name=="?|"$/g, ''));
  const names = Object.keys(images).filter((name) => wanted.length === 0 || wanted.includes(name));
  if (flags.isOn('quiet') || flags.isOn('q')) return names.sort();
  const row = (name: string): string =>
    `${name} application/vnd.oci.image.manifest.v1+json ${images[name]} 1.0 KiB windows/amd64 -`;
  return ['REF TYPE DIGEST SIZE PLATFORMS LABELS', ...names.sort().map(row)];
}

function run(process: ProgramProcess): string[] {
  const flags = new Flags(process.args, {
    style: 'flag',
    values: 'address a namespace n timeout connect-timeout',
    switches: 'debug version v',
  });
  if (flags.isOn('version') || flags.isOn('v'))
    return [`ctr github.com/containerd/containerd v${process.version}`];
  const address = flags.get('address') ?? flags.get('a') ?? defaultPipe;
  const runtime = runtimeAt(process.machine, address);
  if (!runtime) throw new Error(`failed to dial ${JSON.stringify(address)}: context deadline exceeded`);

  const [noun = '', verb = '', ...args] = flags.rest;
  if (noun === 'version')
    return ['Client:', `  Version:  v${process.version}`, '', 'Server:', `  Version:  v${runtime.version}`];
  if (!/^(images?|i)$/.test(noun)) throw new Error(`No help topic for '${noun}'`);
  const namespace = flags.get('namespace') ?? flags.get('n') ?? variable(process, 'CONTAINERD_NAMESPACE');
  const images = imagesIn(process.machine, namespace ?? 'default');
  if (verb === 'import') return importImages(process, images, args);
  if (/^(ls|list)$/.test(verb)) return listImages(images, args);
  if (/^(rm|remove|del|delete)$/.test(verb))
    return args.filter((name) => name in images && delete images[name]);
  throw new Error(`No help topic for '${verb}'`);
}

export const ctr: StandInProgram = async (process) => {
  try {
    for (const line of run(process)) process.stdout(`${line}\n`);
    return 0;
  } catch (error) {
    process.stderr(`ctr: ${messageOf(error)}\n`);
    return 1;
  }
};
