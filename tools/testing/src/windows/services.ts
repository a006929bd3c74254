import type { Disk } from './disk.js';
import type { Kubelet } from './kubelet.js';

export interface Service {
  running: boolean;
  commandLine: string;
  dependsOn: string[];
  description: string;
  /** The registry's FailureActions, as hex. */
  failureActions: string;
  ports: string[];
  // winnode's own notes in the service's key.
  files: string[];
  logFile: string;
  startedWith: string;
  stoppedDependents: string[];
}

/** The service control manager. Every service starts with Windows, and only the kubelet can fail to start. */
export class Services extends Map<string, Service> {
  constructor(
    private readonly disk: Disk,
    private readonly kubelet: Kubelet,
  ) {
    super();
  }

  isRunning(name: string): boolean {
    return this.get(name)?.running ?? false;
  }

  runningDependents(name: string): string[] {
    return [...this]
      .filter(([, { running, dependsOn }]) => running && dependsOn.includes(name))
      .map(([key]) => key);
  }

  /** Gives a Windows error number. */
  start(name: string): number {
    const service = this.get(name);
    if (!service) return 1060;
    if (service.running) return 0;
    if (service.dependsOn.some((other) => this.start(other) !== 0)) return 1068;
    if (!this.disk.has(service.commandLine.split(' ')[0]!.replaceAll('"', ''))) return 2;
    if (name === 'kubelet' && !this.kubelet.start(service.commandLine)) return 1067;
    service.running = true;
    return 0;
  }

  stop(name: string): void {
    const service = this.get(name);
    if (!service?.running) return;
    for (const dependent of this.runningDependents(name)) this.stop(dependent);
    service.running = false;
    if (name === 'kubelet') this.kubelet.stop();
  }
}
