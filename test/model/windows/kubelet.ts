import { parse } from 'yaml';
import { pause } from '../pause.js';
import type { Machine } from './machine.js';

const knownFlags = new Set([
  ...[
    'config',
    'bootstrap-kubeconfig',
    'kubeconfig',
    'cert-dir',
    'hostname-override',
    'node-ip',
    'node-labels',
  ],
  ...['v', 'windows-service', 'windows-priorityclass'],
]);
const startUpMs = 2000;

interface Process {
  flags: Record<string, string>;
  config: string;
  /** What kubelet.exe holds in the model's payloads. */
  program: { version: string; neverReady?: boolean };
  startedUp: boolean;
}

/** It reads its files as it starts, gets a certificate with a bootstrap token, registers and reports. */
export class Kubelet {
  #process: Process | undefined;

  constructor(private readonly machine: Machine) {}

  get running(): boolean {
    return this.#process !== undefined;
  }

  /** Whether it can run pods, whatever its Node says at the moment. */
  get healthy(): boolean {
    return this.#process !== undefined && this.#process.startedUp && !this.#process.program.neverReady;
  }

  /** False if the program exits at once. */
  start(commandLine: string): boolean {
    const { disk } = this.machine;
    const given = [...commandLine.matchAll(/ --([\w-]+)=?(\S*)/g)];
    const flags = Object.fromEntries(given.map(([, name, value]) => [name, value]));
    const [program, config] = [disk.read('C:\\k\\kubelet.exe'), disk.read(flags.config)];
    if (!program || !config || given.some(([, name]) => !knownFlags.has(name))) return false;
    if (!disk.has(flags.kubeconfig) && !disk.has(flags['bootstrap-kubeconfig'])) return false;
    this.#process = { flags, config, program: JSON.parse(program), startedUp: false };
    void this.#startUp(this.#process);
    return true;
  }

  stop() {
    this.#process = undefined;
    this.machine.world.controllers.kubeletFellSilent(this.machine.name);
    this.machine.world.check();
  }

  async #startUp(process: Process) {
    const { world, disk } = this.machine;
    const token = /token"?:\s*"?([\w.]+)/.exec(disk.read(process.flags['bootstrap-kubeconfig']) ?? '')?.[1];
    await pause(startUpMs);
    process.startedUp = true;
    world.check();
    for (; this.#process === process; await pause(startUpMs)) {
      if (!world.api.down && this.#authenticate(process, token)) return this.#report(process);
    }
  }

  #authenticate({ flags }: Process, token: string | undefined): boolean {
    const { world, disk } = this.machine;
    const certificatePath = `${flags['cert-dir']}\\kubelet-client-current.pem`;
    if (disk.has(flags.kubeconfig) && disk.has(certificatePath)) return true;
    const certificate = world.controllers.issueCertificate(flags['hostname-override'], token);
    if (!certificate) return false;
    disk.write(certificatePath, certificate);
    const { server, caData } = world.endpoint;
    disk.write(flags.kubeconfig, `server: ${server}\ncertificate-authority-data: ${caData}\n`);
    return true;
  }

  #report({ flags, config, program }: Process) {
    const { world, name, uuid, address, boots } = this.machine;
    const labels = (flags['node-labels'] ?? '').split(',').filter(Boolean);
    const readiness = program.neverReady
      ? { status: 'False', reason: 'KubeletNotReady', message: 'PLEG is not healthy' }
      : { status: 'True', reason: 'KubeletReady', message: 'kubelet is posting ready status' };
    const lastHeartbeatTime = new Date().toISOString().replace(/\.\d+/, '');
    const registration = () => ({
      metadata: {
        name: flags['hostname-override'],
        labels: {
          'kubernetes.io/os': 'windows',
          ...Object.fromEntries(labels.map((pair) => pair.split('='))),
        },
      },
      spec: { taints: parse(config).registerWithTaints },
    });
    world.controllers.kubeletReported(flags['hostname-override'], registration, {
      addresses: [{ type: 'InternalIP', address }],
      conditions: [{ type: 'Ready', ...readiness, lastHeartbeatTime }],
      nodeInfo: {
        kubeletVersion: program.version,
        operatingSystem: 'windows',
        kernelVersion: '10.0.20348.1',
        machineID: name,
        systemUUID: uuid,
        bootID: String(boots),
      },
    });
  }
}
