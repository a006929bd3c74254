// Reads a kubeconfig as client-go does, and connects the way a program's environment says.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { BlockList, isIPv4 } from 'node:net';
import { win32 } from 'node:path';
import { ApiClient, type ApiAccess, type Json } from '../cluster/api-client.js';
import type { ProgramProcess } from '../contract.js';
import { variable, type Drive } from './runtime.js';

export function readKubeconfig(drive: Drive, path: string): ApiAccess {
  const config = drive.readObject(path);
  const named = (kind: string, name: string): Json =>
    config[`${kind}s`]?.find((entry: Json) => entry.name === name)?.[kind];
  const context = named('context', config['current-context']);
  const cluster = named('cluster', context?.cluster);
  if (!cluster?.server) throw new Error('invalid configuration: no server found for the current context');
  const user = named('user', context.user) ?? {};
  const material = (owner: Json, field: string): string | undefined => {
    if (owner[`${field}-data`]) return Buffer.from(owner[`${field}-data`], 'base64').toString();
    return owner[field] ? drive.read(win32.resolve(win32.dirname(path), owner[field])) : undefined;
  };
  return {
    server: cluster.server,
    ca: material(cluster, 'certificate-authority'),
    cert: material(user, 'client-certificate'),
    key: material(user, 'client-key'),
    token: user.tokenFile
      ? drive.read(win32.resolve(win32.dirname(path), user.tokenFile)).trim()
      : user.token,
    proxy: cluster['proxy-url'] ? new URL(cluster['proxy-url']) : undefined,
  };
}

/** The share of its life that a certificate has used: 1 or more when it has expired or does not fit its key. */
export function lifeUsed({ cert = '', key = '' }: { cert?: string; key?: string }): number {
  try {
    const parsed = new X509Certificate(cert);
    const [from, to] = [Date.parse(parsed.validFrom), Date.parse(parsed.validTo)];
    return parsed.checkPrivateKey(createPrivateKey(key)) ? (Date.now() - from) / (to - from) : Infinity;
  } catch {
    return Infinity;
  }
}

const isLoopback = (host: string): boolean =>
  host === 'localhost' || (isIPv4(host) && host.startsWith('127.'));

function isExempt(server: URL, noProxy: string): boolean {
  return noProxy.split(',').some((untrimmed) => {
    const entry = untrimmed.trim();
    const [network = '', prefix] = entry.split('/');
    if (prefix === undefined || !isIPv4(network)) return ['*', server.hostname, server.host].includes(entry);
    const range = new BlockList();
    range.addSubnet(network, Number(prefix));
    return isIPv4(server.hostname) && range.check(server.hostname);
  });
}

/** Unlike Go, this sends loopback traffic through a proxy too: the lab's API server stands for a remote one. */
function proxyFor(process: ProgramProcess, server: URL): URL | undefined {
  const setting = variable(process, 'HTTPS_PROXY');
  if (!setting || isExempt(server, variable(process, 'NO_PROXY') ?? '')) return undefined;
  return new URL(setting.includes('://') ? setting : `http://${setting}`);
}

class UnreachableClient extends ApiClient {
  constructor(private readonly server: URL) {
    super({ server: server.href });
  }

  protected override open(): Promise<never> {
    const cause = 'A socket operation was attempted to an unreachable network.';
    return Promise.reject(new Error(`dial tcp ${this.server.host}: connectex: ${cause}`));
  }
}

/** Dials only loopback: any other server is unreachable, and any other proxy is passed over. */
export function connect(process: ProgramProcess, access: ApiAccess): ApiClient {
  const server = new URL(access.server);
  if (!isLoopback(server.hostname)) return new UnreachableClient(server);
  const proxy = access.proxy ?? proxyFor(process, server);
  return new ApiClient(
    { ...access, proxy: proxy && isLoopback(proxy.hostname) ? proxy : undefined },
    process.signal,
  );
}
