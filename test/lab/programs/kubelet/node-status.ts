// Registers the Node and keeps its status and lease current.
import type { Json } from '../../cluster/api-client.js';
import { messageOf, pause, persist } from '../runtime.js';
import type { Kubelet } from './context.js';
import { loadedPlugin, playNetworkPlugin, runtimeOf } from './pod-network.js';

const heartbeatMs = 10_000;
const leases = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';
const releases: Record<number, string> = { 17763: '2019', 20348: '2022', 26100: '2025' };

export function addresses({ process, settings }: Kubelet): { type: string; address: string }[] {
  // A kubelet refuses a node IP that none of the host's adapters has.
  if (settings.nodeIp && settings.nodeIp !== process.machine.address) return [];
  return [
    { type: 'InternalIP', address: process.machine.address },
    { type: 'Hostname', address: settings.nodeName },
  ];
}

function whyNotReady(kubelet: Kubelet): string | undefined {
  if (kubelet.broken === 'never-ready') return 'PLEG is not healthy: pleg has yet to be successful';
  if (!runtimeOf(kubelet)) return 'container runtime is down';
  if (loadedPlugin(kubelet)) return undefined;
  return (
    'container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady ' +
    'message:Network plugin returns error: cni plugin not initialized'
  );
}

function conditions(problem: string | undefined, previous: Json[] = []): Json[] {
  const now = new Date().toISOString().replace(/\.\d+/, '');
  return [
    ['MemoryPressure', 'False', 'KubeletHasSufficientMemory', 'kubelet has sufficient memory available'],
    ['DiskPressure', 'False', 'KubeletHasNoDiskPressure', 'kubelet has no disk pressure'],
    ['PIDPressure', 'False', 'KubeletHasSufficientPID', 'kubelet has sufficient PID available'],
    problem
      ? ['Ready', 'False', 'KubeletNotReady', problem]
      : ['Ready', 'True', 'KubeletReady', 'kubelet is posting ready status'],
  ].map(([type, status, reason, message]) => {
    const unchanged = previous.find((condition) => condition.type === type && condition.status === status);
    const lastTransitionTime = unchanged?.lastTransitionTime ?? now;
    return { type, status, reason, message, lastHeartbeatTime: now, lastTransitionTime };
  });
}

function nodeStatus(kubelet: Kubelet, problem: string | undefined, previous?: Json): Json {
  const { machine, version } = kubelet.process;
  const capacity = { cpu: '4', memory: '16776692Ki', pods: String(kubelet.settings.maxPods) };
  return {
    addresses: addresses(kubelet),
    capacity,
    allocatable: capacity,
    conditions: conditions(problem, previous?.conditions),
    daemonEndpoints: { kubeletEndpoint: { Port: 10250 } },
    nodeInfo: {
      // On Windows this is the host's name, not an id.
      machineID: machine.hostName,
      systemUUID: machine.systemUuid.toUpperCase(),
      bootID: String(machine.bootId),
      kernelVersion: `10.0.${machine.build}.1`,
      osImage: `Windows Server ${releases[machine.build]} Datacenter`,
      containerRuntimeVersion: `containerd://${runtimeOf(kubelet)?.version ?? 'Unknown'}`,
      kubeletVersion: version,
      operatingSystem: 'windows',
      architecture: 'amd64',
    },
  };
}

/** The labels and taints of the settings count only for a new Node, as with the real kubelet. */
export async function registerNode(kubelet: Kubelet): Promise<void> {
  const { process, settings, log } = kubelet;
  const { nodeName: name, nodeIp, externalCloud } = settings;
  if (addresses(kubelet).length === 0) {
    log(`failed to validate nodeIP: node IP: "${nodeIp}" not found in the host's network interfaces`, 'E');
  }
  const builtIn = {
    'kubernetes.io/hostname': name,
    'kubernetes.io/os': 'windows',
    'kubernetes.io/arch': 'amd64',
    'beta.kubernetes.io/os': 'windows',
    'beta.kubernetes.io/arch': 'amd64',
    'node.kubernetes.io/windows-build': `10.0.${process.machine.build}`,
  };
  const uninitialized = {
    key: 'node.cloudprovider.kubernetes.io/uninitialized',
    value: 'true',
    effect: 'NoSchedule',
  };
  const annotations = { 'volumes.kubernetes.io/controller-managed-attach-detach': 'true' };
  await persist('Unable to register node with API server', log, process.signal, async () => {
    const { status, body } = await kubelet.api.request('POST', '/api/v1/nodes', {
      metadata: { name, labels: { ...builtIn, ...settings.labels }, annotations },
      spec: { taints: [...settings.taints, ...(externalCloud ? [uninitialized] : [])] },
      status: nodeStatus(kubelet, whyNotReady(kubelet)),
    });
    if (status === 409)
      await kubelet.api.call('PATCH', `/api/v1/nodes/${name}`, { metadata: { labels: builtIn } });
    else if (status !== 201) throw new Error(body.message);
  });
  log(`"Successfully registered node" node="${name}"`);
}

async function renewLease({ api, settings }: Kubelet, uid: string): Promise<void> {
  const name = settings.nodeName;
  const renewTime = new Date().toISOString().replace('Z', '000Z');
  const lease = {
    metadata: { name, ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name, uid }] },
    spec: { holderIdentity: name, leaseDurationSeconds: 40, renewTime },
  };
  const { status } = await api.request('PATCH', `${leases}/${name}`, lease);
  if (status === 404) await api.call('POST', leases, lease);
}

/** A Node that is deleted stays so until the kubelet restarts. */
export async function reportStatus(kubelet: Kubelet, onChange: () => void): Promise<void> {
  const { process, settings, log } = kubelet;
  const path = `/api/v1/nodes/${settings.nodeName}`;
  let posted: string | undefined;
  let heartbeatDue = 0;
  while (!process.signal.aborted) {
    playNetworkPlugin(kubelet);
    const problem = whyNotReady(kubelet);
    const state = problem ?? 'kubelet is posting ready status';
    let delay = problem ? 250 : 1000;
    try {
      if (state !== posted || Date.now() >= heartbeatDue) {
        const { metadata, status } = await kubelet.api.call('GET', path);
        const ready = status.conditions?.find((condition: Json) => condition.type === 'Ready');
        // These three post nothing after a restart until something changes.
        const isSame =
          status.nodeInfo?.bootID === String(process.machine.bootId) &&
          status.nodeInfo.kubeletVersion === process.version;
        if (isSame && /^v1\.32\.[0-2]$/.test(process.version)) posted ??= ready?.message;
        if (state !== posted || state !== ready?.message) {
          const patch = { status: nodeStatus(kubelet, problem, status) };
          await kubelet.api.call('PATCH', `${path}/status`, patch, 'application/strategic-merge-patch+json');
          log(state, problem ? 'E' : 'I');
          posted = state;
          onChange();
        }
        await renewLease(kubelet, metadata.uid);
        heartbeatDue = Date.now() + heartbeatMs;
      }
    } catch (error) {
      if (process.signal.aborted) return;
      log(`"Error updating node status, will retry" err=${JSON.stringify(messageOf(error))}`, 'E');
      delay = 1000;
    }
    await pause(delay, process.signal);
  }
}
