// Follows the pods that are bound to this node.
import type { Json } from '../../cluster/api-client.js';
import { messageOf, pause, persist } from '../runtime.js';
import type { Kubelet } from './context.js';
import { podStatus } from './pod-status.js';

const shutdownMs = 200;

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

  private async handlerOf({ spec: { runtimeClassName: name } }: Json): Promise<string | undefined> {
    return (
      name && (await this.kubelet.api.call('GET', `/apis/node.k8s.io/v1/runtimeclasses/${name}`)).handler
    );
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
    const status = podStatus(this.kubelet, pod, await this.handlerOf(pod));
    // Containers that run already do not need the network plugin or a registry again.
    if (pod.status.phase === 'Running' && status.phase === 'Pending') return;
    if (summary(status) !== summary(pod.status))
      await this.kubelet.api.call('PATCH', `${path}/status`, { status });
  }
}
