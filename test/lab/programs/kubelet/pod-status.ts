// What becomes of a pod on this node. No container runs: the outcome follows from the state of the machine.
import type { Json } from '../../cluster/api-client.js';
import { imagesIn } from '../images.js';
import { routesServices } from '../kube-proxy.js';
import type { Kubelet } from './context.js';
import { isCalicoNode, isUp } from './pod-calico.js';
import { loadedPlugin, runtimeOf } from './pod-network.js';
import type { Trouble } from './pod-traffic.js';

interface Circumstances {
  /** The runtime that the pod's RuntimeClass names. */
  handler: string | undefined;
  trouble: Trouble | undefined;
}

interface Waiting {
  reason: string;
  message?: string;
}

/** A process-isolated container needs its host's build, except that Server 2025 also runs 2022's images. */
const tagsByBuild: Record<number, string[]> = {
  17763: ['1809', 'ltsc2019'],
  20348: ['ltsc2022'],
  26100: ['ltsc2022', 'ltsc2025'],
};

function canGet({ process }: Kubelet, image: string): boolean {
  return !process.machine.hasFault('image-pull-fails') || image in imagesIn(process.machine, 'k8s.io');
}

function whyWaiting(
  kubelet: Kubelet,
  pod: Json,
  image: string,
  { handler, trouble }: Circumstances,
): Waiting | undefined {
  const { process, settings, drive, broken } = kubelet;
  const runtime = runtimeOf(kubelet);
  const lacksResolvConf = !['', 'Host'].includes(settings.resolvConf) && !drive.isFile(settings.resolvConf);
  const lacksNetwork = !pod.spec.hostNetwork && (!loadedPlugin(kubelet) || trouble?.breaks === 'sandbox');
  if (!runtime || broken || lacksNetwork || lacksResolvConf || !canGet(kubelet, runtime.sandboxImage)) {
    return { reason: 'ContainerCreating' };
  }
  if (handler && !runtime.handlers.includes(handler)) return { reason: 'ContainerCreating' };
  const failure = (cause: string): Waiting => ({
    reason: 'ErrImagePull',
    message: `failed to pull and unpack image "${image}": ${cause}`,
  });
  if (!canGet(kubelet, image))
    return failure('failed to resolve reference: failed to do request: i/o timeout');
  const release = /:.*\b(1809|ltsc20\d\d)\b/.exec(image)?.[1];
  const fits = !release || tagsByBuild[process.machine.build]?.includes(release);
  return fits ? undefined : failure('no match for platform in manifest: not found');
}

function whyFailing(
  { process: { machine }, settings, isOpenShift }: Kubelet,
  trouble?: Trouble,
): string | undefined {
  if (
    machine.hasFault('broken-cluster-dns') ||
    settings.clusterDns.length === 0 ||
    trouble?.breaks === 'dns'
  ) {
    return 'DNS request timed out: cannot resolve kubernetes.default.svc.cluster.local';
  }
  if (machine.hasFault('broken-cluster-ip') || (isOpenShift && !routesServices(machine)) || trouble) {
    return 'Failed to connect to the ClusterIP of kubernetes.default on port 443: timed out';
  }
  return undefined;
}

export function podStatus(kubelet: Kubelet, pod: Json, circumstances: Circumstances): Json {
  const now = new Date().toISOString().replace(/\.\d+/, '');
  const failure = whyFailing(kubelet, circumstances.trouble);
  const passesProbes = !isCalicoNode(pod) || isUp(kubelet, pod);
  const outcome = failure
    ? { exitCode: 1, reason: 'Error', message: failure }
    : { exitCode: 0, reason: 'Completed' };
  const runsToAnEnd = pod.spec.restartPolicy === 'Never';
  const containerStatuses = pod.spec.containers.map(({ name, image }: Json) => {
    const waiting = whyWaiting(kubelet, pod, image, circumstances);
    const started = runsToAnEnd
      ? { terminated: { ...outcome, startedAt: now, finishedAt: now } }
      : { running: { startedAt: now } };
    const ready = !waiting && !runsToAnEnd && passesProbes;
    return {
      name,
      image,
      imageID: '',
      restartCount: 0,
      ready,
      started: ready,
      state: waiting ? { waiting } : started,
    };
  });
  const isWaiting = containerStatuses.some((container: Json) => container.state.waiting);
  const endPhase = failure ? 'Failed' : 'Succeeded';
  const phase = isWaiting ? 'Pending' : runsToAnEnd ? endPhase : 'Running';
  const condition = (type: string, holds: boolean): object => ({
    type,
    status: holds ? 'True' : 'False',
    lastTransitionTime: now,
  });
  return {
    phase,
    hostIP: kubelet.process.machine.address,
    startTime: pod.status?.startTime ?? now,
    containerStatuses,
    conditions: [
      ...['PodScheduled', 'Initialized'].map((type) => condition(type, true)),
      ...['ContainersReady', 'Ready'].map((type) => condition(type, phase === 'Running' && passesProbes)),
    ],
  };
}
