// The Host Network Service's state, shared by the stand-in programs and the host's cmdlets.
import { randomBytes, randomUUID } from 'node:crypto';
import { addressIn } from '../cluster/pod-network/addresses.js';
import type { MachineView } from '../contract.js';

export interface HnsNetwork {
  ID: string;
  Name: string;
  Type: string;
  ManagementIP: string;
  DrMacAddress: string;
  Subnets: { AddressPrefix: string; GatewayAddress: string }[];
}

export interface HnsEndpoint {
  ID: string;
  Name: string;
  VirtualNetwork: string;
  VirtualNetworkName: string;
  IPAddress: string;
  PrefixLength: number;
  GatewayAddress: string;
  MacAddress: string;
  /** Set once it is attached to the host. */
  CompartmentId?: number;
}

interface HnsState {
  networks: HnsNetwork[];
  endpoints: HnsEndpoint[];
  /** The ids of the networks that a boot removes. */
  fleeting: string[];
  /** Which address of a subnet is given out first. */
  firstHost: number;
}

export const baseNetworkName = 'BaseOVNKubernetesHybridOverlayNetwork';
export const overlayNetworkName = 'OVNKubernetesHybridOverlayNetwork';

const newId = (): string => randomUUID().toUpperCase();
const newMac = (): string => `00-15-5D${randomBytes(3).toString('hex').toUpperCase().replace(/../g, '-$&')}`;

export class Hns {
  private readonly state: HnsState;

  constructor(private readonly machine: MachineView) {
    if (!machine.persistent.has('hns'))
      machine.persistent.set('hns', { networks: [], endpoints: [], fleeting: [], firstHost: 3 });
    this.state = machine.persistent.get('hns') as HnsState;
    const isFirstUseSinceBoot = !machine.volatile.has('hns');
    machine.volatile.set('hns', true);
    if (isFirstUseSinceBoot) for (const id of this.state.fleeting.splice(0)) this.forget(id);
    if (isFirstUseSinceBoot && machine.hasFault('source-vip-changes')) {
      this.state.endpoints = [];
      this.state.firstHost = 3 + ((this.state.firstHost + 4) % 200);
    }
  }

  get networks(): readonly HnsNetwork[] {
    return this.state.networks;
  }

  get endpoints(): readonly HnsEndpoint[] {
    return this.state.endpoints;
  }

  networkNamed(name: string): HnsNetwork | undefined {
    return this.networks.find((network) => network.Name === name);
  }

  /** Binding or unbinding a virtual switch rebuilds the adapter that carries SSH. */
  addNetwork(name: string, subnet: string, { type = 'Overlay', isPersistent = true } = {}): HnsNetwork {
    const network = {
      ID: newId(),
      Name: name,
      Type: type,
      ManagementIP: this.machine.address,
      DrMacAddress: newMac(),
      Subnets: [{ AddressPrefix: subnet, GatewayAddress: addressIn(subnet, 1) }],
    };
    this.state.networks.push(network);
    if (!isPersistent) this.state.fleeting.push(network.ID);
    this.rebuildAdapter();
    return network;
  }

  removeNetwork(network: HnsNetwork): void {
    this.forget(network.ID);
    this.rebuildAdapter();
  }

  /** Under `hns-flaky`, true once for each kind of call after each change to the networks. */
  stumbles(kindOfCall: string): boolean {
    const failed = this.machine.volatile.get('hns-failed') as Set<string> | undefined;
    return (
      this.machine.hasFault('hns-flaky') && failed !== undefined && failed.size < failed.add(kindOfCall).size
    );
  }

  private rebuildAdapter(): void {
    this.machine.volatile.set('hns-failed', new Set());
    this.machine.dropConnections();
  }

  private forget(networkId: string): void {
    this.state.networks = this.state.networks.filter(({ ID }) => ID !== networkId);
    this.state.endpoints = this.state.endpoints.filter((endpoint) => endpoint.VirtualNetwork !== networkId);
  }

  addEndpoint(network: HnsNetwork, name: string, address?: string): HnsEndpoint {
    const { AddressPrefix: subnet, GatewayAddress } = network.Subnets[0]!;
    let host = this.state.firstHost;
    while (this.endpoints.some((endpoint) => endpoint.IPAddress === addressIn(subnet, host))) host++;
    const endpoint = {
      ID: newId(),
      Name: name,
      VirtualNetwork: network.ID,
      VirtualNetworkName: network.Name,
      IPAddress: address ?? addressIn(subnet, host),
      PrefixLength: Number(subnet.split('/')[1]),
      GatewayAddress,
      MacAddress: newMac(),
    };
    this.state.endpoints.push(endpoint);
    return endpoint;
  }

  removeEndpoint(endpoint: HnsEndpoint): void {
    this.state.endpoints = this.state.endpoints.filter((other) => other !== endpoint);
  }
}
