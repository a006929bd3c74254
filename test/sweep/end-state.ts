// What a run leaves on its host and in the cluster, as flat text that two runs can be compared by.
import type { Cluster } from '../lab/cluster/index.js';
import type { LabHost } from '../lab/index.js';

export type EndState = Map<string, string>;

interface KubeObject {
  metadata: { name: string; labels?: object; annotations?: Record<string, string> };
  spec?: { taints?: { key: string }[]; unschedulable?: boolean };
  status?: { conditions?: { type: string; status: string }[]; nodeInfo?: { kubeletVersion: string } };
}

const cachedScript = /\\\.winnode\\([0-9a-f]{64})\.ps1$/;
const datedCertificate = /-\d{4}(?:-\d\d){5}\.pem$/;
// Logs, keys, and the two files that hold the subnet which OpenShift gives each new Node.
const newEachTime = /_authorized_keys$|\.log$|\\pki\\|\\certs\\|\\(?:cni|kube-proxy)\.conf$/i;
// The control plane adds and lifts these some seconds after a Node changes.
const controllersTaint = /^node\.kubernetes\.io\//;

function hostState(host: LabHost): [string, unknown][] {
  const { files, acls, services, registry, ...rest } = host.snapshot();
  // A cached script that matches its name is no leftover, whichever run sent it.
  const counts = (path: string): boolean =>
    cachedScript.exec(path)?.[1] !== (files[path] ?? '') && !datedCertificate.test(path);
  const listed = (label: string, values: object): [string, unknown][] =>
    Object.entries(values).map(([name, value]) => [`${label} ${name}`, value]);
  const paths = Object.keys(acls).filter(counts);
  return [
    ...paths.map((path): [string, unknown] => [path, [newEachTime.test(path) || files[path], acls[path]]]),
    ...listed('service', services),
    ...listed('registry', registry),
    ...listed('host', rest),
  ];
}

async function clusterState(cluster: Cluster, nodeName: string): Promise<[string, unknown][]> {
  const { status, body } = await cluster.request('GET', `/api/v1/nodes/${nodeName}`);
  const node = status === 404 ? undefined : (body as KubeObject);
  const secrets = (await cluster.get('/api/v1/namespaces/kube-system/secrets')) as { items: KubeObject[] };
  const tokens = secrets.items.filter(({ metadata: { labels, annotations } }) =>
    Object.values({ ...labels, ...annotations }).includes(nodeName),
  );
  return [
    ['tokens', tokens.map(({ metadata }) => metadata.name)],
    ['Node labels', node?.metadata.labels],
    ['Node annotations', Object.keys(node?.metadata.annotations ?? {}).filter((key) => /winnode/.test(key))],
    ['Node taints', node?.spec?.taints?.filter(({ key }) => !controllersTaint.test(key))],
    ['Node cordoned', node?.spec?.unschedulable ?? false],
    ['Node Ready', node?.status?.conditions?.find(({ type }) => type === 'Ready')?.status],
    ['Node kubelet', node?.status?.nodeInfo?.kubeletVersion],
  ];
}

export async function endStateOf(cluster: Cluster, host: LabHost): Promise<EndState> {
  const entries = [...hostState(host), ...(await clusterState(cluster, host.nodeName))];
  return new Map(entries.map(([name, value]) => [name, JSON.stringify(value) ?? 'absent']));
}

export function differences(expected: EndState, found: EndState): string[] {
  return [...new Set([...expected.keys(), ...found.keys()])]
    .filter((name) => expected.get(name) !== found.get(name))
    .map(
      (name) => `${name}: expected ${expected.get(name) ?? 'absent'}, found ${found.get(name) ?? 'absent'}`,
    );
}

/** What not even an undisturbed run may leave. */
export function leftovers(state: EndState): string[] {
  const temporary = /\\\.winnode\\|\\lease\.json$|\\bootstrap-kubeconfig$|\.winnode-\w+$/i;
  const files = [...state.keys()].filter((name) => temporary.test(name));
  return state.get('tokens') === '[]' ? files : [...files, `the tokens ${state.get('tokens')}`];
}
