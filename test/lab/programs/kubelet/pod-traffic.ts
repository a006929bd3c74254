// What Calico and Flannel alike need before a pod's packets arrive.
import type { MachineView } from '../../contract.js';
import { allowsInbound } from '../../standins/firewall.js';
import type { Machine } from '../../windows/machine.js';
import type { HnsNetwork } from '../hns.js';
import { proxierOf } from '../kube-proxy.js';

export interface Trouble {
  /** The first thing that a pod would find broken. */
  breaks: 'sandbox' | 'dns' | 'services';
  cause: string;
}

/** Calico and Flannel run only on whole lab hosts, which have services and a firewall. */
export const wholeMachine = (machine: MachineView): Machine => machine as Machine;

/** Cluster DNS runs on Linux, so it is the first thing that a pod misses when packets are lost. */
export const lostPackets = (cause: string): Trouble => ({ breaks: 'dns', cause });
export const noServices = (cause: string): Trouble => ({ breaks: 'services', cause });

export function firewallTrouble(machine: MachineView, network: HnsNetwork): Trouble | undefined {
  if (network.Type !== 'Overlay' || allowsInbound(wholeMachine(machine), 'UDP', 4789)) return undefined;
  return lostPackets('the firewall does not let UDP 4789 in');
}

export function proxyTrouble(
  machine: MachineView,
  network: HnsNetwork,
  whyNotVip: (address: string | undefined) => string | undefined,
): Trouble | undefined {
  const proxier = proxierOf(machine);
  if (!proxier) return noServices('no kube-proxy routes Services');
  if (proxier.networkName !== network.Name)
    return noServices(
      `kube-proxy serves the network ${proxier.networkName}, and pods are on ${network.Name}`,
    );
  const why = network.Type === 'Overlay' ? whyNotVip(proxier.sourceVip) : undefined;
  return why === undefined ? undefined : noServices(`kube-proxy's source VIP ${proxier.sourceVip} ${why}`);
}
