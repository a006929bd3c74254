import { win32 } from 'node:path';
import type { ApiClient } from '../cluster/api-client.js';
import type { ProgramProcess, StandInProgram } from '../contract.js';
import { CertificateStore } from './certificate-store.js';
import { connect, readKubeconfig } from './credentials.js';
import { Flags, goDuration } from './flags.js';
import { baseNetworkName, Hns, overlayNetworkName, type HnsNetwork } from './hns.js';
import { Drive, klog, messageOf, pause, persist, untilStopped, type Log } from './runtime.js';

const subnetAnnotation = 'k8s.ovn.org/hybrid-overlay-node-subnet';
const gatewayAnnotation = 'k8s.ovn.org/hybrid-overlay-distributed-router-gateway-mac';

/** Trades the kubelet's identity for one of its own, which OVN-Kubernetes approves. */
async function logIn(process: ProgramProcess, flags: Flags, node: string, log: Log): Promise<ApiClient> {
  const drive = new Drive(process.machine);
  const [bootstrapPath, certDir, caPath] = ['bootstrap-kubeconfig', 'cert-dir', 'k8s-cacert'].map((name) =>
    flags.get(name),
  );
  const path = bootstrapPath ?? flags.get('k8s-kubeconfig');
  if (!path) throw new Error('unable to create kubernetes rest config: no kubeconfig was given');
  const access = readKubeconfig(drive, path);
  access.server = flags.get('k8s-apiserver') || access.server;
  if (caPath) access.ca = drive.read(caPath);
  if (!bootstrapPath) return connect(process, access);
  if (!certDir) throw new Error('--cert-dir is required with --bootstrap-kubeconfig');

  const store = new CertificateStore(drive, certDir, 'ovnkube-client');
  const asKubelet = connect(process, access);
  const order = {
    commonName: `system:ovn-node:${node}`,
    organizations: ['system:ovn-nodes'],
    signerName: 'kubernetes.io/kube-apiserver-client',
    usage: 'client auth' as const,
    expirationSeconds: 86_400,
  };
  const obtain = async () => store.current() ?? store.obtain(asKubelet, order);
  const identity = await persist('Failed to get a certificate', log, process.signal, obtain).finally(() =>
    asKubelet.close(),
  );
  return connect(process, { ...access, ...identity });
}

async function ensureNetworks(process: ProgramProcess, subnet: string): Promise<HnsNetwork> {
  const hns = new Hns(process.machine);
  const existing = hns.networkNamed(overlayNetworkName);
  if (existing?.Subnets[0]?.AddressPrefix === subnet) return existing;
  if (existing) hns.removeNetwork(existing);
  // The real networks take many seconds to come, so a caller must not find them the moment the service runs.
  await pause(500, process.signal);
  process.signal.throwIfAborted();
  if (!hns.networkNamed(baseNetworkName)) hns.addNetwork(baseNetworkName, '100.64.0.0/30');
  return hns.addNetwork(overlayNetworkName, subnet);
}

async function serve(process: ProgramProcess, flags: Flags, log: Log): Promise<void> {
  const { machine, signal } = process;
  const node = flags.get('node');
  if (!node) throw new Error("missing node name; use the 'node' flag to provide one");
  if (flags.has('hybrid-overlay-vxlan-port') && machine.build < 20348) {
    throw new Error('this version of Windows does not support a custom VXLAN port');
  }
  // Its handler returns on a stop, and nothing ends its controller.
  process.outliveStop?.();
  if (flags.isOn('windows-service')) process.reportRunning();
  const api = await logIn(process, flags, node, log);
  try {
    const path = `/api/v1/nodes/${node}`;
    const subnet = await persist('Waiting for the node subnet', log, signal, async () => {
      const value: string | undefined = (await api.call('GET', path)).metadata.annotations?.[
        subnetAnnotation
      ];
      if (!value) throw new Error(`node ${node} has no ${subnetAnnotation} annotation`);
      return value;
    });
    const network = await ensureNetworks(process, subnet);
    const metadata = { annotations: { [gatewayAnnotation]: network.DrMacAddress } };
    await persist('Failed to annotate the node', log, signal, () =>
      api.call('PATCH', `${path}/status`, { metadata }),
    );
    log(`Network ${overlayNetworkName} is set up for ${subnet}`);
  } finally {
    api.close();
  }
  await untilStopped(signal);
}

export const hybridOverlayNode: StandInProgram = async (process) => {
  let log = klog((text) => process.stderr(text), 'hybrid-overlay-node.go:58');
  try {
    const flags = new Flags(process.args, {
      style: 'flag',
      values: `node logfile loglevel logfile-maxsize logfile-maxbackups logfile-maxage k8s-apiserver k8s-cacert
        k8s-kubeconfig bootstrap-kubeconfig cert-dir cert-duration hybrid-overlay-vxlan-port
        hybrid-overlay-cluster-subnets`,
      switches: 'windows-service',
    });
    flags.expect('cert-duration', goDuration);
    flags.expect('hybrid-overlay-vxlan-port', /^\d+$/);
    const logFile = flags.get('logfile');
    if (logFile) {
      const drive = new Drive(process.machine);
      drive.makeFolder(win32.dirname(logFile));
      log = klog(drive.openLog(logFile, process.signal), 'hybrid-overlay-node.go:58');
    }
    await serve(process, flags, log);
  } catch (error) {
    if (process.signal.aborted) return 0;
    log(messageOf(error), 'E');
    return 1;
  }
  return 0;
};
