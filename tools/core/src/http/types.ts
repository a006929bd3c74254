import type { LookupFunction } from 'node:net';
import type { Duplex } from 'node:stream';
import type { TextSource } from '../input/text.js';
import type { Logger } from '../operation.js';
import type { Environment, ProxySettings } from './proxy.js';

/** A second way to servers, such as an SSH bastion. */
export interface Tunnel {
  /** For the middle of a sentence: `the bastion gate:22`. */
  readonly name: string;
  /** `signal` covers the opening only. */
  open(host: string, port: number, signal: AbortSignal): Promise<Duplex>;
}

/** How to reach the network. Every library function that makes requests takes these. */
export interface NetworkOptions {
  /** Holds the proxy variables and NODE_EXTRA_CA_CERTS. The default is `process.env`. */
  env?: Environment;
  /** Used in place of the proxy variables. */
  proxy?: ProxySettings;
  /** Authorities to trust as well, such as that of a proxy that inspects TLS. */
  extraCas?: readonly TextSource[];
  /** Used in place of `dns.lookup`. */
  lookup?: LookupFunction;
  /** For an https:// server that this machine cannot reach by itself. */
  tunnel?: Tunnel;
}

export interface HttpClientOptions extends NetworkOptions {
  /** PEM. It replaces the default roots and NODE_EXTRA_CA_CERTS, while `extraCas` still count. */
  ca?: string;
  /** PEM. */
  clientCertificate?: { cert: string; key: string };
  /** The name to ask for and verify, where it is not the address's. */
  serverName?: string;
  /** Skips verifying the server. Only for content that is verified in another way. */
  insecure?: boolean;
  /** For DNS, TCP, the proxy's tunnel and TLS together. The default is 15 seconds. */
  connectTimeoutMs?: number;
  logger?: Logger;
}

export interface HttpRequest {
  method?: string;
  headers?: Readonly<Record<string, string | string[]>>;
  body?: string | Uint8Array;
  signal?: AbortSignal;
  /** For each attempt: all of a `request`, or a `stream` up to its headers. The default is a minute. */
  timeoutMs?: number;
  /** The longest silence within a body. The default is a minute, and 0 is no limit. */
  idleTimeoutMs?: number;
  /** The default is 64 MiB for `request`, and no limit for `stream`. */
  maxBytes?: number;
  /** The default is 10, and 0 returns the redirect itself. Only GET and HEAD are redirected. */
  maxRedirects?: number;
  /** How long to retry passing failures, whatever the method. The default is not to. */
  retryForMs?: number;
  /** Which statuses are passing. The default is 429 and most of 5xx. */
  retriesStatus?: (status: number) => boolean;
}

export interface HttpReply {
  readonly status: number;
  /** By lower-case name. */
  readonly headers: Readonly<Record<string, string | undefined>>;
  /** Where the redirects ended. */
  readonly url: URL;
}

export interface HttpResponse extends HttpReply {
  readonly body: Buffer;
}

export interface HttpStream extends HttpReply {
  readonly body: AsyncIterable<Buffer>;
  /** Frees the connection of a body that will not be read. */
  cancel(): void;
}

/** A status is never an error here, since only the caller knows what it means. */
export interface HttpClient {
  request(url: string | URL, request?: HttpRequest): Promise<HttpResponse>;
  stream(url: string | URL, request?: HttpRequest): Promise<HttpStream>;
  /** `directly` or `through the proxy http://host:3128`, for messages. */
  describeRoute(url: string | URL): string;
  /** Ends every connection, and with them any request in flight. */
  close(): Promise<void>;
}
