// The name by which a cloud's controller finds a VM. On vSphere that is the host's own, and there is nobody to ask.
import { printable, type Cloud, type Host, type OperationOptions } from '@winnode/core';
import script from '../../../powershell/connect/metadata.ps1';
import { connectError } from './errors.js';

interface MetadataService {
  paths: string[];
  nameFrom(values: string[]): string;
}

const azurePath = (item: string): string =>
  `metadata/instance/compute/${item}?api-version=2021-02-01&format=text`;

const services: Partial<Record<Cloud, MetadataService>> = {
  aws: {
    paths: ['latest/meta-data/local-hostname', 'latest/meta-data/placement/region'],
    // local-hostname ends in the VPC's DHCP domains, while the private DNS name always has the region's.
    nameFrom: ([hostName = '', region]) =>
      `${hostName.split(/[.\s]/)[0]}.${region === 'us-east-1' ? 'ec2' : `${region}.compute`}.internal`,
  },
  gcp: {
    // Not its hostname, which may be a custom one, or too long for a Node.
    paths: ['computeMetadata/v1/instance/name'],
    nameFrom: ([name = '']) => name,
  },
  azure: {
    paths: ['name', 'vmScaleSetName', 'osProfile/computerName'].map(azurePath),
    // A single VM is looked up by its resource's name, and one of a scale set by its computer name.
    nameFrom: ([name = '', scaleSet, computerName = '']) => (scaleSet ? computerName : name).toLowerCase(),
  },
};

/** One exec, in which the host asks its metadata service. For a cloud that has none, it is undefined and costs nothing. */
export async function inspectCloudName(
  host: Host,
  cloud: Cloud | undefined,
  { signal }: OperationOptions = {},
): Promise<string | undefined> {
  const service = cloud && services[cloud];
  if (!service) return undefined;
  const { values, failure = 'Its answer is no name.' } = await host.call<{
    values?: string[];
    failure?: string;
  }>({
    scripts: [script],
    function: 'Get-InstanceMetadata',
    args: { Cloud: cloud, Paths: service.paths },
    signal,
  });
  const name = values && service.nameFrom(values.map((value) => value.trim()));
  if (name && /^\w[\w-]*(\.[\w-]+)*$/.test(name)) return name;
  throw connectError(
    'METADATA_UNAVAILABLE',
    `The host could not get its name from the metadata service of ${cloud}. ${printable(failure)}`,
  );
}
