import type { KubePod } from '@winnode/cluster';
import { shortList } from '../polling.js';

/** These mean what kubectl's flags of the same names do, and are off by default. */
export interface DrainRules {
  force?: boolean;
  ignoreDaemonsets?: boolean;
  deleteEmptydirData?: boolean;
  skipWaitForDeleteTimeoutSeconds?: number;
}

export interface DrainPlan {
  evict: KubePod[];
  ignored: KubePod[];
  /** One line for each kind of pod that stops the drain. */
  refusals: string[];
}

const refusalText = {
  daemonSet: 'managed by a DaemonSet (pass --ignore-daemonsets)',
  emptyDir: 'with local data in an emptyDir (pass --delete-emptydir-data)',
  unmanaged: 'that no controller would start again (pass --force)',
};

type Verdict = 'evict' | 'ignore' | (keyof typeof refusalText)[];

export function podName({ metadata }: KubePod): string {
  return `${metadata?.namespace}/${metadata?.name}`;
}

export function isPastWaiting(pod: KubePod, rules: DrainRules, now: number): boolean {
  const deletedAt = pod.metadata?.deletionTimestamp;
  const seconds = rules.skipWaitForDeleteTimeoutSeconds ?? 0;
  return deletedAt !== undefined && seconds > 0 && now - Date.parse(deletedAt) > seconds * 1000;
}

function verdictOn(pod: KubePod, rules: DrainRules, now: number): Verdict {
  const mirrored = pod.metadata?.annotations?.['kubernetes.io/config.mirror'] !== undefined;
  if (mirrored || isPastWaiting(pod, rules, now)) return 'ignore';
  if (pod.status?.phase === 'Succeeded' || pod.status?.phase === 'Failed') return 'evict';
  const controller = pod.metadata?.ownerReferences?.find((owner) => owner.controller);
  if (controller?.kind === 'DaemonSet') return rules.ignoreDaemonsets ? 'ignore' : ['daemonSet'];
  const objections: Verdict = [];
  if (!rules.deleteEmptydirData && pod.spec?.volumes?.some(({ emptyDir }) => emptyDir))
    objections.push('emptyDir');
  if (!rules.force && !controller) objections.push('unmanaged');
  return objections.length > 0 ? objections : 'evict';
}

export function planDrain(pods: readonly KubePod[], rules: DrainRules, now: number): DrainPlan {
  const judged = pods.map((pod) => ({ pod, verdict: verdictOn(pod, rules, now) }));
  const having = (wanted: string): KubePod[] =>
    judged.filter(({ verdict }) => [verdict].flat().some((word) => word === wanted)).map(({ pod }) => pod);
  return {
    evict: having('evict'),
    ignored: having('ignore'),
    refusals: Object.entries(refusalText).flatMap(([kind, text]) => {
      const names = having(kind).map(podName);
      return names.length > 0 ? [`Pods ${text}: ${shortList(names)}`] : [];
    }),
  };
}
