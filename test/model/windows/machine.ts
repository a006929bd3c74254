import { pause } from '../pause.js';
import type { World } from '../world.js';
import { Disk } from './disk.js';
import { fileFunctions } from './file-functions.js';
import type { FakeHost } from './host.js';
import { Kubelet } from './kubelet.js';
import { serviceFunctions } from './service-functions.js';
import { Services } from './services.js';
import { featureFunctions, maintenanceFunctions, stateFunctions } from './system-functions.js';

const shutdownDelayMs = 2000;
const bootMs = 30_000;

/** One Windows machine. */
export class Machine {
  readonly address: string;
  readonly uuid: string;
  readonly disk = new Disk();
  readonly services = new Services(this);
  readonly kubelet = new Kubelet(this);
  readonly startupTasks = new Map<string, object>();
  readonly task = { running: false };
  /** The connections that are logged in. */
  readonly links = new Set<FakeHost>();
  containers: 'Available' | 'InstallPending' | 'Installed';
  boots = 1;
  power: 'on' | 'shutting down' | 'off' = 'on';
  leaseHolder: FakeHost | undefined;
  #sshOutages = 0;
  readonly #locks = new Map<string, Promise<unknown>>();
  readonly #functions: Record<string, (args: never) => unknown> = {
    ...fileFunctions(this.disk),
    ...serviceFunctions(this),
    ...stateFunctions(this),
    ...featureFunctions(this),
    ...maintenanceFunctions(this),
  };

  constructor(
    readonly world: World,
    readonly name: string,
    number: number,
    /** How long PowerShell takes to start. */
    readonly latencyMs: number,
  ) {
    this.address = `192.0.2.${number}`;
    this.uuid = `00000000-0000-0000-0000-${String(number).padStart(12, '0')}`;
    this.containers = number % 10 === 0 ? 'Available' : 'Installed';
  }

  get reachable(): boolean {
    return this.power !== 'off' && this.#sshOutages === 0;
  }

  /** Time that a script takes. A reboot ends the script. */
  async work(ms: number) {
    const { boots } = this;
    await pause(ms);
    if (this.boots !== boots) await new Promise(() => undefined);
  }

  /** It goes on whatever becomes of the caller. Calls that name one lock never overlap. */
  async run(name: string, args: object, lock: string | undefined): Promise<unknown> {
    const action = this.#functions[name] ?? this.world.fail(`The model has no PowerShell function ${name}.`);
    await this.work(this.latencyMs);
    if (!lock) return action(args as never);
    const result = (this.#locks.get(lock) ?? Promise.resolve()).then(() => action(args as never));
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

  /** SSH is lost, and the node works on. */
  async loseSsh(ms: number) {
    this.#sshOutages++;
    for (const link of this.links) link.drop();
    await pause(ms);
    this.#sshOutages--;
  }

  async #reboot() {
    await pause(shutdownDelayMs);
    this.power = 'off';
    this.boots++;
    this.task.running = false;
    this.#locks.clear();
    for (const link of this.links) link.drop();
    for (const name of this.services.keys()) this.services.stop(name);
    await pause(bootMs);
    this.power = 'on';
    if (this.containers === 'InstallPending') this.containers = 'Installed';
    for (const name of this.services.keys()) this.services.start(name);
  }
}
