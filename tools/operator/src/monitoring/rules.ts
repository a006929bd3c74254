export const exporterJob = 'winnode-exporter';
export const operatorJob = 'winnode-operator';

export interface RuleGroup {
  name: string;
  rules: object[];
}

function alert(name: string, expr: string, wait: string, summary: string, description: string): object {
  return {
    alert: name,
    expr,
    for: wait,
    labels: { severity: 'warning' },
    annotations: { summary, description },
  };
}

export function operatorAlerts(namespace: string): RuleGroup {
  const own = `job="${operatorJob}",namespace="${namespace}"`;
  const seeLog = `Read \`kubectl logs -n ${namespace} deployment/winnode-operator\`.`;
  const seeHosts = `Read \`kubectl describe windowshosts -n ${namespace}\`.`;
  return {
    name: 'winnode-operator',
    rules: [
      alert(
        'WinnodeRolloutHeld',
        `max by (namespace) (winnode_rollout_held{${own}}) == 1`,
        '5m',
        'A change was rolled back on one Windows node, and is kept from the others.',
        `Correct the config or the payload. ${seeHosts}`,
      ),
      alert(
        'WinnodeInputUnreadable',
        `min by (namespace) (winnode_input_valid{${own}}) == 0`,
        '10m',
        "winnode cannot read its config, its payload or the cluster's settings.",
        `No edit takes effect until it can. ${seeLog}`,
      ),
      alert(
        'WinnodeHostsNotDone',
        // Summed over the states, so that a host that goes from one to another does not restart the wait.
        `sum by (namespace) (winnode_hosts{${own},state!="Done"}) > 0`,
        '1h',
        'Windows hosts have not been Done for an hour.',
        `Not Done: {{ $value }}. ${seeHosts}`,
      ),
      alert(
        'WinnodeNoLeader',
        // This also holds when no replica runs. absent() keeps no label of a comparison.
        `label_replace(absent(winnode_leader{${own}} == 1), "namespace", "${namespace}", "", "")`,
        '10m',
        "No replica of winnode's operator leads, or none can be scraped.",
        `Without a leader no certificate is renewed, and no source of hosts is read. ${seeLog}`,
      ),
    ],
  };
}

export const exporterAlerts: RuleGroup = {
  name: 'winnode-exporter',
  rules: [
    alert(
      'WinnodeExporterDown',
      `up{job="${exporterJob}"} == 0`,
      '15m',
      "A Windows node's metrics cannot be scraped.",
      'Check the service windows_exporter on {{ $labels.instance }}, and that port 9182 is open to Prometheus.',
    ),
  ],
};

const of = (name: string, more = ''): string => `windows_${name}{job="${exporterJob}"${more}}`;

/** The console counts only devices that start with a slash. Volumes with no letter are for booting and recovery. */
const disk = (name: string): string =>
  `label_replace(${of(`logical_disk_${name}`, ',volume=~"[A-Z]:"')}, "device", "/$1", "volume", "(.*)")`;

/** Not every release's exporter names a container's pod, so kube-state-metrics is asked. */
const withPod = (series: string): string =>
  `${series} * on (container_id) group_left (namespace, pod) ` +
  'max by (container_id, namespace, pod) (kube_pod_container_info{container_id!=""})';

/** Each container of a pod reports the whole traffic of the endpoint that they share. */
const podTraffic = (direction: string): string =>
  `sum by (namespace, pod) (max by (namespace, pod, interface) (${withPod(
    `irate(${of(`container_network_${direction}_bytes_total`)}[5m])`,
  )}))`;

const consoleSeries = {
  // Privileged time includes that of interrupts and DPCs.
  'instance:node_cpu:rate:sum': `sum by (instance) (rate(${of('cpu_time_total', ',mode=~"user|privileged"')}[3m]))`,
  'instance:node_num_cpu:sum': `count by (instance) (${of('cpu_time_total', ',mode="idle"')})`,
  node_memory_MemTotal_bytes: of('memory_physical_total_bytes'),
  node_memory_MemAvailable_bytes: of('memory_available_bytes'),
  node_filesystem_size_bytes: disk('size_bytes'),
  node_filesystem_avail_bytes: disk('free_bytes'),
  node_filesystem_free_bytes: disk('free_bytes'),
  'instance:node_network_receive_bytes:rate:sum': `sum by (instance) (rate(${of('net_bytes_received_total')}[3m]))`,
  'instance:node_network_transmit_bytes:rate:sum': `sum by (instance) (rate(${of('net_bytes_sent_total')}[3m]))`,
  'pod:container_cpu_usage:sum': `sum by (namespace, pod) (${withPod(`rate(${of('container_cpu_usage_seconds_total')}[5m])`)})`,
  // With no container label it is the whole pod's, as in cAdvisor.
  container_memory_working_set_bytes: `sum by (namespace, pod, node) (${withPod(of('container_memory_usage_private_working_set_bytes'))})`,
  'pod_interface_network:container_network_receive_bytes:irate5m': podTraffic('receive'),
  'pod_interface_network:container_network_transmit_bytes_total:irate5m': podTraffic('transmit'),
};

/** OpenShift's console draws nodes and pods from Linux's series. */
export const consoleRules: RuleGroup = {
  name: 'winnode-console',
  rules: Object.entries(consoleSeries).map(([record, expr]) => ({ record, expr })),
};
