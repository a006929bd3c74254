import { describe, expect, test } from '@jest/globals';
import { examineNetwork } from './inspect.js';
import { setUpNetwork } from './setup.js';

const daemonSet = (name, os, image = 'image', more = {}) => ({
  metadata: { namespace: name.split('/')[0], name: name.split('/')[1], generation: 1 },
  spec: { template: { spec: { nodeSelector: { 'kubernetes.io/os': os }, containers: [{ image }] } } },
  ...more,
});
const configMap = (name) => `/api/v1/namespaces/${name.replace('/', '/configmaps/')}`;

/** A cluster that can only be read, so a write fails the test. */
function examine(daemonSets, objects = {}, action = examineNetwork) {
  const all = {
    '/apis/apps/v1/daemonsets': daemonSets,
    [configMap('kube-system/kubeadm-config')]: {
      data: { ClusterConfiguration: 'networking: { serviceSubnet: "fd00::/108,10.96.0.0/12" }' },
    },
    ...objects,
  };
  const server = 'https://192.0.2.1';
  return action({ server, get: async (path) => all[path], list: async (path) => all[path] ?? [] });
}
const setUpQuickly = (cluster) =>
  setUpNetwork(
    { ...cluster, create: async (path) => ({ status: { allowed: path.endsWith('accessreviews') } }) },
    { readyTimeoutMs: 1 },
  );
const editOf = ({ edits }, kind) => edits.find(({ object }) => object.kind === kind);

test.each([
  ['no plugin', [], 'none', /runs no network plugin/, /Calico from its operator or Flannel/],
  [
    'Cilium',
    [['kube-system/cilium', 'quay.io/cilium/cilium']],
    'other',
    /Cilium has no Windows side/,
    /Flannel/,
  ],
  [
    "Calico's manifest",
    [['kube-system/calico-node', 'calico/node']],
    'calico',
    /manifest has no Windows/,
    /operator/,
  ],
  ['Canal', [['kube-system/canal', 'calico/node']], 'other', /Canal has no Windows side/, /Flannel/],
  ['Antrea', [['kube-system/antrea-agent', 'antrea/agent']], 'other', /runs on no Windows node/, /manifest/],
])('%s is named, with the choices, and nothing is planned', async (_, sets, plugin, problem, fix) => {
  const { status } = await examine(sets.map(([name, image]) => daemonSet(name, 'linux', image)));
  expect(status).toMatchObject({
    plugin,
    ready: false,
    canSetUp: false,
    changes: [],
    fix: expect.stringMatching(fix),
  });
  expect(status.problems[0]).toMatch(problem);
});

test('another plugin with a Windows side is ready, and lacks only the RuntimeClasses', async () => {
  const { status } = await examine([daemonSet('kube-system/antrea-agent-windows', 'windows')]);
  expect(status).toMatchObject({ plugin: 'other', name: 'Antrea', ready: true, record: undefined });
  expect(status.changes.map(({ object }) => object)).toEqual(
    [2019, 2022, 2025].map((year) => `RuntimeClass windows-${year}`),
  );
});

describe('Calico', () => {
  const pool = { cidr: '192.168.0.0/16', encapsulation: 'VXLANCrossSubnet', blockSize: 26 };
  const calico = (network = {}, objects = {}, sets = []) =>
    examine(sets, {
      '/apis/operator.tigera.io/v1': {},
      '/apis/projectcalico.org/v3': {},
      '/apis/operator.tigera.io/v1/installations/default': {
        metadata: { generation: 2 },
        spec: { cni: { type: 'Calico' }, calicoNetwork: { bgp: 'Enabled', ipPools: [pool], ...network } },
      },
      ...objects,
    });

  test('gets its pool first and the rest after it, and undoing that also removes what the operator adds', async () => {
    expect((await calico()).edits.slice(-2)).toMatchObject([
      {
        body: { spec: { calicoNetwork: { ipPools: [{ ...pool, encapsulation: 'VXLAN' }] } } },
        restore: { spec: { calicoNetwork: { ipPools: [pool] } } },
      },
      {
        waits: true,
        body: {
          spec: {
            serviceCIDRs: ['10.96.0.0/12'],
            calicoNetwork: { bgp: 'Disabled', windowsDataplane: 'HNS' },
          },
        },
        restore: {
          spec: {
            serviceCIDRs: null,
            windowsNodes: null,
            calicoNetwork: { bgp: 'Enabled', windowsDataplane: null },
          },
        },
      },
    ]);
  });

  test('on VXLAN without BGP is set up with no harm to Linux', async () => {
    const { status } = await calico({ bgp: 'Disabled', ipPools: [{ ...pool, encapsulation: 'VXLAN' }] });
    expect(status.canSetUp).toBe(true);
    expect(status.changes.filter(({ disturbsLinux }) => disturbsLinux)).toEqual([]);
  });

  test('changes a pool itself only if the operator does not keep it', async () => {
    const found = (labels) => ({
      '/apis/projectcalico.org/v3/ippools': [
        { metadata: { name: 'p', labels }, spec: { cidr: pool.cidr, vxlanMode: 'CrossSubnet' } },
      ],
    });
    expect(editOf(await calico({}, found({})), 'IPPool').body.spec.vxlanMode).toBe('Always');
    const kept = found({ 'app.kubernetes.io/managed-by': 'tigera-operator' });
    expect(editOf(await calico({}, kept), 'IPPool')).toBeUndefined();
  });

  test.each([
    [{ linuxDataplane: 'BPF' }, {}, /eBPF/],
    [{ ipPools: [pool, { cidr: 'fd00::/48' }] }, {}, /IPv6/],
    [{ ipPools: [{ ...pool, encapsulation: 'None' }] }, {}, /BGP router/],
    [{}, { '/apis/projectcalico.org/v3': undefined }, /does not serve Calico's API/],
    [{}, { [configMap('kube-system/kubeadm-config')]: undefined }, /no IPv4 service CIDR/],
  ])('with %j and %j is left to its owner', async (network, objects, problem) => {
    const { status } = await calico(network, objects);
    expect(status).toMatchObject({ canSetUp: false, changes: [] });
    expect(status.problems[0]).toMatch(problem);
  });

  test("leaves kube-proxy to the cluster's own DaemonSet", async () => {
    const { status } = await calico({}, {}, [
      daemonSet('kube-system/kube-proxy-windows', 'windows', 'kube-proxy:calico'),
    ]);
    expect(status).toMatchObject({ record: undefined, problemsOf: { kubeProxy: [] } });
    expect(status.changes.map(({ object }) => object).join()).not.toMatch(/winnode/);
  });
});

describe('Flannel', () => {
  const linux = daemonSet('kube-flannel/kube-flannel-ds', 'linux', 'flannel', {
    status: {
      observedGeneration: 1,
      desiredNumberScheduled: 1,
      updatedNumberScheduled: 1,
      numberAvailable: 1,
    },
  });
  const right = { Type: 'vxlan', VNI: 4096, Port: 4789 };
  const flannel = (config, { annotations, sets = [], nodes = [], status = {} } = {}, action = undefined) =>
    examine(
      [{ ...linux, status: { ...linux.status, ...status } }, ...sets],
      {
        '/api/v1/nodes': nodes,
        [configMap('kube-flannel/kube-flannel-cfg')]: {
          metadata: { annotations },
          data: {
            'net-conf.json':
              typeof config === 'string' ? config : JSON.stringify({ Network: '10.244.0.0/16', ...config }),
          },
        },
      },
      action,
    );

  test.each([
    [
      { Backend: { Type: 'vxlan' }, EnableNFTables: true },
      { Backend: right, EnableNFTables: true },
    ],
    [{ Backend: { Type: 'vxlan', VNI: 5000 } }, { Backend: { ...right, VNI: 5000 } }],
    [
      { backend: { type: 'vxlan', vni: 1, port: 8472 } },
      { backend: { type: 'vxlan', vni: 4096, port: 4789 } },
    ],
    [{ Backend: { ...right, DirectRouting: true } }, { Backend: { ...right, DirectRouting: false } }],
  ])('%j is corrected, and Linux restarted after it', async (config, wanted) => {
    const { edits, status } = await flannel(config);
    const [changed, restarted] = edits.slice(-2);
    expect(JSON.parse(changed.body.data['net-conf.json'])).toEqual({ Network: '10.244.0.0/16', ...wanted });
    expect(restarted.object.kind).toBe('DaemonSet');
    expect(status.record.netConf).toBe(changed.body.data['net-conf.json']);
  });

  test.each([right, { Type: 'host-gw' }])('%j disturbs nothing', async (Backend) => {
    const { status } = await flannel({ Backend });
    expect(status.changes.filter(({ action }) => action !== 'create')).toEqual([]);
    expect(status.problems).toEqual([
      'Nothing runs flanneld on Windows nodes.',
      'Nothing runs kube-proxy on Windows nodes.',
    ]);
  });

  const oldNode = (status) => ({
    metadata: { name: 'linux-1', annotations: { 'flannel.alpha.coreos.com/backend-data': '{"VNI":1}' } },
    status: { conditions: [{ type: 'Ready', status }] },
  });
  test.each([
    ['a set-up was interrupted', { annotations: { 'winnode/net-conf-revision': '1' } }, true],
    ['a node announces the old VNI', { nodes: [oldNode('True')] }, true],
    ['that node is down', { nodes: [oldNode('Unknown')] }, false],
  ])('with a right config, a restart is owed if %s: %j, %j', async (_, cluster, isOwed) => {
    expect(editOf(await flannel({ Backend: right }, cluster), 'DaemonSet') !== undefined).toBe(isOwed);
  });

  test('is not disturbed while one of its pods is down, which would stall the restart', async () => {
    const setUp = flannel({ Backend: { Type: 'vxlan' } }, { status: { numberAvailable: 0 } }, setUpQuickly);
    await expect(setUp).rejects.toThrow(/^Nothing was changed.*unavailable/);
  });

  test("leaves flanneld to the cluster's own DaemonSet", async () => {
    const sets = [daemonSet('kube-flannel/kube-flannel-ds-windows-amd64', 'windows')];
    const { status } = await flannel({ Backend: right }, { sets });
    expect(status.record).toMatchObject({ flanneld: false, kubeProxy: true });
    expect(status.changes.map(({ object }) => object).join()).not.toMatch(/flannel/);
  });

  test.each([
    [{ Backend: { Type: 'wireguard' } }, /wireguard backend has no Windows side/],
    [{ Backend: right, EnableIPv6: true }, /no IPv6/],
    [{ Backend: { ...right, Name: '..\\..\\k' } }, /cannot be the name of a folder/],
    ['{"Network":', /missing or no JSON/],
  ])('%j is refused by name', async (config, problem) => {
    const { status } = await flannel(config);
    expect(status).toMatchObject({ plugin: 'flannel', canSetUp: false, changes: [] });
    expect(status.problems[0]).toMatch(problem);
  });
});
