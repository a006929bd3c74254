import type { Cluster } from '@winnode/cluster';
import { formatDuration } from '@winnode/core';
import { nodeError } from './errors.js';
import { NodeObserver } from './node-observer.js';
import { detailReporter, pollUntil, type WaitingOptions } from './polling.js';
import { cloudTaint, describeCondition, type NodeSummary } from './summary.js';

export interface NodeGoal {
  /** The default is `ready`. */
  until?: 'registered' | 'ready';
  kubeletVersion?: string;
  /** The key of an annotation that the Node must have. */
  annotation?: string;
  /** Its cloud's controller, if it has one, must have taken the uninitialized taint away. */
  knownToCloud?: boolean;
  /**
   * A Node stays Ready for a while after its kubelet stops. With this, only a status posted after that
   * observation counts. Take it once the old kubelet has stopped.
   */
  reportedSince?: Pick<NodeSummary, 'uid' | 'heartbeat' | 'bootId'>;
  /** Only a status from a later boot than this observation's counts. */
  rebootedSince?: Pick<NodeSummary, 'bootId'>;
}

export interface WaitOptions extends NodeGoal, WaitingOptions {
  /** How long a node may lack only a network plugin before that is the outcome. The default is 10 seconds. */
  networkPluginGraceMs?: number;
}

export interface WaitResult {
  outcome: 'registered' | 'ready' | 'no-network-plugin';
  node: NodeSummary;
}

const withoutV = (version: string): string => version.replace(/^v/, '');

/** A version without build metadata fits any build of it, as OpenShift's v1.31.4+c0ffee is one of v1.31.4. */
function isVersion(actual: string, wanted: string): boolean {
  return withoutV(wanted.includes('+') ? actual : actual.replace(/\+.*/, '')) === withoutV(wanted);
}

/** What, readiness aside, the Node still lacks. Times are only compared for equality, as clocks may be skewed. */
export function unmetGoal(node: NodeSummary, goal: NodeGoal): string | undefined {
  const { reportedSince, rebootedSince, kubeletVersion, annotation } = goal;
  if (rebootedSince?.bootId === node.bootId) return 'has not reported a new boot';
  if (reportedSince?.uid === node.uid && reportedSince.heartbeat === node.heartbeat) {
    if (reportedSince.bootId === node.bootId) return 'has not reported since its kubelet restarted';
  }
  if (kubeletVersion !== undefined && !isVersion(node.kubeletVersion, kubeletVersion)) {
    return `runs kubelet ${node.kubeletVersion || 'of no known version'}, not ${kubeletVersion}`;
  }
  if (annotation !== undefined && !Object.hasOwn(node.annotations, annotation)) {
    return `lacks the annotation ${annotation}`;
  }
  if (goal.knownToCloud && node.awaitsCloud)
    return `has not been initialised by its cloud, and keeps the taint ${cloudTaint}`;
  return undefined;
}

/** It watches the Node, and polls where the caller may only `get` it. The deadline defaults to five minutes. */
export function waitForNode(cluster: Cluster, name: string, options: WaitOptions = {}): Promise<WaitResult> {
  const { until = 'ready', timeoutMs = 300_000, networkPluginGraceMs = 10_000 } = options;
  const report = detailReporter(name, 'wait', options);
  const observer = new NodeObserver(cluster, name, options.logger);
  let node: NodeSummary | undefined;
  let lack = 'has not registered';
  let withoutPluginSince: number | undefined;

  function outcomeOf(seen: NodeSummary): WaitResult['outcome'] | undefined {
    const unmet = unmetGoal(seen, options);
    const pluginOnly = unmet === undefined && seen.lacksOnlyNetworkPlugin;
    withoutPluginSince = pluginOnly ? (withoutPluginSince ?? performance.now()) : undefined;
    lack = unmet ?? (pluginOnly ? 'has no network plugin running' : 'is not Ready');
    if (unmet !== undefined) return undefined;
    if (until === 'registered') return 'registered';
    if (seen.ready) return 'ready';
    if (withoutPluginSince === undefined) return undefined;
    return performance.now() - withoutPluginSince >= networkPluginGraceMs ? 'no-network-plugin' : undefined;
  }

  function onTimeout(elapsedMs: number): never {
    const notable = (node?.conditions ?? []).filter(
      ({ type, status }) => type === 'Ready' || status === 'True',
    );
    const lines = [
      `After ${formatDuration(elapsedMs)}, Node ${name} ${lack}.`,
      ...notable.map(describeCondition),
    ];
    throw nodeError('NODE_WAIT_TIMEOUT', lines.join('\n'), {
      details: {
        registered: node !== undefined,
        awaitsCloud: node?.awaitsCloud,
        conditions: node?.conditions ?? [],
      },
      ...(node?.awaitsCloud && {
        hint: "Check that the Node has the name that its cloud needs, and read the cloud controller's log.",
      }),
    });
  }

  function pause(pollMs: number, signal: AbortSignal): Promise<void> {
    const graceLeftMs = (withoutPluginSince ?? Infinity) + networkPluginGraceMs - performance.now();
    return observer.pause(pollMs, Math.max(Math.ceil(graceLeftMs), 0), signal);
  }

  return pollUntil<WaitResult>({ timeoutMs, signal: options.signal, onTimeout, pause }, async (signal) => {
    node = await observer.look(signal);
    const outcome = node && outcomeOf(node);
    if (node && outcome) return { outcome, node };
    if (!node) {
      lack = 'has not registered';
      withoutPluginSince = undefined;
    }
    report(`Node ${name} ${lack}`);
    return undefined;
  });
}
