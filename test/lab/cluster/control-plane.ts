// The real etcd, kube-apiserver, kube-controller-manager and kube-scheduler.
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ApiClient } from './api-client.js';
import { kubeconfigText, writePrivateFile } from './kubeconfig.js';
import { createAuthority, issueCertificate, newKey, type Authority, type KeyPair } from './pki.js';
import { freePort, startDaemon, type Daemon } from './processes.js';
import { waitFor } from './wait.js';

export interface ControlPlaneOptions {
  dir: string;
  serviceCidr: string;
  certificateLifetime: string;
  nodeGraceSeconds: number;
  /** With it, Nodes get subnets and DaemonSets get pods. */
  podCidr?: string;
}

export interface ControlPlane {
  /** The API server's own address, behind the front. */
  readonly server: string;
  readonly kubeconfig: string;
  readonly admin: ApiClient;
  readonly ca: Authority;
  readonly caFile: string;
  readonly caKeyFile: string;
  readonly serving: KeyPair;
  /** Lets the front tell the API server whose client certificate it verified. */
  readonly frontIdentity: KeyPair;
  /** Drops etcd's history up to now, as the API server has it do every five minutes. */
  compactHistory(): Promise<void>;
  assertAlive(): void;
  stop(): Promise<void>;
}

const controllers = [
  'csrsigning',
  'csrapproving',
  'bootstrapsigner',
  'serviceaccount',
  'serviceaccount-token',
  'disruption',
  'nodelifecycle',
];
const podControllers = ['nodeipam', 'daemonset', 'garbagecollector', 'podgc'];

const flags = (values: Record<string, string | number | boolean>): string[] =>
  Object.entries(values).map(([name, value]) => `--${name}=${value}`);

async function compactHistory(etcdUrl: string): Promise<void> {
  const call = async (method: string, body: object) => {
    const response = await fetch(`${etcdUrl}/v3/kv/${method}`, {
      method: 'POST',
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`etcd refused ${method}: ${await response.text()}`);
    return response.json();
  };
  const { header } = await call('range', { key: btoa('/') });
  await call('compaction', { revision: header.revision, physical: true });
}

export async function startControlPlane(options: ControlPlaneOptions): Promise<ControlPlane> {
  // Another lab can take a port between our probe and the program's bind.
  for (let attempt = 1; ; attempt++) {
    try {
      return await startOnce(options);
    } catch (error) {
      if (attempt === 3 || !String(error).includes('address already in use')) throw error;
    }
  }
}

async function startOnce(options: ControlPlaneOptions): Promise<ControlPlane> {
  const { dir, podCidr } = options;
  const etcdData = join(dir, 'etcd');
  rmSync(etcdData, { recursive: true, force: true });
  mkdirSync(dir, { recursive: true });
  const save = (name: string, content: string): string => writePrivateFile(join(dir, name), content);

  const ca = createAuthority('kubernetes', 'rsa');
  const frontCa = createAuthority('front-proxy-ca');
  const altNames = ['127.0.0.1', 'localhost', 'kubernetes', 'kubernetes.default', 'kubernetes.default.svc'];
  const serving = issueCertificate(ca, { commonName: 'kube-apiserver', altNames, usage: 'server' });
  const identity = issueCertificate(ca, {
    commonName: 'lab',
    organizations: ['system:masters'],
    usage: 'client',
  });
  const caFile = save('ca.crt', ca.cert);
  const caKeyFile = save('ca.key', ca.key);
  const accountKeyFile = save('sa.key', newKey());

  const etcdUrl = `http://127.0.0.1:${await freePort()}`;
  const peerUrl = `http://127.0.0.1:${await freePort()}`;
  const port = await freePort();
  const access = { server: `https://127.0.0.1:${port}`, ca: ca.cert, ...identity };
  const kubeconfig = save('super-admin.conf', kubeconfigText(access));
  const admin = new ApiClient(access);

  const daemons: Daemon[] = [];
  const start = (program: string, values: Parameters<typeof flags>[0]): void => {
    daemons.push(startDaemon(program, flags(values), join(dir, `${program}.log`)));
  };
  const assertAlive = (): void => daemons.forEach((daemon) => daemon.assertAlive());
  const stop = async (): Promise<void> => {
    admin.close();
    await Promise.all(daemons.map((daemon) => daemon.stop()));
    rmSync(etcdData, { recursive: true, force: true });
  };
  const answers = (what: string, probe: () => Promise<boolean>): Promise<boolean> =>
    waitFor(what, () => (assertAlive(), probe().catch(() => false)), 170_000);

  try {
    start('etcd', {
      'data-dir': etcdData,
      'listen-client-urls': etcdUrl,
      'advertise-client-urls': etcdUrl,
      'listen-peer-urls': peerUrl,
      'initial-advertise-peer-urls': peerUrl,
      'initial-cluster': `default=${peerUrl}`,
      'unsafe-no-fsync': true,
      'election-timeout': 500,
    });
    start('kube-apiserver', {
      'etcd-servers': etcdUrl,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'endpoint-reconciler-type': 'none',
      'secure-port': port,
      'tls-cert-file': save('apiserver.crt', serving.cert),
      'tls-private-key-file': save('apiserver.key', serving.key),
      'client-ca-file': caFile,
      'requestheader-client-ca-file': save('front-proxy-ca.crt', frontCa.cert),
      'requestheader-username-headers': 'X-Remote-User',
      'requestheader-group-headers': 'X-Remote-Group',
      'authorization-mode': 'Node,RBAC',
      'enable-admission-plugins': 'NodeRestriction',
      'enable-bootstrap-token-auth': true,
      'allow-privileged': true,
      'service-account-issuer': 'https://kubernetes.default.svc.cluster.local',
      'service-account-key-file': accountKeyFile,
      'service-account-signing-key-file': accountKeyFile,
      'service-cluster-ip-range': options.serviceCidr,
      // With conda-forge's etcd 3.4 the cache cannot prove itself fresh, and ends new watches with an error.
      'watch-cache': false,
      'enable-priority-and-fairness': false,
      profiling: false,
    });
    await answers('kube-apiserver', async () => (await admin.request('GET', '/readyz')).status === 200);
    start('kube-controller-manager', {
      kubeconfig,
      controllers: [...controllers, ...(podCidr ? podControllers : [])].join(','),
      ...(podCidr && { 'allocate-node-cidrs': true, 'cluster-cidr': podCidr }),
      'secure-port': 0,
      'leader-elect': false,
      'cluster-signing-cert-file': caFile,
      'cluster-signing-key-file': caKeyFile,
      'cluster-signing-duration': options.certificateLifetime,
      'root-ca-file': caFile,
      'service-account-private-key-file': accountKeyFile,
      'node-monitor-grace-period': `${options.nodeGraceSeconds}s`,
      'node-monitor-period': '2s',
      'kube-api-qps': 500,
      'kube-api-burst': 500,
      profiling: false,
    });
    start('kube-scheduler', { kubeconfig, 'secure-port': 0, 'leader-elect': false, profiling: false });
  } catch (error) {
    await stop();
    throw error;
  }
  const frontIdentity = issueCertificate(frontCa, { commonName: 'front-proxy-client', usage: 'client' });
  const { server } = access;
  return {
    server,
    kubeconfig,
    admin,
    ca,
    caFile,
    caKeyFile,
    serving,
    frontIdentity,
    compactHistory: () => compactHistory(etcdUrl),
    assertAlive,
    stop,
  };
}
