import { readFile, stat } from 'node:fs/promises';
import { coreError, parseYaml, writeFileAtomically, type ChangeOptions } from '@winnode/core';
import { stringify } from 'yaml';
import { certificateOfKey, parsePrivateKey, readCa } from './certificates.js';
import { normalizeServer, type ApiServer, type Credentials } from './credentials.js';

const privateMode = 0o600;

const toBase64 = (text: string): string => Buffer.from(text).toString('base64');
export const fromBase64 = (text: string): string => Buffer.from(text, 'base64').toString();

/** The same credentials always give the same text. */
export function formatKubeconfig(credentials: Credentials): string {
  const cluster = {
    server: credentials.server,
    'tls-server-name': credentials.serverName,
    'certificate-authority-data': toBase64(credentials.ca),
  };
  const user =
    'token' in credentials
      ? { token: credentials.token }
      : {
          'client-certificate-data': toBase64(credentials.clientCertificate.cert),
          'client-key-data': toBase64(credentials.clientCertificate.key),
        };
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'default', cluster }],
    users: [{ name: 'kubelet', user }],
    contexts: [{ name: 'kubelet', context: { cluster: 'default', user: 'kubelet' } }],
    'current-context': 'kubelet',
  };
  // Kubernetes reads YAML 1.1, in which more words need quotes to stay text.
  return stringify(config, { compat: 'yaml-1.1', lineWidth: 0 });
}

/** Only the owner can read the file. One with the right text but a wider mode counts as a change. */
export async function writeKubeconfig(
  path: string,
  credentials: Credentials,
  { dryRun }: ChangeOptions = {},
): Promise<{ changed: boolean }> {
  const text = formatKubeconfig(credentials);
  const existing = await stat(path).catch(() => undefined);
  // Windows has no modes: there, a file takes its folder's permissions.
  const isPrivate = process.platform === 'win32' || ((existing?.mode ?? 0) & 0o777) === privateMode;
  const comparable = existing?.isFile() && existing.size === Buffer.byteLength(text) && isPrivate;
  if (comparable && (await readFile(path, 'utf8').catch(() => undefined)) === text) return { changed: false };
  if (!dryRun) await writeFileAtomically(path, text, privateMode);
  return { changed: true };
}

type Field = (name: string) => string | undefined;

function property(value: unknown, name: string): unknown {
  return (value as Record<string, unknown> | null | undefined)?.[name];
}

/** The named entry of a kubeconfig's list, or its first where no name is given. */
function entryOf(config: unknown, kind: 'context' | 'cluster' | 'user', wanted: unknown): Field {
  const list = property(config, `${kind}s`);
  const entries: unknown[] = Array.isArray(list) ? list : [];
  const fields = property(
    wanted ? entries.find((entry) => property(entry, 'name') === wanted) : entries[0],
    kind,
  );
  return (name) => {
    const value = property(fields, name);
    return typeof value === 'string' && value !== '' ? value : undefined;
  };
}

/** Those of the first cluster, which is the only one in cluster-info. */
export async function clusterFields(text: string, label: string): Promise<Field> {
  return entryOf(await parseYaml(text, label), 'cluster', undefined);
}

async function currentEntries(text: string, label: string): Promise<{ api: ApiServer; user: Field }> {
  const config = await parseYaml(text, label);
  const context = entryOf(config, 'context', property(config, 'current-context'));
  const cluster = entryOf(config, 'cluster', context('cluster'));
  const [server, ca] = [cluster('server'), cluster('certificate-authority-data')];
  if (server === undefined || ca === undefined) {
    throw coreError('BAD_INPUT', `${label} has no cluster with a server and certificate-authority-data.`);
  }
  const api = {
    server: normalizeServer(server, `${label} has a server that`),
    ca: await readCa({ content: fromBase64(ca) }, `${label} has a CA that`),
    serverName: cluster('tls-server-name'),
  };
  return { api, user: entryOf(config, 'user', context('user')) };
}

export async function parseApiServer(text: string, label: string): Promise<ApiServer> {
  return (await currentEntries(text, label)).api;
}

/** For a kubeconfig that holds everything itself, as those made for nodes do. */
export async function parseCredentials(text: string, label: string): Promise<Credentials> {
  const { api, user } = await currentEntries(text, label);
  const token = user('token');
  if (token !== undefined) return { ...api, token };
  const [cert, key] = [user('client-certificate-data'), user('client-key-data')].map(
    (data) => data && fromBase64(data),
  );
  if (cert === undefined || key === undefined) {
    throw coreError('BAD_INPUT', `${label} holds neither a token nor a client certificate and key.`);
  }
  const keyLabel = `${label} has a key that`;
  certificateOfKey(cert, 'The client certificate', parsePrivateKey(key, keyLabel), keyLabel);
  return { ...api, clientCertificate: { cert, key } };
}
