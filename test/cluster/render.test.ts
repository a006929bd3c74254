import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { openCluster } from '@winnode/node';
import { discoverCluster, renderNode } from '@winnode/render';
import { tool } from '@winnode/render/command';
import { readServiceFile } from '@winnode/service';
import { knownFields } from '../../tools/render/src/kubelet-facts.js';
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

  test('knows every field that winnode lists, and reports one that it does not', () => {
    // null suits every type but a duration.
    const durations = /^(?!eviction(Soft|Max)).*(Frequency|Period|Timeout|Age|Interval|CriticalPods)$/;
    const fields = knownFields.map((field) => [field, durations.test(field) ? '0s' : null]);
    const config = { ...Object.fromEntries(fields), noSuchField: 1 };
    const header = { apiVersion: 'kubelet.config.k8s.io/v1beta1', kind: 'KubeletConfiguration' };
    kubelet.write('fields.json', JSON.stringify({ ...config, ...header }));
    const { stderr } = kubelet.run([
      '--config=fields.json',
      '--kubeconfig=new',
      '--bootstrap-kubeconfig=absent',
      '--cert-dir=pki',
    ]);
    expect([...stderr.matchAll(/unknown field \W+(\w+)/g)].map(([, field]) => field)).toEqual([
      'noSuchField',
    ]);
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
