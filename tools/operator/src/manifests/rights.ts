// The least that the operator needs.
import { group, names } from '../resource.js';

export type Profile = 'kubeadm' | 'openshift';

export interface Rule {
  /** Without one, the rule holds in all, since a Role needs its namespace to exist. */
  namespace?: string;
  apiGroup?: string;
  resources: string[];
  verbs: string[];
  resourceNames?: string[];
}

const follow = ['list', 'watch'];
const read = ['get', ...follow];
const certificates = 'certificates.k8s.io';
const coordination = 'coordination.k8s.io';
const machineConfig = 'machineconfiguration.openshift.io';

const own: Rule[] = [
  { apiGroup: group, resources: ['windowshosts'], verbs: [...read, 'create', 'patch', 'delete'] },
  { apiGroup: group, resources: ['windowshosts/status'], verbs: ['patch'] },
  { apiGroup: coordination, resources: ['leases'], verbs: [...read, 'create', 'update', 'delete'] },
  { resources: ['configmaps', 'events'], verbs: ['create'] },
  { resources: ['configmaps'], resourceNames: [names.config, names.instances], verbs: follow },
  { resources: ['configmaps'], resourceNames: [names.hold], verbs: [...read, 'patch'] },
  { resources: ['secrets'], resourceNames: [names.privateKey], verbs: follow },
  {
    apiGroup: 'monitoring.coreos.com',
    resources: ['servicemonitors', 'podmonitors', 'prometheusrules'],
    resourceNames: ['winnode'],
    verbs: ['get', 'create', 'patch', 'delete'],
  },
];

const everywhere: Rule[] = [
  { resources: ['nodes'], verbs: [...read, 'patch', 'delete'] },
  { resources: ['pods'], verbs: ['list'] },
  { resources: ['pods/eviction'], verbs: ['create'] },
  { apiGroup: 'apps', resources: ['daemonsets'], verbs: ['list'] },
  { apiGroup: 'node.k8s.io', resources: ['runtimeclasses'], verbs: ['list'] },
  { apiGroup: 'machine.openshift.io', resources: ['machines'], verbs: follow },
  { apiGroup: certificates, resources: ['certificatesigningrequests'], verbs: follow },
  { apiGroup: certificates, resources: ['certificatesigningrequests/approval'], verbs: ['update'] },
  {
    apiGroup: certificates,
    resources: ['signers'],
    resourceNames: ['kubernetes.io/kube-apiserver-client-kubelet', 'kubernetes.io/kubelet-serving'],
    verbs: ['approve'],
  },
  { namespace: 'kube-system', apiGroup: coordination, resources: ['leases'], verbs: ['create'] },
  {
    namespace: 'kube-system',
    apiGroup: coordination,
    resources: ['leases'],
    resourceNames: ['winnode-rollout'],
    verbs: ['get', 'update'],
  },
  // A Node's own Lease shows that its kubelet is back, where that posts no status.
  { namespace: 'kube-node-lease', apiGroup: coordination, resources: ['leases'], verbs: ['get'] },
  // The Events of Nodes, and the pod of `verify`.
  { namespace: 'default', resources: ['events'], verbs: ['create'] },
  { namespace: 'default', resources: ['pods'], verbs: ['create', 'get', 'delete'] },
];

const kubeadm: Rule[] = [
  { namespace: 'kube-public', resources: ['configmaps'], resourceNames: ['cluster-info'], verbs: read },
  {
    namespace: 'kube-system',
    resources: ['configmaps'],
    resourceNames: ['kubelet-config', 'kubeadm-config', 'winnode-network'],
    verbs: read,
  },
  // Where the kubelets' own DNS address is that of a cache which runs only on Linux.
  {
    namespace: 'kube-system',
    resources: ['services'],
    resourceNames: ['kube-dns', 'coredns'],
    verbs: ['get'],
  },
  // To mint a bootstrap token and delete it again. No Secret can be read.
  { namespace: 'kube-system', resources: ['secrets'], verbs: ['create', 'delete'] },
];

const openshift: Rule[] = [
  { resources: ['secrets'], resourceNames: ['node-bootstrapper-token'], verbs: read },
  {
    apiGroup: 'apps',
    resources: ['deployments'],
    resourceNames: ['windows-machine-config-operator'],
    verbs: ['list'],
  },
  {
    apiGroup: 'config.openshift.io',
    resources: ['infrastructures', 'proxies'],
    resourceNames: ['cluster'],
    verbs: read,
  },
  {
    apiGroup: 'config.openshift.io',
    resources: ['imagedigestmirrorsets', 'imagetagmirrorsets'],
    verbs: follow,
  },
  { apiGroup: 'operator.openshift.io', resources: ['imagecontentsourcepolicies'], verbs: follow },
  { apiGroup: 'operator.openshift.io', resources: ['networks'], resourceNames: ['cluster'], verbs: read },
  {
    apiGroup: machineConfig,
    resources: ['controllerconfigs'],
    resourceNames: ['machine-config-controller'],
    verbs: read,
  },
  { apiGroup: machineConfig, resources: ['machineconfigpools'], resourceNames: ['worker'], verbs: read },
  { apiGroup: machineConfig, resources: ['machineconfigs'], verbs: ['get'] },
];

/** Only for OpenShift is its namespace known to exist. */
function userData(profile: Profile | undefined): Rule {
  const namespace = profile === 'openshift' ? 'openshift-machine-api' : undefined;
  return {
    namespace,
    resources: ['secrets'],
    resourceNames: ['windows-user-data'],
    verbs: ['get', 'create', 'patch'],
  };
}

/** Roles and their bindings. With no profile they cover both. */
export function rights(namespace: string, profile?: Profile): object[] {
  const rules = [
    ...own.map((rule) => ({ ...rule, namespace })),
    ...everywhere,
    ...(profile === 'openshift' ? [] : kubeadm),
    ...(profile === 'kubeadm' ? [] : [...openshift, userData(profile)]),
  ];
  const apiGroup = 'rbac.authorization.k8s.io';
  return [...new Set(rules.map((rule) => rule.namespace))].flatMap((within) => {
    const kind = within === undefined ? 'ClusterRole' : 'Role';
    const common = { apiVersion: `${apiGroup}/v1`, metadata: { name: names.operator, namespace: within } };
    const ofRole = rules
      .filter((rule) => rule.namespace === within)
      .map(({ apiGroup = '', resources, resourceNames, verbs }) => ({
        apiGroups: [apiGroup],
        resources,
        resourceNames,
        verbs,
      }));
    return [
      { ...common, kind, rules: ofRole },
      {
        ...common,
        kind: `${kind}Binding`,
        roleRef: { apiGroup, kind, name: names.operator },
        subjects: [{ kind: 'ServiceAccount', namespace, name: names.operator }],
      },
    ];
  });
}
