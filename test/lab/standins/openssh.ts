// Win32-OpenSSH on the machine: its capability, what its first start makes, and whom it lets in.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { win32 } from 'node:path';
import { LOGIN_SID } from '../windows/acls.js';
import { HOME } from '../windows/drive.js';
import { WindowsError } from '../windows/errors.js';
import type { Machine } from '../windows/machine.js';
import { sids } from '../windows/sddl.js';
import { addFirewallRule, allowsInbound } from './firewall.js';
import { sameText } from './output.js';
import { idle } from './processes.js';
import type { StandIns } from './types.js';
import { isLoginEnabled } from './users.js';

const FOLDER = 'C:\\ProgramData\\ssh';
export const SSHD_CONFIG = `${FOLDER}\\sshd_config`;
export const KEY_FILE = `${FOLDER}\\administrators_authorized_keys`;
const DEFAULT_CONFIG = [
  'AuthorizedKeysFile\t.ssh/authorized_keys',
  'Subsystem\tsftp\tsftp-server.exe',
  'Match Group administrators',
  '       AuthorizedKeysFile __PROGRAMDATA__/ssh/administrators_authorized_keys',
];
/** FILE_WRITE_DATA, FILE_APPEND_DATA, FILE_WRITE_EA and FILE_WRITE_ATTRIBUTES. */
const WRITES = 0x116;

function addCapability(machine: Machine, start: 'auto' | 'demand', profile = 'Any'): void {
  if (machine.services.get('sshd')) return;
  machine.services.installSystemService('sshd', start, 'C:\\Windows\\System32\\OpenSSH\\sshd.exe');
  addFirewallRule(machine, {
    Name: 'OpenSSH-Server-In-TCP',
    DisplayName: 'OpenSSH SSH Server (sshd)',
    Protocol: 'TCP',
    LocalPort: ['22'],
    Profile: [profile],
  });
}

/** prereq_setup of wmain_sshd.c. */
function makeFolder({ drive, acls }: Machine): void {
  if (!drive.exists(FOLDER)) {
    mkdirSync(drive.localPath(FOLDER), { recursive: true });
    acls.setSddl(FOLDER, 'O:BAD:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;0x1200a9;;;AU)');
  }
  if (!drive.exists(SSHD_CONFIG)) writeFileSync(drive.localPath(SSHD_CONFIG), DEFAULT_CONFIG.join('\r\n'));
}

/** With `no-sshd`, a VM is as Microsoft ships it. */
function install(machine: Machine): void {
  if (!machine.faults.has('no-sshd')) addCapability(machine, 'auto');
  else if (machine.build === 26100) addCapability(machine, 'demand', 'Domain, Private');
}

/** After the first boot, in which a Wine host gets its drive. */
export function placeOwnersKey(machine: Machine, authorizedKey: Buffer): void {
  if (machine.faults.has('no-sshd')) return;
  makeFolder(machine);
  writeFileSync(machine.localPath(KEY_FILE), authorizedKey);
  machine.acls.setSddl(KEY_FILE, 'O:BAD:P(A;;FA;;;SY)(A;;FA;;;BA)');
}

/** The host's network has the Public profile, as outside a domain. */
export function admitsSsh({ firewall }: Machine): boolean {
  return allowsInbound(
    { firewall: firewall.filter(({ profile }) => /Any|Public/i.test(profile)) },
    'TCP',
    22,
  );
}

/** check_secure_file_permission of w32-sshfileperm.c. 7.7 does not even let others read. */
function isSecure({ acls, faults }: Machine, path: string): boolean {
  const { owner, dacl } = acls.read(path);
  const trusted = [sids.BA, sids.SY, LOGIN_SID];
  const isHarmless = (mask: number): boolean => !faults.has('old-openssh') && (mask & WRITES) === 0;
  return (
    trusted.includes(owner) &&
    dacl.aces.every(({ allow, sid, mask }) => !allow || trusted.includes(sid) || isHarmless(mask))
  );
}

/** A block that matches beats the global setting, and within each the first value counts. */
function keyFilesOf(config: string): string[] {
  const [global = '', ...blocks] = config.split(/^\s*Match\s+/im);
  const matching = blocks.filter((block) => /^Group\s+administrators\s/i.test(block));
  const [, files = '.ssh/authorized_keys'] =
    /^\s*AuthorizedKeysFile\s+(.*\S)/im.exec([...matching, global].join('\n')) ?? [];
  return files
    .split(/\s+/)
    .map((file) => win32.resolve(HOME, file.replace('__PROGRAMDATA__', 'C:\\ProgramData')));
}

/** The lines that may let the login user in, read anew for each login. */
export function authorizedLines(machine: Machine): string[] {
  const read = (path: string): string =>
    machine.drive.exists(path) ? readFileSync(machine.localPath(path), 'utf8') : '';
  if (!isLoginEnabled(machine)) return [];
  return keyFilesOf(read(SSHD_CONFIG))
    .filter((path) => isSecure(machine, path))
    .flatMap((path) => read(path).split('\n'));
}

export const openssh: StandIns = {
  onInstall: install,
  programs: {
    'OpenSSH\\sshd.exe': (process) => {
      makeFolder(process.machine);
      return idle(process);
    },
  },
  handlers: {
    'Add-WindowsCapability': ({ Name }: { Name: string }, { machine }) => {
      machine.demandAdministrator();
      if (machine.faults.strikes('late-windows-update'))
        throw new WindowsError(0, 'Add-WindowsCapability failed. Error code = 0x8024402c');
      // An unknown name installs nothing, and is no error.
      if (sameText(Name, 'OpenSSH.Server~~~~0.0.1.0')) addCapability(machine, 'demand');
      return { Path: null, Online: true, RestartNeeded: false };
    },
  },
};
