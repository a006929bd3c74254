import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { openCluster } from '@winnode/node';
import { discoverCluster, nodeSettingsSchema, renderNode } from '@winnode/render';
import { tool } from '@winnode/render/command';
import { readServiceFile } from '@winnode/service';
import { fieldAddedIn, fieldTypes } from '../../tools/render/src/kubelet-facts.js';
import { startCluster } from '../lab/cluster/index.js';
import { makePayload } from '../lab/programs/index.js';
import { useRealKubelet } from '../support/real-kubelet.js';
import {
  facts,
  kubeadmPrograms,
  openshiftCluster,
  openshiftPrograms,
  payloadOf,
  serviceOf,
  textOf,
} from '../support/render-input.js';

const dir = fs.mkdtempSync(join(tmpdir(), 'render-'));
let cluster;
let info;

async function discover(source, options) {
  const api = await openCluster(source);
  return discoverCluster(api, options).finally(() => api.close());
}

beforeAll(async () => {
  cluster = await startCluster({ dir: join(dir, 'cluster'), kind: 'kubeadm' });
  info = await discover({ kubeconfig: { path: cluster.kubeconfig } });
});

afterAll(async () => {
  await cluster?.stop();
  fs.rmSync(dir, { recursive: true });
});

describe('a kubeadm cluster', () => {
  test('is read alike by an administrator and with a join token', async () => {
    expect(info).toMatchObject({
      profile: 'kubeadm',
      apiServer: cluster.server,
      serviceCidrs: [cluster.serviceCidr],
      podCidrs: ['10.244.0.0/16'],
      kubeletConfig: { clusterDNS: [cluster.clusterDns] },
      warnings: [],
    });
    expect(info.caPem.trim()).toBe(cluster.caPem.trim());
    expect(await discover({ server: cluster.server, ca: cluster.caPem, token: cluster.join.token })).toEqual(
      info,
    );
  });

  test("gives a node the DNS Service in place of the Linux nodes' own cache, as kubespray sets them up", async () => {
    const path = '/api/v1/namespaces/kube-system/configmaps/kubelet-config';
    const service = '/api/v1/namespaces/kube-system/services';
    const { metadata, data } = await cluster.get(path);
    const publish = (kubelet) =>
      cluster.request('PUT', path, { metadata: { name: metadata.name }, data: { kubelet } });
    const renderWith = async (source) =>
      renderNode({ cluster: await discover(source), facts, payload: payloadOf(kubeadmPrograms) });
    const {
      spec: stock,
      metadata: { labels },
    } = await cluster.get(`${service}/kube-dns`);
    await cluster.request('DELETE', `${service}/kube-dns`);
    const spec = { clusterIP: '10.96.0.3', ports: [{ port: 53 }] };
    await cluster.request('POST', service, { metadata: { name: 'coredns' }, spec });
    await publish(data.kubelet.replace(cluster.clusterDns, '169.254.25.10'));
    try {
      const node = await renderWith({ kubeconfig: { path: cluster.kubeconfig } });
      expect(textOf(node, 'C:\\k\\kubelet.conf')).toMatch(/clusterDNS:\n {2}- 10.96.0.3\n\w/);
      const withToken = renderWith({ server: cluster.server, ca: cluster.caPem, token: cluster.join.token });
      await expect(withToken).rejects.toThrow('169.254.25.10, is a cache');
    } finally {
      await Promise.all([publish(data.kubelet), cluster.request('DELETE', `${service}/coredns`)]);
      await cluster.request('POST', service, { metadata: { name: 'kube-dns', labels }, spec: stock });
    }
  });

  test("gives nodes its published address and not the caller's", async () => {
    const source = {
      server: cluster.server.replace('127.0.0.1', 'localhost'),
      ca: cluster.caPem,
      token: cluster.join.token,
    };
    expect((await discover(source)).apiServer).toBe(cluster.server);
    expect((await discover(source, { nodeApiServer: 'lb.test:6443' })).apiServer).toBe(
      'https://lb.test:6443',
    );
  });
});

describe('the real kubelet', () => {
  const kubelet = useRealKubelet();
  // It gets this far only with good flags and a good config, and stops before it reaches any server.
  const accepted = 'unable to load bootstrap kubeconfig';

  function judge(clusterInfo, programs, settings = {}) {
    const spec = renderNode({ cluster: clusterInfo, facts, payload: payloadOf(programs), settings });
    // On Linux a Windows path is a plain name in the working folder.
    for (const path of ['C:\\k\\kubelet.conf', spec.paths.kubeletCa]) kubelet.write(path, textOf(spec, path));
    const { args } = serviceOf(spec, 'kubelet');
    const flags = args
      .slice(args.indexOf('C:\\k\\kubelet.exe') + 1)
      .filter((flag) => !flag.startsWith('--windows-'));
    return kubelet.run(flags).stderr;
  }

  test.each(['kubeadm', 'openshift'])('accepts the config and the flags of a %s node', (profile) => {
    const settings = { labels: { team: 'web', 'node-role.kubernetes.io/web': '' }, taints: ['a:NoExecute'] };
    const openshift = {
      ...openshiftCluster,
      kubeletCaPem: info.caPem,
      cloudProvider: 'external',
      cloudConfig: 'x',
      kubeletVerbosity: '0',
    };
    const output =
      profile === 'kubeadm'
        ? judge(info, kubeadmPrograms, settings)
        : judge(openshift, openshiftPrograms, settings);
    expect(output).toContain(accepted);
    expect(output).not.toMatch(/strict decoding|unknown field|deprecated/i);
  });

  test.each([
    [{ kubeletArgs: ['--no-such-flag'] }, 'unknown flag: --no-such-flag'],
    [{ kubelet: { maxPods: 'many' } }, 'maxPods'],
    [{ kubelet: { enforceNodeAllocatable: ['pods'] } }, 'enforceNodeAllocatable'],
    [{ kubelet: { featureGates: { NoSuchGate: true } } }, 'NoSuchGate'],
  ])('rejects %j', (settings, reason) => {
    const output = judge(info, kubeadmPrograms, settings);
    expect(output).toContain(reason);
    expect(output).not.toContain(accepted);
  });

  function load(config) {
    const header = { apiVersion: 'kubelet.config.k8s.io/v1beta1', kind: 'KubeletConfiguration' };
    kubelet.write('fields.json', JSON.stringify({ ...config, ...header }));
    return kubelet.run([
      '--config=fields.json',
      '--kubeconfig=new',
      '--bootstrap-kubeconfig=absent',
      '--cert-dir=pki',
    ]).stderr;
  }

  test('reads every field as the type that winnode lists, and reports one that it does not know', () => {
    const samples = {
      boolean: false,
      integer: 1,
      number: 0.5,
      duration: '1m30s',
      address: '192.0.2.1',
      any: null,
    };
    const config = {};
    for (const [field, type] of fieldTypes) {
      if (fieldAddedIn(field.split(/\W/)[0], 'v1.34.0')) continue;
      const path = field.split(/\.|(?=\[\])/).map((name) => (name === '[]' ? 0 : name));
      const parent = path
        .slice(0, -1)
        .reduce((outer, name, index) => (outer[name] ??= path[index + 1] === 0 ? [] : {}), config);
      parent[path.at(-1)] = type in samples ? samples[type] : '1';
    }
    config.registerWithTaints[0].timeAdded = '2026-01-01T00:00:00Z';
    config.featureGates = { NodeLogQuery: true };
    expect(nodeSettingsSchema.safeParse({ kubelet: config }).error).toBeUndefined();

    const output = load({ ...config, noSuchField: 1 });
    expect(output).not.toMatch(/cannot unmarshal|failed to decode/);
    expect([...output.matchAll(/unknown field \W+([\w.]+)/g)].map(([, field]) => field)).toEqual([
      'noSuchField',
    ]);
  });

  test.each([
    { maxPods: '60' },
    { serializeImagePulls: 'no' },
    { evictionHard: 5 },
    { systemReserved: { cpu: 1 } },
    { clusterDNS: '10.96.0.10' },
    { syncFrequency: 60 },
    { imageMaximumGCAge: '7d' },
    { featureGates: { NodeLogQuery: 'true' } },
  ])('cannot read %j, which winnode refuses too', (fields) => {
    expect(load(fields)).toContain('failed to decode');
    expect(nodeSettingsSchema.safeParse({ kubelet: fields }).success).toBe(false);
  });
});

describe('winnode render', () => {
  const output = join(dir, 'out');
  const file = (name, content) => (fs.writeFileSync(join(dir, name), content), join(dir, name));
  const logger = { debug() {}, info() {}, warn() {} };

  async function render(args = {}, context = {}) {
    const payload = await makePayload(join(dir, 'payload'), { profile: 'kubeadm' });
    const factsFile = file(
      'facts.json',
      Buffer.from(`\uFEFF${JSON.stringify({ ok: true, facts })}\r\n`, 'utf16le'),
    );
    const defaults = { facts: factsFile, kubeconfig: cluster.kubeconfig, payload, output, extraCa: [] };
    return tool.commands[0].run({ ...defaults, ...args }, { logger, ...context });
  }

  test('writes a tree once, and later removes only its own stale files', async () => {
    const config = file(
      'winnode.yaml',
      `version: 1\nhosts: [a]\npullSecret: {content: '{"auths": {"r": {"auth": "YTpi"}}}'}\n`,
    );
    expect((await render({ config }, { dryRun: true })).changed).toBe(true);
    expect(fs.existsSync(output)).toBe(false);

    const { data } = await render({ config });
    expect(fs.readFileSync(join(output, 'k/kubelet.exe'))).toEqual(
      fs.readFileSync(join(dir, 'payload/kubelet.exe')),
    );
    expect(fs.statSync(join(output, '.docker/config.json')).mode & 0o777).toBe(0o600);
    const services = await readServiceFile({ path: join(output, 'services.json') });
    expect(services.map(({ name }) => name)).toEqual(['containerd', 'kubelet']);
    expect(data.commands).toContain(
      `winnode transfer "$TARGET" ${output}/k --to 'C:\\k' --private --folders ${output}/folders.json`,
    );
    expect((await render({ config })).changed).toBe(false);

    fs.writeFileSync(join(output, 'k/mine'), '');
    await render();
    expect(fs.readdirSync(join(output, '.docker'))).toEqual([]);
    expect(fs.existsSync(join(output, 'k/mine'))).toBe(true);
  });

  test.each([
    [() => ({ facts: file('failed.json', '{"ok": false}') }), 'failed `winnode connect`'],
    [() => ({ config: file('bad.yaml', 'taints: [x]') }), 'bad.yaml'],
    [() => ({ nodeName: 'Win 1' }), 'nodeName'],
    [() => ({ output: file('plain', '') }), 'Cannot write'],
  ])('refuses bad input %#', async (args, text) => {
    await expect(render(args())).rejects.toMatchObject({
      exitCode: 2,
      message: expect.stringContaining(text),
    });
  });
});
