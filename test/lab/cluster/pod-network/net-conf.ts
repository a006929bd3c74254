// flanneld's net-conf.json, as both its Linux and its Windows build read it.
import type { Json } from '../api-client.js';
import { boundsOf } from './addresses.js';

export interface NetConf {
  network: string | undefined;
  type: string;
  vni: number;
  port: number;
  name: string | undefined;
  macPrefix: string;
  directRouting: boolean;
  gbp: boolean;
}

/** Go matches a JSON key in any letter case, and the last one wins. */
export function field(object: Json, name: string): Json {
  const entries = Object.entries(object ?? {});
  return entries.findLast(([key]) => key.toLowerCase() === name.toLowerCase())?.[1] ?? undefined;
}

function typed(object: Json, name: string, type: 'string' | 'int' | 'bool'): Json {
  const value = field(object, name);
  const fits = { string: typeof value === 'string', int: Number.isInteger(value), bool: value === !!value };
  if (value === undefined || fits[type]) return value;
  throw new Error(`json: cannot unmarshal ${typeof value} into Go struct field .${name} of type ${type}`);
}

const backends = {
  linux: ['alloc', 'extension', 'host-gw', 'ipip', 'ipsec', 'tencent-vpc', 'udp', 'vxlan', 'wireguard'],
  windows: ['alloc', 'extension', 'host-gw', 'vxlan'],
};
/** Linux's flanneld leaves the port to the kernel. */
const defaults = { linux: { vni: 1, port: 8472 }, windows: { vni: 4096, port: 4789 } };

export function parseNetConf(text: string, os: 'linux' | 'windows'): NetConf {
  const config = JSON.parse(text);
  const network = typed(config, 'Network', 'string');
  if (network !== undefined && Number.isNaN(boundsOf(network).first))
    throw new Error(`invalid CIDR address: ${network}`);
  const backend = field(config, 'Backend');
  const type = backend === undefined ? 'udp' : (typed(backend, 'Type', 'string') ?? '').toLowerCase();
  if (!backends[os].includes(type)) throw new Error(`unknown backend type: ${type}`);
  const vxlan = type === 'vxlan' ? backend : {};
  const port = typed(vxlan, 'Port', 'int');
  return {
    network,
    type,
    vni: typed(vxlan, 'VNI', 'int') ?? defaults[os].vni,
    port: port === undefined || (os === 'linux' && port === 0) ? defaults[os].port : port,
    name: typed(backend, 'Name', 'string'),
    macPrefix: typed(vxlan, 'MacPrefix', 'string') ?? '0E-2A',
    directRouting: typed(vxlan, 'DirectRouting', 'bool') ?? false,
    gbp: typed(vxlan, 'GBP', 'bool') ?? false,
  };
}

export const annotationPrefix = 'flannel.alpha.coreos.com';

/** How flanneld tells the other nodes of its own. */
export function leaseAnnotations(conf: NetConf, address: string, mac: string): Record<string, string> {
  const data = conf.type === 'vxlan' ? { VNI: conf.vni, VtepMAC: mac } : null;
  return {
    [`${annotationPrefix}/backend-type`]: conf.type,
    [`${annotationPrefix}/backend-data`]: JSON.stringify(data),
    [`${annotationPrefix}/public-ip`]: address,
    [`${annotationPrefix}/kube-subnet-manager`]: 'true',
  };
}
