import { X509Certificate } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import { coreError, isMapping, readText, type TextSource } from '@winnode/core';
import { clusterError } from './errors.js';
import {
  findEntry,
  labelOfAll,
  readKubeconfigFiles,
  type Credential,
  type KubeconfigEntry,
} from './kubeconfig-files.js';

export type ClusterSource =
  /** Undefined means KUBECONFIG, then ~/.kube/config, then the pod's service account. */
  { kubeconfig: TextSource | undefined; context?: string } | { server: string; ca: string; token: string };

/** Where an API server is, and how to log in to it. */
export interface Endpoint {
  server: string;
  ca?: string;
  insecure?: boolean;
  serverName?: string;
  proxy?: string;
  headers?: Record<string, string>;
  /** A function where the credential can change, as a plugin's or a token file's does. */
  credential: Credential | ((signal: AbortSignal) => Promise<Credential>);
}

type Complaint = (problem: string) => Error;

function checkServer(text: string | undefined, invalid: Complaint): string {
  const url = text ? URL.parse(text.includes('://') ? text : `https://${text}`) : null;
  if (!url || !['https:', 'http:'].includes(url.protocol)) {
    throw invalid('server must be a URL such as https://api.example.com:6443');
  }
  return url.origin + url.pathname.replace(/\/+$/, '');
}

function checkToken(token: string | undefined, invalid: Complaint): string | undefined {
  if (token !== undefined && !/^[!-~]+$/.test(token)) throw invalid('the token must be one word of ASCII');
  return token;
}

function checkCa(ca: string | undefined, invalid: Complaint): string | undefined {
  try {
    if (ca !== undefined) new X509Certificate(ca);
    return ca;
  } catch {
    throw invalid('the CA is not a certificate');
  }
}

async function credentialOf(user: KubeconfigEntry, cluster: object): Promise<Endpoint['credential']> {
  const invalid: Complaint = (problem) => user.invalid(problem);
  const [cert, key] = await Promise.all([user.pem('client-certificate'), user.pem('client-key')]);
  if (Boolean(cert) !== Boolean(key)) throw invalid('client-certificate and client-key go together');
  try {
    if (cert) createSecureContext({ cert, key });
  } catch {
    throw invalid('client-certificate and client-key are damaged, encrypted or not a pair');
  }

  const tokenFile = user.text('tokenFile');
  if (tokenFile) {
    const read = async (): Promise<Credential> => {
      const token = await readText({ path: user.resolve(tokenFile) }, "The kubeconfig's tokenFile");
      return { cert, key, token: checkToken(token.trim(), invalid) };
    };
    await read();
    return read;
  }
  const token = checkToken(user.text('token') ?? providerToken(user), invalid);
  if (token || cert || !user.fields.exec) return { token, cert, key };
  const { execPlugin } = await import('./exec-plugin.js');
  return execPlugin(user, cluster);
}

function providerToken(user: KubeconfigEntry): string | undefined {
  const provider = user.fields['auth-provider'];
  if (!isMapping(provider)) return undefined;
  const token = isMapping(provider.config) ? provider.config['id-token'] : undefined;
  if (typeof token !== 'string') throw user.invalid('its auth-provider has no id-token; use an exec plugin');
  return token;
}

function impersonationOf(user: KubeconfigEntry): Record<string, string> {
  // Going on without them would act with other rights than kubectl does.
  for (const field of ['as-groups', 'as-uid', 'as-user-extra']) {
    if (user.fields[field]) throw user.invalid(`${field} is not supported`);
  }
  const name = user.text('as');
  return name ? { 'impersonate-user': name } : {};
}

export async function resolveEndpoint(source: ClusterSource, env: NodeJS.ProcessEnv): Promise<Endpoint> {
  if ('server' in source) {
    const invalid: Complaint = (problem) => coreError('BAD_INPUT', `Cannot open the cluster: ${problem}.`);
    return {
      server: checkServer(source.server, invalid),
      ca: checkCa(source.ca, invalid),
      credential: { token: checkToken(source.token.trim(), invalid) },
    };
  }

  const files = await readKubeconfigFiles(source.kubeconfig, env);
  const current = files.map(({ fields }) => fields['current-context']).find(Boolean);
  const contextName = source.context ?? (typeof current === 'string' ? current : undefined);
  if (!contextName) {
    throw clusterError('CLUSTER_CONFIG_INVALID', `${labelOfAll(files)} has no current-context.`, {
      hint: 'Check that the file is a kubeconfig, and name one of its contexts with --context.',
    });
  }
  const context = findEntry(files, 'context', contextName);
  const cluster = findEntry(files, 'cluster', context.text('cluster') ?? '');
  const userName = context.text('user');
  const user = userName ? findEntry(files, 'user', userName) : undefined;
  const invalid: Complaint = (problem) => cluster.invalid(problem);
  const server = checkServer(cluster.text('server'), invalid);
  const ca = checkCa(await cluster.pem('certificate-authority'), invalid);
  const forPlugin = { server, 'certificate-authority-data': ca && Buffer.from(ca).toString('base64') };
  return {
    server,
    ca,
    insecure: cluster.fields['insecure-skip-tls-verify'] === true,
    serverName: cluster.text('tls-server-name'),
    proxy: cluster.text('proxy-url'),
    headers: user && impersonationOf(user),
    // As with kubectl, no credential travels without TLS.
    credential: user && server.startsWith('https:') ? await credentialOf(user, forPlugin) : {},
  };
}
