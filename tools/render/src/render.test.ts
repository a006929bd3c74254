import { win32 } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { redact } from '@winnode/core';
import { parse as parseToml } from 'smol-toml';
import { parse } from 'yaml';
import {
  facts,
  kubeadmCluster,
  kubeadmPrograms,
  openshiftCluster,
  openshiftPrograms,
  overlayPrograms,
  payloadOf,
  serviceOf,
  textOf,
} from '../../../test/support/render-input.js';
import { exporterLabel, nodeLayout, renderNode } from './index.js';

const kubeadm = (
  settings = {},
  { cluster = {}, versions = {}, host = {}, programs = kubeadmPrograms } = {},
) =>
  renderNode({
    cluster: { ...kubeadmCluster, ...cluster },
    facts: { ...facts, ...host },
    payload: payloadOf(programs, versions),
    settings,
  });
const openshift = (settings = {}, { cluster = {}, programs = openshiftPrograms, ...rest } = {}) =>
  kubeadm(settings, { ...rest, cluster: { ...openshiftCluster, ...cluster }, programs });
const kubeletConfig = (spec) => parse(textOf(spec, 'C:\\k\\kubelet.conf'), { version: '1.1' });
const containerdConfig = (spec) => parseToml(textOf(spec, 'C:\\k\\containerd\\config.toml'));
const hostsToml = (spec, folder) =>
  parseToml(textOf(spec, `C:\\k\\containerd\\registries\\${folder}\\hosts.toml`));
const badInput = (text) => expect.objectContaining({ exitCode: 2, message: expect.stringContaining(text) });
const login = Buffer.from('puller:hunter2').toString('base64');

describe('the kubelet', () => {
  test("adapts the cluster's config for Windows, then applies the user's", () => {
    const cluster = {
      kubeletConfig: {
        clusterDNS: ['10.96.0.10'],
        cgroupDriver: 'systemd',
        staticPodPath: '/etc/kubernetes/manifests',
        resolvConf: '/run/resolv.conf',
        authentication: { webhook: { enabled: true }, x509: { clientCAFile: '/etc/kubernetes/pki/ca.crt' } },
        evictionHard: { 'memory.available': '1Gi', 'nodefs.inodesFree': '5%', 'pid.available': '1%' },
        maxPods: 30,
      },
    };
    const overrides = { maxPods: 60, systemReserved: { cpu: null }, clusterDomain: 'no' };
    expect(kubeletConfig(kubeadm({ kubelet: overrides }, { cluster }))).toEqual({
      apiVersion: 'kubelet.config.k8s.io/v1beta1',
      kind: 'KubeletConfiguration',
      authentication: { webhook: { enabled: true }, x509: { clientCAFile: 'C:\\k\\kubelet-ca.crt' } },
      cgroupsPerQOS: false,
      clusterDNS: ['10.96.0.10'],
      clusterDomain: 'no',
      containerRuntimeEndpoint: 'npipe:////./pipe/containerd-containerd',
      enforceNodeAllocatable: [],
      evictionHard: { 'memory.available': '1Gi' },
      maxPods: 60,
      registerWithTaints: [{ key: 'os', value: 'Windows', effect: 'NoSchedule' }],
      resolvConf: '',
      rotateCertificates: true,
      runtimeRequestTimeout: '10m0s',
      systemReserved: { memory: '2Gi', 'ephemeral-storage': '1Gi' },
    });
  });

  test('leaves a small host some memory', () => {
    expect(kubeletConfig(kubeadm({}, { host: { memoryBytes: 2 ** 31 } })).systemReserved.memory).toBe('1Gi');
  });

  test.each([
    ['v1.34.0', { SomeGate: true }, 0],
    ['v1.35.1', undefined, 1],
  ])(
    'passes on gates written for %s only to a kubelet of that release',
    (kubeletConfigVersion, gates, warnings) => {
      const spec = kubeadm(
        {},
        { cluster: { kubeletConfigVersion, kubeletConfig: { featureGates: { SomeGate: true } } } },
      );
      expect(kubeletConfig(spec).featureGates).toEqual(gates);
      expect(spec.warnings).toHaveLength(warnings);
    },
  );

  test.each([
    ['v1.32.4', { NodeLogQuery: true }, true, { WinDSR: true }, false],
    ['v1.34.3', { NodeLogQuery: true }, false, undefined, true],
    ['v1.36.0+abc', undefined, false, undefined, true],
  ])('fits flags, gates and rotation to %s', (kubernetes, gates, cloudFlag, proxyGates, rotates) => {
    const spec = openshift({}, { versions: { kubernetes }, cluster: { cloudConfig: '[Global]' } });
    const { args } = serviceOf(spec, 'kubelet');
    expect(kubeletConfig(spec).featureGates).toEqual(gates);
    expect(args.includes('--cloud-config=C:\\k\\cloud.conf')).toBe(cloudFlag);
    expect(JSON.parse(spec.network.configs[0].template).featureGates).toEqual(proxyGates);
    expect(args.includes('-log-file-size=100Mi')).toBe(rotates);
    const logs = spec.logTask.args.flatMap((argument) => /([\w-]+)\.log$/.exec(argument)?.[1] ?? []);
    expect(logs).toEqual(['containerd', 'windows_exporter', ...(rotates ? [] : ['kubelet', 'kube-proxy'])]);
    expect(serviceOf(spec, 'csi-proxy').args).toContain('-log_file_max_size=100');
    expect(spec.warnings).toEqual([]);
  });

  test('rotates the log of an old kubelet under a new runner', () => {
    const spec = kubeadm({}, { versions: { kubernetes: 'v1.31.0', 'kube-log-runner': 'v1.34.0' } });
    expect(serviceOf(spec, 'kubelet').args).toContain('-log-file-size=100Mi');
  });

  test('sets only the labels that a kubelet may', () => {
    const labels = { team: 'web', 'node.kubernetes.io/pool': 'a', 'x.k8s.io/y': 'b', 'notk8s.io/y': 'c' };
    const spec = openshift({ labels });
    expect(spec.adminLabels).toEqual({ 'node-role.kubernetes.io/worker': '', 'x.k8s.io/y': 'b' });
    expect(serviceOf(spec, 'kubelet').args).toContain(
      '--node-labels=node.kubernetes.io/pool=a,node.openshift.io/os_id=Windows,notk8s.io/y=c,team=web',
    );
  });

  test("lets a user's flag replace the profile's, as typed", () => {
    const kubeletArgs = ['--v=5', '--provider-id=${nodeName} $& "x"'];
    const { args } = serviceOf(openshift({ kubeletArgs }, { cluster: { kubeletVerbosity: '2' } }), 'kubelet');
    expect(args.filter((arg) => /^--(v|provider-id)=/.test(arg))).toEqual(kubeletArgs);
  });

  test('warns of a field that the kubelet would ignore', () => {
    expect(kubeadm({ kubelet: { maxpods: 1 } }).warnings).toEqual([expect.stringContaining('Write maxPods')]);
  });
});

test.each([
  ['a removed flag', () => kubeadm({ kubeletArgs: ['--cloud_config=x'] }), 'removed in 1.34'],
  ["one of winnode's flags", () => kubeadm({ kubeletArgs: ['--node-ip=192.0.2.1'] }), 'set by winnode'],
  ['a bad taint for one host', () => kubeadm({ taints: ['a=b'] }), 'taints[0]'],
  ['a host name with an underscore', () => kubeadm({}, { host: { hostName: 'win_1' } }), 'win_1'],
  ['no default route', () => kubeadm({}, { host: { primaryAddress: undefined } }), 'default route'],
  ['a missing program', () => kubeadm({}, { programs: kubeadmPrograms.slice(1) }), 'kubelet.exe'],
  ['a kubeadm payload on OpenShift', () => openshift({}, { programs: kubeadmPrograms }), 'kube-proxy.exe'],
  ['images without ctr', () => kubeadm({}, { programs: [...kubeadmPrograms, 'images/a.tar'] }), 'ctr.exe'],
  ['an old kubelet', () => kubeadm({}, { versions: { kubernetes: 'v1.9.0' } }), '1.27 or later'],
])('refuses %s', (_, render, message) => {
  expect(render).toThrow(badInput(message));
});

test.each([
  ['1.7.27', 2, 'io.containerd.grpc.v1.cri', { bin_dir: 'C:\\opt\\cni\\bin' }],
  ['2.0.5', 3, 'io.containerd.cri.v1.runtime', { bin_dir: 'C:\\opt\\cni\\bin' }],
  ['2.1.4', 3, 'io.containerd.cri.v1.runtime', { bin_dirs: ['C:\\opt\\cni\\bin'] }],
])('writes the config that containerd %s reads', (containerd, version, plugin, programs) => {
  const config = containerdConfig(
    kubeadm({ sandboxImage: 'example.com/pause:1' }, { versions: { containerd } }),
  );
  const { plugins } = config;
  expect(config.version).toBe(version);
  expect(plugins[plugin].cni).toEqual({ ...programs, conf_dir: 'C:\\etc\\cni\\net.d' });
  const sandbox =
    version === 2
      ? plugins[plugin].sandbox_image
      : plugins['io.containerd.cri.v1.images'].pinned_images.sandbox;
  expect(sandbox).toBe('example.com/pause:1');
});

describe('registries', () => {
  test.each([
    ['docker.io', 'mirror.test', 'docker.io', 'https://mirror.test/v2'],
    ['docker.io', 'http://mirror.test:5000/v2/hub/', 'docker.io', 'http://mirror.test:5000/v2/hub'],
    ['Reg.test:8443/team/app', 'mirror.test/x/team/app', 'reg.test_8443_', 'https://mirror.test/v2/x'],
  ])('sends %s to %s', (source, mirror, folder, url) => {
    expect(hostsToml(kubeadm({ registries: [{ source, mirrors: [mirror] }] }), folder)).toEqual({
      host: { [url]: { capabilities: ['pull', 'resolve'], override_path: true } },
    });
  });

  test('keeps the order of mirrors, and never names a forbidden source', () => {
    const registries = [
      { source: 'quay.io', mirrors: ['z.test', 'a.test'], digestOnly: true, neverContactSource: true },
    ];
    const toml = hostsToml(
      kubeadm({ registries, pullSecret: { 'https://a.test/v1/': login, z: login } }),
      'quay.io',
    );
    expect(Object.keys(toml.host)).toEqual(['https://z.test/v2', 'https://a.test/v2']);
    expect(toml.host['https://z.test/v2']).toEqual({ capabilities: ['pull'], override_path: true });
    expect(toml).toMatchObject({ server: 'https://a.test/v2', header: { authorization: `Basic ${login}` } });
  });

  test('gives one warning for the rules that containerd cannot follow', () => {
    const registries = ['quay.io/a/release', '*.test', '../x'].map((source) => ({
      source,
      mirrors: ['m.test/ocp/x'],
    }));
    const spec = openshift({}, { cluster: { registries } });
    expect(spec.warnings).toEqual([expect.stringContaining('quay.io/a/release, *.test, ../x')]);
    expect(spec.files.filter(({ path }) => path.endsWith('hosts.toml'))).toEqual([]);
  });
});

describe('the proxy', () => {
  const proxy = { httpsProxy: 'http://proxy.test:3128', noProxy: ['.corp.test, 10.0.0.0/8'] };

  test("reaches containerd and the kubelet, and spares the cluster's networks", () => {
    for (const { env } of kubeadm({ proxy }).services) {
      expect(env.HTTPS_PROXY).toBe(proxy.httpsProxy);
      expect(env.NO_PROXY.split(',')).toEqual(
        expect.arrayContaining([
          '.corp.test',
          '10.0.0.0/8',
          '10.96.0.0/12',
          '10.244.0.0/16',
          '.svc',
          'api.example.com',
          '192.0.2.11',
        ]),
      );
    }
  });

  test('can carry the traffic to the API server', () => {
    expect(kubeadm({ proxy: { ...proxy, apiServerThroughProxy: true } }).proxy.noProxy).not.toContain(
      'api.example.com',
    );
  });
});

describe('optional parts', () => {
  test('gives one warning for each that is missing', () => {
    const spec = openshift({}, { programs: overlayPrograms, cluster: { platform: 'Azure' } });
    expect(spec.warnings).toEqual(
      ['csi-proxy.exe', 'windows_exporter.exe', 'azure-cloud-node-manager.exe'].map((name) =>
        expect.stringContaining(name),
      ),
    );
    expect(spec.services.map(({ name, phase }) => `${phase} ${name}`)).toEqual([
      'join containerd',
      'join kubelet',
      'registered hybrid-overlay-node',
      'network kube-proxy',
    ]);
  });

  test("points the kubelet at ECR's provider only if the payload has it", () => {
    const cluster = {
      platform: 'AWS',
      credentialProviderConfig: { providers: [{ name: 'ecr-credential-provider' }] },
    };
    const flags = (spec) =>
      serviceOf(spec, 'kubelet').args.filter((arg) => arg.includes('credential-provider'));
    const spec = openshift({}, { cluster, programs: [...openshiftPrograms, 'ecr-credential-provider'] });
    expect(flags(spec)).toHaveLength(2);
    expect(textOf(spec, 'C:\\k\\credential-provider-config.yaml')).toContain(
      'name: ecr-credential-provider.exe',
    );
    expect(flags(openshift({}, { cluster }))).toEqual([]);
  });
});

describe.each([
  ['kubeadm', kubeadm],
  ['openshift', openshift],
])('a %s node with everything', (profile, render) => {
  const settings = {
    pullSecret: { 'mirror.test': login },
    sandboxImage: 'mirror.test/pause:1',
    registries: [{ source: 'docker.io', mirrors: ['mirror.test'] }],
    proxy: { httpProxy: `http://user:${login}@proxy.test` },
    cloudKubeconfig: `token: ${login}`,
  };
  const programs = [...openshiftPrograms, 'ctr', 'win-bridge', 'azure-cloud-node-manager', 'images/A.tar'];
  const spec = render(settings, { programs, cluster: { platform: 'Azure' } });
  const accessOf = (path) =>
    spec.folders.findLast((folder) => `${path}\\`.startsWith(`${folder.path}\\`))?.access;

  test('marks every file with a credential, and keeps it in a private folder', () => {
    const holders = spec.files.filter(({ source }) => source.content?.includes(login));
    expect(holders.length).toBeGreaterThanOrEqual(3);
    expect(holders.filter(({ secret }) => !secret)).toEqual([]);
    const { kubeconfig, bootstrapKubeconfig, clientCertificate } = spec.paths;
    const paths = [...spec.files.map(({ path }) => path), kubeconfig, bootstrapKubeconfig, clientCertificate];
    expect(paths.filter((path) => accessOf(path) !== 'private')).toEqual([]);
    expect(JSON.stringify(spec.services.map(({ args }) => args))).not.toContain(login);
    expect(JSON.stringify(spec.files)).not.toContain('bootstrapper-token');
  });

  test('takes over each parent of its folders first, and leaves volumes to containers', () => {
    const seen = ['C:\\', 'C:\\ProgramData'];
    for (const { path } of spec.folders) {
      expect(seen).toContain(win32.dirname(path));
      seen.push(path);
    }
    expect(accessOf('C:\\var\\lib\\kubelet\\pods\\x')).toBe('volumes');
    for (const { logFile } of spec.services) expect(seen).toContain(win32.dirname(logFile));
  });

  test('restarts nothing for a file that is reloaded, and reads only files that it has', () => {
    const reads = spec.services.flatMap(({ exe, reads }) => [exe, ...reads]);
    expect(spec.files.map(({ path }) => path)).toEqual(expect.arrayContaining(reads));
    expect(reads.filter((path) => /kubelet-ca|hosts\.toml|\.docker/.test(path))).toEqual([]);
    expect(reads).toContain('C:\\k\\kubelet.exe');
  });

  test('is covered by the layout, which offers no credential for gathering', () => {
    const layout = nodeLayout(profile);
    const isPruned = (path) => layout.prunedFolders.some((folder) => path.startsWith(`${folder}\\`));
    expect(spec.files.filter(({ path }) => !layout.files.includes(path) && !isPruned(path))).toEqual([]);
    expect(layout.folders).toEqual(expect.arrayContaining(spec.folders.map(({ path }) => path)));
    expect(layout.services).toEqual(spec.services.map(({ name, exe, logFile }) => ({ name, exe, logFile })));
    const gathered = spec.files.filter(({ path }) => layout.configFiles.includes(path));
    expect(redact(gathered.map(({ source }) => source.content).join('\n'))).not.toContain(login);
  });

  test('is the same with the default name and address spelled out', () => {
    const explicit = { ...settings, nodeName: 'win-1', nodeIp: '192.0.2.11' };
    expect(render(explicit, { programs, cluster: { platform: 'Azure' } })).toEqual(spec);
  });
});

test('monitoring labels a node that has the exporter by who signed its certificate, and changes no service', () => {
  const programs = [...kubeadmPrograms, 'windows_exporter'];
  const monitoring = true;
  const specs = [
    openshift({ monitoring }),
    kubeadm({ monitoring, kubelet: { serverTLSBootstrap: true } }, { programs }),
    kubeadm({ monitoring }, { programs }),
    kubeadm({ monitoring }),
    openshift(),
  ];
  const values = specs.map(({ adminLabels }) => adminLabels[exporterLabel]);
  expect(values).toEqual(['signed', 'signed', 'unsigned', undefined, undefined]);
  expect(specs[3].warnings).toEqual([expect.stringContaining('--with windows_exporter')]);
  expect([specs[0].services, specs[0].files]).toEqual([specs[4].services, specs[4].files]);
});
