// One Windows Server VM: its parts, its identity, and what happens to them at boot.
import { randomUUID } from 'node:crypto';
import { win32 } from 'node:path';
import type { MachineView, ProgramLoader } from '../contract.js';
import type { Faults } from '../faults.js';
import type { Journal } from '../journal.js';
import type { WorkerPool } from '../powershell/pool.js';
import type { FirewallRule } from '../standins/firewall.js';
import type { StandIns } from '../standins/types.js';
import type { Timings } from '../timings.js';
import { Acls, tokens } from './acls.js';
import { expandVariables, type Environment } from './command-line.js';
import { Drive, HOME, share } from './drive.js';
import { WindowsError } from './errors.js';
import { Features } from './features.js';
import { Power } from './power.js';
import { Processes, type BuiltInProgram } from './processes.js';
import { keys, Registry } from './registry.js';
import { sids } from './sddl.js';
import { Services } from './services.js';

export const SYSTEM32 = 'C:\\Windows\\System32';

export interface MachineOptions {
  readonly drive: string;
  readonly hostName: string;
  readonly address: string;
  readonly shell: 'cmd' | 'powershell';
  readonly timings: Timings;
  readonly faults: Faults;
  readonly journal: Journal;
  readonly workers: WorkerPool;
  readonly standIns: Required<StandIns>;
  readonly loadProgram: ProgramLoader;
  cutConnections(): void;
  onReachabilityChange(): void;
}

export class Machine implements MachineView {
  readonly machineId = randomUUID();
  readonly systemUuid = randomUUID().toUpperCase();
  readonly address: string;
  readonly build: number;
  readonly volatile = new Map<string, unknown>();
  readonly persistent = new Map<string, unknown>();
  readonly faults: Faults;
  readonly journal: Journal;
  readonly timings: Timings;
  readonly registry = new Registry();
  readonly acls: Acls;
  readonly drive: Drive;
  readonly power = new Power(this);
  readonly processes = new Processes(this);
  readonly services = new Services(this);
  readonly features = new Features(this);
  readonly firewall: FirewallRule[] = [];
  readonly hasRealShells: boolean = false;
  hostName: string;
  bootId = 0;
  addressLost = false;
  /** Machine-wide variables reach services only at a boot. */
  bootEnvironment: Environment = {};

  constructor(readonly options: MachineOptions) {
    ({
      address: this.address,
      faults: this.faults,
      journal: this.journal,
      timings: this.timings,
      hostName: this.hostName,
    } = options);
    this.build = this.faults.has('old-openssh') ? 17763 : this.faults.has('server-2025') ? 26100 : 20348;
    this.acls = new Acls(
      (path) => /^HKLM:/i.test(path) || this.drive.isFolder(`${path}\\`),
      () => (this.faults.has('not-administrator') ? tokens.limitedLogin : tokens.administrator),
    );
    this.drive = new Drive(options.drive, this.acls, this.faults);
  }

  get computerName(): string {
    return this.hostName.slice(0, 15).toUpperCase();
  }

  get german(): boolean {
    return this.faults.has('german');
  }

  get clockOffsetMs(): number {
    return this.faults.has('clock-skew') ? -20 * 60_000 : 0;
  }

  /** Of a process that the login user starts. */
  get environment(): Environment {
    const temp = `${HOME}\\AppData\\Local\\Temp`;
    const profile = {
      USERPROFILE: HOME,
      USERNAME: 'Administrator',
      LOCALAPPDATA: win32.dirname(temp),
      TEMP: temp,
      TMP: temp,
    };
    return { ...this.#systemEnvironment(), ...profile };
  }

  hasFault(name: string): boolean {
    return this.faults.has(name);
  }

  hasFeature(name: string): boolean {
    return this.features.state(name) === 'Installed';
  }

  localPath(windowsPath: string): string {
    return this.drive.localPath(windowsPath);
  }

  holdOpen(windowsPath: string, until: AbortSignal): void {
    if (until.aborted) return;
    const access = { read: false, write: true, share: share.read | share.write };
    const file = this.acls.impersonate(tokens.system, () => this.drive.open(windowsPath, 'Open', access));
    until.addEventListener('abort', () => file.close(), { once: true });
  }

  dropConnections(): void {
    const keepsStatic =
      this.build === 20348 ||
      this.registry.get(`${keys.services}\\hns\\State`, 'DeviceLessNicDisabled') === 1;
    this.addressLost ||=
      this.faults.has('address-lost') || (this.faults.has('static-address') && !keepsStatic);
    if (this.addressLost) this.options.onReachabilityChange();
    else this.options.cutConnections();
  }

  /** Call it before the first await of a stand-in, while the caller's token holds. */
  demandAdministrator(): void {
    if (!this.acls.token.includes(sids.BA)) throw new WindowsError(5);
  }

  builtIn(exe: string): BuiltInProgram | undefined {
    const wanted = exe.toLowerCase();
    return Object.entries(this.options.standIns.programs).find(
      ([name]) => win32.join(SYSTEM32, name).toLowerCase() === wanted,
    )?.[1];
  }

  async boot(): Promise<void> {
    const { registry, faults } = this;
    this.hostName = String(registry.get(keys.tcpip, 'NV Hostname'));
    registry.set(keys.tcpip, 'Hostname', this.hostName);
    registry.set(keys.activeComputerName, 'ComputerName', this.computerName);
    this.bootId++;
    registry.set(keys.prefetch, 'BootId', faults.has('missing-boot-id') ? undefined : this.bootId);
    registry.createKey(`${keys.currentVersion}\\Winlogon\\AutoLogonChecked`);
    if (!faults.has('pending-reboot'))
      registry.deleteValue(keys.sessionManager, 'PendingFileRenameOperations');
    this.bootEnvironment = this.#systemEnvironment();
    this.features.boot();
    await this.services.boot();
    this.options.onReachabilityChange();
    this.options.standIns.onBoot(this);
  }

  halt(): void {
    this.options.cutConnections();
    this.services.halt();
    this.options.onReachabilityChange();
    for (const process of this.processes.list()) process.kill();
    this.drive.closeAll();
    this.volatile.clear();
    this.registry.dropVolatileKeys();
  }

  #systemEnvironment(): Environment {
    const fixed = {
      SystemDrive: 'C:',
      SystemRoot: 'C:\\Windows',
      ProgramData: 'C:\\ProgramData',
      ProgramFiles: 'C:\\Program Files',
      COMPUTERNAME: this.computerName,
      USERDOMAIN: 'WORKGROUP',
      USERNAME: `${this.computerName}$`,
      USERPROFILE: `${SYSTEM32}\\config\\systemprofile`,
    };
    const stored = this.registry
      .values(keys.environment)
      .map(({ name, data }) => [name, expandVariables(String(data), fixed)]);
    return { ...fixed, ...Object.fromEntries(stored) };
  }
}
