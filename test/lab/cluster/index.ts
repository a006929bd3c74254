// The lab's cluster: a real control plane, set up as kubeadm or OpenShift would have it.
import { randomBytes } from 'node:crypto';
import type { Server } from 'node:net';
import { join, resolve } from 'node:path';
import type { FaultDescription } from '../contract.js';
import type { ApiResponse, Json } from './api-client.js';
import { startControlPlane } from './control-plane.js';
import { startFront, type WriteHook } from './front.js';
import { setUpKubeadm } from './kubeadm.js';
import { kubeconfigText, writePrivateFile } from './kubeconfig.js';
import {
  applyManifests,
  clusterRoleBinding,
  namespace,
  serviceAccount,
  type Manifests,
} from './manifests.js';
import { setUpOpenShift, type OpenShift } from './openshift/index.js';
import { issueCertificate, publicKeyPin, type Authority } from './pki.js';
import type { FlannelBackend } from './pod-network/flannel.js';
import { podCidrOf, runsPods, setUpPodNetwork } from './pod-network/index.js';
import type { Cni } from './pod-network/wire.js';
import { runProgram, type RunResult } from './processes.js';
import { waitFor } from './wait.js';

export type { ApiWrite, WriteHook } from './front.js';
export { startMachineConfigServer, type MachineConfigServer } from './openshift/machine-config-server.js';
export { certificateRequest, createAuthority, issueCertificate, newKey, type Authority } from './pki.js';
export { cnis, type Cni } from './pod-network/wire.js';
export { startProxy, type ForwardProxy } from './proxy.js';
export { waitFor } from './wait.js';

export const clusterFaults: FaultDescription[] = [
  { name: 'api-down', summary: 'The API server resets every connection for 5 s from the first one' },
  { name: 'api-429', summary: 'The API server answers 429 for 5 s from the first request' },
  { name: 'mcs-old', summary: 'The Machine Config Server answers 400 to any Ignition spec above 3.1' },
  { name: 'mcs-500', summary: 'The Machine Config Server answers 500 for 5 s from the first request' },
  { name: 'no-node-subnet', summary: 'OpenShift never gives a Windows Node its hybrid overlay subnet' },
  { name: 'calico-operator-hangs', summary: "Calico's operator looks healthy and takes up no change" },
  {
    name: 'flannel-rollout-fails',
    summary: "Linux's flanneld crashes on any config but the one that it had",
  },
];

export interface ClusterOptions {
  dir: string;
  kind: 'kubeadm' | 'openshift';
  /** The pod network of a kubeadm cluster. */
  cni?: Cni;
  flannelBackend?: FlannelBackend;
  faults?: Iterable<string>;
  /** How long a silent kubelet's Node stays Ready. Keep it above the 10 s between lease renewals. */
  nodeGraceSeconds?: number;
}

/** The methods that call the API do so as an administrator, past the front: no fault or hook touches them. */
export interface Cluster {
  readonly kind: ClusterOptions['kind'];
  readonly version: string;
  readonly server: string;
  readonly kubeconfig: string;
  readonly ca: Authority;
  readonly caPem: string;
  readonly caFile: string;
  readonly caKeyFile: string;
  readonly serviceCidr: string;
  readonly clusterDns: string;
  /** The values of a `kubeadm join` line. OpenShift does not know the token. */
  readonly join: { server: string; token: string; tokenFile: string; caHash: string };
  readonly listener: Server;
  readonly openshift?: OpenShift;
  request(method: string, path: string, body?: Json, contentType?: string): Promise<ApiResponse>;
  get(path: string): Promise<Json>;
  apply(manifests: Manifests): Promise<void>;
  kubectl(args: readonly string[], options?: { kubeconfig?: string; input?: string }): Promise<RunResult>;
  serviceAccountKubeconfig(account: {
    namespace: string;
    name: string;
    manifests?: Manifests;
  }): Promise<string>;
  userKubeconfig(identity: { user: string; groups?: string[] }): string;
  compactHistory(): Promise<void>;
  /** For the faults of Calico and Flannel. The others count only at the start. */
  setFault(name: 'calico-operator-hangs' | 'flannel-rollout-fails', on?: boolean): void;
  setDown(ms: number): void;
  setThrottled(ms: number): void;
  intercept(hook: WriteHook | undefined): void;
  stop(): Promise<void>;
}

const profiles = {
  kubeadm: { serviceCidr: '10.96.0.0/12', clusterDns: '10.96.0.10', certificateLifetime: '8760h' },
  openshift: { serviceCidr: '172.30.0.0/16', clusterDns: '172.30.0.10', certificateLifetime: '720h' },
};
const startUpFaultMs = 5000;
const randomHex = (length: number): string => randomBytes(length / 2).toString('hex');

export async function startCluster(options: ClusterOptions): Promise<Cluster> {
  const { kind, cni = 'ready', flannelBackend = 'vxlan', nodeGraceSeconds = 50 } = options;
  const dir = resolve(options.dir);
  const faults = new Set(options.faults);
  const { serviceCidr, clusterDns } = profiles[kind];
  const podCidr = podCidrOf(cni);
  const plane = await startControlPlane({
    dir,
    nodeGraceSeconds,
    ...profiles[kind],
    ...(runsPods(cni) && { podCidr }),
  });
  const front = await startFront(plane);
  const { admin, ca } = plane;
  const { server } = front;
  const token = `${randomHex(6)}.${randomHex(16)}`;

  const saveKubeconfig = (credentials: object, user: string, file = `user-${randomHex(8)}.conf`): string =>
    writePrivateFile(join(dir, file), kubeconfigText({ server, ca: ca.cert, ...credentials }, user));
  const certificateFor = (commonName: string, organizations?: string[]): object =>
    issueCertificate(ca, { commonName, organizations, usage: 'client' });
  const [adminUser, adminGroup] =
    kind === 'kubeadm'
      ? ['kubernetes-admin', 'kubeadm:cluster-admins']
      : ['system:admin', 'system:cluster-admins'];
  const kubeconfig = saveKubeconfig(certificateFor(adminUser, [adminGroup]), adminUser, 'admin.conf');

  let openshift: OpenShift | undefined;
  let stopPodNetwork: (() => Promise<void>) | undefined;
  let version: string;
  const stop = async (): Promise<void> => {
    await openshift?.stop();
    await stopPodNetwork?.();
    await front.stop();
    await plane.stop();
  };
  try {
    version = (await admin.call('GET', '/version')).gitVersion;
    await applyManifests(admin, [
      clusterRoleBinding(adminGroup, 'cluster-admin', { kind: 'Group', name: adminGroup }),
    ]);
    if (kind === 'kubeadm') {
      const facts = { dir, server, version, serviceCidr, podCidr };
      await setUpKubeadm(plane, kubeconfig, { ...facts, token });
      stopPodNetwork = await setUpPodNetwork(plane, { ...facts, clusterDns, cni, flannelBackend, faults });
    } else openshift = await setUpOpenShift(plane, { dir, server, serviceCidr, clusterDns, faults });
    await waitForServiceAccount('default');
  } catch (error) {
    await stop();
    throw error;
  }
  if (faults.has('api-down')) front.down.beginAtFirstUse(startUpFaultMs);
  if (faults.has('api-429')) front.throttled.beginAtFirstUse(startUpFaultMs);
  if (faults.has('mcs-500')) openshift?.mcs.failFromFirstUse(startUpFaultMs);

  /** The API server admits no pod to a namespace until it has this account. */
  function waitForServiceAccount(name: string): Promise<boolean> {
    return waitFor(`the default service account of ${name}`, async () => {
      plane.assertAlive();
      return (
        (await admin.request('GET', `/api/v1/namespaces/${name}/serviceaccounts/default`)).status === 200
      );
    });
  }

  return {
    kind,
    version,
    server,
    kubeconfig,
    ca,
    caPem: ca.cert,
    caFile: plane.caFile,
    caKeyFile: plane.caKeyFile,
    serviceCidr,
    clusterDns,
    join: {
      server,
      token,
      tokenFile: writePrivateFile(join(dir, 'token'), `${token}\n`),
      caHash: publicKeyPin(ca.cert),
    },
    listener: front.listener,
    openshift,
    request: (...args) => admin.request(...args),
    get: (path) => admin.call('GET', path),
    apply: (manifests) => applyManifests(admin, manifests),
    kubectl(args, { kubeconfig = plane.kubeconfig, input } = {}) {
      const cache = join(dir, 'kubectl-cache');
      return runProgram('kubectl', ['--kubeconfig', kubeconfig, '--cache-dir', cache, ...args], input);
    },
    async serviceAccountKubeconfig({ namespace: space, name, manifests = [] }) {
      await applyManifests(admin, [namespace(space), serviceAccount(space, name)]);
      await applyManifests(admin, manifests);
      await waitForServiceAccount(space);
      const path = `/api/v1/namespaces/${space}/serviceaccounts/${name}/token`;
      const { status } = await admin.call('POST', path, { spec: { expirationSeconds: 86_400 } });
      return saveKubeconfig({ token: status.token }, name);
    },
    userKubeconfig: ({ user, groups }) => saveKubeconfig(certificateFor(user, groups), user),
    compactHistory: plane.compactHistory,
    setFault: (name, on = true) => void (on ? faults.add(name) : faults.delete(name)),
    setDown(ms) {
      front.down.begin(ms);
      if (ms > 0) front.resetConnections();
    },
    setThrottled: (ms) => front.throttled.begin(ms),
    intercept: front.intercept,
    stop,
  };
}
