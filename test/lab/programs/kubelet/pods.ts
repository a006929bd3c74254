// Follows the pods that are bound to this node.
import type { Json } from '../../cluster/api-client.js';
import { messageOf, pause, persist } from '../runtime.js';
import type { Kubelet } from './context.js';
import { playCalicoNode } from './pod-calico.js';
import { networkTrouble, runtimeOf } from './pod-network.js';
import { podStatus } from './pod-status.js';
import type { Trouble } from './pod-traffic.js';

const shutdownMs = 200;
/** A real container takes seconds to start, in which a network that is nearly there may still come. */
const startUpMs = 4000;

function summary({ phase, conditions = [], containerStatuses = [] }: Json): string {
  const ready = conditions.find((condition: Json) => condition.type === 'Ready')?.status;
  return JSON.stringify([
    phase,
    ready,
    containerStatuses.map((status: Json) => status.state.waiting?.reason),
  ]);
}

export class Pods {
  private readonly known = new Map<string, Json>();
  private readonly busy = new Set<string>();
  private readonly troubledSince = new Map<string, number>();
  private readonly handlers = new Map<string, string>();

  constructor(private readonly kubelet: Kubelet) {}

  async follow(): Promise<void> {
    const { process, settings, log } = this.kubelet;
    const path = `/api/v1/pods?fieldSelector=spec.nodeName%3D${settings.nodeName}`;
    while (!process.signal.aborted) {
      await persist('Failed to watch pods', log, process.signal, () => {
        this.known.clear();
        return this.kubelet.api.watch(path, (type, pod) => {
          if (type === 'DELETED') return void this.known.delete(pod.metadata.uid);
          this.known.set(pod.metadata.uid, pod);
          void this.sync(pod.metadata.uid);
        });
      });
    }
  }

  /** Runs Calico's pod, and tries waiting pods again as the network comes up. */
  async followNetwork(): Promise<void> {
    const { kubelet } = this;
    const { process, wire, log } = kubelet;
    while (wire && !process.signal.aborted) {
      if (wire.cni === 'calico' && runtimeOf(kubelet))
        await playCalicoNode(kubelet, wire, [...this.known.values()]).catch(
          (error: unknown) => process.signal.aborted || log(messageOf(error), 'E'),
        );
      this.syncAll();
      await pause(250, process.signal);
    }
  }

  syncAll(): void {
    for (const uid of this.known.keys()) void this.sync(uid);
  }

  /** Works on one pod until it has acted on the newest copy. */
  private async sync(uid: string): Promise<void> {
    if (this.busy.has(uid)) return;
    this.busy.add(uid);
    const { process, log } = this.kubelet;
    for (let done: Json; this.known.has(uid) && this.known.get(uid) !== done && !process.signal.aborted;) {
      const pod = this.known.get(uid);
      try {
        await this.act(pod);
        done = pod;
      } catch (error) {
        if (!process.signal.aborted) log(`"Error syncing pod" err=${JSON.stringify(messageOf(error))}`, 'E');
        await pause(1000, process.signal);
      }
    }
    this.busy.delete(uid);
  }

  private async handlerOf({ metadata: { uid }, spec }: Json): Promise<string | undefined> {
    if (spec.runtimeClassName && !this.handlers.has(uid)) {
      const path = `/apis/node.k8s.io/v1/runtimeclasses/${spec.runtimeClassName}`;
      this.handlers.set(uid, (await this.kubelet.api.call('GET', path)).handler);
    }
    return this.handlers.get(uid);
  }

  private troubleOf({ metadata: { uid }, spec, status }: Json): Trouble | undefined {
    if (spec.hostNetwork || status.phase !== 'Pending') return undefined;
    const trouble = networkTrouble(this.kubelet, [...this.known.values()]);
    if (!trouble || trouble.breaks === 'sandbox' || spec.restartPolicy !== 'Never') return trouble;
    const since = this.troubledSince.get(uid) ?? Date.now();
    this.troubledSince.set(uid, since);
    return Date.now() - since < startUpMs ? { ...trouble, breaks: 'sandbox' } : trouble;
  }

  private async act(pod: Json): Promise<void> {
    const { namespace, name, uid, deletionTimestamp, deletionGracePeriodSeconds } = pod.metadata;
    const path = `/api/v1/namespaces/${namespace}/pods/${name}`;
    if (deletionTimestamp) {
      // With no grace period left, only a finalizer is keeping the pod.
      if (deletionGracePeriodSeconds === 0) return;
      await pause(shutdownMs, this.kubelet.process.signal);
      await this.kubelet.api.call('DELETE', path, { gracePeriodSeconds: 0, preconditions: { uid } });
      return;
    }
    if (/Succeeded|Failed/.test(pod.status.phase)) return;
    const handler = await this.handlerOf(pod);
    const trouble = this.troubleOf(pod);
    const status = podStatus(this.kubelet, pod, { handler, trouble });
    // Containers that run already do not need the network plugin or a registry again.
    if (pod.status.phase === 'Running' && status.phase === 'Pending') return;
    if (summary(status) === summary(pod.status)) return;
    // A real pod cannot tell why its packets are lost, so only the log does.
    if (trouble) this.kubelet.log(`"Pod has no network" pod="${name}" cause="${trouble.cause}"`, 'E');
    await this.kubelet.api.call('PATCH', `${path}/status`, { status });
  }
}
