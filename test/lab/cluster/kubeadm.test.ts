import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { BareMachine, containerdArgs, installNode, kubeletArgs } from '../programs/bare-machine.js';
import { ApiClient } from './api-client.js';
import {
  createAuthority,
  issueCertificate,
  startCluster,
  startProxy,
  waitFor,
  type Cluster,
} from './index.js';
import { kubeconfigText } from './kubeconfig.js';

const dir = mkdtempSync(join(tmpdir(), 'kubeadm-'));
let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster({ dir, kind: 'kubeadm' });
});
afterAll(async () => {
  await cluster?.stop();
  rmSync(dir, { recursive: true });
});

async function send(credentials: object, method: string, path: string, body?: object) {
  const api = new ApiClient({ server: cluster.server, ca: cluster.caPem, ...credentials });
  return api.request(method, path, body).finally(() => api.close());
}
const administrator = (authority = cluster.ca, notAfter?: Date) =>
  issueCertificate(authority, {
    commonName: 'a',
    organizations: ['kubeadm:cluster-admins'],
    usage: 'client',
    notAfter,
  });

describe('the API', () => {
  const maps = '/api/v1/namespaces/default/configmaps';

  test("the join token has kubeadm's rights and no more", async () => {
    const token = { token: cluster.join.token };
    const { body } = await send(token, 'GET', '/api/v1/namespaces/kube-system/configmaps/kubelet-config');
    expect(parse(body.data.kubelet).clusterDNS).toEqual([cluster.clusterDns]);
    expect((await send(token, 'GET', '/api/v1/nodes')).status).toBe(403);
  });

  test('only a current certificate from its own CA logs in', async () => {
    expect((await send(administrator(), 'GET', maps)).status).toBe(200);
    expect((await send(administrator(createAuthority('kubernetes')), 'GET', maps)).status).toBe(401);
    expect((await send(administrator(cluster.ca, new Date(Date.now() - 60_000)), 'GET', maps)).status).toBe(
      401,
    );
    expect((await send({}, 'GET', maps)).status).toBe(403);
  });

  test("real kubectl acts as a service account, with that account's rights", async () => {
    const kubeconfig = await cluster.serviceAccountKubeconfig({ namespace: 'team', name: 'joiner' });
    const { stderr } = await cluster.kubectl(['get', '--raw', '/api/v1/nodes'], { kubeconfig });
    expect(stderr).toContain('"system:serviceaccount:team:joiner" cannot list');
  });

  test('shows the DaemonSets of a working Windows network', async () => {
    const { items } = await cluster.get('/apis/apps/v1/daemonsets');
    const names = items.map(({ metadata }) => metadata.name);
    expect(names).toEqual(['calico-node', 'calico-node-windows', 'kube-proxy', 'kube-proxy-windows']);
  });

  test('goes down and throttles on demand', async () => {
    cluster.setThrottled(Infinity);
    expect((await send({}, 'GET', '/version')).status).toBe(429);
    cluster.setThrottled(0);
    cluster.setDown(Infinity);
    await expect(send({}, 'GET', '/version')).rejects.toMatchObject({
      code: expect.stringMatching(/ECONNRESET|EPIPE/),
    });
    cluster.setDown(0);
    expect((await send({}, 'GET', '/version')).status).toBe(200);
  });

  test.each([
    ['before', 404],
    ['after', 200],
  ])('a write that is cut %s it takes effect leaves %d', async (name, status) => {
    cluster.intercept(({ phase, reset }) => (phase === name ? reset() : undefined));
    await expect(send(administrator(), 'POST', maps, { metadata: { name } })).rejects.toThrow();
    cluster.intercept(undefined);
    expect((await cluster.request('GET', `${maps}/${name}`)).status).toBe(status);
  });
});

describe('a stand-in kubelet', () => {
  let machine: BareMachine;
  afterEach(() => machine.stopAll());

  function prepare(name: string, token = cluster.join.token) {
    machine = new BareMachine(join(dir, name), name.toUpperCase());
    installNode(machine);
    machine.drive.write(
      'C:\\k\\bootstrap-kubeconfig',
      kubeconfigText({ server: cluster.server, ca: cluster.caPem, token }),
    );
    return machine.start('C:\\k\\containerd.exe', containerdArgs);
  }
  const startKubelet = (env = {}) => machine.start('C:\\k\\kubelet.exe', kubeletArgs, env);
  const node = async () =>
    (await cluster.request('GET', `/api/v1/nodes/${machine.hostName.toLowerCase()}`)).body;
  const reports = (text: string) =>
    waitFor(text, async () => JSON.stringify((await node()).status.conditions ?? '').includes(text));

  test('joins, and is Ready only with a network plugin', async () => {
    const writes: string[] = [];
    cluster.intercept(({ path }) => void writes.push(path));
    prepare('joins');
    machine.faults.add('no-cni');
    startKubelet();
    await reports('cni plugin not initialized');
    machine.faults.clear();
    await reports('KubeletReady');
    const { spec, status } = await node();
    expect(spec.taints).toContainEqual({ key: 'os', value: 'Windows', effect: 'NoSchedule' });
    expect(status.nodeInfo).toMatchObject({
      machineID: 'JOINS',
      systemUUID: machine.systemUuid,
      bootID: '1',
    });
    const lease = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/joins';
    await waitFor('a lease', async () => (await cluster.request('GET', lease)).status === 200);
    cluster.intercept(undefined);
    expect(writes).toEqual([]);
  });

  test('gets no Node with a wrong token or without containerd', async () => {
    const containerd = prepare('refused', 'abcdef.0123456789abcdef');
    const kubelet = startKubelet();
    await waitFor('a refusal', () => kubelet.output.includes('Unauthorized'));
    await containerd.stop();
    const second = startKubelet();
    expect(await second.exited).toBe(1);
    expect(second.output).toContain('validate CRI v1 runtime API');
    expect((await node()).reason).toBe('NotFound');
  });

  test('needs its bootstrap kubeconfig again only when its certificate has expired', async () => {
    prepare('rejoins');
    const first = startKubelet();
    await reports('KubeletReady');
    await first.stop();
    const bootstrapKubeconfig = machine.drive.read('C:\\k\\bootstrap-kubeconfig');
    rmSync(machine.localPath('C:\\k\\bootstrap-kubeconfig'));
    const second = startKubelet();
    await waitFor('a restart', () => second.output.includes('Successfully registered'));
    await second.stop();

    const pem = 'C:\\var\\lib\\kubelet\\pki\\kubelet-client-current.pem';
    const { cert, key } = administrator(cluster.ca, new Date(Date.now() - 60_000));
    machine.drive.write(pem, cert + key);
    expect(await startKubelet().exited).toBe(1);
    machine.drive.write('C:\\k\\bootstrap-kubeconfig', bootstrapKubeconfig);
    const last = startKubelet();
    await waitFor('a new bootstrap', () => last.output.includes('Successfully registered'));
    expect(readFileSync(machine.localPath(pem), 'utf8')).not.toContain(cert);
  });

  test('renews a certificate that is near its end', async () => {
    prepare('renews');
    const { cert, key } = issueCertificate(cluster.ca, {
      commonName: 'system:node:renews',
      organizations: ['system:nodes'],
      usage: 'client',
      notAfter: new Date(Date.now() + 3_600_000),
    });
    const pem = 'C:\\var\\lib\\kubelet\\pki\\kubelet-client-current.pem';
    machine.drive.write(pem, cert + key);
    const kubelet = startKubelet();
    await waitFor('the renewal', () => kubelet.output.includes('Certificate rotation detected'));
    expect(machine.drive.read(pem)).not.toContain(cert);
    await reports('KubeletReady');
  });

  test('reaches a guarded API server only through its proxy', async () => {
    const proxy = await startProxy({ dir, credentials: { user: 'node', password: 'secret' } });
    const release = proxy.guard(cluster.listener);
    try {
      prepare('proxied');
      const exempt = startKubelet({ HTTPS_PROXY: proxy.url, NO_PROXY: '127.0.0.0/8' });
      await waitFor('a failure', () => exempt.output.includes('Failed while requesting'));
      await exempt.stop();
      startKubelet({ https_proxy: proxy.url });
      await reports('KubeletReady');
      expect(proxy.log()).toContain(`CONNECT ${new URL(cluster.server).host}`);
    } finally {
      release();
      await proxy.stop();
    }
  });

  test('gets pods from the scheduler, and starts only those whose runtime containerd has', async () => {
    prepare('scheduled');
    startKubelet();
    const scheduling = {
      nodeSelector: {
        'kubernetes.io/hostname': 'scheduled',
        'node.kubernetes.io/windows-build': '10.0.20348',
      },
      tolerations: [{ key: 'os', value: 'Windows', effect: 'NoSchedule' }],
    };
    async function outcome(name: string) {
      const metadata = { name };
      const containers = [{ name, image: 'nanoserver:ltsc2022' }];
      await cluster.apply([
        { apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass', metadata, handler: name, scheduling },
      ]);
      const pods = '/api/v1/namespaces/default/pods';
      await cluster.request('POST', pods, { metadata, spec: { runtimeClassName: name, containers } });
      return waitFor(
        name,
        async () => (await cluster.get(`${pods}/${name}`)).status.containerStatuses?.[0].state,
      );
    }
    expect(await outcome('runhcs-wcow-process')).toHaveProperty('running');
    expect(await outcome('runc')).toEqual({ waiting: { reason: 'ContainerCreating' } });
  });

  test('plays pods', async () => {
    prepare('pods');
    startKubelet();
    await reports('KubeletReady');
    const pods = '/api/v1/namespaces/default/pods';
    async function outcome(name: string, restartPolicy: string, tag: string) {
      const containers = [{ name, image: `mcr.microsoft.com/windows/nanoserver:${tag}` }];
      await cluster.request('POST', pods, {
        metadata: { name },
        spec: { nodeName: 'pods', restartPolicy, containers },
      });
      return waitFor(
        name,
        async () => (await cluster.get(`${pods}/${name}`)).status.containerStatuses?.[0].state,
      );
    }
    expect(await outcome('server', 'Always', 'ltsc2022')).toHaveProperty('running');
    expect(await outcome('job', 'Never', 'ltsc2022')).toMatchObject({ terminated: { exitCode: 0 } });
    expect(await outcome('old', 'Never', '1809')).toMatchObject({ waiting: { reason: 'ErrImagePull' } });
    machine.faults.add('broken-cluster-dns');
    expect((await outcome('dns', 'Never', 'ltsc2022')).terminated.message).toContain('DNS');
    await cluster.request('DELETE', `${pods}/server`);
    await waitFor(
      'the deletion',
      async () => (await cluster.request('GET', `${pods}/server`)).status === 404,
    );
  });
});
