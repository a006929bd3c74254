// What stands between a cluster and a Windows pod.
import type { Cluster } from '@winnode/cluster';
import { isWinnodeError, type OperationOptions } from '@winnode/core';
import { describeObject, type Edit } from './cluster/edits.js';
import { grantEdits } from './cluster/grants.js';
import { recordKey, recordObject, type NetworkRecord } from './cluster/record.js';
import { runtimeClassEdits } from './cluster/runtime-classes.js';
import { Survey, type DaemonSetSummary } from './cluster/survey.js';
import { formatJson } from './host/settings.js';
import { examineOther, findWindowsAgents } from './other.js';
import type { Finding, PluginName } from './plugin.js';
import { plugins } from './plugins.js';

export interface NetworkChange {
  /** Such as `Installation default`. */
  object: string;
  action: 'create' | 'change';
  text: string;
  disturbsLinux: boolean;
}

export interface NetworkStatus {
  plugin: PluginName;
  /** For people, such as "Flannel with vxlan". */
  name: string;
  ready: boolean;
  problems: string[];
  /** The same, by what they concern. */
  problemsOf: { plugin: string[]; kubeProxy: string[] };
  /** What to do about the problems. */
  fix?: string;
  /** False if a problem needs a decision that `network setup` cannot make. */
  canSetUp: boolean;
  /** What `network setup` would do. */
  changes: NetworkChange[];
  /** What winnode runs on each host, once the cluster is set up. */
  record?: NetworkRecord;
  windowsDaemonSets: DaemonSetSummary[];
}

export interface Examination {
  status: NetworkStatus;
  /** In the order of writing. The record follows once the plugin has taken them up. */
  edits: Edit[];
  recordEdits: Edit[];
  unhealthy?: string;
}

export const rightsHint = 'Grant it, or use a kubeconfig that has it. See examples/rbac/network.yaml.';

export async function findPlugin(survey: Survey): Promise<Finding> {
  for (const plugin of Object.values(plugins)) {
    const finding = await plugin.examine(survey);
    if (finding) return finding;
  }
  return examineOther(survey);
}

function changesOf({ object, amendments, restore }: Edit): NetworkChange[] {
  return amendments.map(({ text, disturbsLinux = false }) => ({
    object: describeObject(object),
    action: restore ? 'change' : 'create',
    text,
    disturbsLinux,
  }));
}

const problemsOf = (edits: readonly Edit[]): string[] => [
  ...new Set(edits.flatMap(({ amendments }) => amendments.flatMap(({ problem }) => problem ?? []))),
];

/** A cluster whose own DaemonSets do all the work needs no record, unless an earlier one must be corrected. */
async function forHosts(
  survey: Survey,
  record: NetworkRecord,
): Promise<{ grants: Edit[]; recordEdits: Edit[] }> {
  const programs = [record.flanneld && 'flanneld', record.kubeProxy && 'kube-proxy']
    .filter(Boolean)
    .join(' and ');
  const recordEdits = await survey.ensure(recordObject, {
    text: `Record that winnode runs ${programs || 'no network program'} on each Windows host`,
    patch: { data: { [recordKey]: formatJson(record) } },
  });
  const isUnneeded = programs === '' && recordEdits.every(({ restore }) => !restore);
  return isUnneeded
    ? { grants: [], recordEdits: [] }
    : { grants: await grantEdits(survey, record), recordEdits };
}

async function examine(survey: Survey): Promise<Examination> {
  const finding = await findPlugin(survey);
  const { plugin, name, obstacles = [], edits: pluginEdits = [], waiting } = finding;
  const hasKubeProxy =
    finding.includesKubeProxy || findWindowsAgents(survey.windowsSets).kubeProxy !== undefined;
  const canGoOn = obstacles.length === 0;
  const record: NetworkRecord | undefined =
    canGoOn && finding.forHosts ? { version: 1, ...finding.forHosts, kubeProxy: !hasKubeProxy } : undefined;
  const [{ grants, recordEdits }, runtimeClasses] = await Promise.all([
    record ? forHosts(survey, record) : { grants: [], recordEdits: [] },
    canGoOn ? runtimeClassEdits(survey) : [],
  ]);

  const isUnrecorded = recordEdits.some(({ restore }) => !restore);
  const byPart = {
    plugin: [
      ...obstacles.map(({ problem }) => problem),
      ...problemsOf(pluginEdits),
      ...(waiting ? [waiting.problem] : []),
      ...(isUnrecorded && record?.flanneld ? ['Nothing runs flanneld on Windows nodes.'] : []),
      ...(isUnrecorded
        ? []
        : recordEdits.map(({ object }) => `The ${describeObject(object)} is out of date.`)),
      ...(isUnrecorded ? [] : problemsOf(grants)),
    ],
    kubeProxy:
      !hasKubeProxy && (!record || isUnrecorded) ? ['Nothing runs kube-proxy on Windows nodes.'] : [],
  };
  const problems = [...byPart.plugin, ...byPart.kubeProxy];
  const fixes = obstacles.map(({ fix }) => fix);
  if (canGoOn && !hasKubeProxy && !record)
    fixes.push(`Apply a kube-proxy DaemonSet for Windows that suits ${name}.`);
  const edits = [...runtimeClasses, ...grants, ...pluginEdits];
  const status = {
    plugin,
    name,
    ready: problems.length === 0,
    problems,
    problemsOf: byPart,
    fix: problems.length === 0 ? undefined : fixes.join(' ') || 'Run `winnode network setup`.',
    canSetUp: fixes.length === 0,
    changes: [...edits, ...recordEdits].flatMap(changesOf),
    record: record?.kubeProxy || record?.flanneld || recordEdits.length > 0 ? record : undefined,
    windowsDaemonSets: survey.windowsSets,
  };
  return { status, edits, recordEdits, unhealthy: finding.unhealthy };
}

export async function examineNetwork(cluster: Cluster, signal?: AbortSignal): Promise<Examination> {
  try {
    return await examine(await Survey.of(cluster, signal));
  } catch (error) {
    throw isWinnodeError(error, 'API_FORBIDDEN') ? error.withHint(rightsHint) : error;
  }
}

/** Names the cluster's plugin, and all that stands between it and a Windows pod. It changes nothing. */
export async function inspectNetwork(
  cluster: Cluster,
  { signal }: OperationOptions = {},
): Promise<NetworkStatus> {
  return (await examineNetwork(cluster, signal)).status;
}

/** For a credential that may read nothing else of the network. */
export async function listWindowsDaemonSets(
  cluster: Cluster,
  { signal }: OperationOptions = {},
): Promise<DaemonSetSummary[]> {
  return (await Survey.of(cluster, signal)).windowsSets;
}
