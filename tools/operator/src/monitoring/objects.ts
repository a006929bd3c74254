// What tells the Prometheus operator to scrape winnode's nodes and winnode's operator.
import { coreError } from '@winnode/core';
import { exporterLabel } from '@winnode/render';
import { labels as operatorLabels } from '../manifests/deployment.js';
import { checkNamespace } from '../manifests/index.js';
import type { Profile } from '../manifests/rights.js';
import { consoleRules, exporterAlerts, exporterJob, operatorAlerts, operatorJob } from './rules.js';

export const monitoringApi = 'monitoring.coreos.com/v1';

export interface MonitoringOptions {
  profile: Profile;
  /** The default is `winnode`. */
  namespace?: string;
  /** For a cluster without the operator. */
  nodesOnly?: boolean;
  /** WMCO's rules record the console's series for every Windows exporter, and a second set would count twice. */
  besideWmco?: boolean;
  /** Prometheus's service account, as NAMESPACE/NAME. On OpenShift the default is the cluster's own. */
  prometheus?: string;
}

export interface Monitor {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace: string };
  spec: Record<string, unknown>;
}

const signers = {
  kubeadm: { ca: { configMap: { name: 'kube-root-ca.crt', key: 'ca.crt' } } },
  openshift: { caFile: '/etc/prometheus/configmaps/kubelet-serving-ca-bundle/ca-bundle.crt' },
};

const setJob = (replacement: string): object => ({ action: 'replace', targetLabel: 'job', replacement });

/** The exporter asks for no credential, so none is sent. */
function exporterEndpoint(certificate: 'signed' | 'unsigned', tlsConfig: object): object {
  const label = `__meta_kubernetes_node_label_${exporterLabel.replace(/\W/g, '_')}`;
  return {
    port: 'https-metrics',
    scheme: 'https',
    interval: '30s',
    // A container's namespace would otherwise be replaced by that of the kubelets' Service.
    honorLabels: true,
    tlsConfig,
    relabelings: [
      { action: 'keep', sourceLabels: [label], regex: certificate },
      {
        action: 'replace',
        sourceLabels: ['__address__'],
        regex: '(.+):\\d+',
        targetLabel: '__address__',
        replacement: '$1:9182',
      },
      { action: 'replace', sourceLabels: ['node'], targetLabel: 'instance' },
      setJob(exporterJob),
    ],
  };
}

/** They name no node, so they stay right as nodes come and go. */
export function monitors({
  profile,
  namespace = 'winnode',
  nodesOnly,
  besideWmco,
}: MonitoringOptions): Monitor[] {
  const monitor = (kind: string, spec: Monitor['spec']): Monitor => ({
    apiVersion: monitoringApi,
    kind,
    metadata: { name: 'winnode', namespace },
    spec,
  });
  const nodes = monitor('ServiceMonitor', {
    // The Prometheus operator keeps this Service, with the address of every Node.
    namespaceSelector: { matchNames: ['kube-system'] },
    selector: { matchLabels: { 'k8s-app': 'kubelet' } },
    attachMetadata: { node: true },
    endpoints: [
      exporterEndpoint('signed', signers[profile]),
      exporterEndpoint('unsigned', { insecureSkipVerify: true }),
    ],
  });
  const operator = monitor('PodMonitor', {
    selector: { matchLabels: operatorLabels },
    podMetricsEndpoints: [{ port: 'metrics', interval: '30s', relabelings: [setJob(operatorJob)] }],
  });
  const groups = [
    exporterAlerts,
    ...(nodesOnly ? [] : [operatorAlerts(namespace)]),
    ...(profile === 'openshift' && !besideWmco ? [consoleRules] : []),
  ];
  return [nodes, ...(nodesOnly ? [] : [operator]), monitor('PrometheusRule', { groups })];
}

/** An administrator grants these, as the operator may grant nothing. */
function discoveryRights(prometheus: string, namespace: string, nodesOnly = false): object[] {
  const [, within, account] = /^([a-z0-9-]+)\/([a-z0-9.-]+)$/.exec(prometheus) ?? [];
  if (account === undefined) {
    throw coreError('BAD_INPUT', `"${prometheus}" does not name a service account.`, {
      hint: 'Write NAMESPACE/NAME, as in monitoring/prometheus-k8s.',
    });
  }
  const [apiGroup, name] = ['rbac.authorization.k8s.io', 'winnode-prometheus'];
  const grant = (kind: string, resource: string, metadata: object): object[] => {
    const common = { apiVersion: `${apiGroup}/v1`, metadata };
    const subjects = [{ kind: 'ServiceAccount', namespace: within, name: account }];
    return [
      { ...common, kind, rules: [{ apiGroups: [''], resources: [resource], verbs: ['list', 'watch'] }] },
      { ...common, kind: `${kind}Binding`, roleRef: { apiGroup, kind, name }, subjects },
    ];
  };
  return [
    ...grant('ClusterRole', 'nodes', { name }),
    ...(nodesOnly ? [] : grant('Role', 'pods', { name, namespace })),
  ];
}

/** The monitors and rules, and the rights that Prometheus needs to find their targets. */
export function monitoringManifests(options: MonitoringOptions): object[] {
  const { profile, namespace = 'winnode', nodesOnly } = options;
  const { prometheus = profile === 'openshift' ? 'openshift-monitoring/prometheus-k8s' : undefined } =
    options;
  checkNamespace(namespace);
  return [
    ...(prometheus === undefined ? [] : discoveryRights(prometheus, namespace, nodesOnly)),
    ...monitors(options),
  ];
}
