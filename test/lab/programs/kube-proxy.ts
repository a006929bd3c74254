import type { MachineView, ProgramProcess, StandInProgram } from '../contract.js';
import { readKubeconfig } from './credentials.js';
import { checkFeatureGates } from './feature-gates.js';
import { Flags } from './flags.js';
import { Hns } from './hns.js';
import { Drive, klog, messageOf, persist, untilStopped, type Log } from './runtime.js';

export const routesServices = (machine: MachineView): boolean => machine.volatile.has('kube-proxy');
/** The version of the kube-proxy that routes Services now, whatever its file has become since. */
export const proxyVersion = (machine: MachineView): unknown => machine.volatile.get('kube-proxy');

async function serve(process: ProgramProcess, log: Log): Promise<void> {
  const { machine, signal } = process;
  const flags = new Flags(process.args, {
    style: 'pflag',
    values: 'config v hostname-override log-flush-frequency logging-format',
    switches: 'windows-service version',
  });
  if (flags.isOn('version')) return process.stdout(`Kubernetes ${process.version}\n`);
  if (flags.isOn('windows-service')) process.reportRunning();

  const drive = new Drive(machine);
  const config = drive.readObject(flags.get('config') ?? '');
  if (config.kind !== 'KubeProxyConfiguration' || config.apiVersion !== 'kubeproxy.config.k8s.io/v1alpha1') {
    throw new Error(`no kind "${config.kind}" is registered for version "${config.apiVersion}"`);
  }
  if (config.mode && config.mode !== 'kernelspace') throw new Error(`Mode: Invalid value: "${config.mode}"`);
  checkFeatureGates(config.featureGates ?? {}, process.version);
  readKubeconfig(drive, config.clientConnection?.kubeconfig ?? '');

  const { networkName, sourceVip } = config.winkernel ?? {};
  if (!networkName) throw new Error('Environment variable KUBE_NETWORK and network-flag not initialized');
  if (!sourceVip) throw new Error('source-vip flag not set');
  const network = await persist('Unable to find HNS Network specified', log, signal, async () => {
    const found = new Hns(machine).networkNamed(networkName);
    if (!found) throw new Error(`Network name "${networkName}" not found`);
    return found;
  });
  // The real one would run on and lose the traffic. Exiting makes the mistake visible without a data path.
  const endpoint = new Hns(machine).endpoints.find(({ IPAddress }) => IPAddress === sourceVip);
  if (endpoint?.VirtualNetwork !== network.ID || endpoint.CompartmentId !== 1) {
    throw new Error(`source VIP ${sourceVip} is not a host endpoint of network ${networkName}`);
  }
  log('"Using Kernelspace Proxier."');
  machine.volatile.set('kube-proxy', process.version);
  await untilStopped(signal);
  machine.volatile.delete('kube-proxy');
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
