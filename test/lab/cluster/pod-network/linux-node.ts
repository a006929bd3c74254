// The cluster's one Linux node. The real DaemonSet controller rolls pods out to it, and this plays its kubelet.
import type { Json } from '../api-client.js';
import { every, onChange, timestamp, type Control } from './control.js';

export const linuxNode = { name: 'control-plane', address: '192.0.2.1' };

/** Starts a pod, and gives the reason if it crashes. */
export type StartPod = (pod: Json) => Promise<string | undefined>;

const { name, address } = linuxNode;
const podsHere = `/api/v1/pods?fieldSelector=spec.nodeName%3D${name}`;
const leases = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';
const renewal = (): object => ({ renewTime: new Date().toISOString().replace('Z', '000Z') });

export async function registerLinuxNode({ api }: Control, version: string): Promise<void> {
  const role = 'node-role.kubernetes.io/control-plane';
  const labels = {
    'kubernetes.io/hostname': name,
    'kubernetes.io/os': 'linux',
    'kubernetes.io/arch': 'amd64',
  };
  const capacity = { cpu: '4', memory: '8Gi', pods: '110' };
  const times = { lastHeartbeatTime: timestamp(), lastTransitionTime: timestamp() };
  await api.call('POST', '/api/v1/nodes', {
    metadata: { name, labels: { ...labels, [role]: '' } },
    spec: { taints: [{ key: role, effect: 'NoSchedule' }] },
    status: {
      addresses: [
        { type: 'InternalIP', address },
        { type: 'Hostname', address: name },
      ],
      capacity,
      allocatable: capacity,
      conditions: [{ type: 'Ready', status: 'True', reason: 'KubeletReady', ...times }],
      nodeInfo: { kubeletVersion: version, operatingSystem: 'linux', architecture: 'amd64' },
    },
  });
  // Once the node controller has seen a Lease with no renewal, it takes no later one for newer.
  await api.call('POST', leases, { metadata: { name }, spec: { holderIdentity: name, ...renewal() } });
}

function podStatus(pod: Json, crash: string | undefined): object {
  const ready = crash === undefined;
  const state = ready
    ? { running: { startedAt: timestamp() } }
    : { waiting: { reason: 'CrashLoopBackOff', message: crash } };
  return {
    phase: 'Running',
    hostIP: address,
    conditions: [{ type: 'Ready', status: ready ? 'True' : 'False', lastTransitionTime: timestamp() }],
    containerStatuses: pod.spec.containers.map(({ name, image }: Json) => ({
      name,
      image,
      imageID: '',
      restartCount: ready ? 0 : 1,
      ready,
      state,
    })),
  };
}

async function syncPod({ api }: Control, pod: Json, start: StartPod): Promise<unknown> {
  const path = `/api/v1/namespaces/${pod.metadata.namespace}/pods/${pod.metadata.name}`;
  if (pod.metadata.deletionTimestamp) return api.call('DELETE', path, { gracePeriodSeconds: 0 });
  const [before] = pod.status.containerStatuses ?? [];
  if (before?.ready || pod.status.phase === 'Failed') return;
  if (pod.spec.os?.name === 'windows')
    return api.call('PATCH', `${path}/status`, { status: { phase: 'Failed', reason: 'PodOSNotSupported' } });
  const crash = await start(pod);
  if (before && before.state.waiting?.message === crash) return;
  return api.call('PATCH', `${path}/status`, { status: podStatus(pod, crash) });
}

/** A pod that crashes is started again when a ConfigMap changes. One that runs is left alone. */
export async function runLinuxNode(control: Control, start: StartPod): Promise<void> {
  const { api, wire } = control;
  const renewLease = (): Promise<unknown> => api.call('PATCH', `${leases}/${name}`, { spec: renewal() });
  await Promise.all([
    every(5000, control, renewLease),
    onChange(control, [podsHere, '/api/v1/nodes', '/api/v1/configmaps'], 300, async () => {
      wire.nodes = (await api.call('GET', '/api/v1/nodes')).items;
      for (const pod of (await api.call('GET', podsHere)).items) await syncPod(control, pod, start);
    }),
  ]);
}
