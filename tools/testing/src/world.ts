import { ApiServer } from './cluster/api-server.js';
import { Controllers } from './cluster/controllers.js';
import { defaultVersion, Kubeadm, server } from './cluster/kubeadm.js';
import { nodePath } from './cluster/objects.js';
import { instantPace, type Pace } from './pace.js';
import type { Machine } from './windows/machine.js';
import type { Surroundings } from './windows/surroundings.js';

/** A kubeadm cluster and the machines around it. */
export class World implements Surroundings {
  readonly api = new ApiServer((path) => this.#objectChanged(path));
  readonly machines = new Map<string, Machine>();
  readonly pace: Pace;
  readonly kubeadm: Kubeadm;
  readonly controllers: Controllers;
  readonly endpoint: Surroundings['endpoint'];
  /** The first thing that it was asked for and lacks. */
  failure: Error | undefined;
  readonly #awaitingChange: (() => void)[] = [];

  constructor({ version = defaultVersion, pace }: { version?: string; pace?: Pace } = {}) {
    this.pace = pace ?? instantPace(() => this.nextChange());
    this.kubeadm = new Kubeadm(version);
    this.endpoint = { server, caData: this.kubeadm.caData };
    this.controllers = new Controllers(this.api, this.kubeadm, this.pace, (nodeName) =>
      [...this.machines.values()].some(({ kubelet }) => kubelet.running && kubelet.nodeName === nodeName),
    );
    for (const each of this.kubeadm.configMaps())
      this.api.create(`/api/v1/namespaces/${each.metadata.namespace}/configmaps`, each);
    for (const each of this.kubeadm.daemonSets())
      this.api.create('/apis/apps/v1/namespaces/kube-system/daemonsets', each);
  }

  /** By its name or address, with or without a user and a port. */
  machine(target: string): Machine {
    const name = target.replace(/^.*@|:\d+$/g, '');
    return (
      this.machines.get(name) ??
      [...this.machines.values()].find(({ address }) => address === name) ??
      this.fail(`The test cluster has no host ${name}. Add it with addHost('${name}').`)
    );
  }

  /** Settles when any object changes, a kubelet reports, or an outage begins or ends. */
  nextChange(): Promise<void> {
    return new Promise((resolve) => this.#awaitingChange.push(resolve));
  }

  announceChange(): void {
    for (const resolve of this.#awaitingChange.splice(0)) resolve();
  }

  /** winnode may catch what is thrown, so the failure is kept too. */
  fail(message: string): never {
    const error = new Error(message);
    this.failure ??= error;
    throw error;
  }

  unsupported(what: string): never {
    return this.fail(`winnode/testing does not simulate ${what}.`);
  }

  /** Called whenever a Node changes, and whenever a kubelet stops or has started. */
  onNodeChange(): void {}

  #objectChanged(path: string): void {
    this.announceChange();
    if (!path.startsWith(nodePath(''))) return;
    this.controllers.nodeChanged(path.slice(nodePath('').length));
    this.onNodeChange();
  }
}
