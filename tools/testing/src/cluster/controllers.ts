import type { Pace } from '../pace.js';
import { apiError, type ApiServer } from './api-server.js';
import type { Kubeadm } from './kubeadm.js';
import { isReady, nodePath, type NodeStatus, type Stored } from './objects.js';

const nodeMonitorGraceMs = 40_000;
const podStopMs = 1000;
const pods = '/api/v1/namespaces/default/pods';

/** The control plane's own doings: it signs certificates, notices silent kubelets and keeps a pod on each node. */
export class Controllers {
  /** By node: a token for the silence that is being timed. */
  readonly #silences = new Map<string, object>();

  constructor(
    private readonly api: ApiServer,
    private readonly kubeadm: Kubeadm,
    private readonly pace: Pace,
    private readonly kubeletRuns: (nodeName: string | undefined) => boolean,
  ) {}

  issueCertificate(name: string, token: string | undefined): string | undefined {
    const [id, secret] = token?.split('.') ?? [];
    const stored = this.api.get(`/api/v1/namespaces/kube-system/secrets/bootstrap-token-${id}`);
    const isValid = stored && atob(stored.data?.['token-secret'] ?? '') === secret;
    return isValid ? this.kubeadm.nodeCertificate(name) : undefined;
  }

  kubeletReported(name: string, registration: () => Stored, status: NodeStatus): void {
    const { api } = this;
    this.#silences.delete(name);
    if (api.get(nodePath(name))) api.patch(nodePath(name), { status });
    else api.create('/api/v1/nodes', { ...registration(), status });
  }

  kubeletFellSilent(name: string): void {
    if (!this.#silences.has(name)) void this.#timeSilence(name);
  }

  nodeChanged(name: string): void {
    const { api } = this;
    const node = api.get(nodePath(name));
    if (!node) api.delete(`${pods}/${name}`);
    if (!isReady(node) || node?.spec?.unschedulable || api.get(`${pods}/${name}`)) return;
    api.create(pods, {
      metadata: { name, ownerReferences: [{ kind: 'ReplicaSet', controller: true }] },
      spec: { nodeName: name },
      status: { phase: 'Running' },
    });
  }

  evict(path: string, { dryRun }: { dryRun: boolean }): void {
    const pod = this.api.get(path);
    if (!pod) throw apiError('API_NOT_FOUND', `${path} was not found.`);
    if (dryRun || pod.metadata.deletionTimestamp) return;
    this.api.patch(path, { metadata: { deletionTimestamp: new Date().toISOString() } });
    void this.#stopPod(path, pod);
  }

  /** Only a running kubelet can confirm that a pod has stopped. */
  async #stopPod(path: string, { metadata, spec }: Stored): Promise<void> {
    const { api, pace } = this;
    const isThere = (): boolean => api.get(path)?.metadata.uid === metadata.uid;
    await pace.take(podStopMs);
    while (isThere() && (api.down || !this.kubeletRuns(spec?.nodeName)))
      await pace.beforeRetry(10 * podStopMs);
    if (isThere() && api.delete(path)) this.nodeChanged(spec?.nodeName ?? '');
  }

  async #timeSilence(name: string): Promise<void> {
    const { api, pace } = this;
    const silence = {};
    this.#silences.set(name, silence);
    await pace.take(nodeMonitorGraceMs);
    // A control plane that comes back gives every node its grace period anew.
    while (api.down || Date.now() - api.lastOutageEndedAt < nodeMonitorGraceMs)
      await pace.beforeRetry(nodeMonitorGraceMs);
    const node = api.get(nodePath(name));
    if (!node || this.#silences.get(name) !== silence) return;
    const conditions = node.status?.conditions?.map((condition) => ({
      ...condition,
      status: 'Unknown',
      reason: 'NodeStatusUnknown',
      message: 'Kubelet stopped posting node status.',
    }));
    api.patch(nodePath(name), { status: { conditions } });
  }
}
