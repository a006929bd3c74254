import { randomBytes } from 'node:crypto';
import { apiPath, type Cluster, type KubePod } from '@winnode/cluster';
import { formatDuration, isWinnodeError, messageOf, withDeadline, type ChangeOptions } from '@winnode/core';
import { nodeError } from '../errors.js';
import { detailReporter, pollUntil, type WaitingOptions } from '../polling.js';
import { requireNode, summarizeNode, type NodeSummary } from '../summary.js';
import { judgePod, targetOf, testPod, testPodLabel, type TestPodOptions } from './pod.js';

export interface VerifyOptions extends TestPodOptions, WaitingOptions, ChangeOptions {
  /** The default is `default`. */
  namespace?: string;
  /** How long pulls of the image may keep failing. The default is 45 seconds. */
  pullFailureGraceMs?: number;
}

export interface VerifyResult {
  image: string;
  /** As NAMESPACE/NAME. */
  pod: string;
  elapsedMs: number;
}

const cleanUpTimeoutMs = 15_000;
// The scheduler may not yet have seen a taint go, and tries again a second after it has.
const schedulerLagMs = 3000;

function awaitVerdict(
  cluster: Cluster,
  path: string,
  { name: node, awaitsCloud }: NodeSummary,
  options: VerifyOptions,
): Promise<true> {
  const { timeoutMs, pullFailureGraceMs = 45_000 } = options;
  const report = detailReporter(node, 'verify', options);
  let words = 'has not started';
  let isUnschedulable = false;
  let failingSince: number | undefined;
  const fail = (when = ''): never => {
    const hint = awaitsCloud
      ? "Its cloud has not initialised the Node. Check its name, and read the cloud controller's log."
      : `Compare that with \`kubectl describe node ${node}\`, and with any node selector of the pod's namespace.`;
    const message = `${when}The test pod on ${node} ${words.replace(/\.$/, '')}.`;
    throw nodeError('VERIFY_FAILED', message, isUnschedulable ? { hint } : {});
  };
  const onTimeout = (elapsedMs: number): never => fail(`Gave up after ${formatDuration(elapsedMs)}. `);

  return pollUntil<true>({ timeoutMs, signal: options.signal, onTimeout }, async (signal) => {
    const pod = await cluster.get<KubePod>(path, { signal });
    const verdict = pod ? judgePod(pod) : { state: 'failed', words: 'was deleted by something else' };
    if (verdict.state === 'passed') return true;
    words = verdict.words;
    isUnschedulable = verdict.state === 'unschedulable';
    const mayPass = isUnschedulable || /ErrImagePull|ImagePullBackOff/.test(words);
    failingSince = mayPass ? (failingSince ?? performance.now()) : undefined;
    const graceMs = isUnschedulable ? schedulerLagMs : pullFailureGraceMs;
    const keepsFailing = failingSince !== undefined && performance.now() - failingSince >= graceMs;
    if (verdict.state === 'failed' || keepsFailing) fail();
    report(`The test pod ${words}`);
    return undefined;
  });
}

/** Also removes the finished pods of runs that were killed. It has its own deadline, so it outlives an interrupt. */
function cleanUp(cluster: Cluster, collection: string, ours: string, node: string): Promise<void> {
  return withDeadline({ timeoutMs: cleanUpTimeoutMs, what: 'Removing it' }, async (signal) => {
    // With no grace the pod goes at once, even from a node whose kubelet is down.
    const remove = (name = ''): Promise<boolean> =>
      cluster.delete(collection + apiPath`/${name}`, { signal, body: { gracePeriodSeconds: 0 } });
    await remove(ours);
    const labelSelector = Object.entries(testPodLabel).flat().join('=');
    const left = await cluster.list<KubePod>(collection, { signal, query: { labelSelector } });
    const ended = left.filter((pod) => targetOf(pod) === node && judgePod(pod).state !== 'waiting');
    await Promise.all(ended.map((pod) => remove(pod.metadata?.name)));
  });
}

/**
 * Proves that a pod is scheduled to the node, starts there, and can use a ClusterIP and cluster DNS. It reads the
 * pod's status alone, so it needs no route from the API server to the kubelet. The deadline defaults to ten minutes.
 */
export async function verifyNode(
  cluster: Cluster,
  name: string,
  options: VerifyOptions = {},
): Promise<VerifyResult> {
  const { namespace = 'default', timeoutMs = 600_000, signal, logger } = options;
  const startedAt = Date.now();
  const node = summarizeNode(await requireNode(cluster, name, signal));
  const podName = `winnode-verify-${randomBytes(4).toString('hex')}`;
  const pod = testPod(node, podName, options, Math.ceil(timeoutMs / 1000) + 1);
  const result = { image: pod.spec?.containers[0]?.image ?? '', pod: `${namespace}/${podName}` };
  if (options.dryRun) return { ...result, elapsedMs: 0 };
  if (!node.ready)
    logger?.warn(`Node ${name} is not Ready, so the pod may not start: ${node.notReadyReason}`);

  const collection = apiPath`/api/v1/namespaces/${namespace}/pods`;
  let mayExist = true;
  try {
    await cluster.create(collection, pod, { signal }).catch((error: unknown) => {
      // The name is ours alone, so a conflict is our own request, sent again.
      if (isWinnodeError(error, 'API_CONFLICT')) return;
      mayExist = !isWinnodeError(error, 'API_FORBIDDEN', 'API_NOT_FOUND');
      throw error;
    });
    await awaitVerdict(cluster, `${collection}/${podName}`, node, { ...options, timeoutMs });
    return { ...result, elapsedMs: Date.now() - startedAt };
  } finally {
    if (mayExist) {
      await cleanUp(cluster, collection, podName, name).catch((error: unknown) =>
        logger?.warn(`The test pod ${result.pod} may be left. ${messageOf(error)}`),
      );
    }
  }
}
