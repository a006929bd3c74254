// The Windows model as sshd sees it: a login shell and files.
import type { Guest, Stdio } from '../ssh/guest.js';
import { admitsSsh, authorizedLines } from '../standins/openssh.js';
import { joinArguments, splitProgram } from './command-line.js';
import { HOME, share } from './drive.js';
import type { Machine } from './machine.js';

export function guestOf(machine: Machine): Guest {
  const { drive } = machine;
  return {
    computerName: machine.computerName,
    home: HOME,
    files: {
      localPath: (path) => drive.localPath(path),
      open: (path, mode, access) => drive.open(path, mode, { ...access, share: sharing(machine, access) }),
      list: (path) => drive.list(path),
      createFolder: (path) => drive.createFolder(path),
      deleteFolder: (path) => drive.deleteFolder(path),
      deleteFile: (path) => drive.deleteFile(path),
      move: (from, to, how) => drive.move(from, to, how),
    },
    admitsSsh: () => admitsSsh(machine),
    authorizedLines: () => authorizedLines(machine),
    exec: (command, stdio) => runInLoginShell(machine, command, stdio),
  };
}

/** From Win32-OpenSSH 8.1, nothing keeps two uploads from writing one file at once. */
function sharing({ faults }: Machine, { read, write }: { read: boolean; write: boolean }): number {
  if (!write) return share.read | share.write;
  return read || faults.has('old-openssh') ? share.none : share.write;
}

async function runInLoginShell(machine: Machine, command: string, stdio: Stdio): Promise<number> {
  const { processes, faults, registry, power, timings } = machine;
  const noisy = faults.has('noisy-profile');
  if (!noisy && !registry.get('SOFTWARE\\OpenSSH', 'DefaultShell'))
    return processes.start({ ...stdio, exe: 'cmd.exe', line: `/c "${command}"` }).exited;

  if (noisy) stdio.stdout(Buffer.from('Welcome back!\r\n'));
  const [exe, line] = splitProgram(command);
  if (!machine.hasRealShells && /^\w+\.exe( +[\w+/=-]+)*$/.test(command) && processes.find(exe)) {
    // With nothing in the command for it to interpret, the outer PowerShell only costs time and the exit code.
    await power.sleep(timings.powershellStart);
    return (await processes.start({ ...stdio, exe, line }).exited) === 0 ? 0 : 1;
  }
  return processes.start({ ...stdio, exe: 'powershell.exe', line: `-c ${joinArguments([command])}` }).exited;
}
