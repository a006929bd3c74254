// Whether the container runtime has a usable network plugin.
import { win32 } from 'node:path';
import type { Json } from '../../cluster/api-client.js';
import { runtimeAt, type ContainerRuntime } from '../containerd.js';
import { Hns } from '../hns.js';
import { messageOf } from '../runtime.js';
import type { Kubelet } from './context.js';
import { calicoTrouble } from './pod-calico.js';
import { attachmentOf, flannelTrouble } from './pod-flannel.js';
import type { Trouble } from './pod-traffic.js';

export const runtimeOf = ({ process, settings }: Kubelet): ContainerRuntime | undefined =>
  runtimeAt(process.machine, settings.runtimeEndpoint);

/** Does what a network plugin's HostProcess pod does on the new node of a cluster that is `ready`. */
export function playNetworkPlugin(kubelet: Kubelet): void {
  const runtime = runtimeOf(kubelet);
  if (!runtime || kubelet.isOpenShift || kubelet.wire || kubelet.process.machine.hasFault('no-cni')) return;
  const path = win32.join(runtime.cniConfDir, '10-calico.conf');
  if (kubelet.drive.isFile(path)) return;
  kubelet.drive.write(path, JSON.stringify({ cniVersion: '0.3.1', name: 'Calico', type: 'calico' }));
}

/** containerd reads only the first config by name, with Go's JSON parser, which takes no BOM and no UTF-16. */
export function loadedPlugin(kubelet: Kubelet): Json | undefined {
  const { drive } = kubelet;
  const runtime = runtimeOf(kubelet);
  const name = runtime && drive.list(runtime.cniConfDir).find((file) => /\.(conf|conflist|json)$/.test(file));
  if (!name) return undefined;
  let plugin: Json;
  try {
    const config = JSON.parse(drive.read(win32.join(runtime.cniConfDir, name)));
    plugin = name.endsWith('.conflist') ? { name: config.name, ...config.plugins[0] } : config;
  } catch {
    return undefined;
  }
  if (!plugin?.name || !plugin.type) return undefined;
  if (kubelet.wire?.cni === 'flannel') return fitsFlannel(kubelet, runtime, plugin) ? plugin : undefined;
  return !kubelet.isOpenShift || fitsHybridOverlay(kubelet, runtime, plugin) ? plugin : undefined;
}

const lastMisfit = new WeakMap<Kubelet, string>();

function fitsFlannel(kubelet: Kubelet, runtime: ContainerRuntime, plugin: Json): boolean {
  try {
    attachmentOf(kubelet, runtime, plugin);
    return true;
  } catch (error) {
    const cause = messageOf(error);
    if (lastMisfit.get(kubelet) !== cause) kubelet.log(`"The CNI config does not fit" cause="${cause}"`, 'E');
    lastMisfit.set(kubelet, cause);
    return false;
  }
}

/** What a pod on Calico or Flannel would meet now. `pods` are those of this node. */
export function networkTrouble(kubelet: Kubelet, pods: Json[]): Trouble | undefined {
  const { wire } = kubelet;
  const runtime = runtimeOf(kubelet);
  const plugin = wire && loadedPlugin(kubelet);
  if (!plugin || !runtime) return undefined;
  if (wire.cni === 'flannel') return flannelTrouble(kubelet, wire, attachmentOf(kubelet, runtime, plugin));
  if (wire.cni === 'calico' && plugin.type === 'calico') return calicoTrouble(kubelet, wire, pods);
  return { breaks: 'sandbox', cause: `the cluster has no network of the type ${plugin.type}` };
}

/** Stricter than containerd, which would turn Ready and then fail every pod. */
function fitsHybridOverlay({ drive, process }: Kubelet, runtime: ContainerRuntime, plugin: Json): boolean {
  const isInstalled = (type: string): boolean =>
    runtime.cniBinDirs.some((folder) => drive.holdsProgram(win32.join(folder, `${type}.exe`)));
  const network = new Hns(process.machine).networkNamed(plugin.name);
  const policies: Json[] = Array.isArray(plugin.policies) ? plugin.policies : [];
  const settingsOf = (type: string): Json =>
    policies.find((policy) => policy?.value?.type === type)?.value.settings;
  return (
    network !== undefined &&
    plugin.type === 'win-overlay' &&
    plugin.apiVersion === 2 &&
    [plugin.type, plugin.ipam?.type].every(isInstalled) &&
    plugin.ipam.subnet === network.Subnets[0]?.AddressPrefix &&
    Array.isArray(settingsOf('OutBoundNAT')?.exceptionList) &&
    typeof settingsOf('SDNRoute')?.destinationPrefix === 'string' &&
    settingsOf('ProviderAddress')?.providerAddress === network.ManagementIP
  );
}
