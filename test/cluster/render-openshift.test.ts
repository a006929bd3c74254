import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { resolveIgnition } from '@winnode/ignition';
import { openCluster } from '@winnode/node';
import { discoverCluster, renderNode } from '@winnode/render';
import { startCluster, waitFor } from '../lab/cluster/index.js';
import { facts, openshiftPrograms, payloadOf, serviceOf, textOf } from '../support/render-input.js';

const network = '/apis/operator.openshift.io/v1/networks/cluster';
const dir = mkdtempSync(join(tmpdir(), 'render-'));
let cluster;
let ignition;
let originalNetwork;

beforeAll(async () => {
  cluster = await startCluster({ dir, kind: 'openshift' });
  ignition = await resolveIgnition({ path: cluster.openshift.pointerFile }, { env: {} });
  originalNetwork = (await cluster.get(network)).spec;
});

afterEach(async () => {
  await setOverlay(null);
  await cluster.request('PATCH', network, { spec: originalNetwork });
  await setProxy({ httpsProxy: null, noProxy: null });
});

afterAll(async () => {
  await cluster?.stop();
  rmSync(dir, { recursive: true });
});

const setOverlay = (hybridOverlayConfig) =>
  cluster.request('PATCH', network, {
    spec: { defaultNetwork: { ovnKubernetesConfig: { hybridOverlayConfig } } },
  });
const setProxy = (status) =>
  cluster.request('PATCH', '/apis/config.openshift.io/v1/proxies/cluster', { status });

async function discover(options = {}, path = cluster.kubeconfig) {
  const api = await openCluster({ kubeconfig: { path } });
  return discoverCluster(api, options).finally(() => api.close());
}
const render = (info) => renderNode({ cluster: info, facts, payload: payloadOf(openshiftPrograms) });

const rule = (group, resources, resourceNames, verb = 'get') => ({
  apiGroups: [group],
  resources,
  resourceNames,
  verbs: [verb],
});
const machineConfig = 'machineconfiguration.openshift.io';
const rulesWithIgnition = [
  rule('config.openshift.io', ['infrastructures', 'proxies'], ['cluster']),
  rule('config.openshift.io', ['imagedigestmirrorsets', 'imagetagmirrorsets'], [], 'list'),
  rule('operator.openshift.io', ['networks'], ['cluster']),
  rule(machineConfig, ['controllerconfigs'], ['machine-config-controller']),
];
const furtherRules = [
  rule(machineConfig, ['machineconfigpools'], ['worker']),
  rule(machineConfig, ['machineconfigs'], []),
  rule('', ['secrets'], ['node-bootstrapper-token']),
];

async function discoverWith(name, rules, options) {
  const apiGroup = 'rbac.authorization.k8s.io';
  const head = { apiVersion: `${apiGroup}/v1`, metadata: { name } };
  await cluster.apply([
    { ...head, kind: 'ClusterRole', rules },
    {
      ...head,
      kind: 'ClusterRoleBinding',
      roleRef: { apiGroup, kind: 'ClusterRole', name },
      subjects: [{ apiGroup, kind: 'User', name }],
    },
  ]);
  const path = cluster.userKubeconfig({ user: name });
  return waitFor('the new rights', () => discover(options, path).catch(() => undefined));
}

test('reads the current worker config, the bootstrapper, CAs, mirrors and the pull secret', async () => {
  const info = await discover();
  expect(info).toMatchObject({
    profile: 'openshift',
    bootstrapToken: cluster.openshift.bootstrapToken,
    cloudProvider: undefined,
  });
  const spec = render(info);
  expect(spec.warnings).toEqual([]);
  expect(textOf(spec, spec.paths.kubeletCa)).toBe(cluster.openshift.kubeletCaPem);
  expect(textOf(spec, 'C:\\k\\kubelet.conf')).toContain(cluster.clusterDns);
  expect(spec.trustedCas.map((pem) => pem.trim())).toEqual([
    cluster.openshift.trustedCaPem.trim(),
    expect.any(String),
  ]);
  expect(textOf(spec, `${spec.paths.registries}\\mcr.microsoft.com\\hosts.toml`)).toContain(
    'https://mirror.example.com:5000/v2/windows',
  );
  expect(JSON.parse(cluster.openshift.pullSecret)).toMatchObject(
    JSON.parse(textOf(spec, 'C:\\.docker\\config.json')),
  );
});

test('gives the same node by both routes, with only the documented rights', async () => {
  const expected = render(await discover());
  expect(render(await discoverWith('by-api', [...rulesWithIgnition, ...furtherRules]))).toEqual(expected);
  expect(render(await discoverWith('by-ignition', rulesWithIgnition, { ignition }))).toEqual(expected);
  await expect(discover({}, cluster.userKubeconfig({ user: 'by-ignition' }))).rejects.toMatchObject({
    code: 'API_FORBIDDEN',
  });
});

test('takes mirrors from an ImageContentSourcePolicy too, for images named by digest', async () => {
  const path = '/apis/operator.openshift.io/v1alpha1/imagecontentsourcepolicies';
  const rule = { source: 'old.test', mirrors: ['m.test/old'] };
  await cluster.request('POST', path, {
    apiVersion: 'operator.openshift.io/v1alpha1',
    kind: 'ImageContentSourcePolicy',
    metadata: { name: 'old' },
    spec: { repositoryDigestMirrors: [rule] },
  });
  const { registries } = await discover().finally(() => cluster.request('DELETE', `${path}/old`));
  expect(registries).toContainEqual({ ...rule, digestOnly: true, neverContactSource: false });
});

test('follows a rotated kubelet CA although the Ignition config is old', async () => {
  const rotated = await cluster.openshift.rotateKubeletCa();
  expect((await discover({ ignition })).kubeletCaPem).toContain(rotated.trim());
});

test("passes on the cluster's proxy and VXLAN port, and needs its hybrid overlay", async () => {
  await setOverlay({ hybridOverlayVXLANPort: 9898 });
  const status = { httpsProxy: 'http://proxy.test:3128', noProxy: '.apps.test' };
  await setProxy(status);
  const { args, env } = serviceOf(render(await discover()), 'hybrid-overlay-node');
  expect(args).toContain('--hybrid-overlay-vxlan-port=9898');
  expect(env).toEqual({
    HTTPS_PROXY: status.httpsProxy,
    NO_PROXY: expect.stringMatching(/^\.apps\.test,.*10\.132\.0\.0\/14/),
  });

  await setOverlay(null);
  await expect(discover()).rejects.toMatchObject({
    code: 'CLUSTER_UNSUPPORTED',
    hint: expect.stringContaining('hybridOverlayConfig'),
  });
});
