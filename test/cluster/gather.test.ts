import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { gather as gatherFleet } from '@winnode/bootstrap';
import { connect } from '@winnode/connect';
import { gather } from '@winnode/gather';
import { openCluster } from '@winnode/node';
import { certificateRequest, newKey } from '../lab/cluster/index.js';
import { startLab } from '../lab/index.js';

const key = newKey();
const planted = {
  bootstrapTokenSecret: '0123456789abcdef',
  proxyPassword: 'proxy-sesame',
  environmentValue: 'opaque-value-7',
  argument: 'argument-sesame',
  keyLine: key.split('\n')[1],
  kubeconfigToken: 'shapeless-credential',
  knownToCaller: 'ssh-sesame',
  podVariable: 'pod-sesame',
  utf16: 'wide-sesame',
  loginOnHost: 'host-registry-sesame',
  loginInConfig: 'config-registry-sesame',
};
const longName = `${'l'.repeat(96)}.log`;
let lab, machine, host, cluster, target;

async function put(path, content) {
  await mkdir(dirname(machine.localPath(path)), { recursive: true });
  await writeFile(machine.localPath(path), content);
}

/** Gathers, and unpacks with the system's tar. */
async function bundle(options, write = gather) {
  const folder = await mkdtemp(join(lab.dir, 'bundle-'));
  const output = join(folder, 'out.tar.gz');
  const result = await write({ output, secrets: [planted.knownToCaller], ...options });
  await promisify(execFile)('tar', ['-xzf', output, '-C', folder]);
  const root = join(folder, 'winnode-gather');
  const files = {};
  for (const entry of await readdir(root, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isFile()) files[relative(root, path)] = await readFile(path, 'utf8');
  }
  const everything = JSON.stringify(result) + Object.values(files).join().replaceAll('\0', '');
  const leaked = Object.keys(planted).filter((name) => everything.includes(planted[name]));
  return { ...result, files, leaked };
}

beforeAll(async () => {
  lab = await startLab({ cluster: 'kubeadm' });
  [machine] = lab.hosts;
  host = await connect(machine.target, { ...machine.login, sshConfig: 'none' });
  cluster = await openCluster({ kubeconfig: { path: lab.kubeconfig } }, { network: { env: {} } });
  target = {
    name: machine.target,
    host,
    nodeName: 'win-1',
    serviceNames: ['kubelet', 'containerd'],
    files: ['C:\\k\\kubelet.conf', 'C:\\k\\kubeconfig', 'C:\\k\\absent.toml'],
    logFolders: ['C:\\var\\log\\kubelet', 'C:\\var\\log\\containerd'],
    extra: { status: { state: 'Degraded', note: planted.knownToCaller } },
  };

  await machine.services.sc(
    'create',
    'kubelet',
    'binPath=',
    `C:\\k\\kubelet.exe --token=${planted.argument}`,
  );
  const environment = [
    `HTTPS_PROXY=http://me:${planted.proxyPassword}@proxy:3128`,
    `CLOUD=${planted.environmentValue}`,
  ];
  machine.registry.set(
    'SYSTEM\\CurrentControlSet\\Services\\kubelet',
    'Environment',
    environment,
    'MultiString',
  );
  await machine.services.sc('start', 'kubelet');
  await put('C:\\k\\kubelet.conf', '{"maxPods": 250}');
  await put('C:\\k\\kubeconfig', planted.kubeconfigToken);
  const recent = [
    `using abcdef.${planted.bootstrapTokenSecret}, ${planted.proxyPassword} and ${planted.environmentValue}`,
    key,
    'E1225 failed: x509: certificate signed by unknown authority',
  ];
  await put('C:\\var\\log\\kubelet\\kubelet.log', 'an old line\r\n'.repeat(100_000) + recent.join('\r\n'));
  await put(`C:\\var\\log\\kubelet\\${longName}`, Buffer.from(`\uFEFFpassword=${planted.utf16}`, 'utf16le'));

  await cluster.create('/api/v1/nodes', { metadata: { name: 'win-1' }, spec: { unschedulable: true } });
  const containers = [{ name: 'c', image: 'i', env: [{ name: 'X', value: planted.podVariable }] }];
  await cluster.create('/api/v1/namespaces/default/pods', {
    metadata: { name: 'app' },
    spec: { nodeName: 'win-1', containers },
  });
  const involvedObject = { kind: 'Node', name: 'win-1' };
  await cluster.create('/api/v1/namespaces/default/events', {
    metadata: { name: 'e' },
    involvedObject,
    reason: 'Rebooted',
  });
  for (const name of ['win-1', 'win-10']) {
    const request = btoa(certificateRequest(key, { commonName: `system:node:${name}` }));
    const spec = { request, signerName: 'kubernetes.io/kubelet-serving', usages: ['server auth'] };
    await cluster.create('/apis/certificates.k8s.io/v1/certificatesigningrequests', {
      metadata: { name: `of-${name}` },
      spec,
    });
  }
});
afterEach(async () => {
  machine.setFault('constrained-language', false);
  lab.cluster.setDown(0);
  await machine.setOnline(true);
});
afterAll(async () => {
  await Promise.all([host?.close(), cluster?.close()]);
  await lab?.stop();
});

test('collects a broken node in one exec, names the causes, and holds no planted secret', async () => {
  const before = machine.entries('exec').length;
  const { files, leaked, output, hosts } = await bundle({ cluster, hosts: [target] });
  expect(machine.entries('exec').length - before).toBe(1);
  expect(leaked).toEqual([]);
  expect((await stat(output)).mode & 0o777).toBe(0o600);

  const json = (name) => JSON.parse(files[`win-1/${name}.json`]);
  expect(json('services')).toMatchObject([
    { state: 'Stopped', environment: [expect.stringContaining('@proxy:3128'), 'CLOUD=[redacted]'] },
    { state: 'Absent' },
  ]);
  expect(json('events/services')).toContainEqual(
    expect.objectContaining({ message: expect.stringContaining('kubelet') }),
  );
  expect(json('cluster/certificate-requests')).toMatchObject([{ name: 'of-win-1' }]);
  expect(json('cluster/events')).toContainEqual(expect.objectContaining({ reason: 'Rebooted' }));
  expect(json('cluster/pods')).toMatchObject([{ name: 'app' }]);
  expect(json('status').state).toBe('Degraded');
  expect(json('hns')).toEqual({ networks: [], endpoints: [] });
  expect(files['win-1/files/C/k/kubelet.conf']).toBe('{"maxPods": 250}');
  expect(files[`win-1/logs/C/var/log/kubelet/${longName}`]).toContain('password=');
  expect(files['win-1/logs/C/var/log/kubelet/kubelet.log'].length).toBeLessThan(513 * 1024);

  const causes = [
    /Containers feature is not installed/,
    /kubelet is Stopped/,
    /not trusted.*x509/,
    /of-win-1\b/,
    /cordoned/,
  ];
  for (const cause of causes) expect(files['summary.txt']).toMatch(cause);
  expect(hosts[0].missing.map(({ what }) => what).sort()).toEqual([
    'C:\\k\\absent.toml',
    'C:\\k\\kubeconfig',
    'C:\\var\\log\\containerd',
  ]);
});

test('reads files over SFTP where PowerShell is locked down, with no cluster', async () => {
  await put('C:\\logs\\containerd\\containerd.log', 'failed to pull image');
  machine.setFault('constrained-language');
  const hosts = [{ ...target, logFolders: ['C:\\logs\\containerd'] }];
  const { files, summary } = await bundle({ hosts, clusterProblem: 'No kubeconfig.' });
  expect(files['win-1/files/C/k/kubelet.conf']).toBe('{"maxPods": 250}');
  expect(summary).toMatch(/An image cannot be pulled[^]*No kubeconfig[^]*The services.*Constrained/);
});

test('keeps hosts apart, and gathers the cluster side of those that are gone', async () => {
  const gone = { ...target, host: undefined, hostProblem: `Refused ${planted.knownToCaller}.` };
  const { files, leaked, hosts } = await bundle({
    cluster,
    hosts: [gone, gone, { ...gone, nodeName: 'win-2' }],
  });
  expect(leaked).toEqual([]);
  expect(hosts.map(({ folder }) => folder)).toEqual(['win-1', 'win-1_2', 'win-2']);
  expect(JSON.parse(files['win-1_2/cluster/node.json']).metadata.name).toBe('win-1');
  expect(hosts[2].causes).toEqual([
    expect.stringMatching(/^The host was not reached/),
    'The Node is not registered.',
  ]);
});

test('still writes the archive when the host and the cluster die under it', async () => {
  await machine.setOnline(false);
  machine.dropConnections();
  lab.cluster.setDown(Infinity);
  const { files, hosts } = await bundle({ cluster, hosts: [target], timeoutMs: 500 });
  expect(hosts[0].missing.map(({ what }) => what)).toEqual(
    expect.arrayContaining(['The services', 'The Node']),
  );
  expect(JSON.parse(files['manifest.json']).version).toBe(1);
});

test('refuses an output that cannot be written before it reads anything', async () => {
  await expect(
    gather({ output: join(lab.dir, 'absent', 'x.tar.gz'), hosts: [target] }),
  ).rejects.toMatchObject({ exitCode: 2 });
});

test("the command masks the pull secret's passwords, the host's own and the config's", async () => {
  const dockerConfig = (password) =>
    JSON.stringify({ auths: { 'r.test': { auth: btoa(`me:${password}`) } } });
  const [secret, log] = ['C:\\.docker\\config.json', 'C:\\var\\log\\containerd\\containerd.log'];
  await put(secret, dockerConfig(planted.loginOnHost));
  await put(log, `refused ${planted.loginOnHost}, then ${planted.loginInConfig}`);
  const options = {
    hosts: [machine.target],
    ssh: { ...machine.login, sshConfig: 'none' },
    kubeconfig: { path: lab.kubeconfig },
    settings: { pullSecret: { content: dockerConfig(planted.loginInConfig) } },
  };
  const { files, leaked } = await bundle(options, gatherFleet).finally(() =>
    Promise.all([secret, log].map((path) => rm(machine.localPath(path)))),
  );
  expect(Object.values(files)).toContain('refused [redacted], then [redacted]');
  expect(leaked).toEqual([]);
});
