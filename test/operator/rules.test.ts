// The printed rules, judged by Prometheus's own promtool.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { monitoringManifests } from '../../tools/operator/src/index.js';
import { runProgram } from '../lab/cluster/processes.js';

const dir = mkdtempSync(join(tmpdir(), 'winnode-rules-'));
afterAll(() => rmSync(dir, { recursive: true }));

const groupsOf = (options) => monitoringManifests(options).at(-1).spec.groups;
const groups = groupsOf({ profile: 'openshift' });

/** The series have a sample each minute. `wanted` gives, for each expression, its values by their labels. */
async function check(series: Record<string, string>, minute: number, wanted) {
  const input_series = Object.entries(series).map(([name, values]) => ({ series: name, values }));
  const promql_expr_test = Object.entries(wanted).map(([expr, samples]) => ({
    expr,
    eval_time: `${minute}m`,
    exp_samples: Object.entries(samples).map(([labels, value]) => ({ labels, value })),
  }));
  const tests = [{ interval: '1m', input_series, promql_expr_test }];
  writeFileSync(join(dir, 'rules.json'), JSON.stringify({ groups }));
  writeFileSync(join(dir, 'test.json'), JSON.stringify({ rule_files: ['rules.json'], tests }));
  const { code, stdout, stderr } = await runProgram('promtool', ['test', 'rules', join(dir, 'test.json')]);
  return code === 0 ? 'passed' : stdout + stderr;
}

const of = (name, pod, more = '') =>
  `winnode_${name}{job="winnode-operator",namespace="winnode",pod="${pod}"${more}}`;
const [off, on] = ['0+0x70', '1+0x70'];
const up = 'up{job="winnode-exporter",namespace="winnode"}';
const healthy = {
  [of('leader', 'a')]: on,
  [of('leader', 'b')]: off,
  [of('input_valid', 'a')]: on,
  [of('input_valid', 'b')]: on,
  [of('rollout_held', 'a')]: off,
  [of('hosts', 'a', ',state="Done"')]: on,
  [of('hosts', 'a', ',state="Degraded"')]: off,
  [up]: on,
  'up{job="windows-exporter"}': off,
};
const firing = 'count by (alertname, namespace) (ALERTS{alertstate="firing"})';

test('no alert fires for a healthy fleet', async () => {
  expect(await check(healthy, 70, { [firing]: {} })).toBe('passed');
});

test.each([
  [
    'WinnodeRolloutHeld',
    'a held rollout',
    5,
    { [of('rollout_held', 'a')]: on, [of('rollout_held', 'b')]: on },
  ],
  ['WinnodeInputUnreadable', 'one replica', 10, { [of('input_valid', 'b')]: off }],
  ['WinnodeNoLeader', 'replicas that only follow', 10, { [of('leader', 'a')]: off }],
  ['WinnodeNoLeader', 'no replica', 10, { [of('leader', 'a')]: '_', [of('leader', 'b')]: '_' }],
  ['WinnodeExporterDown', 'a dead exporter', 15, { [up]: off }],
  [
    'WinnodeHostsNotDone',
    'a host that changes its state and its replica',
    60,
    {
      [of('hosts', 'a', ',state="Degraded"')]: '1+0x29 0+0x40',
      [of('hosts', 'b', ',state="Unreachable"')]: '0+0x29 1+0x40',
    },
  ],
])('%s fires for %s after %d minutes, and no sooner', async (name, _, minutes, fault) => {
  const series = { ...healthy, ...fault };
  const alert = { [`{alertname="${name}",namespace="winnode"}`]: 1 };
  expect(await check(series, minutes - 1, { [firing]: {} })).toBe('passed');
  expect(await check(series, minutes, { [firing]: alert })).toBe('passed');
});

test("the console's series are made from windows_exporter's", async () => {
  const exported = (name, labels = '') =>
    `windows_${name}{job="winnode-exporter",instance="win",node="win",${labels}}`;
  const perSecond = (rate) => `0+${rate * 60}x10`;
  const cores = ['0,0', '0,1'].flatMap((core) =>
    Object.entries({ idle: 0.25, user: 0.5, privileged: 0.25, dpc: 0.125, interrupt: 0.125 }).map(
      ([mode, rate]) => [exported('cpu_time_total', `core="${core}",mode="${mode}"`), perSecond(rate)],
    ),
  );
  // Two containers of one pod.
  const containers = ['a', 'b'].flatMap((name) => {
    const id = `container_id="containerd://${name}"`;
    const own = `${id},namespace="kube-system"`;
    return [
      [`kube_pod_container_info{${id},namespace="shop",pod="web",container="${name}"}`, on],
      [exported('container_cpu_usage_seconds_total', own), perSecond(0.25)],
      [exported('container_memory_usage_private_working_set_bytes', own), '100+0x10'],
      [exported('container_network_receive_bytes_total', `${own},interface="E"`), perSecond(8)],
      [exported('container_network_transmit_bytes_total', `${own},interface="E"`), perSecond(4)],
    ];
  });
  const series = {
    ...Object.fromEntries([...cores, ...containers]),
    [exported('memory_physical_total_bytes')]: '800+0x10',
    [exported('memory_available_bytes')]: '300+0x10',
    [exported('logical_disk_size_bytes', 'volume="C:"')]: '90+0x10',
    [exported('logical_disk_size_bytes', 'volume="HarddiskVolume1"')]: '5+0x10',
    [exported('logical_disk_free_bytes', 'volume="C:"')]: '40+0x10',
    [exported('net_bytes_received_total', 'nic="Ethernet"')]: perSecond(32),
    [exported('net_bytes_sent_total', 'nic="Ethernet"')]: perSecond(16),
    'windows_memory_physical_total_bytes{job="windows-exporter",instance="wmco"}': on,
  };
  const ofNode = {
    'instance:node_cpu:rate:sum': 1.5,
    'instance:node_num_cpu:sum': 2,
    node_memory_MemTotal_bytes: 800,
    node_memory_MemAvailable_bytes: 300,
    'node_filesystem_size_bytes{device=~"/.*"}': 90,
    'node_filesystem_avail_bytes{device=~"/.*"}': 40,
    node_filesystem_free_bytes: 40,
    'instance:node_network_receive_bytes:rate:sum': 32,
    'instance:node_network_transmit_bytes:rate:sum': 16,
  };
  const ofPod = {
    'pod:container_cpu_usage:sum': 0.5,
    'container_memory_working_set_bytes{container=""}': 200,
    'pod_interface_network:container_network_receive_bytes:irate5m': 8,
    'pod_interface_network:container_network_transmit_bytes_total:irate5m': 4,
  };
  const summed = (values, by, labels) =>
    Object.entries(values).map(([name, value]) => [`sum by (${by}) (${name})`, { [labels]: value }]);
  const wanted = [
    ...summed(ofNode, 'instance', '{instance="win"}'),
    ...summed(ofPod, 'namespace, pod', '{namespace="shop",pod="web"}'),
  ];
  expect(await check(series, 10, Object.fromEntries(wanted))).toBe('passed');
});

test.each([
  [{ profile: 'openshift' }, 'exporter operator console'],
  [{ profile: 'openshift', besideWmco: true }, 'exporter operator'],
  [{ profile: 'kubeadm', nodesOnly: true }, 'exporter'],
])('%j has the groups: %s', (options, names) => {
  expect(groupsOf(options).map(({ name }) => name.replace('winnode-', ''))).toEqual(names.split(' '));
});

test('a service account without its namespace is refused', () => {
  expect(() => monitoringManifests({ profile: 'kubeadm', prometheus: 'k8s' })).toThrow('"k8s" does not name');
});
