import { apiPath, type Cluster, type KubeConfigMap, type KubeSecret } from '@winnode/cluster';
import { coreError, isWinnodeError, sleep, type OperationOptions } from '@winnode/core';
import { readCa } from './certificates.js';
import { normalizeServer, type ApiServer, type TokenCredentials } from './credentials.js';
import { clusterInfoPath } from './discovery.js';
import { kubeconfigError } from './errors.js';
import { fromBase64, parseApiServer } from './file.js';

const bootstrapperSecret = {
  namespace: 'openshift-machine-config-operator',
  name: 'node-bootstrapper-token',
};
const openShiftApi = '/apis/config.openshift.io/v1';
const secretPolls = 20;
const secretPollMs = 250;

export interface SecretOptions extends OperationOptions {
  namespace: string;
  name: string;
}

/** The server and CA of the kubeconfig in use. One that has no CA leaves those that the cluster publishes. */
export async function apiServerOf(cluster: Cluster, signal: AbortSignal | undefined): Promise<ApiServer> {
  if (cluster.ca !== undefined) return { server: cluster.server, ca: cluster.ca };
  const published = (await cluster.get<KubeConfigMap>(clusterInfoPath, { signal }))?.data?.kubeconfig;
  if (published !== undefined) return parseApiServer(published, 'The ConfigMap kube-public/cluster-info');
  throw coreError(
    'BAD_INPUT',
    'The kubeconfig has no CA to give to a node, and the cluster publishes none.',
    {
      hint: 'Add it: kubectl config set-cluster NAME --certificate-authority FILE --embed-certs',
    },
  );
}

async function readTokenSecret(
  cluster: Cluster,
  { namespace, name, signal }: SecretOptions,
): Promise<{ token: string; ca?: string }> {
  const label = `The Secret ${namespace}/${name}`;
  for (let poll = 1; ; poll++) {
    const secret = await cluster.get<KubeSecret>(apiPath`/api/v1/namespaces/${namespace}/secrets/${name}`, {
      signal,
    });
    if (!secret) throw kubeconfigError('SECRET_UNUSABLE', `${label} does not exist.`);
    const { token, 'ca.crt': ca } = secret.data ?? {};
    if (token) {
      return {
        token: fromBase64(token).trim(),
        ca: ca ? await readCa({ content: fromBase64(ca) }, `${label} has a CA that`) : undefined,
      };
    }
    // A controller fills a new Secret of this type a moment after it is made.
    if (secret.type !== 'kubernetes.io/service-account-token' || poll === secretPolls) {
      throw kubeconfigError('SECRET_UNUSABLE', `${label} has no key named token.`);
    }
    await sleep(secretPollMs, signal);
  }
}

/** A service account's token, for the server of the kubeconfig in use. */
export async function credentialsFromSecret(
  cluster: Cluster,
  options: SecretOptions,
): Promise<TokenCredentials> {
  const { token, ca } = await readTokenSecret(cluster, options);
  // The Secret's CA verifies the address that pods use. The kubeconfig's is known to verify this one.
  const api =
    cluster.ca === undefined && ca
      ? { server: cluster.server, ca }
      : await apiServerOf(cluster, options.signal);
  return { ...api, token };
}

async function internalServer(
  cluster: Cluster,
  signal: AbortSignal | undefined,
): Promise<string | undefined> {
  try {
    const infrastructure = await cluster.get<{ status?: { apiServerInternalURI?: string } }>(
      `${openShiftApi}/infrastructures/cluster`,
      { signal },
    );
    return infrastructure && normalizeServer(infrastructure.status?.apiServerInternalURI || cluster.server);
  } catch (error) {
    // RBAC forbids even what does not exist. Anyone may ask which APIs do.
    if (isWinnodeError(error, 'API_FORBIDDEN') && !(await cluster.get(openShiftApi, { signal })))
      return undefined;
    throw error;
  }
}

/** What OpenShift gives its own new nodes. Undefined on any other cluster. */
export async function openShiftCredentials(
  cluster: Cluster,
  { signal }: OperationOptions = {},
): Promise<TokenCredentials | undefined> {
  const server = await internalServer(cluster, signal);
  if (server === undefined) return undefined;
  const { token, ca } = await readTokenSecret(cluster, { ...bootstrapperSecret, signal });
  return { server, ca: ca ?? (await apiServerOf(cluster, signal)).ca, token };
}
