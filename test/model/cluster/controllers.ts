import { pause } from '../pause.js';
import type { World } from '../world.js';
import { apiError, type Stored } from './api-server.js';
import { nodeCertificate } from './kubeadm.js';

const nodeMonitorGraceMs = 40_000;
const podStopMs = 1000;
const pods = '/api/v1/namespaces/default/pods';

export const nodePath = (name: string) => `/api/v1/nodes/${name}`;
export const isReady = (node: Stored | undefined) => node?.status.conditions[0].status === 'True';

/** The control plane's own doings: it signs certificates, notices silent kubelets and keeps a pod on each node. */
export class Controllers {
  /** By node: a token for the silence that is being timed. */
  readonly #silences = new Map<string, object>();

  constructor(private readonly world: World) {}

  issueCertificate(name: string, token: string | undefined): string | undefined {
    const [id, secret] = token?.split('.') ?? [];
    const stored = this.world.api.get(`/api/v1/namespaces/kube-system/secrets/bootstrap-token-${id}`);
    return stored && atob(stored.data['token-secret']) === secret ? nodeCertificate(name) : undefined;
  }

  kubeletReported(name: string, registration: () => Stored, status: Stored) {
    const { api } = this.world;
    this.#silences.delete(name);
    if (api.get(nodePath(name))) api.patch(nodePath(name), { status });
    else api.create('/api/v1/nodes', { ...registration(), status });
  }

  kubeletFellSilent(name: string) {
    if (!this.#silences.has(name)) void this.#timeSilence(name);
  }

  nodeChanged(name: string) {
    const { api } = this.world;
    const node = api.get(nodePath(name));
    if (!node) api.delete(`${pods}/${name}`);
    if (!isReady(node) || node!.spec.unschedulable || api.get(`${pods}/${name}`)) return;
    api.create(pods, {
      metadata: { name, namespace: 'default', ownerReferences: [{ kind: 'ReplicaSet', controller: true }] },
      spec: { nodeName: name },
      status: { phase: 'Running' },
    });
  }

  evict(path: string) {
    const pod = this.world.api.get(path);
    if (!pod) throw apiError('API_NOT_FOUND', `${path} was not found.`);
    if (pod.metadata.deletionTimestamp) return;
    this.world.api.patch(path, { metadata: { deletionTimestamp: new Date().toISOString() } });
    void this.#stopPod(path, pod);
  }

  /** Only a running kubelet can confirm that a pod has stopped. */
  async #stopPod(path: string, { metadata, spec }: Stored) {
    const { api } = this.world;
    const { kubelet } = this.world.machine(spec.nodeName);
    await pause(podStopMs);
    while (api.get(path)?.metadata.uid === metadata.uid) {
      if (api.down || !kubelet.running) await pause(10 * podStopMs);
      else if (api.delete(path)) this.nodeChanged(spec.nodeName);
    }
  }

  async #timeSilence(name: string) {
    const { api } = this.world;
    const silence = {};
    this.#silences.set(name, silence);
    // A control plane that comes back gives every node its grace period anew.
    do await pause(nodeMonitorGraceMs);
    while (api.down || Date.now() - api.lastOutageEndedAt < nodeMonitorGraceMs);
    const node = api.get(nodePath(name));
    if (!node || this.#silences.get(name) !== silence) return;
    const unknown = {
      status: 'Unknown',
      reason: 'NodeStatusUnknown',
      message: 'Kubelet stopped posting node status.',
    };
    api.patch(nodePath(name), { status: { conditions: [{ ...node.status.conditions[0], ...unknown }] } });
  }
}
