// The NetTCPIP cmdlets, for a host with one adapter.
import { Hns } from '../programs/hns.js';
import { WindowsError } from '../windows/errors.js';
import type { Machine } from '../windows/machine.js';
import { enumValue, like } from './output.js';
import type { Caller, StandIns } from './types.js';

type Row = Record<string, string | number | boolean>;

const adapter = (index: number, InterfaceAlias: string): Row => ({
  InterfaceIndex: index,
  ifIndex: index,
  InterfaceAlias,
});
const loopback = adapter(1, 'Loopback Pseudo-Interface 1');
const enumTypes: Record<string, string> = {
  AddressFamily: 'AddressFamily',
  AddressState: 'AddressState',
  PrefixOrigin: 'PrefixOrigin',
  ConnectionState: 'ConnectionState',
  State: 'TcpState',
};
const servicePorts: Record<string, number> = {
  sshd: 22,
  RpcSs: 135,
  kubelet: 10250,
  'kube-proxy': 10256,
  windows_exporter: 9182,
};

/** The first HNS network takes the adapter for its switch, and moves the host's address to a virtual one. */
export const mainAdapter = (machine: Machine): Row =>
  new Hns(machine).networks.length > 0 ? adapter(14, 'vEthernet (Ethernet)') : adapter(6, 'Ethernet');

function hostEndpoints(machine: Machine): Row[] {
  const attached = new Hns(machine).endpoints.filter(({ CompartmentId }) => CompartmentId === 1);
  return attached.map(({ IPAddress, PrefixLength, Name }, index) => ({
    IPAddress,
    ...adapter(20 + index, `vEthernet (${Name})`),
    AddressFamily: 'IPv4',
    PrefixLength,
    PrefixOrigin: 'Manual',
  }));
}

function addresses(machine: Machine): Row[] {
  const { address, faults } = machine;
  const ethernet = mainAdapter(machine);
  const PrefixOrigin = faults.has('static-address') ? 'Manual' : 'Dhcp';
  return [
    {
      IPAddress: `fe80::5054:ff:fe12:3456%${ethernet.ifIndex}`,
      ...ethernet,
      AddressFamily: 'IPv6',
      PrefixLength: 64,
      PrefixOrigin: 'WellKnown',
    },
    { IPAddress: '::1', ...loopback, AddressFamily: 'IPv6', PrefixLength: 128, PrefixOrigin: 'WellKnown' },
    ...hostEndpoints(machine),
    { IPAddress: address, ...ethernet, AddressFamily: 'IPv4', PrefixLength: 24, PrefixOrigin },
    {
      IPAddress: '127.0.0.1',
      ...loopback,
      AddressFamily: 'IPv4',
      PrefixLength: 8,
      PrefixOrigin: 'WellKnown',
    },
  ].map((row) => ({ ...row, AddressState: 'Preferred', SkipAsSource: false }));
}

function routes(machine: Machine): Row[] {
  const ethernet = mainAdapter(machine);
  return [
    { DestinationPrefix: '127.0.0.0/8', NextHop: '0.0.0.0', RouteMetric: 256, ...loopback },
    { DestinationPrefix: '192.0.2.0/24', NextHop: '0.0.0.0', RouteMetric: 256, ...ethernet },
    { DestinationPrefix: '0.0.0.0/0', NextHop: '192.0.2.1', RouteMetric: 0, ...ethernet },
  ].map((row: Row) => ({ ...row, AddressFamily: 'IPv4', InterfaceMetric: row.ifIndex === 1 ? 75 : 15 }));
}

function interfaces(machine: Machine): Row[] {
  return ['IPv6', 'IPv4'].flatMap((AddressFamily) => [
    {
      ...mainAdapter(machine),
      AddressFamily,
      InterfaceMetric: 15,
      NlMtu: 1500,
      ConnectionState: 'Connected',
    },
    { ...loopback, AddressFamily, InterfaceMetric: 75, NlMtu: 4294967295, ConnectionState: 'Connected' },
  ]);
}

function listeners({ services, faults }: Machine): Row[] {
  const foreign: [string, number][] = faults.has('port-taken') ? [['W32Time', 10250]] : [];
  return [...Object.entries(servicePorts), ...foreign].flatMap(([name, LocalPort]) => {
    const service = services.get(name);
    // Windows' own services have a socket for each family, and a Go program has one for both.
    const addresses = service?.system ? ['::', '0.0.0.0'] : ['::'];
    return service?.state === 'Running'
      ? addresses.map((LocalAddress) => ({
          LocalAddress,
          LocalPort,
          State: 'Listen',
          OwningProcess: service.pid,
        }))
      : [];
  });
}

/** These cmdlets report an error, not an empty result, when nothing matches their parameters. */
function query(className: string, source: (machine: Machine) => Row[]) {
  return (given: Record<string, unknown>, { machine }: Caller): object[] => {
    machine.demandAdministrator();
    const rows = source(machine).filter((row) =>
      Object.entries(row).every(
        ([name, value]) =>
          !(name in given) || [given[name]].flat().some((wanted) => like(String(value), String(wanted))),
      ),
    );
    if (rows.length === 0) throw new WindowsError(2, `No matching ${className} objects found by CIM query.`);
    const typed = ([name, value]: [string, unknown]): [string, unknown] => [
      name,
      enumTypes[name] ? enumValue(enumTypes[name], String(value)) : value,
    ];
    return rows.map((row) => Object.fromEntries(Object.entries(row).map(typed)));
  };
}

export const network: StandIns = {
  handlers: {
    'Get-NetIPAddress': query('MSFT_NetIPAddress', addresses),
    'Get-NetRoute': query('MSFT_NetRoute', routes),
    'Get-NetIPInterface': query('MSFT_NetIPInterface', interfaces),
    'Get-NetTCPConnection': query('MSFT_NetTCPConnection', listeners),
  },
};
