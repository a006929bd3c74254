import { EventEmitter } from 'node:events';
import type { FaultDescription } from './contract.js';

const summaries = {
  'no-sshd':
    'sshd is not installed, or on Server 2025 not enabled, and there is no key (from the start only)',
  'late-windows-update': 'the first try to add a capability cannot reach Windows Update',
  'administrator-disabled': "the Administrator account is disabled, as in Google's images",
  'late-key': 'the right key is refused on the first three connections',
  'utf16-authorized-keys': "the administrators' key file is UTF-16, so every key is refused",
  'closed-handshake': 'connections are accepted and closed before the banner',
  'silent-link': 'the link drops all bytes, and nothing closes',
  'reset-on-close': 'the socket is reset when the client says goodbye',
  'reset-mid-upload': 'the connection is reset once, after 256 KiB of uploads',
  'drop-mid-exec': 'the connection is reset once while a command runs, and the command goes on',
  'address-lost': 'the host is never reachable again after its network adapter is rebuilt',
  'noisy-profile': 'the login shell is PowerShell and its profile prints, into SFTP too',
  'doubled-clixml': 'stderr carries two CLIXML headers and two blocks, as nested PowerShells write',
  'old-openssh':
    'Server 2019 with OpenSSH 7.7: no compression, no write past 100 KiB, and a rename deletes its target first',
  'reboot-drops-reply': 'a reboot request cuts the connection before its exit status is sent',
  'mute-during-shutdown': 'once a shutdown has begun, PowerShell exits with 0 and runs nothing',
  'shutdown-in-progress': 'something else begins a reboot just before the first request (1115)',
  'late-shutdown': 'once a shutdown has begun, shutdown.exe answers 1717 in place of 1115',
  'shutdown-scheduled': 'something else has scheduled a reboot an hour away (1190)',
  'second-reboot': 'a feature is still pending after its reboot, until another is asked for',
  'reboots-twice': 'the host restarts once more by itself, soon after it comes back',
  'endless-reboots': 'a feature stays pending however often the host reboots',
  'slow-feature-settle': 'a feature reads as pending for 3 s after its reboot',
  'pending-reboot': 'an unrelated update owes a reboot, and pending renames refill at each boot',
  'missing-boot-id': 'the registry has no BootId',
  'clock-jump': 'the boot time moves by an hour between reads',
  'clock-skew': 'the clock is 20 minutes behind, for Get-Date and CIM',
  'sshd-manual': "sshd's start type is Manual, so it does not come back from a reboot",
  'never-returns': 'the host does not come back from a reboot',
  'feature-install-fails': 'installing a feature fails with 0x800f0831',
  'install-needs-reboot': 'installing a feature fails until an earlier pending reboot is done',
  'progress-access-denied': 'installing a feature fails with 0x5 unless progress is silenced',
  'disk-full': 'C: has 512 KiB free',
  antivirus: 'a scanner holds each new file for 1.5 s, so that it cannot be renamed or deleted',
  'corrupt-upload': 'one byte goes bad on disk in the first upload that is not a .ps1 or .json file',
  'corrupt-every-upload': 'the same, in every such upload',
  'premade-install-folder': 'an ordinary user made C:\\k and C:\\opt\\cni\\bin first and has full control',
  'junction-install-folder': "C:\\k is a junction into an ordinary user's profile",
  'lingering-process': "a stopped service's process holds its exe for 3 s more",
  'marked-for-deletion':
    'a deleted service stays marked for 3 s, and the first one created meets such a remnant',
  'service-dies': 'each added service crashes 1.5 s after it starts',
  'database-locked': 'the first two changes to services fail with 1055',
  'port-taken': "a svchost.exe is reported as listening on the kubelet's port",
  'server-2025': 'Server 2025, which has no wmic (from the start only)',
  'static-address':
    'the address is static. Except on Server 2022, it is lost with the adapter unless DeviceLessNicDisabled is set',
  'module-logging': "the Module Logging policy writes every cmdlet's parameters to an event log",
  'not-administrator': 'the login user is not an administrator',
  'constrained-language': 'PowerShell runs in Constrained Language Mode',
  'signed-scripts-only':
    'Group Policy sets the execution policy to AllSigned, which -ExecutionPolicy cannot lift',
  german: 'messages, group names, number formats and the code page are German',
  'long-host-name': 'the host name is longer than the 15 characters of COMPUTERNAME (from the start only)',
};

export const hostFaults: FaultDescription[] = Object.entries(summaries).map(([name, summary]) => ({
  name,
  summary,
}));

/** The faults that are on for one host. */
export class Faults extends EventEmitter<{ change: [name: string, on: boolean] }> {
  readonly #strikes = new Map<string, number>();

  constructor(names: readonly string[]) {
    super();
    for (const name of names) this.#strikes.set(name, 0);
  }

  get active(): string[] {
    return [...this.#strikes.keys()];
  }

  has(name: string): boolean {
    return this.#strikes.has(name);
  }

  /** True the first `limit` times that it is asked after the fault was turned on. */
  strikes(name: string, limit = 1): boolean {
    const count = this.#strikes.get(name);
    if (count === undefined || count >= limit) return false;
    this.#strikes.set(name, count + 1);
    return true;
  }

  set(name: string, on: boolean): void {
    if (on) this.#strikes.set(name, 0);
    else this.#strikes.delete(name);
    this.emit('change', name, on);
  }
}
