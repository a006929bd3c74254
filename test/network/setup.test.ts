// `network status` and `network setup` against the real API server, and bootstrap around them.
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { startLab } from '../lab/index.js';
import { makePayload } from '../lab/programs/index.js';
import { kubeconfigWith, winnodeJson } from '../support/winnode.js';

let lab;
afterEach(() => lab?.stop());

const network = (command, ...flags) => {
  const kubeconfig = flags.includes('--kubeconfig') ? [] : ['--kubeconfig', lab.kubeconfig];
  return winnodeJson(lab, ['network', command, ...kubeconfig, ...flags]);
};
const run = (command, ...flags) => winnodeJson(lab, [command, '-c', lab.config, ...flags]);
const installation = '/apis/operator.tigera.io/v1/installations/default';
const flannelConfig = '/api/v1/namespaces/kube-flannel/configmaps/kube-flannel-cfg';

/** The writes that reach the cluster during `work`, but for questions about rights. */
async function writesOf(work) {
  const writes = [];
  lab.cluster.intercept(({ phase, path }) => {
    if (phase === 'before' && !path.includes('accessreviews')) writes.push(path);
  });
  const result = await work();
  lab.cluster.intercept(undefined);
  return { result, writes };
}

test('nothing is changed without a yes, the rights or a fit payload, and then a node that joined earlier is completed', async () => {
  lab = await startLab({ cluster: 'kubeadm', cni: 'calico' });
  const reader = lab.cluster.userKubeconfig({ user: 'reader' });
  const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] }];
  await lab.cluster.apply([
    { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: 'read' }, rules },
  ]);
  await lab.cluster.kubectl(['create', 'clusterrolebinding', 'read', '--clusterrole=read', '--user=reader']);
  const plain = await makePayload(join(lab.dir, 'plain'), { profile: 'kubeadm' });

  const { writes } = await writesOf(async () => {
    const status = await network('status');
    expect(status).toMatchObject({
      code: 6,
      plugin: 'calico',
      ready: false,
      fix: 'Run `winnode network setup`.',
    });
    expect(status.problems.join()).toMatch(/VXLANCrossSubnet.*dataplane is off.*kube-proxy/);
    const { checks } = (await run('preflight')).hosts[0];
    expect(checks.find(({ name }) => name === 'network-plugin').message).toBe(
      status.problemsOf.plugin.join(' '),
    );

    const unasked = await network('setup');
    expect(unasked).toMatchObject({ code: 2, error: { code: 'NOT_CONFIRMED', hint: 'Pass --yes.' } });
    expect(unasked.stderr).toMatch(/DISTURBS LINUX PODS: Change the encapsulation/);
    expect(await network('setup', '--dry-run')).toMatchObject({ code: 0, changed: true, ready: false });
    expect(await run('bootstrap', '--setup-network', '--dry-run')).toMatchObject({
      code: 0,
      hosts: [{ changes: expect.arrayContaining(['Wait for the HNS network Calico.']) }],
    });
    expect((await network('setup', '--yes', '--kubeconfig', reader)).outcome).toMatch(
      /^API_FORBIDDEN: Nothing was changed.*patch installations\.operator\.tigera\.io default/,
    );
    expect(await run('bootstrap', '--setup-network', '--yes', '--payload', plain)).toMatchObject({
      code: 2,
      error: { code: 'PAYLOAD_UNSUITABLE', hint: expect.stringContaining('--with kube-proxy') },
    });
  });
  expect(writes).toEqual([]);

  const joined = await writesOf(() => run('bootstrap', '--payload', plain));
  expect(joined.result).toMatchObject({ code: 0, hosts: [{ ready: false }] });
  expect(joined.result.hosts[0].warnings.at(-1)).toContain('run `winnode network setup`');
  expect(joined.writes.filter((path) => /calico|tigera|rbac|runtimeclass|configmaps/.test(path))).toEqual([]);
  expect((await run('status')).hosts[0].reasons).toContain("Calico's Windows dataplane is off.");

  expect(await network('setup', '--yes')).toMatchObject({
    code: 0,
    changed: true,
    ready: true,
    problems: [],
  });
  expect(await writesOf(() => network('setup'))).toMatchObject({
    result: { code: 0, changed: false },
    writes: [],
  });
  expect(await run('bootstrap', '--verify')).toMatchObject({ outcome: 'ok', hosts: [{ ready: true }] });

  // Whoever asks gets the same node, and a record that is lost takes nothing from it.
  const leastRights = await kubeconfigWith(lab, 'kubeadm');
  expect((await run('status', '--kubeconfig', leastRights)).hosts[0]).toMatchObject({ state: 'Done' });
  await lab.cluster.request('DELETE', '/api/v1/namespaces/kube-system/configmaps/winnode-network');
  expect(await run('bootstrap')).toMatchObject({ outcome: 'ok', changed: false });
});

test('Calico gets its old values back when its operator refuses, or says nothing', async () => {
  lab = await startLab({ cluster: 'kubeadm', cni: 'calico', hosts: 0 });
  const state = async () => [(await lab.cluster.get(installation)).spec, (await network('status')).changes];
  const before = await state();

  lab.cluster.setFault('calico-operator-hangs');
  const silent = await network('setup', '--yes', '--ready-timeout', '2s');
  expect(silent.outcome).toMatch(
    /^NETWORK_REFUSED: The change was not taken up within 2s.*\nThe old values are back\./,
  );
  expect(await state()).toEqual(before);
  lab.cluster.setFault('calico-operator-hangs', false);

  const spec = { calicoNetwork: { ipPools: [{ cidr: '10.244.0.0/16', encapsulation: 'VXLANCrossSubnet' }] } };
  await lab.cluster.apply([
    { apiVersion: 'operator.tigera.io/v1', kind: 'Installation', metadata: { name: 'overlay' }, spec },
  ]);
  expect((await network('setup', '--yes')).outcome).toMatch(
    /^NETWORK_REFUSED: .*VXLANCrossSubnet.*\nThe old values are back\./,
  );
  expect(await state()).toEqual(before);
});

test('Flannel gets its old config back when its pods do not return, and a reapplied manifest is noticed', async () => {
  lab = await startLab({ cluster: 'kubeadm', cni: 'flannel', hosts: 0 });
  const { data: stock } = await lab.cluster.get(flannelConfig);
  lab.cluster.setFault('flannel-rollout-fails');
  expect((await network('setup', '--yes', '--ready-timeout', '5s')).outcome).toMatch(
    /Only 0 of the 1 pods.*\nThe old values are back\./,
  );
  expect((await lab.cluster.get(flannelConfig)).data).toEqual(stock);
  lab.cluster.setFault('flannel-rollout-fails', false);

  expect(await network('setup', '--yes')).toMatchObject({ outcome: 'ok', ready: true });
  await lab.cluster.request('PATCH', flannelConfig, { data: stock });
  expect((await network('status')).problems).toEqual([
    expect.stringMatching(/VNI is 1/),
    expect.stringMatching(/Port is 8472/),
  ]);
  expect(await network('setup', '--yes')).toMatchObject({ outcome: 'ok', ready: true });
});

test.each([
  [{ cluster: 'kubeadm', cni: 'none' }, { code: 6, plugin: 'none' }, 'NETWORK_UNSUPPORTED'],
  [{ cluster: 'kubeadm' }, { code: 0, plugin: 'calico', problems: [] }, 'ok'],
  [{ cluster: 'openshift' }, { code: 0, plugin: 'ovn', problems: [] }, 'ok'],
])('%j is %j', async (options, status, outcome) => {
  lab = await startLab({ ...options, hosts: 0 });
  expect(await network('status')).toMatchObject(status);
  expect((await network('setup', '--yes')).outcome).toMatch(new RegExp(`^${outcome}`));
});
