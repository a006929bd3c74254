import { createHmac } from 'node:crypto';
import {
  coreError,
  isPassingStatus,
  networkOptionsOf,
  parseCertificates,
  retry,
  withHttpClient,
  type HttpClient,
  type NetworkOptions,
  type OperationOptions,
} from '@winnode/core';
import { summarize } from './certificates.js';
import { normalizeServer, type TokenCredentials } from './credentials.js';
import { kubeconfigError } from './errors.js';
import { parseApiServer } from './file.js';
import { splitBootstrapToken } from './token-format.js';

export const clusterInfoPath = '/api/v1/namespaces/kube-public/configmaps/cluster-info';
const defaultWaitMs = 15_000;
const maxClusterInfoBytes = 4 * 1024 * 1024;

/** The three values of a `kubeadm join` line. */
export interface DiscoveryOptions extends NetworkOptions, OperationOptions {
  server: string;
  token: string;
  /** Each is `sha256:HEX`. */
  caHashes: readonly string[];
  /** How long to wait for the server, and for it to sign with a new token. The default is 15 seconds. */
  waitMs?: number;
}

type ClusterInfo = Partial<Record<string, unknown>> & { kubeconfig: string };

/**
 * kubeadm's discovery. The first fetch cannot verify the server, so it carries no credential, and its answer
 * is believed only for its signature and its pinned CA. The result names the server that the cluster gives.
 */
export async function discoverCredentials(options: DiscoveryOptions): Promise<TokenCredentials> {
  const { token, logger, signal, waitMs = defaultWaitMs } = options;
  const server = normalizeServer(options.server);
  const pins = parsePins(options.caHashes);
  const parts = splitBootstrapToken(token);
  if (!parts) {
    throw coreError('BAD_INPUT', 'The token is not a bootstrap token, which is what a CA hash goes with.', {
      hint: 'One has 6 lower-case letters or digits, a dot, and 16 more. With another kind, give the CA itself.',
    });
  }
  const http = { ...networkOptionsOf(options), logger };

  const kubeconfig = await withHttpClient({ ...http, insecure: true }, (client) =>
    waitForSignedKubeconfig(client, server, parts, { waitMs, signal, logger }),
  );
  const api = await parseApiServer(kubeconfig, `The cluster-info of ${server}`);
  // Whoever knows the token can sign a bundle with a CA of their own added, so only pinned ones vouch for it.
  const ca = pinnedAuthorities(api.ca, pins, server);
  const verified = await withHttpClient({ ...http, ca }, (client) =>
    fetchClusterInfo(client, server, waitMs, signal),
  );
  if (verified.kubeconfig !== kubeconfig) {
    throw kubeconfigError(
      'DISCOVERY_UNTRUSTED',
      `${server} gave another cluster-info once TLS was verified.`,
    );
  }
  return { ...api, token };
}

function parsePins(hashes: readonly string[]): string[] {
  const pins = hashes.flatMap((text) => text.split(',')).map((text) => text.trim().toLowerCase());
  if (pins.length > 0 && pins.every((pin) => /^sha256:[\da-f]{64}$/.test(pin))) return pins;
  throw coreError('BAD_INPUT', 'A CA hash must be sha256: and then 64 hex digits.', {
    hint: 'Copy it from the output of: kubeadm token create --print-join-command',
  });
}

function pinnedAuthorities(bundle: string, pins: readonly string[], server: string): string {
  const certificates = parseCertificates(bundle, "The cluster's CA");
  const pinned = certificates.filter((certificate) => pins.includes(summarize(certificate).publicKeyHash));
  if (pinned.length > 0) return pinned.join('');
  const offered = certificates.map((certificate) => summarize(certificate).publicKeyHash).join(', ');
  throw kubeconfigError(
    'DISCOVERY_UNTRUSTED',
    `The CA of ${server} has the hash ${offered}, which is not pinned.`,
  );
}

async function waitForSignedKubeconfig(
  client: HttpClient,
  server: string,
  { id, secret }: { id: string; secret: string },
  { waitMs, signal, logger }: OperationOptions & { waitMs: number },
): Promise<string> {
  const refused = (why: string): Error => kubeconfigError('DISCOVERY_TOKEN_REFUSED', `${server} ${why}.`);
  const fetchSigned = async (): Promise<{ kubeconfig: string; signature: string }> => {
    const { kubeconfig, [`jws-kubeconfig-${id}`]: signature } = await fetchClusterInfo(
      client,
      server,
      waitMs,
      signal,
    );
    if (typeof signature === 'string') return { kubeconfig, signature };
    throw refused(`does not know the token ${id}, or it has expired`);
  };
  // A new token's signature comes a moment after the token itself.
  const { kubeconfig, signature } = await retry(fetchSigned, {
    minTimeout: 500,
    factor: 1,
    maxRetryTime: waitMs,
    signal,
    shouldRetry({ code }, attempt) {
      if (code !== 'DISCOVERY_TOKEN_REFUSED') return false;
      if (attempt === 3) logger?.warn(`${server} does not know the token ${id}. Waiting, in case it is new.`);
      return true;
    },
  });
  if (isSignedBy(secret, signature, kubeconfig)) return kubeconfig;
  throw refused(`has a signature for the token ${id} that its secret does not verify`);
}

/** A JWS with its payload left out. Its header's choice of algorithm is never heeded. */
function isSignedBy(secret: string, jws: string, payload: string): boolean {
  const [header] = jws.split('.');
  const signed = `${header}.${Buffer.from(payload).toString('base64url')}`;
  return jws === `${header}..${createHmac('sha256', secret).update(signed).digest('base64url')}`;
}

async function fetchClusterInfo(
  client: HttpClient,
  server: string,
  retryForMs: number,
  signal: AbortSignal | undefined,
): Promise<ClusterInfo> {
  const { status, body } = await client.request(`${server}${clusterInfoPath}`, {
    headers: { accept: 'application/json' },
    maxRedirects: 0,
    maxBytes: maxClusterInfoBytes,
    retryForMs,
    signal,
  });
  const data = status === 200 ? dataOf(body) : undefined;
  if (typeof data?.kubeconfig === 'string') return data as ClusterInfo;
  const answer = status === 200 ? 'something else' : status;
  throw kubeconfigError(
    'DISCOVERY_UNAVAILABLE',
    `Asked for kube-public/cluster-info, ${server} answered ${answer}.`,
    {
      retryable: isPassingStatus(status),
      details: { status },
    },
  );
}

function dataOf(body: Buffer): Partial<Record<string, unknown>> | undefined {
  try {
    return (JSON.parse(body.toString()) as { data?: Record<string, unknown> }).data;
  } catch {
    return undefined;
  }
}
