import type { KubePod } from '@winnode/cluster';
import { coreError, printable } from '@winnode/core';
import { isDnsName, quoted } from '../names.js';
import type { NodeSummary } from '../summary.js';

export interface TestPodOptions {
  /** The default is the Nano Server image of the node's Windows build. Another needs cmd.exe and curl.exe. */
  image?: string;
  /** Replaces the check. It passes by exiting with 0, and the end of its output explains a failure. */
  command?: readonly string[];
  /** The default is `cluster.local`. */
  clusterDomain?: string;
}

export const testPodLabel = { 'app.kubernetes.io/name': 'winnode-verify' } as const;

// A process-isolated container needs an image of the host's own build.
const tagByBuild: Readonly<Record<number, string>> = {
  17763: 'ltsc2019',
  20348: 'ltsc2022',
  26100: 'ltsc2025',
};

export function imageFor({ name, windowsBuild }: Pick<NodeSummary, 'name' | 'windowsBuild'>): string {
  const tag = tagByBuild[windowsBuild ?? 0];
  if (tag) return `mcr.microsoft.com/windows/nanoserver:${tag}`;
  const what = windowsBuild ? `has Windows build ${windowsBuild}` : 'reports no Windows build';
  throw coreError('BAD_INPUT', `Node ${name} ${what}, so winnode knows no test image for it.`, {
    hint: 'Name one with --image.',
  });
}

/**
 * Nano Server has no PowerShell or nslookup, but it has curl.exe. Any HTTP answer proves the path, and the
 * retries cover a new pod's rules arriving late. Windows resolves only full service names.
 */
function checkCommand(clusterDomain: string): string[] {
  if (!isDnsName(clusterDomain))
    throw coreError('BAD_INPUT', `${quoted(clusterDomain)} is not a cluster domain.`);
  const curl = 'curl.exe -sSk -o NUL --noproxy * --max-time 10 --retry 5 --retry-connrefused';
  const check = (host: string, failure: string): string =>
    `(${curl} https://${host}:%KUBERNETES_SERVICE_PORT%/version || (echo ${failure} & exit 1))`;
  const name = `kubernetes.default.svc.${clusterDomain}`;
  const checks = [
    check('%KUBERNETES_SERVICE_HOST%', 'The ClusterIP %KUBERNETES_SERVICE_HOST% does not answer.'),
    check(name, `Cluster DNS does not resolve ${name}.`),
  ];
  return ['cmd.exe', '/d', '/c', checks.join(' && ')];
}

/** The control plane sets these two some seconds after their cause, and lifts them as late. */
const passingTaints = ['node.kubernetes.io/unschedulable', 'node.kubernetes.io/not-ready'];

/** It runs on a cordoned or dedicated node, but not on one that its cloud holds back from every workload. */
function tolerationsFor({ taints }: NodeSummary): { key: string; operator: string }[] {
  const own = taints
    .map(({ key }) => key)
    .filter((key) => !key.startsWith('node.cloudprovider.kubernetes.io/'));
  return [...new Set([...passingTaints, ...own])].map((key) => ({ key, operator: 'Exists' }));
}

/** The node of a test pod, whether or not it has been scheduled. */
export function targetOf({ spec }: KubePod): string | undefined {
  const terms =
    spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  return spec?.nodeName ?? terms?.[0]?.matchFields?.[0]?.values?.[0];
}

/** It goes through the scheduler, as a workload would, and fits the restricted pod standard. */
export function testPod(
  node: NodeSummary,
  name: string,
  options: TestPodOptions,
  deadlineSeconds: number,
): KubePod {
  const { image = imageFor(node), command = checkCommand(options.clusterDomain ?? 'cluster.local') } =
    options;
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, labels: testPodLabel },
    spec: {
      affinity: {
        nodeAffinity: {
          requiredDuringSchedulingIgnoredDuringExecution: {
            nodeSelectorTerms: [
              { matchFields: [{ key: 'metadata.name', operator: 'In', values: [node.name] }] },
            ],
          },
        },
      },
      os: { name: 'windows' },
      restartPolicy: 'Never',
      activeDeadlineSeconds: deadlineSeconds,
      terminationGracePeriodSeconds: 1,
      automountServiceAccountToken: false,
      tolerations: tolerationsFor(node),
      securityContext: { runAsNonRoot: true, windowsOptions: { runAsUserName: 'ContainerUser' } },
      containers: [
        { name: 'verify', image, command: [...command], terminationMessagePolicy: 'FallbackToLogsOnError' },
      ],
    },
  };
}

export interface PodVerdict {
  state: 'passed' | 'failed' | 'unschedulable' | 'waiting';
  words: string;
}

// A first ErrImagePull may be a blip, so only one that names the platform is final.
const hopeless = /^(InvalidImageName|ErrImageNeverPull|CreateContainerConfigError)|no match for platform/;

export function judgePod({ spec, status }: KubePod): PodVerdict {
  const { terminated, waiting } = status?.containerStatuses?.[0]?.state ?? {};
  const say = (...parts: (string | undefined)[]): string =>
    printable(parts.filter(Boolean).join(': ')).trim().slice(-600);
  if (terminated?.exitCode === 0) return { state: 'passed', words: 'passed' };
  if (terminated) {
    return {
      state: 'failed',
      words: `exited with ${terminated.exitCode}: ${say(terminated.message ?? terminated.reason)}`,
    };
  }
  if (status?.phase === 'Failed')
    return { state: 'failed', words: `failed: ${say(status.reason, status.message)}` };
  if (!spec?.nodeName) {
    const { reason, message } = status?.conditions?.find(({ type }) => type === 'PodScheduled') ?? {};
    // The rest says why evicting other pods would not help.
    if (reason === 'Unschedulable')
      return {
        state: 'unschedulable',
        words: `cannot be scheduled: ${say(message?.split(/ (?:no new claims to deallocate, )?preemption: /)[0])}`,
      };
    return { state: 'waiting', words: `waits for the scheduler${reason ? `: ${say(reason, message)}` : ''}` };
  }
  const why = say(waiting?.reason, waiting?.message);
  return {
    state: hopeless.test(why) ? 'failed' : 'waiting',
    words: `is ${status?.phase ?? 'Pending'}${why && `: ${why}`}`,
  };
}
