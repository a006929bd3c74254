import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { createAuthority, issueCertificate, waitFor } from '../lab/cluster/index.js';
import { listenOnLoopback } from '../lab/cluster/processes.js';
import { makePayload } from '../lab/programs/index.js';
import { nodeOf, winnodeJson } from '../support/winnode.js';
import { nodeJobs, podJob, startPrometheus } from './prometheus.js';
import { inNamespace, namespace, Site } from './site.js';

const label = 'node-restriction.kubernetes.io/winnode-exporter';
const kinds = ['ServiceMonitor', 'PodMonitor', 'PrometheusRule'];
const pathOf = (kind) =>
  `/apis/monitoring.coreos.com/v1/namespaces/${namespace}/${kind.toLowerCase()}s/winnode`;
const definitions = kinds.map((kind) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.monitoring.coreos.com` },
  spec: {
    group: 'monitoring.coreos.com',
    scope: 'Namespaced',
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
}));

let site: Site;
let cleanUps;
beforeEach(() => void ([site, cleanUps] = [new Site(), []]));
afterEach(async () => {
  for (const cleanUp of cleanUps) await cleanUp();
  await site.close();
});

async function listen(server) {
  const { port, close } = await listenOnLoopback(server);
  cleanUps.push(close);
  return port;
}

function startExporter(authority) {
  const pair = issueCertificate(authority, { commonName: 'node', altNames: ['127.0.0.1'], usage: 'server' });
  const text =
    'windows_container_cpu_usage_seconds_total{container_id="containerd://a",namespace="shop"} 1\n';
  return listen(createTlsServer(pair, (_, response) => response.end(text)));
}

const found = async (kind) => {
  const { status, body } = await site.lab.cluster.request('GET', pathOf(kind));
  return status === 200 ? body : undefined;
};

test('`monitoring: true` adds the exporter to a live node, and the operator keeps its monitors', async () => {
  await site.open({ cluster: 'kubeadm', hosts: 1 });
  const { lab } = site;
  const { cluster, hosts } = lab;
  const [host] = hosts;
  host.features.set('Containers', 'Installed');
  // As two earlier downloads would have left the cache. The mirror has nothing.
  const cached = join(lab.dir, '.cache/winnode/payloads/v1.34.3-containerd-1.7.34');
  const version = { containerdVersion: '1.7.34' };
  await makePayload(cached, { ...version, profile: 'kubeadm' });
  await makePayload(`${cached}-windows_exporter`, {
    ...version,
    profile: 'openshift',
    omit: ['csi-proxy.exe', 'hybrid-overlay-node.exe'],
  });
  const lockFile = `${cached}-windows_exporter/payload.lock.json`;
  const lock = JSON.parse(readFileSync(lockFile, 'utf8'));
  writeFileSync(
    lockFile,
    JSON.stringify({ ...lock, components: { ...lock.components, windows_exporter: '0.31.3' } }),
  );
  const mirror = `http://127.0.0.1:${await listen(createServer((_, response) => response.writeHead(404).end()))}`;
  const configure = (settings) =>
    site.setConfigMap('winnode-config', {
      'winnode.yaml': site.config({ payload: undefined, kubernetesVersion: 'v1.34.3', mirror, ...settings }),
    });
  const labelled = async () => (await nodeOf(lab, host.nodeName)).metadata.labels[label];

  await configure({});
  const { log } = await site.startReplica();
  await site.addHost('one', { target: `Administrator@${host.nodeName}` });
  await site.until({ one: 'Done UpToDate' });
  expect([host.services.get('windows_exporter'), await labelled()]).toEqual([undefined, undefined]);

  const starts = () => ['kubelet', 'containerd'].map((name) => host.services.get(name).starts);
  const before = starts();
  await configure({ monitoring: true });
  await waitFor('the label', labelled, 120_000);
  await site.until({ one: 'Done UpToDate' });
  expect(await labelled()).toBe('unsigned');
  expect(host.services.get('windows_exporter').state).toBe('Running');
  expect(starts()).toEqual(before);

  await cluster.apply(definitions);
  await cluster.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  const writes = [];
  cluster.intercept(
    ({ phase, method, path }) =>
      void (
        phase === 'before' &&
        path.includes('monitoring.coreos') &&
        writes.push(`${method} ${path.split('?')[0]}`)
      ),
  );
  await configure({ monitoring: true, parallel: 2 });
  await waitFor('the rules', () => found('PrometheusRule'));
  expect(writes.splice(0)).toEqual(kinds.map((kind) => `PATCH ${pathOf(kind)}`));

  // The rules come last, so the others have been looked at once these are mended.
  const { spec } = await found('PrometheusRule');
  const edit = { metadata: { labels: { release: 'stack' } }, spec: { groups: [] } };
  await cluster.request('PATCH', pathOf('PrometheusRule'), edit);
  await configure({ monitoring: true });
  await waitFor('the repair', async () => (await found('PrometheusRule')).spec.groups.length > 0);
  expect(await found('PrometheusRule')).toMatchObject({ ...edit, spec });
  expect(writes).toEqual([`PATCH ${pathOf('PrometheusRule')}`]);

  const disown = { metadata: { labels: { 'app.kubernetes.io/managed-by': null } } };
  await cluster.request('PATCH', pathOf('PodMonitor'), disown);
  await configure({});
  await waitFor('the removal', async () => !(await found('PrometheusRule')) && !(await labelled()), 120_000);
  expect([await found('ServiceMonitor'), (await found('PodMonitor')).kind]).toEqual([
    undefined,
    'PodMonitor',
  ]);
  expect(log.filter(({ message }) => message.includes("Prometheus's monitors"))).toEqual([]);
}, 600_000);

test("Prometheus, with only the printed rights, scrapes the operator and winnode's nodes and no others", async () => {
  await site.open({ cluster: 'kubeadm', hosts: 1 });
  const { lab } = site;
  const { cluster } = lab;
  const flags = ['--profile', 'kubeadm', '--prometheus', 'default/prometheus'];
  const { objects } = await winnodeJson(lab, ['operator', 'monitoring', ...flags]);
  const [nodes, pods, rules] = kinds.map((kind) => objects.find((object) => object.kind === kind));
  await cluster.apply(objects.filter(({ kind }) => !kinds.includes(kind)));
  const kubeconfig = await cluster.serviceAccountKubeconfig({ namespace: 'default', name: 'prometheus' });

  await site.setConfigMap('winnode-config', { 'winnode.yaml': site.config() });
  const { log } = await site.startReplica();
  const { template } = (
    await cluster.get(`/apis/apps/v1/namespaces/${namespace}/deployments/winnode-operator`)
  ).spec;
  template.spec.containers[0].ports[0].containerPort = log.find((line) => line.address).address.port;
  await cluster.request('POST', inNamespace('pods'), {
    metadata: { ...template.metadata, name: 'replica' },
    spec: { ...template.spec, schedulerName: 'none' },
  });
  await cluster.request('PATCH', inNamespace('pods/replica/status'), { status: { podIP: '127.0.0.1' } });

  const labelsByNode = {
    signed: { [label]: 'signed' },
    impostor: { [label]: 'signed' },
    unsigned: { [label]: 'unsigned' },
    wmco: { 'node.openshift.io/os_id': 'Windows' },
  };
  for (const [name, labels] of Object.entries(labelsByNode)) {
    const addresses = [{ type: 'InternalIP', address: name === 'unsigned' ? '::1' : '127.0.0.1' }];
    await cluster.request('POST', '/api/v1/nodes', {
      metadata: { name, labels: { 'kubernetes.io/os': 'windows', ...labels } },
      status: { addresses, daemonEndpoints: { kubeletEndpoint: { Port: 10250 } } },
    });
  }
  // Kubernetes publishes this in every namespace, by a controller that the lab does not run.
  const published = { 'kube-root-ca.crt': { 'ca.crt': cluster.caFile } };
  const caFileOf = ({ name, key }) => published[name][key];
  const ports = { signed: await startExporter(cluster.ca) };
  const otherPort = await startExporter(createAuthority('self-signed'));
  const jobs = [podJob(pods, kubeconfig), ...nodeJobs(nodes, kubeconfig, { caFileOf, ports, otherPort })];
  const prometheus = await startPrometheus(lab.dir, jobs, rules.spec.groups);
  cleanUps.push(prometheus.stop);

  await prometheus.until('count_over_time(up{job="winnode-exporter"}[1m]) > 2', 3);
  const targets = await prometheus.query('up{job="winnode-exporter"}');
  expect(targets.map(({ instance, meant, value }) => `${instance} ${meant} ${value}`).sort()).toEqual([
    'impostor 127.0.0.1:9182 0',
    'signed 127.0.0.1:9182 1',
    'unsigned [::1]:9182 1',
  ]);
  expect(await prometheus.query('windows_container_cpu_usage_seconds_total{namespace="shop"}')).toHaveLength(
    2,
  );

  // The alerts' own expressions must find the series that the operator really serves.
  const alerts = async () =>
    (await prometheus.query('ALERTS'))
      .map(({ alertname }) => alertname)
      .sort()
      .join();
  const untilAlerts = (...names) =>
    waitFor(names.join(), async () => (await alerts()) === names.join(), 90_000);
  await prometheus.until('winnode_rollout_held{job="winnode-operator",namespace="winnode"} == 0');
  await untilAlerts('WinnodeExporterDown');
  await site.addHost('dead', {
    target: `Administrator@127.0.0.1:${await listen(createServer().on('connection', (socket) => socket.destroy()))}`,
  });
  await site.setConfigMap('winnode-config', { 'winnode.yaml': 'version: 2' });
  await untilAlerts('WinnodeExporterDown', 'WinnodeHostsNotDone', 'WinnodeInputUnreadable');
  site.replicas[0].child.kill('SIGKILL');
  await untilAlerts('WinnodeExporterDown', 'WinnodeNoLeader');
}, 600_000);
