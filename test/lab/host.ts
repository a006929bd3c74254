// One lab host: an SSH front, a Windows machine behind it, and a test's handles on both.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Faults } from './faults.js';
import { Journal, type JournalEntry } from './journal.js';
import type { WorkerPool } from './powershell/pool.js';
import { loadProgram } from './programs/index.js';
import { snapshotOf, type HostSnapshot } from './snapshot.js';
import type { Interceptor } from './ssh/guest.js';
import type { Link } from './ssh/link.js';
import { Sshd, type Reachability } from './ssh/sshd.js';
import type { FirewallRule } from './standins/firewall.js';
import { standIns } from './standins/index.js';
import { placeOwnersKey } from './standins/openssh.js';
import { runSc } from './standins/sc.js';
import type { Timings } from './timings.js';
import { tokens, type Acls } from './windows/acls.js';
import { share } from './windows/drive.js';
import type { Features } from './windows/features.js';
import { guestOf } from './windows/guest.js';
import { applyFault, installWindows } from './windows/install.js';
import type { Machine, MachineOptions } from './windows/machine.js';
import type { ProgramResult } from './windows/processes.js';
import type { Registry } from './windows/registry.js';
import type { Service } from './windows/service-record.js';

export const USER = 'Administrator';

export interface HostOptions {
  readonly dir: string;
  readonly index: number;
  readonly shell: 'cmd' | 'powershell';
  readonly timings: Timings;
  readonly faults: readonly string[];
  readonly link: Link;
  readonly workers: WorkerPool;
  readonly hostKey: Buffer;
  readonly authorizedKey: Buffer;
  readonly identity: string;
  readonly knownHosts: string;
  checkFault(name: string): void;
  newMachine(options: MachineOptions): Machine;
}

export class LabHost {
  readonly nodeName: string;
  readonly address: string;
  readonly drive: string;
  readonly journal: string;
  /** What its closed connections carried in both directions. It is also in `link-bytes`, beside the journal. */
  linkBytes = 0;
  machine: Machine;
  readonly #faults: Faults;
  readonly #journal: Journal;
  readonly #sshd: Sshd;
  #online = true;

  readonly services = {
    get: (name: string): Service | undefined => this.machine.services.get(name),
    list: (): Service[] => this.machine.services.list(),
    /** As SYSTEM, and with no journal entry. */
    sc: (...args: string[]): ReturnType<typeof runSc> =>
      this.acls.impersonate(tokens.system, () => runSc(this.machine, args)),
    kill: (name: string): void => this.machine.processes.get(this.machine.services.open(name).pid)?.kill(),
  };
  readonly firewall = { list: (): FirewallRule[] => this.machine.firewall };

  constructor(private readonly options: HostOptions) {
    const number = options.index + 1;
    this.#faults = new Faults(options.faults);
    this.nodeName = `${this.#faults.has('long-host-name') ? 'windows-worker-node' : 'win-lab'}-${number}`;
    this.address = `192.0.2.${number + 9}`;
    const folder = join(options.dir, this.nodeName);
    mkdirSync(folder, { recursive: true });
    this.drive = join(folder, 'c');
    this.journal = join(folder, 'journal.jsonl');
    this.#journal = new Journal(this.journal);
    this.#sshd = new Sshd({
      ...options,
      user: USER,
      faults: this.#faults,
      journal: this.#journal,
      guest: () => guestOf(this.machine),
      onClosed: (bytes) => {
        this.linkBytes += bytes;
        if (existsSync(folder)) writeFileSync(join(folder, 'link-bytes'), `${this.linkBytes}\n`);
      },
    });
    this.machine = this.#newMachine();
    this.#faults.on('change', (name, on) => applyFault(this.machine, name, on));
  }

  get port(): number {
    return this.#sshd.port;
  }

  get target(): string {
    return `${USER}@127.0.0.1:${this.port}`;
  }

  get login(): { target: string; identity: string; knownHosts: string } {
    return { target: this.target, identity: this.options.identity, knownHosts: this.options.knownHosts };
  }

  /** Everything that has crossed the link towards this host, SSH's own bytes included. */
  get bytesReceived(): number {
    return this.#sshd.bytesReceived;
  }

  get openConnections(): number {
    return this.#sshd.openConnections;
  }

  get registry(): Registry {
    return this.machine.registry;
  }

  get acls(): Acls {
    return this.machine.acls;
  }

  get features(): Features {
    return this.machine.features;
  }

  async start(): Promise<void> {
    await this.#sshd.start();
    await this.#firstBoot();
  }

  async stop(): Promise<void> {
    this.machine.power.off();
    await this.setOnline(false);
  }

  entries(event?: JournalEntry['event']): JournalEntry[] {
    return this.#journal.entries.filter((entry) => !event || entry.event === event);
  }

  localPath(windowsPath: string): string {
    return this.machine.localPath(windowsPath);
  }

  /** Turning a fault on again re-arms one that strikes once. */
  setFault(name: string, on = true): void {
    this.options.checkFault(name);
    this.#faults.set(name, on);
  }

  setFreeSpace(bytes: number | undefined): void {
    this.machine.drive.limitFreeSpace(bytes);
  }

  /** Runs PowerShell as an administrator, with no SSH and no `exec` entry in the journal. */
  run(script: string): Promise<ProgramResult> {
    const line = `-OutputFormat Text -EncodedCommand ${Buffer.from(script, 'utf16le').toString('base64')}`;
    return this.machine.processes.run({ exe: 'powershell.exe', line, token: tokens.administrator });
  }

  /** Opens a file unshared, as another program might. Call the result to let go. */
  holdFile(path: string): () => void {
    const options = { read: true, write: false, share: share.none };
    return this.acls.impersonate(tokens.system, () => this.machine.drive.open(path, 'OpenOrCreate', options))
      .close;
  }

  /** Kills each process of a program such as `flanneld`, and throws if there is none. */
  crash(program: string): void {
    const exe = `\\${program}.exe`.toLowerCase();
    const victims = this.machine.processes
      .list()
      .filter((process) => process.exe.toLowerCase().endsWith(exe));
    if (victims.length === 0) throw new Error(`${program} is not running on ${this.nodeName}.`);
    for (const process of victims) process.kill();
  }

  /** Cuts everything at once, and resolves when the host is up again. */
  reboot(): Promise<void> {
    return this.machine.power.rebootNow();
  }

  dropConnections(): void {
    this.#sshd.dropConnections();
  }

  /** An offline host goes on running, and refuses connections. */
  setOnline(online: boolean): Promise<void> {
    this.#online = online;
    if (!online) this.dropConnections();
    return this.#updateReachability();
  }

  /** A fresh VM with a new machine id, and the same name, target, host key and faults. */
  async rebuild(): Promise<void> {
    this.machine.power.off();
    this.machine = this.#newMachine();
    await this.#firstBoot();
  }

  snapshot(): HostSnapshot {
    return snapshotOf(this.machine);
  }

  intercept(hook: Interceptor | undefined): void {
    this.#sshd.interceptor = hook;
  }

  #newMachine(): Machine {
    return this.options.newMachine({
      ...this.options,
      drive: this.drive,
      hostName: this.nodeName.toUpperCase(),
      address: this.address,
      faults: this.#faults,
      journal: this.#journal,
      standIns,
      loadProgram,
      cutConnections: () => this.dropConnections(),
      onReachabilityChange: () => void this.#updateReachability(),
    });
  }

  async #firstBoot(): Promise<void> {
    installWindows(this.machine);
    await this.machine.power.boot();
    placeOwnersKey(this.machine, this.options.authorizedKey);
    for (const name of this.#faults.active) applyFault(this.machine, name, true);
    await this.#updateReachability();
  }

  #updateReachability(): Promise<void> {
    return this.#sshd.setReachability(this.#reachability);
  }

  get #reachability(): Reachability {
    const { power, services, addressLost } = this.machine;
    if (!this.#online) return 'refusing';
    if (addressLost) return 'silent';
    if (services.get('sshd')?.state === 'Running') return 'serving';
    return power.state === 'down' || services.get('sshd')?.start === 'auto' ? 'resetting' : 'refusing';
  }
}
