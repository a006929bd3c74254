import { parse } from 'yaml';
import type { Stored } from '../cluster/objects.js';
import { readProgram, type Program } from '../payload.js';
import type { Disk } from './disk.js';
import type { Surroundings } from './surroundings.js';

const startUpMs = 2000;

interface Process {
  flag: (name: string) => string;
  config: string;
  program: Program;
  startedUp: boolean;
}

interface Computer {
  readonly name: string;
  readonly uuid: string;
  readonly address: string;
  readonly boots: number;
  readonly disk: Disk;
}

/** It reads its files as it starts, gets a certificate with a bootstrap token, registers and reports. */
export class Kubelet {
  /** As of its last start. */
  nodeName = '';
  #process: Process | undefined;
  #heartbeatS = 0;

  constructor(
    private readonly computer: Computer,
    private readonly world: Surroundings,
  ) {}

  get running(): boolean {
    return this.#process !== undefined;
  }

  /** Whether it can run pods, whatever its Node says at the moment. */
  get healthy(): boolean {
    return this.#process !== undefined && this.#process.startedUp && !this.#process.program.neverReady;
  }

  /** False if the program exits at once. */
  start(commandLine: string): boolean {
    const { disk } = this.computer;
    const flags = new Map(
      [...commandLine.matchAll(/ --([\w-]+)=?(\S*)/g)].map(([, name, value]) => [name, value]),
    );
    const flag = (name: string): string => flags.get(name) ?? '';
    const [program, config] = [readProgram(disk.read('C:\\k\\kubelet.exe')), disk.read(flag('config'))];
    if (!program || !config || this.world.refusedKubeletFlags?.some((name) => flags.has(name))) return false;
    if (!disk.has(flag('kubeconfig')) && !disk.has(flag('bootstrap-kubeconfig'))) return false;
    this.nodeName = flag('hostname-override');
    this.#process = { flag, config, program, startedUp: false };
    void this.#startUp(this.#process);
    return true;
  }

  stop(): void {
    this.#process = undefined;
    this.world.controllers.kubeletFellSilent(this.nodeName);
    this.world.onNodeChange();
  }

  async #startUp(process: Process): Promise<void> {
    const { world } = this;
    const bootstrapKubeconfig = this.computer.disk.read(process.flag('bootstrap-kubeconfig'));
    const token = /token"?:\s*"?([\w.]+)/.exec(bootstrapKubeconfig ?? '')?.[1];
    await world.pace.take(startUpMs);
    process.startedUp = true;
    world.onNodeChange();
    for (; this.#process === process; await world.pace.beforeRetry(startUpMs)) {
      if (!world.api.down && this.#authenticate(process, token)) return this.#report(process);
    }
  }

  #authenticate({ flag }: Process, token: string | undefined): boolean {
    const { disk } = this.computer;
    const certificatePath = `${flag('cert-dir')}\\kubelet-client-current.pem`;
    if (disk.has(flag('kubeconfig')) && disk.has(certificatePath)) return true;
    const certificate = this.world.controllers.issueCertificate(this.nodeName, token);
    if (!certificate) return false;
    disk.write(certificatePath, certificate);
    const { server, caData } = this.world.endpoint;
    disk.write(flag('kubeconfig'), `server: ${server}\ncertificate-authority-data: ${caData}\n`);
    return true;
  }

  /** Heartbeats have whole seconds, and no real kubelet restarts within one. */
  #nextHeartbeat(): string {
    this.#heartbeatS = Math.max(Math.floor(Date.now() / 1000), this.#heartbeatS + 1);
    return new Date(this.#heartbeatS * 1000).toISOString().replace('.000', '');
  }

  #registration({ flag, config }: Process): Stored {
    const given = [...flag('node-labels').matchAll(/([^,=]+)=([^,]*)/g)];
    return {
      metadata: {
        name: this.nodeName,
        labels: {
          'beta.kubernetes.io/arch': 'amd64',
          'beta.kubernetes.io/os': 'windows',
          'kubernetes.io/arch': 'amd64',
          'kubernetes.io/hostname': this.nodeName,
          'kubernetes.io/os': 'windows',
          'node.kubernetes.io/windows-build': '10.0.20348',
          ...Object.fromEntries(given.map(([, key = '', value = '']) => [key, value])),
        },
      },
      spec: { taints: (parse(config) as { registerWithTaints?: object[] }).registerWithTaints },
    };
  }

  #report(process: Process): void {
    const { name, uuid, address, boots } = this.computer;
    const readiness = process.program.neverReady
      ? { status: 'False', reason: 'KubeletNotReady', message: 'PLEG is not healthy' }
      : { status: 'True', reason: 'KubeletReady', message: 'kubelet is posting ready status' };
    const ready = { type: 'Ready', ...readiness, lastHeartbeatTime: this.#nextHeartbeat() };
    this.world.controllers.kubeletReported(this.nodeName, () => this.#registration(process), {
      addresses: [{ type: 'InternalIP', address: process.flag('node-ip') || address }],
      conditions: [ready],
      nodeInfo: {
        kubeletVersion: process.program.version,
        operatingSystem: 'windows',
        kernelVersion: '10.0.20348.1',
        machineID: name,
        systemUUID: uuid,
        bootID: String(boots),
      },
    });
  }
}
