// What a cloud knows of a VM, which is not what Windows knows of it.
import type { MachineView } from '../contract.js';

export type Instance =
  | {
      cloud: 'aws';
      id: string;
      region: string;
      /** With `resource-name`, the private DNS name starts with the id and not with the address. */
      hostnameType?: 'ip-name' | 'resource-name';
      /** The domain names of the VPC's DHCP option set, separated by spaces. */
      dhcpDomains?: string;
    }
  | { cloud: 'gcp'; name: string; customHostname?: string }
  | { cloud: 'azure'; name: string; computerName: string; scaleSet?: string }
  | { cloud: 'vsphere' };

type AwsInstance = Extract<Instance, { cloud: 'aws' }>;

const key = 'cloud-instance';

/** It lasts until the host is rebuilt. */
export function placeInCloud(machine: MachineView, instance: Instance): void {
  machine.persistent.set(key, instance);
}

export function instanceOf(machine: MachineView): Instance | undefined {
  return machine.persistent.get(key) as Instance | undefined;
}

export function awsHostname({ address }: MachineView, instance: AwsInstance, domain?: string): string {
  const { id, region, hostnameType } = instance;
  const label = hostnameType === 'resource-name' ? id : `ip-${address.replaceAll('.', '-')}`;
  return `${label}.${domain ?? (region === 'us-east-1' ? 'ec2.internal' : `${region}.compute.internal`)}`;
}
