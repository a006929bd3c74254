// Calico from its operator.
import { isIP } from 'node:net';
import type { KubeConfigMap } from '@winnode/cluster';
import { printable } from '@winnode/core';
import { apiServerForNodes } from '@winnode/kubeconfig';
import { ensureEdit, type Edit } from '../cluster/edits.js';
import { noServiceCidr, serviceCidrOf } from '../cluster/service-cidr.js';
import { runs, type Survey } from '../cluster/survey.js';
import type { Finding } from '../plugin.js';
import { installationEdit, installationObstacles, laggingPool, poolEdits } from './installation.js';
import { calicoApi, operatorApi, type Installation, type IpPool, type TigeraStatus } from './objects.js';

const found = { plugin: 'calico', name: 'Calico', forHosts: { plugin: 'calico' } } as const;

/** A Windows node has no ClusterIPs before its network, so Calico needs the API server's own address there. */
async function endpointEdit(survey: Survey): Promise<Edit[]> {
  const object = {
    api: 'v1',
    kind: 'ConfigMap',
    namespace: 'tigera-operator',
    name: 'kubernetes-services-endpoint',
  };
  const existing = await survey.find<KubeConfigMap>(object);
  if (existing?.data?.KUBERNETES_SERVICE_HOST && existing.data.KUBERNETES_SERVICE_PORT) return [];
  const { hostname, port } = new URL(
    (await apiServerForNodes(survey.cluster, { signal: survey.signal })).server,
  );
  const data = {
    KUBERNETES_SERVICE_HOST: hostname.replace(/^\[|\]$/g, ''),
    KUBERNETES_SERVICE_PORT: port || '443',
  };
  // A name that only the nodes' hosts files know would be lost on Calico's API server, which is an ordinary pod.
  const isName = !isIP(data.KUBERNETES_SERVICE_HOST);
  return ensureEdit(object, existing, {
    problem: "Calico has not been told the API server's own address.",
    text: `Name the API server as ${hostname}:${data.KUBERNETES_SERVICE_PORT}${isName ? ", which Calico's own pods must then be able to resolve" : ''}`,
    disturbsLinux: isName,
    afterRestore:
      "Calico's operator remembers the address until `kubectl rollout restart -n tigera-operator deployment/tigera-operator`.",
    patch: { data },
  });
}

function affinityEdit(survey: Survey): Promise<Edit[]> {
  const object = { api: calicoApi, kind: 'IPAMConfiguration', name: 'default' };
  return survey.ensure(object, {
    problem: "Linux nodes may borrow addresses from a Windows node's block, which Windows cannot route.",
    text: 'Turn on strict affinity',
    patch: { spec: { strictAffinity: true } },
  });
}

/**
 * Only a verdict on the Installation's present generation counts, as a status may be from before a change. The
 * DaemonSet alone proves nothing: the operator leaves it behind when the dataplane is turned off.
 */
async function operatorsAnswer(
  survey: Survey,
  { metadata }: Installation,
  runsOnWindows: boolean,
): Promise<Pick<Finding, 'waiting' | 'unhealthy'>> {
  const [linux = [], windows = []] = await Promise.all(
    ['calico', 'calico-windows'].map(async (name) => {
      const found = await survey.get<TigeraStatus>(`/apis/${operatorApi}/tigerastatuses/${name}`);
      return found?.status?.conditions ?? [];
    }),
  );
  const current = linux.filter(({ observedGeneration }) => observedGeneration === metadata.generation);
  const complaintIn = (conditions: typeof linux): (typeof linux)[number] | undefined =>
    conditions.find(({ type, status }) => type === 'Degraded' && status === 'True');
  const { reason, message = '' } = complaintIn(current) ?? {};
  if (reason === 'InvalidConfigurationError')
    return {
      waiting: { problem: `Calico's operator refuses its Installation: ${printable(message)}`, final: true },
    };
  const trouble = linux.find(
    ({ type, status }) => ['Degraded', 'Progressing'].includes(type) && status === 'True',
  );
  const unhealthy = trouble && `Calico is ${trouble.type}: ${printable(trouble.message ?? '')}`;
  if (runsOnWindows && (current.length > 0 || !survey.awaitsChange)) return { unhealthy };
  const words = (complaintIn(windows) ?? complaintIn(current))?.message;
  const problem = `Calico's operator has not started its Windows side${words ? `: ${printable(words)}` : '.'}`;
  return { unhealthy, waiting: { problem } };
}

export async function examineCalico(survey: Survey): Promise<Finding | undefined> {
  const runsOnWindows = survey.windowsSets.some((set) => runs(set, /calico.node/));
  const installation = (await survey.serves(operatorApi))
    ? await survey.get<Installation>(`/apis/${operatorApi}/installations/default`)
    : undefined;
  if (!installation) return runsOnWindows ? found : undefined;

  const { cni, serviceCIDRs = [] } = installation.spec;
  const obstacles = installationObstacles(installation);
  const serviceCidr = serviceCIDRs[0] ?? (await serviceCidrOf(survey));
  if (serviceCidr === undefined && !runsOnWindows) obstacles.push(noServiceCidr);
  const hasApi = await survey.serves(calicoApi);
  if (!hasApi && !runsOnWindows) {
    obstacles.push({
      problem: `The cluster does not serve Calico's API, ${calicoApi}, which the Windows side needs.`,
      fix: "Create the APIServer named default from Calico's custom-resources.yaml, and wait for its pods.",
    });
  }
  if (obstacles.length > 0) return { ...found, obstacles };
  // Its HNS network is then the other plugin's, whose name winnode does not know.
  if (cni?.type !== 'Calico') return { ...found, forHosts: undefined };

  const pools = hasApi ? await survey.list<IpPool>(`/apis/${calicoApi}/ippools`) : [];
  // The operator judges the Installation by the others, so it comes last.
  const edits = [
    ...(await endpointEdit(survey)),
    ...(hasApi && cni.ipam?.type !== 'HostLocal' ? await affinityEdit(survey) : []),
    ...poolEdits(installation, pools),
    ...installationEdit(installation, serviceCidr),
  ];
  const lagging = laggingPool(installation, pools);
  const { waiting, unhealthy } = await operatorsAnswer(survey, installation, runsOnWindows);
  if (edits.length > 0) return { ...found, edits, lagging, unhealthy };
  return {
    ...found,
    unhealthy,
    waiting: waiting ?? (lagging === undefined ? undefined : { problem: lagging }),
  };
}
