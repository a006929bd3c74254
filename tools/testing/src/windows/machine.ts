import { Disk } from './disk.js';
import { Kubelet } from './kubelet.js';
import { Services } from './services.js';
import type { Surroundings } from './surroundings.js';

const shutdownDelayMs = 2000;
const bootMs = 30_000;

/** A connection, as the machine sees it. */
export interface Link {
  drop(): void;
  readonly leaseHasLapsed: boolean;
}

/** Stand-ins for the functions of winnode's scripts, by name. */
export type ScriptFunctions = Record<string, (args: never) => unknown>;

export interface MachineOptions {
  name: string;
  /** From 1, and different for each machine of a world. */
  number: number;
  /** How long PowerShell takes to start. */
  latencyMs?: number;
  hasContainers?: boolean;
}

/** One Windows machine. */
export class Machine {
  /** The computer's name, and the one that it takes at its next boot. */
  name: string;
  pendingName: string;
  readonly address: string;
  readonly uuid: string;
  readonly disk = new Disk();
  readonly kubelet: Kubelet;
  readonly services: Services;
  readonly startupTasks = new Map<string, object>();
  readonly task = { running: false };
  /** The connections that are logged in. */
  readonly links = new Set<Link>();
  containers: 'Available' | 'InstallPending' | 'Installed';
  boots = 1;
  power: 'on' | 'shutting down' | 'off' = 'on';
  leaseHolder: Link | undefined;
  #sshOutages = 0;
  readonly #locks = new Map<string, Promise<unknown>>();
  readonly #latencyMs: number;

  constructor(
    readonly world: Surroundings,
    { name, number, latencyMs = 0, hasContainers = true }: MachineOptions,
  ) {
    this.name = this.pendingName = name;
    // The range that is set aside for benchmarks, and has room for a large fleet. Nothing dials it.
    this.address = `198.18.${Math.floor((number - 1) / 250)}.${((number - 1) % 250) + 1}`;
    this.uuid = `00000000-0000-0000-0000-${String(number).padStart(12, '0')}`;
    this.containers = hasContainers ? 'Installed' : 'Available';
    this.kubelet = new Kubelet(this, world);
    this.services = new Services(this.disk, this.kubelet);
    this.#latencyMs = latencyMs;
  }

  get reachable(): boolean {
    return this.power !== 'off' && this.#sshOutages === 0;
  }

  /** Time that a script takes. A reboot ends the script. */
  async work(ms: number): Promise<void> {
    const { boots } = this;
    await this.world.pace.take(ms);
    if (this.boots !== boots) await new Promise(() => undefined);
  }

  /** It goes on whatever becomes of the caller. Calls that name one lock never overlap. */
  async run(action: () => unknown, lock: string | undefined): Promise<unknown> {
    await this.work(this.#latencyMs);
    if (!lock) return action();
    const result = (this.#locks.get(lock) ?? Promise.resolve()).then(action);
    this.#locks.set(
      lock,
      result.catch(() => undefined),
    );
    return result;
  }

  /** False if a shutdown is scheduled already. */
  scheduleReboot(): boolean {
    if (this.power !== 'on') return false;
    this.power = 'shutting down';
    void this.#reboot();
    return true;
  }

  /** SSH is lost, and the node works on. Outages may overlap, and each ends when its result is called. */
  loseSsh(): () => void {
    this.#sshOutages++;
    for (const link of this.links) link.drop();
    return () => void this.#sshOutages--;
  }

  async #reboot(): Promise<void> {
    await this.world.pace.take(shutdownDelayMs);
    this.power = 'off';
    this.boots++;
    this.task.running = false;
    this.#locks.clear();
    for (const link of this.links) link.drop();
    for (const name of this.services.keys()) this.services.stop(name);
    await this.world.pace.take(bootMs);
    this.power = 'on';
    this.name = this.pendingName;
    if (this.containers === 'InstallPending') this.containers = 'Installed';
    for (const name of this.services.keys()) this.services.start(name);
  }
}
