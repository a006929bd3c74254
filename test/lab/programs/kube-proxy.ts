import type { Json } from '../cluster/api-client.js';
import type { MachineView, ProgramProcess, StandInProgram } from '../contract.js';
import { connect, readKubeconfig } from './credentials.js';
import { checkFeatureGates } from './feature-gates.js';
import { Flags } from './flags.js';
import { Hns, overlayNetworkName } from './hns.js';
import { Drive, klog, messageOf, minorOf, persist, untilStopped, variable, type Log } from './runtime.js';

/** The real one looks its network up by name at each sync, so it goes on when that network is made anew. */
export interface Proxier {
  version: string;
  networkName: string;
  sourceVip: string | undefined;
}

export const proxierOf = (machine: MachineView): Proxier | undefined =>
  machine.volatile.get('kube-proxy') as Proxier | undefined;
export const routesServices = (machine: MachineView): boolean => machine.volatile.has('kube-proxy');
/** The version of the kube-proxy that routes Services now, whatever its file has become since. */
export const proxyVersion = (machine: MachineView): unknown => proxierOf(machine)?.version;

/** A config file replaces every flag but the node's name and those of the log. */
function readConfig(drive: Drive, flags: Flags): Json {
  const path = flags.get('config');
  if (!path) {
    return {
      mode: flags.get('proxy-mode'),
      featureGates: flags.pairs('feature-gates'),
      clientConnection: { kubeconfig: flags.get('kubeconfig') },
      winkernel: {
        networkName: flags.get('network-name'),
        sourceVip: flags.get('source-vip'),
        enableDSR: flags.isOn('enable-dsr'),
      },
    };
  }
  const config = drive.readObject(path);
  if (config.kind !== 'KubeProxyConfiguration' || config.apiVersion !== 'kubeproxy.config.k8s.io/v1alpha1') {
    throw new Error(`no kind "${config.kind}" is registered for version "${config.apiVersion}"`);
  }
  return config;
}

/** It routes nothing until it has read its Node, the Services and their endpoints. */
async function syncCaches(
  process: ProgramProcess,
  kubeconfig: string,
  node: string,
  log: Log,
): Promise<void> {
  const drive = new Drive(process.machine);
  const api = connect(process, readKubeconfig(drive, kubeconfig));
  await persist('Failed to watch', log, process.signal, async () => {
    const { items } = await api.call('GET', `/api/v1/nodes?fieldSelector=metadata.name%3D${node}`);
    if (items.length === 0) throw new Error(`node "${node}" not found`);
    await api.call('GET', '/apis/discovery.k8s.io/v1/endpointslices');
    await api.call('GET', '/api/v1/services');
    await api.watch('/api/v1/services?', () => 'stop');
  }).finally(() => api.close());
}

async function serve(process: ProgramProcess, log: Log): Promise<void> {
  const { machine, signal, version } = process;
  const flags = new Flags(process.args, {
    style: 'pflag',
    values: `config v hostname-override log-flush-frequency logging-format kubeconfig proxy-mode feature-gates
      cluster-cidr bind-address healthz-bind-address metrics-bind-address network-name source-vip root-hnsendpoint-name`,
    switches: 'windows-service version enable-dsr forward-healthcheck-vip',
  });
  if (flags.isOn('version')) return process.stdout(`Kubernetes ${version}\n`);
  if (flags.isOn('windows-service')) process.reportRunning();

  const drive = new Drive(machine);
  const config = readConfig(drive, flags);
  if (config.mode && config.mode !== 'kernelspace') throw new Error(`Mode: Invalid value: "${config.mode}"`);
  const gates = config.featureGates ?? {};
  checkFeatureGates(gates, version);
  const kubeconfig = config.clientConnection?.kubeconfig ?? '';
  readKubeconfig(drive, kubeconfig);

  const { sourceVip, enableDSR } = config.winkernel ?? {};
  const networkName = config.winkernel?.networkName || variable(process, 'KUBE_NETWORK');
  if (!networkName) throw new Error('Environment variable KUBE_NETWORK and network-flag not initialized');
  const isHybridOverlay = networkName === overlayNetworkName;
  const node = flags.get('hostname-override') || config.hostnameOverride || machine.hostName;
  // OpenShift gives its nodes these rights through objects that the lab lacks.
  if (!isHybridOverlay) await syncCaches(process, kubeconfig, node.trim().toLowerCase(), log);
  const network = await persist('Unable to find HNS Network specified', log, signal, async () => {
    const found = new Hns(machine).networkNamed(networkName);
    if (!found) throw new Error(`Network name "${networkName}" not found`);
    return found;
  });
  if (enableDSR && String(gates.WinDSR ?? minorOf(version) >= 33) !== 'true')
    throw new Error('WinDSR feature gate not enabled');
  if (network.Type === 'Overlay' && !sourceVip) throw new Error('source-vip flag not set');
  // The real one would run on and lose the traffic. Exiting makes the mistake visible without a data path.
  const endpoint = new Hns(machine).endpoints.find(({ IPAddress }) => IPAddress === sourceVip);
  if (isHybridOverlay && (endpoint?.VirtualNetwork !== network.ID || endpoint.CompartmentId !== 1)) {
    throw new Error(`source VIP ${sourceVip} is not a host endpoint of network ${networkName}`);
  }
  log('"Using Kernelspace Proxier."');
  const proxier: Proxier = { version, networkName, sourceVip };
  machine.volatile.set('kube-proxy', proxier);
  await untilStopped(signal);
  if (proxierOf(machine) === proxier) machine.volatile.delete('kube-proxy');
}

export const kubeProxy: StandInProgram = async (process) => {
  const log = klog((text) => process.stderr(text), 'server.go:135');
  try {
    await serve(process, log);
  } catch (error) {
    if (process.signal.aborted) return 0;
    log(`"command failed" err=${JSON.stringify(messageOf(error))}`, 'E');
    return 1;
  }
  return 0;
};
