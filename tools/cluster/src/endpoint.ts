import { X509Certificate } from 'node:crypto';
import { coreError, isMapping, selectProxy, type TextSource } from '@winnode/core';
import { isToken, type Credential, type CredentialSource } from './credential.js';
import { clusterError } from './errors.js';
import type { PluginOptions } from './exec-plugin.js';
import { findEntry, type KubeconfigEntry } from './kubeconfig-entry.js';
import { labelOfAll, readKubeconfigFiles, type KubeconfigFile } from './kubeconfig-files.js';
import { credentialOf, impersonationOf } from './kubeconfig-user.js';

export type ClusterSource =
  /** Undefined means KUBECONFIG, then ~/.kube/config, then the pod's service account. */
  | { kubeconfig: TextSource | undefined; context?: string | undefined }
  | { server: string; ca: string; token: string };

/** Where an API server is, and how to log in to it. */
export interface Endpoint {
  server: string;
  context?: string;
  ca?: string;
  insecure?: boolean;
  serverName?: string;
  proxy?: string;
  headers?: Record<string, string[]>;
  credential: Credential | CredentialSource;
}

type Complaint = (field: string, problem: string) => Error;

function checkServer(text: string | undefined, invalid: Complaint): string {
  const url = text ? URL.parse(text.includes('://') ? text : `https://${text}`) : null;
  if (!url || !['https:', 'http:'].includes(url.protocol)) {
    throw invalid('server', 'must be a URL such as https://api.example.com:6443');
  }
  return url.origin + url.pathname.replace(/\/+$/, '');
}

function checkCa(ca: string | undefined, invalid: Complaint): string | undefined {
  try {
    if (ca !== undefined) new X509Certificate(ca);
    return ca;
  } catch {
    throw invalid('certificate-authority', 'is not a certificate');
  }
}

function proxyOf(cluster: KubeconfigEntry, server: string): string | undefined {
  const proxy = cluster.text('proxy-url');
  try {
    selectProxy(server, { httpProxy: proxy, httpsProxy: proxy });
    return proxy;
  } catch {
    throw cluster.invalid('proxy-url', 'must be an http://, https:// or socks5:// address');
  }
}

function currentContext(files: readonly KubeconfigFile[]): string {
  const name = files.map(({ fields }) => fields['current-context']).find(Boolean);
  if (typeof name === 'string') return name;
  throw clusterError('CLUSTER_CONFIG_INVALID', `${labelOfAll(files)} has no current-context.`, {
    hint: 'Check that the file is a kubeconfig, and name one of its contexts with --context.',
  });
}

/** What kubectl tells a plugin that has provideClusterInfo. */
function clusterForPlugin(cluster: KubeconfigEntry, way: Omit<Endpoint, 'credential'>): object {
  const extensions = cluster.list('extensions').filter(isMapping);
  return {
    server: way.server,
    'tls-server-name': way.serverName,
    'insecure-skip-tls-verify': way.insecure || undefined,
    'certificate-authority-data': way.ca && Buffer.from(way.ca).toString('base64'),
    'proxy-url': way.proxy,
    'disable-compression': cluster.isOn('disable-compression') || undefined,
    config: extensions.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension ?? null,
  };
}

export async function resolveEndpoint(
  source: ClusterSource,
  env: NodeJS.ProcessEnv,
  options: PluginOptions = {},
): Promise<Endpoint> {
  if ('server' in source) {
    const invalid: Complaint = (field, problem) =>
      coreError('BAD_INPUT', `Cannot open the cluster: the ${field} ${problem}.`);
    const [server, ca] = [checkServer(source.server, invalid), checkCa(source.ca, invalid)];
    if (!isToken(source.token.trim())) throw invalid('token', 'must be one word of ASCII');
    return { server, ca, credential: { authorization: `Bearer ${source.token.trim()}` } };
  }

  const files = await readKubeconfigFiles(source.kubeconfig, env);
  if (files.every(({ fields }) => Object.keys(fields).length === 0)) {
    throw clusterError('CLUSTER_CONFIG_INVALID', `${labelOfAll(files)} is empty.`, {
      hint: 'The command that wrote it may have failed. Fetch it again.',
    });
  }
  const { logger } = options;
  const contextName = source.context || currentContext(files);
  const context = findEntry(files, 'context', contextName, logger);
  const cluster = findEntry(files, 'cluster', context.text('cluster') ?? '', logger);
  const userName = context.text('user');
  const user = userName ? findEntry(files, 'user', userName, logger) : undefined;
  const invalid: Complaint = (field, problem) => cluster.invalid(field, problem);
  const server = checkServer(cluster.text('server'), invalid);
  const way = {
    server,
    context: contextName,
    ca: checkCa(await cluster.pem('certificate-authority'), invalid),
    insecure: cluster.isOn('insecure-skip-tls-verify'),
    serverName: cluster.text('tls-server-name'),
    proxy: proxyOf(cluster, server),
    headers: user && impersonationOf(user),
  };
  if (way.insecure && way.ca) cluster.warn('insecure-skip-tls-verify', 'is on, so the CA verifies nothing');
  if (!user || Object.keys(user.fields).length === 0) return { ...way, credential: {} };
  if (server.startsWith('https:')) {
    return { ...way, credential: await credentialOf(user, clusterForPlugin(cluster, way), options) };
  }
  cluster.warn('server', 'has no TLS, so no credential is sent, as with kubectl');
  return { ...way, credential: {} };
}
