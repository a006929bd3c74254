// What the HostProcess pod of calico-node-windows does to its host, and whether pods then have a network.
import { rmSync } from 'node:fs';
import { win32 } from 'node:path';
import type { Json } from '../../cluster/api-client.js';
import { addressIn, covers } from '../../cluster/pod-network/addresses.js';
import { variableOf } from '../../cluster/pod-network/daemon-sets.js';
import { isApiServer, type Wire } from '../../cluster/pod-network/wire.js';
import { addFirewallRule } from '../../standins/firewall.js';
import type { Machine } from '../../windows/machine.js';
import { Hns } from '../hns.js';
import { pause } from '../runtime.js';
import type { Kubelet } from './context.js';
import {
  firewallTrouble,
  lostPackets,
  noServices,
  proxyTrouble,
  wholeMachine,
  type Trouble,
} from './pod-traffic.js';

/** The real steps take many seconds each, so a caller must not find one done the moment the last one is. */
const stepMs = 700;
const configName = '10-calico.conflist';

const runs = (pod: Json, image: RegExp): boolean =>
  pod.status.phase === 'Running' &&
  !pod.metadata.deletionTimestamp &&
  image.test(pod.spec.containers[0].image);
export const isCalicoNode = (pod: Json): boolean =>
  /calico\/node-windows:/.test(pod.spec.containers[0].image);
export const isUp = ({ process }: Kubelet, pod: Json): boolean =>
  process.machine.volatile.get('calico-node') === pod.metadata.uid;

const folderOf = (pod: Json, volume: string): string =>
  pod.spec.volumes.find(({ name }: Json) => name === volume).hostPath.path;

/** Its first init container, which runs again after every boot. It ignores errors. */
function uninstall({ drive, process }: Kubelet, pod: Json): void {
  const { services } = wholeMachine(process.machine);
  for (const name of ['CalicoConfd', 'CalicoFelix', 'CalicoNode', 'CalicoUpgrade', 'kube-proxy']) {
    const service = services.get(name);
    if (
      service?.state === 'Running' &&
      services.dependents(service).every(({ state }) => state === 'Stopped')
    )
      services.stop(service);
    if (service && !service.markedForDeletion) services.delete(service);
  }
  const programs = folderOf(pod, 'cni-bin-dir');
  const files = drive.list(programs).filter((name) => /^calico.*\.exe$/i.test(name));
  const paths = files.map((name) => win32.join(programs, name));
  for (const path of [...paths, win32.join(folderOf(pod, 'cni-net-dir'), '10-calico.conf')])
    rmSync(drive.local(path), { force: true });
}

function whyStuck({ drive }: Kubelet, wire: Wire, pod: Json): string | undefined {
  const [host, port] = ['HOST', 'PORT'].map((part) => variableOf(pod, `KUBERNETES_SERVICE_${part}`));
  if (!drive.isFolder(folderOf(pod, 'cni-net-dir'))) return `${folderOf(pod, 'cni-net-dir')} does not exist`;
  if (!isApiServer(wire, host, port)) return `no API server answers at ${host}:${port}`;
  const backend = variableOf(pod, 'CALICO_NETWORKING_BACKEND');
  if (backend === 'windows-bgp') return "Cannot find any service with service name 'RemoteAccess'";
  return backend === 'vxlan' ? undefined : `the backend ${backend} makes no network`;
}

function install({ drive }: Kubelet, pod: Json): void {
  for (const name of ['calico.exe', 'calico-ipam.exe'])
    drive.write(win32.join(folderOf(pod, 'cni-bin-dir'), name), 'MZ');
  const configs = folderOf(pod, 'cni-net-dir');
  const plugins = [
    { type: 'calico', mode: 'vxlan', ipam: { type: 'calico-ipam' }, capabilities: { dns: true } },
  ];
  drive.write(win32.join(configs, 'calico-kubeconfig'), 'apiVersion: v1\nkind: Config\n');
  drive.write(
    win32.join(configs, configName),
    JSON.stringify({ name: 'Calico', cniVersion: '0.3.1', plugins }),
  );
}

/** Calico's own IPAM gives a host its block, whatever the Node's podCIDR is. */
function blockOf(machine: Machine, { podCidr }: Wire): string {
  const shift = machine.hasFault('source-vip-changes') ? machine.bootId % 4 : 1;
  return `${addressIn(podCidr, Number(machine.address.split('.')[3]) * 256 + shift * 64)}/26`;
}

async function makeNetworks({ process }: Kubelet, wire: Wire): Promise<void> {
  const machine = wholeMachine(process.machine);
  const step = (): Promise<void> => pause(stepMs, process.signal).then(() => process.signal.throwIfAborted());
  const hns = new Hns(machine);
  if (!machine.volatile.has('calico-cleaned')) {
    await step();
    for (const network of hns.networks) if (network.Type.toLowerCase() !== 'nat') hns.removeNetwork(network);
    machine.volatile.set('calico-cleaned', true);
  }
  if (!hns.networkNamed('External')) {
    const rule = { Name: 'OverlayTraffic4789UDP', DisplayName: 'Overlay Traffic 4789 UDP' };
    if (!machine.firewall.some(({ name }) => name === rule.Name))
      addFirewallRule(machine, { ...rule, Protocol: 'UDP', LocalPort: ['4789'] });
    hns.addNetwork('External', '192.168.255.0/30');
  }
  if (hns.networkNamed('Calico')) return;
  await step();
  const block = blockOf(machine, wire);
  hns.addEndpoint(hns.addNetwork('Calico', block), 'Calico_ep', addressIn(block, 2)).CompartmentId = 1;
}

/** The pod that each kubelet has seen start. Calico runs its start-up again for a new kubelet process. */
const started = new WeakMap<Kubelet, string>();

export async function playCalicoNode(kubelet: Kubelet, wire: Wire, pods: Json[]): Promise<void> {
  const { drive, process, settings } = kubelet;
  const pod = pods.find((pod) => runs(pod, /calico\/node-windows:/));
  if (!pod || started.get(kubelet) === pod.metadata.uid) return;
  started.set(kubelet, pod.metadata.uid);
  if (!isUp(kubelet, pod) || !drive.isFile(win32.join(folderOf(pod, 'cni-net-dir'), configName))) {
    uninstall(kubelet, pod);
    // The real pod would write its config first, and so turn a node Ready that can run no pod.
    const stuck = whyStuck(kubelet, wire, pod);
    if (stuck) throw new Error(`calico-node-windows does not start: ${stuck}`);
    install(kubelet, pod);
  }
  await makeNetworks(kubelet, wire);
  process.machine.volatile.set('calico-node', pod.metadata.uid);
  const annotations = { 'projectcalico.org/IPv4Address': `${process.machine.address}/24` };
  await kubelet.api.call('PATCH', `/api/v1/nodes/${settings.nodeName}/status`, { metadata: { annotations } });
}

export function calicoTrouble(kubelet: Kubelet, wire: Wire, pods: Json[]): Trouble | undefined {
  const { machine } = kubelet.process;
  const hns = new Hns(machine);
  const network = hns.networkNamed('Calico');
  const pod = pods.find((pod) => isUp(kubelet, pod));
  if (!network || !pod) return { breaks: 'sandbox', cause: 'calico-node-windows has not set this host up' };
  const pool = wire.calicoPools?.find(({ spec }) => covers(spec.cidr, network.Subnets[0]?.AddressPrefix));
  if (pool?.spec.vxlanMode !== 'Always')
    return lostPackets('Linux does not always send to this pool by VXLAN');
  if (
    !variableOf(pod, 'KUBERNETES_SERVICE_CIDRS')
      ?.split(',')
      .some((cidr) => covers(cidr, wire.serviceCidr))
  )
    return noServices(`the Installation's serviceCIDRs leave out ${wire.serviceCidr}`);
  const vip = hns.endpoints.find(({ Name }) => Name === 'Calico_ep')?.IPAddress;
  const hasProxyPod = pods.some((pod) => runs(pod, /kube-proxy:.*-calico-hostprocess$/));
  const whyNotVip = (address?: string): string | undefined =>
    address === vip ? undefined : `is not ${vip}, the address of Calico_ep`;
  return (
    firewallTrouble(machine, network) ?? (hasProxyPod ? undefined : proxyTrouble(machine, network, whyNotVip))
  );
}
