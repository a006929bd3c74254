// The hosts that the config, the windows-instances ConfigMap and the Machine API name.
import { holdsUrlLogin, isMapping, messageOf, sha256 } from '@winnode/core';
import { hostsFromInstances } from '@winnode/fleet';
import { addressOf, type WindowsHost } from './resource.js';

export type SourceName = 'config' | 'file' | 'instances' | 'machine';

/** What one source asks for. */
export interface Listing {
  /** By the name of the WindowsHost. */
  hosts: Map<string, WindowsHost['spec']>;
  /** Only then does a host that it does not name count as removed. */
  isWhole: boolean;
  problems: string[];
}

export interface Machine {
  metadata: { name: string; labels?: Record<string, string>; deletionTimestamp?: string };
  spec?: { providerID?: string };
  status?: { phase?: string; addresses?: { type: string; address: string }[] };
}

export const machinesPath = '/apis/machine.openshift.io/v1beta1/namespaces/openshift-machine-api/machines';
export const windowsMachines = 'machine.openshift.io/os-id=Windows';
const wmcoIgnores = 'windowsmachineconfig.openshift.io/ignore';

const unknown = (): Listing => ({ hosts: new Map(), isWhole: false, problems: [] });

/** The address itself where it can be a name. Otherwise a hash keeps two addresses apart. */
function nameFor(target: string): string {
  const address = addressOf(target);
  if (/^[a-z0-9]+(?:(?:\.|-+)[a-z0-9]+)*$/.test(address) && address.length <= 253) return address;
  return [...(address.slice(0, 50).match(/[a-z0-9]+/g) ?? []), sha256(address).slice(0, 6)].join('-');
}

/** More people may read a WindowsHost than the config. The operator takes a listed host's settings from the config itself. */
function withoutSecrets(entry: Readonly<Record<string, unknown>>): object {
  const isSecret = ([key, value]: [string, unknown]): boolean =>
    ['pullSecret', 'cloudKubeconfig'].includes(key) ? isMapping(value) : holdsUrlLogin(JSON.stringify(value));
  return Object.fromEntries(Object.entries(entry).filter((field) => !isSecret(field)));
}

/** A config with no `hosts` may be half written, so only `hosts: []` removes the last one. */
export function fromConfig(listed: readonly unknown[] | undefined, isCurrent = true): Listing {
  if (!listed) return unknown();
  const specs = listed.map(
    (entry) => (isMapping(entry) ? withoutSecrets(entry) : { target: entry }) as WindowsHost['spec'],
  );
  return {
    hosts: new Map(specs.map((spec) => [nameFor(spec.target), spec])),
    isWhole: isCurrent,
    problems: [],
  };
}

export function fromInstances(data: Readonly<Record<string, string>> | undefined): Listing {
  const listing = unknown();
  for (const [address, value] of Object.entries(data ?? {})) {
    try {
      for (const { target } of hostsFromInstances({ [address]: value }))
        listing.hosts.set(nameFor(target), { target });
    } catch (error) {
      listing.problems.push(messageOf(error));
    }
  }
  return { ...listing, isWhole: data !== undefined && listing.problems.length === 0 };
}

function specOf({ metadata, spec, status }: Machine): WindowsHost['spec'] | undefined {
  const { address } =
    status?.addresses?.find(({ type, address }) => type === 'InternalIP' && !address.includes(':')) ?? {};
  if (!address) return undefined;
  const provider = spec?.providerID?.split(':')[0];
  return {
    target: `${provider === 'azure' ? 'capi' : 'Administrator'}@${address}`,
    // Their clones all have the template's name.
    ...((provider === 'vsphere' || provider === 'nutanix') && { hostname: metadata.name }),
  };
}

/** A Machine that has lost its address for a while keeps the spec that it had. */
export function fromMachines(
  machines: readonly Machine[] | undefined,
  known: ReadonlyMap<string, WindowsHost>,
  runsWmco: boolean,
): Listing {
  const ours = (machines ?? []).filter(
    ({ metadata }) => !metadata.deletionTimestamp && (!runsWmco || metadata.labels?.[wmcoIgnores] === 'true'),
  );
  const hosts = ours.flatMap((machine) => {
    const { name } = machine.metadata;
    const spec = specOf(machine) ?? known.get(name)?.spec;
    return spec ? [[name, spec] as const] : [];
  });
  return { hosts: new Map(hosts), isWhole: machines !== undefined, problems: [] };
}
