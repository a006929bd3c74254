// The prefix that each Wine host starts as a copy of. It is built once for each version of its sources.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { winePrograms } from '../../../scripts/setup-wine.js';
import { filesIn } from '../powershell/assembly.js';
import { Prefix } from './prefix.js';

const here = import.meta.dirname;
const cache = join(here, '..', '..', '..', '.lab', 'wine');

const programs = {
  session: 'lab-session.exe',
  relay: 'lab-relay.exe',
  sc: 'system32/sc.exe',
  powershell: 'system32/WindowsPowerShell/v1.0/powershell.exe',
};
const sharedAreas = ['certificates', 'computer', 'events', 'features', 'firewall', 'hns', 'network', 'tasks'];
const profileSources = [
  ...sharedAreas.map((area) => join(here, '..', 'standins', `${area}.ps1`)),
  join(here, 'powershell', 'profile.ps1'),
];
const assemblySources = [
  ...['Machine', 'Certificates', 'Enums', 'TaskState', 'VmCompute', 'WebRequest'].map((name) =>
    join(here, '..', 'powershell', `${name}.cs`),
  ),
  ...filesIn(join(here, 'powershell'), '.cs'),
  join(here, 'powershell', 'compile.ps1'),
];

async function compilePrograms(windows: string): Promise<void> {
  for (const [name, path] of Object.entries(programs)) {
    const flags = ['-O1', '-s', '-Wall', '-Werror', ...(name === 'sc' ? ['-municode'] : [])];
    const files = ['-o', join(windows, path), join(here, 'native', `${name}.c`)];
    await promisify(execFile)(winePrograms().compiler, [...flags, ...files, '-lws2_32', '-lshlwapi']);
  }
}

/** PowerShell is P:, and there is no drive for the rest of this machine. */
function linkDrives(prefix: string): void {
  const devices = join(prefix, 'dosdevices');
  fs.rmSync(devices, { recursive: true, force: true });
  fs.mkdirSync(devices);
  fs.symlinkSync('../drive_c', join(devices, 'c:'));
  fs.symlinkSync(dirname(dirname(winePrograms().powerShell)), join(devices, 'p:'));
}

async function compileAssembly(prefix: Prefix, windows: string): Promise<void> {
  const sources = join(windows, 'lab-sources');
  fs.mkdirSync(sources);
  for (const source of assemblySources) fs.copyFileSync(source, join(sources, basename(source)));
  let output = '';
  const note = (bytes: Buffer): void => void (output += bytes.toString());
  await prefix.start();
  const command = 'powershell.exe -NonInteractive -File C:\\windows\\lab-sources\\compile.ps1';
  const code = await prefix.run(command, { stdout: note, stderr: note });
  if (code !== 0) throw new Error(`Compiling the Wine host's stand-ins ended with ${code}: ${output}`);
  fs.rmSync(sources, { recursive: true });
}

async function build(folder: string): Promise<void> {
  const prefix = new Prefix(folder);
  const windows = join(folder, 'drive_c', 'windows');
  const home = join(folder, 'drive_c', 'users', 'Administrator');
  try {
    await prefix.setUp('winecfg', '-v', 'win10');
    await prefix.setUp(
      'sc',
      'create',
      'sshd',
      'binPath=',
      'C:\\windows\\system32\\OpenSSH\\sshd.exe',
      'start=',
      'auto',
    );
    await prefix.stop();
    linkDrives(folder);
    // Wine links these to the Linux home.
    for (const entry of fs.readdirSync(home, { withFileTypes: true }))
      if (entry.isSymbolicLink()) fs.rmSync(join(home, entry.name));
    await compilePrograms(windows);
    await compileAssembly(prefix, windows);
  } finally {
    await prefix.stop();
  }
}

export async function prefixTemplate(): Promise<string> {
  const { wine, powerShell } = winePrograms();
  const hash = createHash('sha256').update(`${fs.statSync(wine).mtimeMs} ${fs.statSync(powerShell).mtimeMs}`);
  for (const source of [import.meta.filename, ...filesIn(join(here, 'native'), ''), ...assemblySources])
    hash.update(fs.readFileSync(source));
  const template = join(cache, hash.digest('hex').slice(0, 16));
  if (fs.existsSync(template)) return template;

  // Several labs may build at once, so each does it under a name of its own.
  fs.mkdirSync(cache, { recursive: true });
  const draft = fs.mkdtempSync(join(cache, 'draft-'));
  try {
    await build(draft);
    if (!fs.existsSync(template)) fs.renameSync(draft, template);
  } finally {
    fs.rmSync(draft, { recursive: true, force: true });
  }
  // Each takes 700 MB.
  for (const name of fs.readdirSync(cache))
    if (!name.startsWith('draft-') && name !== basename(template))
      fs.rmSync(join(cache, name), { recursive: true, force: true });
  return template;
}

/** Libraries are most of a prefix, and nothing writes to them, so they are shared where the disk allows. */
function copyTree(from: string, to: string): void {
  fs.mkdirSync(to, { recursive: true });
  for (const entry of fs.readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isDirectory()) copyTree(source, target);
    else if (entry.isFile() && !(entry.name.endsWith('.dll') && tryLink(source, target)))
      fs.copyFileSync(source, target);
  }
}

function tryLink(source: string, target: string): boolean {
  try {
    fs.linkSync(source, target);
    return true;
  } catch {
    return false;
  }
}

export function copyTemplate(template: string, prefix: string, drive: string): void {
  for (const folder of [prefix, drive]) fs.rmSync(folder, { recursive: true, force: true });
  copyTree(join(template, 'drive_c'), drive);
  fs.mkdirSync(prefix);
  for (const name of fs.readdirSync(template).filter((file) => /\.reg$|^\.update-timestamp$/.test(file)))
    fs.copyFileSync(join(template, name), join(prefix, name));
  fs.symlinkSync(drive, join(prefix, 'drive_c'));
  linkDrives(prefix);
  const documents = join(drive, 'users', 'Administrator', 'Documents', 'PowerShell');
  fs.mkdirSync(documents, { recursive: true });
  const profile = profileSources.map((source) => fs.readFileSync(source, 'utf8')).join('\n');
  fs.writeFileSync(join(documents, 'profile.ps1'), profile);
}
