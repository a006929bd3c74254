import { BlockList, isIP } from 'node:net';
import { coreError } from '../error-catalog.js';
import { hostOf, isSocks, parseHttpUrl, portOf } from './url.js';

export interface ProxySettings {
  httpProxy?: string;
  httpsProxy?: string;
  /** Names, suffixes, addresses and CIDRs, separated by commas. All but CIDRs may have a port. `*` is everything. */
  noProxy?: string;
}

export type Environment = Readonly<Record<string, string | undefined>>;

/** Upper case wins where both are set, as it does for kubectl and the kubelet. */
export function proxySettingsFrom(env: Environment): ProxySettings {
  const read = (name: string): string | undefined =>
    env[name]?.trim() || env[name.toLowerCase()]?.trim() || undefined;
  return { httpProxy: read('HTTP_PROXY'), httpsProxy: read('HTTPS_PROXY'), noProxy: read('NO_PROXY') };
}

/** The proxy for an address, or undefined to go directly. As in curl, loopback is no exception. */
export function selectProxy(url: string | URL, settings: ProxySettings): URL | undefined {
  const target = parseHttpUrl(url, 'The address');
  const secure = target.protocol === 'https:';
  const proxy = (secure ? settings.httpsProxy : settings.httpProxy)?.trim();
  if (!proxy) return undefined;
  const exceptions = (settings.noProxy ?? '').toLowerCase().split(/[\s,;]+/);
  if (exceptions.some((entry) => covers(entry, target))) return undefined;
  const parsed = URL.parse(/^[a-z\d+]+:\/\//i.test(proxy) ? proxy : `http://${proxy}`);
  if (parsed?.hostname && (isSocks(parsed) || /^https?:$/.test(parsed.protocol))) return parsed;
  // The text is not quoted, as it may hold a password.
  const variable = secure ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  throw coreError('BAD_INPUT', `The proxy in ${variable} is not an http://, https:// or socks5:// address.`, {
    hint: 'Write it as http://HOST:PORT. Percent-encode any of / # ? @ in a password.',
  });
}

function covers(entry: string, target: URL): boolean {
  const host = hostOf(target).replace(/\.$/, '');
  const [, network, prefix] = /^\[?([^\]]+)\]?\/(\d{1,3})$/.exec(entry) ?? [];
  if (network !== undefined) return isInNetwork(host, network, Number(prefix));

  const [, name = entry, port] = /^\[(.+)\](?::(\d+))?$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (port !== undefined && Number(port) !== portOf(target)) return false;
  if (name === '*') return true;
  if (isIP(name) || isIP(host)) return isInNetwork(host, name);
  const suffix = name.replace(/^\*?\./, '').replace(/\.$/, '');
  return suffix !== '' && (host === suffix || host.endsWith(`.${suffix}`));
}

function isInNetwork(address: string, network: string, prefix?: number): boolean {
  const version = isIP(network);
  if (version === 0 || isIP(address) !== version) return false;
  const [family, bits] = version === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  if (prefix !== undefined && prefix > bits) return false;
  const list = new BlockList();
  list.addSubnet(network, prefix ?? bits, family);
  return list.check(address, family);
}
