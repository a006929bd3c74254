// A real Prometheus, configured from the printed monitors much as the Prometheus operator would do it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { waitFor } from '../lab/cluster/index.js';
import { freePort, startDaemon } from '../lab/cluster/processes.js';

const snakeCase = (object) =>
  Object.fromEntries(
    Object.entries(object).map(([key, value]) => [
      key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
      value,
    ]),
  );
const copy = (from: string, to: string) => ({ source_labels: [from], target_label: to });
const keep = (label: string, regex: string) => ({ action: 'keep', source_labels: [label], regex });

export function podJob({ metadata, spec }, kubeconfig: string) {
  const [{ port, relabelings }] = spec.podMetricsEndpoints;
  return {
    job_name: 'pods',
    kubernetes_sd_configs: [
      { role: 'pod', kubeconfig_file: kubeconfig, namespaces: { names: [metadata.namespace] } },
    ],
    relabel_configs: [
      ...Object.entries<string>(spec.selector.matchLabels).map(([key, value]) =>
        keep(`__meta_kubernetes_pod_label_${key.replace(/\W/g, '_')}`, value),
      ),
      keep('__meta_kubernetes_pod_container_port_name', port),
      copy('__meta_kubernetes_namespace', 'namespace'),
      ...relabelings.map(snakeCase),
      keep('__address__', '127\\.0\\.0\\.1:\\d+'),
    ],
  };
}

/**
 * This Prometheus is too old to attach a Node's labels to the kubelets' Endpoints, so it lists the Nodes, which gives
 * the same labels and addresses. Every target is then sent to loopback, and `meant` keeps the address that it had.
 */
export function nodeJobs({ spec }, kubeconfig: string, { caFileOf, ports, otherPort }) {
  return spec.endpoints.map(({ scheme, honorLabels, tlsConfig, relabelings }, index) => ({
    job_name: `nodes-${index}`,
    scheme,
    honor_labels: honorLabels,
    tls_config: {
      ca_file: tlsConfig.ca && caFileOf(tlsConfig.ca.configMap),
      insecure_skip_verify: tlsConfig.insecureSkipVerify,
    },
    kubernetes_sd_configs: [{ role: 'node', kubeconfig_file: kubeconfig }],
    relabel_configs: [
      copy('__meta_kubernetes_node_name', 'node'),
      { target_label: 'instance', replacement: '' },
      { target_label: 'namespace', replacement: 'kube-system' },
      ...relabelings.map(snakeCase),
      copy('__address__', 'meant'),
      { target_label: '__address__', replacement: `127.0.0.1:${otherPort}` },
      ...Object.entries(ports).map(([regex, port]) => ({
        ...copy('node', '__address__'),
        regex,
        replacement: `127.0.0.1:${port}`,
      })),
    ],
  }));
}

export async function startPrometheus(dir: string, jobs: object[], groups: object[]) {
  const [config, rules] = [join(dir, 'prometheus.json'), join(dir, 'rules.json')];
  const global = { scrape_interval: '2s', evaluation_interval: '2s' };
  writeFileSync(rules, JSON.stringify({ groups }));
  writeFileSync(config, JSON.stringify({ global, rule_files: [rules], scrape_configs: jobs }));
  const address = `127.0.0.1:${await freePort()}`;
  const args = [
    `--config.file=${config}`,
    `--storage.tsdb.path=${join(dir, 'tsdb')}`,
    `--web.listen-address=${address}`,
  ];
  const daemon = startDaemon('prometheus', args, join(dir, 'prometheus.log'));
  const query = async (expression: string) => {
    daemon.assertAlive();
    const url = `http://${address}/api/v1/query?query=${encodeURIComponent(expression)}`;
    const answer = await fetch(url).catch(() => undefined);
    const series = answer?.ok ? (await answer.json()).data.result : [];
    return series.map(({ metric, value }) => ({ ...metric, value: Number(value[1]) }));
  };
  const until = (expression: string, count = 1) =>
    waitFor(expression, () => query(expression).then((series) => series.length >= count && series), 90_000);
  return { stop: daemon.stop, query, until };
}
