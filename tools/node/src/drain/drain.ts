import type { Cluster, KubePod } from '@winnode/cluster';
import { count, formatDuration, isWinnodeError } from '@winnode/core';
import { cordonNode, type CordonOptions, type CordonResult } from '../cordon.js';
import { nodeError } from '../errors.js';
import { checkNodeName } from '../names.js';
import { detailReporter, pollUntil, shortList, type WaitingOptions } from '../polling.js';
import { evict, type EvictionAnswer, type EvictOptions } from './evict.js';
import { planDrain, podName, type DrainPlan, type DrainRules } from './plan.js';

export interface DrainOptions extends DrainRules, CordonOptions, EvictOptions, WaitingOptions {
  podSelector?: string;
}

export interface DrainPreview {
  /** One line for each kind of pod that stops the drain. */
  refusals: string[];
  /** One line for each pod that a disruption budget holds back now. A drain waits for those. */
  heldBack: string[];
}

export interface DrainResult extends CordonResult {
  /** As NAMESPACE/NAME. In a dry run, those that it would evict. */
  evicted: string[];
  ignored: string[];
}

const askAgainMs = 1000;

const severalBudgetsHint =
  'Change the selectors so that one budget matches each pod (see `kubectl get pdb -A`), or pass --disable-eviction.';

const heldBackLine = (pod: KubePod, budget: string): string => `${podName(pod)} is held back: ${budget}`;

async function readPlan(cluster: Cluster, name: string, options: DrainOptions): Promise<DrainPlan> {
  const query = { fieldSelector: `spec.nodeName=${name}`, labelSelector: options.podSelector };
  const pods = await cluster.list<KubePod>('/api/v1/pods', { query, signal: options.signal });
  return planDrain(pods, options, Date.now());
}

function budgetRefusals(answers: readonly EvictionAnswer[]): string[] {
  const names = answers.filter(({ severalBudgets }) => severalBudgets).map(({ pod }) => podName(pod));
  if (names.length === 0) return [];
  return [`Pods under more than one PodDisruptionBudget, which Kubernetes cannot evict: ${shortList(names)}`];
}

function refuseIfAny(name: string, refusals: readonly string[], hint?: string): void {
  if (refusals.length === 0) return;
  throw nodeError('DRAIN_REFUSED', [`Node ${name} was not drained.`, ...refusals].join('\n'), { hint });
}

async function inspect(cluster: Cluster, name: string, options: DrainOptions): Promise<DrainPlan> {
  const plan = await readPlan(cluster, name, options);
  refuseIfAny(name, plan.refusals);
  return plan;
}

/** What the server would answer. A reader may not ask, and a webhook may refuse dry runs: neither tells anything. */
async function tryEvictions(
  cluster: Cluster,
  plan: DrainPlan,
  options: DrainOptions,
): Promise<EvictionAnswer[]> {
  if (options.disableEviction) return [];
  return Promise.all(
    plan.evict.map((pod) =>
      evict(cluster, pod, { ...options, dryRun: true }).catch((error: unknown) => {
        if (!isWinnodeError(error, 'API_FORBIDDEN', 'API_FAILED')) throw error;
        options.logger?.debug(`Could not try the eviction of ${podName(pod)}. ${error.message}`);
        return { pod };
      }),
    ),
  );
}

/** What would stop or delay a drain that began now. It changes nothing. */
export async function previewDrain(
  cluster: Cluster,
  name: string,
  options: DrainOptions = {},
): Promise<DrainPreview> {
  checkNodeName(name);
  const plan = await readPlan(cluster, name, options);
  const answers = await tryEvictions(cluster, plan, options);
  return {
    refusals: [...plan.refusals, ...budgetRefusals(answers)],
    heldBack: answers.flatMap(({ pod, budget }) => (budget ? [heldBackLine(pod, budget)] : [])),
  };
}

function emptyNode(cluster: Cluster, name: string, options: DrainOptions): Promise<string[]> {
  const { timeoutMs = 600_000 } = options;
  const report = detailReporter(name, 'drain', options);
  const asked = new Map<string | undefined, { name: string; at: number; budget: string | undefined }>();
  let remaining: string[] = [];

  function stateOf(pod: KubePod): string {
    const { uid, deletionTimestamp, finalizers = [] } = pod.metadata ?? {};
    const budget = deletionTimestamp ? undefined : asked.get(uid)?.budget;
    if (budget) return heldBackLine(pod, budget);
    return `${podName(pod)} is still stopping${finalizers.length > 0 ? `, held by ${finalizers.join(', ')}` : ''}`;
  }

  async function ask(pod: KubePod, signal: AbortSignal): Promise<EvictionAnswer> {
    const last = asked.get(pod.metadata?.uid);
    if (last && (pod.metadata?.deletionTimestamp || performance.now() - last.at < askAgainMs)) return { pod };
    const answer = await evict(cluster, pod, { ...options, signal });
    asked.set(pod.metadata?.uid, { name: podName(pod), at: performance.now(), budget: answer.budget });
    return answer;
  }

  function onTimeout(elapsedMs: number): never {
    const heading = `Node ${name} still has ${count(remaining.length, 'pod')} after ${formatDuration(elapsedMs)}.`;
    throw nodeError('DRAIN_TIMEOUT', `${heading}\n${shortList(remaining, '\n')}`, { details: { remaining } });
  }

  // Listing anew each round also catches a pod that was bound just before the cordon.
  return pollUntil<string[]>({ timeoutMs, signal: options.signal, onTimeout }, async (signal) => {
    const pods = (await inspect(cluster, name, { ...options, signal })).evict;
    if (pods.length === 0) return [...asked.values()].map((pod) => pod.name).sort();
    remaining = pods.map(stateOf);
    const answers = await Promise.all(pods.map((pod) => ask(pod, signal)));
    refuseIfAny(name, budgetRefusals(answers), severalBudgetsHint);
    remaining = pods.map(stateOf).sort((a, b) => Number(b.includes(' held ')) - Number(a.includes(' held ')));
    report(shortList(remaining, '; ', 1));
    return undefined;
  });
}

/**
 * Cordons the node and evicts its pods. A refusal comes before any change, except that a pod under two budgets
 * shows only at its eviction, or in a dry run. The deadline defaults to ten minutes.
 */
export async function drainNode(
  cluster: Cluster,
  name: string,
  options: DrainOptions = {},
): Promise<DrainResult> {
  checkNodeName(name);
  const plan = await inspect(cluster, name, options);
  if (options.dryRun)
    refuseIfAny(name, budgetRefusals(await tryEvictions(cluster, plan, options)), severalBudgetsHint);
  const { changed, cordonedBefore } = await cordonNode(cluster, name, options);
  const evicted = options.dryRun ? plan.evict.map(podName) : await emptyNode(cluster, name, options);
  return {
    changed: changed || evicted.length > 0,
    cordonedBefore,
    evicted,
    ignored: plan.ignored.map(podName),
  };
}
