// icacls.exe and takeown.exe.
import { right } from '../windows/acls.js';
import { errorText, WindowsError } from '../windows/errors.js';
import type { Machine } from '../windows/machine.js';
import type { ProcessContext } from '../windows/processes.js';
import { sids, type Ace, type Descriptor } from '../windows/sddl.js';
import { securedPath } from './acls.js';
import type { StandIns } from './types.js';

const englishNames = {
  Administrators: sids.BA,
  Users: sids.BU,
  Everyone: sids.WD,
  'Authenticated Users': sids.AU,
  SYSTEM: sids.SY,
};
const germanNames = {
  Administratoren: sids.BA,
  Benutzer: sids.BU,
  Jeder: sids.WD,
  'Authentifizierte Benutzer': sids.AU,
  SYSTEM: sids.SY,
};
const masks: Record<string, number> = {
  F: 0x1f01ff,
  M: 0x1301bf,
  RX: 0x1200a9,
  R: 0x120089,
  W: 0x100116,
  D: 0x110000,
};

type Dacl = Required<Descriptor>['dacl'];
const accounts = (machine: Machine): [string, string][] =>
  Object.entries(machine.german ? germanNames : englishNames);
const isInherited = (ace: Ace): boolean => ace.flags.includes('ID');

function sidOf(machine: Machine, account: string): string {
  if (/^\*S-1(-\d+)+$/.test(account)) return account.slice(1);
  const wanted = account
    .replace(machine.german ? /^(VORDEFINIERT|NT-AUTORITÄT)\\/i : /^(BUILTIN|NT AUTHORITY)\\/i, '')
    .toLowerCase();
  const found = accounts(machine).find(([name]) => name.toLowerCase() === wanted);
  if (!found) throw new WindowsError(1332);
  return found[1];
}

function parseGrant(machine: Machine, text: string, allow: boolean): Ace {
  const [, account = '', permissions = ''] = /^(.*):(.*)$/.exec(text) ?? [];
  const words = permissions.toUpperCase().match(/\w+/g) ?? [];
  const flags = words.filter((word) => ['OI', 'CI', 'IO', 'NP'].includes(word));
  const granted = words.filter((word) => !flags.includes(word));
  if (granted.length === 0 || granted.some((word) => !masks[word])) throw new WindowsError(87);
  return {
    allow,
    flags,
    sid: sidOf(machine, account),
    mask: granted.reduce((sum, word) => sum | (masks[word] ?? 0), 0),
  };
}

function edit(machine: Machine, path: string, dacl: Dacl, option: string, values: string[]): Dacl {
  const without = (unwanted: string[]): Ace[] =>
    dacl.aces.filter((ace) => isInherited(ace) || !unwanted.includes(ace.sid));
  if (option === '/reset') return { protected: false, aces: [] };
  if (option === '/inheritance:e') return { ...dacl, protected: false };
  if (option === '/inheritance:d') return { ...dacl, protected: true };
  if (option === '/inheritance:r')
    return { protected: true, aces: dacl.aces.filter((ace) => !isInherited(ace)) };
  if (/^\/remove(:[gd])?$/.test(option))
    return { ...dacl, aces: without(values.map((account) => sidOf(machine, account))) };
  if (!/^\/(grant(:r)?|deny)$/.test(option)) throw new WindowsError(87);
  const given = values.map((text) => parseGrant(machine, text, option !== '/deny'));
  // On a file, an entry with inheritance flags is dropped without a word.
  const added = given.filter((ace) => ace.flags.length === 0 || machine.drive.isFolder(path));
  return {
    ...dacl,
    aces: [...(option === '/grant:r' ? without(given.map((ace) => ace.sid)) : dacl.aces), ...added],
  };
}

function describe(machine: Machine, { sid, flags, mask, allow }: Ace): string {
  const name = accounts(machine).find(([, known]) => known === sid)?.[0] ?? sid;
  const rights = Object.keys(masks).find((word) => masks[word] === mask) ?? `0x${mask.toString(16)}`;
  return `${name}:${[...flags.map((flag) => flag.replace('ID', 'I')), ...(allow ? [] : ['DENY']), rights].map((word) => `(${word})`).join('')}`;
}

function forEachTarget(
  process: ProcessContext,
  path: string,
  recursive: boolean,
  action: (path: string) => void,
): number {
  const { machine } = process;
  try {
    for (const target of [path, ...(recursive ? machine.drive.walk(path) : [])])
      action(securedPath(machine, target));
    return 0;
  } catch (error) {
    if (!(error instanceof WindowsError)) throw error;
    process.stderr(Buffer.from(`${path}: ${errorText(error.code, machine.german)}\r\n`));
    return error.code;
  }
}

function runIcacls(process: ProcessContext): number {
  const {
    machine,
    args: [path = '', ...rest],
  } = process;
  const options: [string, string[]][] = [];
  for (const arg of rest) {
    if (arg.startsWith('/') || options.length === 0) options.push([arg.toLowerCase(), []]);
    else options.at(-1)?.[1].push(arg);
  }
  const changes = options.filter(([option]) => !['/t', '/c', '/q', '/l'].includes(option));
  return forEachTarget(
    process,
    path,
    options.some(([option]) => option === '/t'),
    (target) => {
      const { acls } = machine;
      const [[first, [owner = ''] = []] = []] = changes;
      if (!first)
        return process.print(
          `${target} ${acls
            .read(target)
            .dacl.aces.map((ace) => describe(machine, ace))
            .join('\n    ')}\n`,
        );
      if (first === '/setowner') {
        if (changes.length > 1) throw new WindowsError(87);
        acls.demand(target, right.takeOwnership);
        acls.write(target, { owner: sidOf(machine, owner) });
      } else {
        acls.demand(target, right.changeAcl);
        acls.write(target, {
          dacl: changes.reduce(
            (dacl, change) => edit(machine, target, dacl, ...change),
            acls.read(target).dacl,
          ),
        });
      }
      process.print(`${machine.german ? 'Bearbeitete Datei' : 'processed file'}: ${target}`);
    },
  );
}

function runTakeown(process: ProcessContext): number {
  const { machine, args, token } = process;
  const position = (option: string): number => args.findIndex((arg) => arg.toLowerCase() === option);
  // The answer to its prompt is translated too.
  const answers = machine.german ? /^[jn]$/i : /^[yn]$/i;
  const answered = position('/r') >= 0 && answers.test(args[position('/d') + 1] ?? '');
  if (position('/f') < 0 || (position('/d') >= 0 && !answered)) return 1;
  const owner = position('/a') >= 0 ? sids.BA : token.find((sid) => sid !== sids.BA);
  const code = forEachTarget(process, args[position('/f') + 1] ?? '', position('/r') >= 0, (target) => {
    machine.acls.demand(target, right.takeOwnership);
    machine.acls.write(target, { owner });
  });
  return code === 0 ? 0 : 1;
}

export const icacls: StandIns = { programs: { 'icacls.exe': runIcacls, 'takeown.exe': runTakeown } };
