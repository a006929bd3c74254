import { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { coreError, parseCertificates, parseHttpUrl, type Cancellable, type Host } from '@winnode/core';
import script from '../../../powershell/preflight/preflight.ps1';

export interface HostInspectionOptions extends Cancellable {
  /** The URL that the kubelet will use. Without it, nothing is probed. */
  apiServer?: string;
  /** As PEM. With it, the certificate that the host is shown is checked too. */
  ca?: string;
  /** The proxy that the kubelet will use for that server, after NO_PROXY. Undefined means none. */
  proxy?: string | URL;
  /** The default is the kubelet's, 10250. */
  ports?: readonly number[];
  /** The default is kubelet and containerd. */
  services?: readonly string[];
  /** For each leg of the probe. The default is five seconds. */
  probeTimeoutMs?: number;
}

export interface Probe {
  apiServer: string;
  /** Without its credentials. */
  proxy?: string;
  /** Where it ended: `done` is a finished TLS handshake. */
  stage: 'connect' | 'tunnel' | 'handshake' | 'done';
  /** .NET's name for it, such as `ConnectionRefused`, which is never translated. */
  socketError: string;
  message: string;
  proxyStatus: number;
  certificate?: { issuer: string; issuedByCa: boolean; namesServer: boolean };
}

export interface HostInspection {
  listeners: { port: number; processId: number; name: string; path: string }[];
  /** Those that exist. */
  services: { name: string; running: boolean; program: string; managed: boolean }[];
  machine?: {
    executionPolicy?: string;
    hasWmic: boolean;
    defenderRuns: boolean;
    /** Those that are not on an adapter of HNS. */
    staticAddresses: string[];
    /** HNS has `DeviceLessNicDisabled` set. */
    keepsStaticAddress: boolean;
  };
  probe?: Probe;
  /** Why a part could not be read. */
  unread: { listeners?: string; services?: string; machine?: string };
}

interface Reply extends Pick<HostInspection, 'listeners' | 'machine' | 'unread'> {
  services: { name: string; running: boolean; commandLine: string; managed: boolean }[];
  probe: (Omit<Probe, 'apiServer' | 'proxy' | 'certificate'> & { certificate: string }) | null;
}

export const wmcoService = 'windows-instance-config-daemon';

function peerOf(url: URL): { host: string; port: number } {
  return {
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port: Number(url.port) || (url.protocol === 'https:' ? 443 : 80),
  };
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function tunnelThrough(proxy: URL, server: URL): object {
  const authority = `${server.hostname}:${peerOf(server).port}`;
  const login = Buffer.from(`${decoded(proxy.username)}:${decoded(proxy.password)}`).toString('base64');
  const authorization = proxy.username ? [`Proxy-Authorization: Basic ${login}`] : [];
  const head = [`CONNECT ${authority} HTTP/1.1`, `Host: ${authority}`, ...authorization, '', ''].join('\r\n');
  return { ...peerOf(proxy), tls: proxy.protocol === 'https:', head };
}

function judgeCertificate(base64: string, server: URL, ca: string): Probe['certificate'] {
  const shown = new X509Certificate(Buffer.from(base64, 'base64'));
  const { host } = peerOf(server);
  return {
    issuer: shown.issuer.replaceAll('\n', ', '),
    issuedByCa: parseCertificates(ca, 'The CA').some(({ publicKey }) => shown.verify(publicKey)),
    namesServer:
      (isIP(host) ? shown.checkIP(host) : shown.checkHost(host, { subject: 'never' })) !== undefined,
  };
}

/** Only the program is kept, since another installer's arguments may hold a secret. */
function programOf(commandLine: string): string {
  const [, quoted, bare] = /^\s*(?:"([^"]*)"|(.*?\.exe\b|\S*))/i.exec(commandLine) ?? [];
  return quoted ?? bare ?? '';
}

/** Makes its one host call before it first waits, so that it can share an exec. */
export async function inspectForPreflight(
  host: Host,
  options: HostInspectionOptions = {},
): Promise<HostInspection> {
  const {
    ports = [10250],
    services = ['kubelet', 'containerd'],
    probeTimeoutMs = 5000,
    ca,
    signal,
  } = options;
  const wrongName = services.find((name) => !/^[\w.-]+$/.test(name));
  if (wrongName !== undefined) throw coreError('BAD_INPUT', `"${wrongName}" is not a plain service name.`);
  const server =
    options.apiServer === undefined ? undefined : parseHttpUrl(options.apiServer, 'The API server');
  const proxyText = options.proxy?.toString().replace(/^(?!\w+:\/\/)(?=.)/, 'http://');
  const proxy = proxyText ? parseHttpUrl(proxyText, "The node's proxy") : undefined;
  const reply = await host.call<Reply>({
    scripts: [script],
    function: 'Get-PreflightState',
    args: {
      Ports: ports,
      Services: [...new Set([...services, wmcoService])],
      Server: server ? peerOf(server) : null,
      Proxy: server && proxy ? tunnelThrough(proxy, server) : null,
      TimeoutMs: probeTimeoutMs,
    },
    secret: Boolean(proxy?.username),
    signal,
  });
  const { listeners, machine, unread, probe } = reply;
  return {
    listeners,
    machine,
    unread,
    services: reply.services.map(({ commandLine, ...rest }) => ({
      ...rest,
      program: programOf(commandLine),
    })),
    probe:
      server && probe
        ? {
            ...probe,
            apiServer: server.origin,
            proxy: proxy?.origin,
            certificate:
              ca && probe.certificate ? judgeCertificate(probe.certificate, server, ca) : undefined,
          }
        : undefined,
  };
}
