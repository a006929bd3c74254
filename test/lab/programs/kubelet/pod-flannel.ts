// What flannel.exe, win-overlay, win-bridge and host-local would make of a CNI config, and whether packets then arrive.
import { win32 } from 'node:path';
import type { Json } from '../../cluster/api-client.js';
import { addressIn, boundsOf, covers, numberOf } from '../../cluster/pod-network/addresses.js';
import { field } from '../../cluster/pod-network/net-conf.js';
import type { Wire } from '../../cluster/pod-network/wire.js';
import type { ContainerRuntime } from '../containerd.js';
import { flanneldRuns, lastLease, type FlannelLease } from '../flanneld.js';
import { Hns, type HnsNetwork } from '../hns.js';
import type { Drive } from '../runtime.js';
import type { Kubelet } from './context.js';
import { firewallTrouble, lostPackets, noServices, proxyTrouble, type Trouble } from './pod-traffic.js';

/** A config that would give a pod an endpoint. */
export interface Attachment {
  config: Json;
  network: HnsNetwork;
  lease: FlannelLease;
  range: Json;
  /** The policies, each with its type in lower case. */
  policies: { type: string; settings: Json }[];
}

const networkTypes: Record<string, string> = { 'win-overlay': 'Overlay', 'win-bridge': 'L2Bridge' };
const policyTypes =
  `portmapping acl qos l2driver outboundnat sdnroute l4proxy l4wfpproxy portname encapoverhead iov
  provideraddress interfaceconstraint tieracl`.split(/\s+/);

/** The config that flannel.exe hands on. */
function delegateOf(drive: Drive, plugin: Json): Json {
  const env = drive.read(field(plugin, 'subnetFile') ?? '/run/flannel/subnet.env');
  const value = (name: string): string => new RegExp(`^FLANNEL_${name}=(.*)$`, 'm').exec(env)?.[1] ?? '';
  const delegate = field(plugin, 'delegate') ?? {};
  const forbidden = ['name', 'ipam'].find((key) => key in delegate);
  if (forbidden)
    throw new Error(`'delegate' dictionary must not have '${forbidden}' field, it'll be set by flannel`);
  const subnet = `${addressIn(value('SUBNET'), 0)}/${value('SUBNET').split('/')[1]}`;
  return {
    type: 'win-bridge',
    ...delegate,
    name: plugin.name,
    capabilities: plugin.capabilities,
    ipMasq: value('IPMASQ') === 'true',
    ipMasqNetwork: value('NETWORK'),
    ipam: { type: 'host-local', subnet },
  };
}

function policiesOf(config: Json, subnet: string): Attachment['policies'] {
  const given: Json[] = field(config, 'policies') ?? [];
  const policies = given
    .filter((policy) => /^EndpointPolicy$/i.test(field(policy, 'name')))
    .map((policy) => field(policy, 'value'))
    .map((value) => ({
      type: String(field(value, 'Type')).toLowerCase(),
      settings: field(value, 'Settings'),
    }));
  const unknown = policies.find(({ type }) => !policyTypes.includes(type));
  if (unknown) throw new Error(`HCN has no endpoint policy of the type ${unknown.type}`);
  const exception =
    config.type === 'win-bridge' ? field(config, 'ipMasqNetwork') : field(config, 'ipMasq') && subnet;
  return exception ? [...policies, { type: 'outboundnat', settings: { Exceptions: [exception] } }] : policies;
}

/** Throws what is wrong. That is stricter than containerd, which would turn Ready and then fail every pod. */
export function attachmentOf(
  { drive, process }: Kubelet,
  runtime: ContainerRuntime,
  plugin: Json,
): Attachment {
  const config = plugin.type === 'flannel' ? delegateOf(drive, plugin) : plugin;
  const ipam = field(config, 'ipam');
  if (!(config.type in networkTypes) || ipam?.type !== 'host-local')
    throw new Error('the lab plays only win-overlay and win-bridge, with host-local');
  for (const type of [plugin.type, config.type, ipam.type])
    if (!runtime.cniBinDirs.some((folder) => drive.holdsProgram(win32.join(folder, `${type}.exe`))))
      throw new Error(`failed to find plugin "${type}" in path [${runtime.cniBinDirs.join(' ')}]`);
  if (field(config, 'apiVersion') !== 2) throw new Error("containerd's sandboxes need apiVersion 2");

  const network = new Hns(process.machine).networkNamed(config.name);
  const lease = lastLease(process.machine);
  if (!network || network.ID !== lease?.networkId)
    throw new Error(`flanneld has made no network named ${config.name}`);
  if (network.Type !== networkTypes[config.type])
    throw new Error(`network ${config.name} is of an unexpected type: ${network.Type}`);
  const range = field(ipam, 'subnet') ? ipam : field(ipam, 'ranges')?.[0]?.[0];
  if (field(range, 'subnet') !== lease.subnet) throw new Error(`host-local's subnet is not ${lease.subnet}`);
  for (const end of ['rangeStart', 'rangeEnd'].map((name) => field(range, name)))
    if (end !== undefined && !covers(lease.subnet, `${end}/32`))
      throw new Error(`${end} not in network ${lease.subnet}`);

  const policies = policiesOf(config, lease.subnet);
  const provider = policies.find(({ type }) => type === 'provideraddress');
  if (provider && field(provider.settings, 'ProviderAddress') !== network.ManagementIP)
    throw new Error(`the ProviderAddress policy does not name ${network.ManagementIP}`);
  return { config, network, lease, range, policies };
}

function linkTrouble({ process, settings }: Kubelet, wire: Wire, { lease }: Attachment): Trouble | undefined {
  if (!flanneldRuns(process.machine)) return lostPackets('flanneld is not running');
  const keys = lease.conf.type === 'vxlan' ? (['type', 'vni', 'port'] as const) : (['type'] as const);
  const differing = keys.filter((key) => lease.conf[key] !== wire.flannel?.[key]);
  const describe = (key: (typeof keys)[number]): string =>
    `${key} is ${lease.conf[key]} here and ${wire.flannel?.[key]} on Linux`;
  if (differing.length > 0) return lostPackets(differing.map(describe).join(', '));
  const node = wire.nodes.find(({ metadata }) => metadata.name === settings.nodeName);
  const isAnnounced = Object.entries(lease.annotations).every(
    ([key, value]) => node?.metadata.annotations?.[key] === value,
  );
  return isAnnounced && node.spec.podCIDR === lease.subnet
    ? undefined
    : lostPackets("the Node's subnet and annotations are not those that flanneld set up");
}

function policyTrouble(wire: Wire, { config, policies }: Attachment): Trouble | undefined {
  const settingsOf = (wanted: string): Json[] =>
    policies.filter(({ type }) => type === wanted).map(({ settings }) => settings);
  const nats = settingsOf('outboundnat').filter((settings) => !field(settings, 'Destinations'));
  const exceptions = nats.flatMap((settings) => field(settings, 'Exceptions') ?? []);
  const translated = [wire.podCidr, wire.serviceCidr].find(
    (cidr) => !exceptions.some((other) => covers(other, cidr)),
  );
  if (nats.length > 0 && translated) return lostPackets(`OutBoundNAT has no Exceptions for ${translated}`);
  const leadsToServices = (route: Json): boolean =>
    covers(field(route, 'DestinationPrefix'), wire.serviceCidr) && field(route, 'NeedEncap') === true;
  if (!settingsOf('sdnroute').some(leadsToServices))
    return noServices(`no SDNRoute with NeedEncap leads to ${wire.serviceCidr}`);
  const hasDns =
    config.capabilities?.dns || field(field(config, 'dns'), 'nameservers')?.includes(wire.clusterDns);
  return hasDns
    ? undefined
    : lostPackets('the config neither has the dns capability nor names the cluster DNS');
}

function whyNotVip(drive: Drive, { config, lease, range }: Attachment, vip = ''): string | undefined {
  const { first, last } = boundsOf(lease.subnet);
  const address = numberOf(vip);
  if (!(address > first + 1 && address < last)) return `is not a free address of ${lease.subnet}`;
  const isOutside =
    address < numberOf(field(range, 'rangeStart')) || address > numberOf(field(range, 'rangeEnd'));
  const store = field(field(config, 'ipam'), 'dataDir') ?? '/var/lib/cni/networks';
  return isOutside || drive.isFile(win32.join(store, config.name, vip))
    ? undefined
    : 'may be given to a pod by host-local';
}

export function flannelTrouble(kubelet: Kubelet, wire: Wire, attachment: Attachment): Trouble | undefined {
  const { drive, process } = kubelet;
  return (
    linkTrouble(kubelet, wire, attachment) ??
    firewallTrouble(process.machine, attachment.network) ??
    policyTrouble(wire, attachment) ??
    proxyTrouble(process.machine, attachment.network, (vip) => whyNotVip(drive, attachment, vip))
  );
}
