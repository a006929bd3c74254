import { apiPath, type Cluster, type KubeSecret } from '@winnode/cluster';
import { coreError, isWinnodeError, retry, type OperationOptions } from '@winnode/core';
import { readCa } from './certificates.js';
import { normalizeServer, type ApiServer, type TokenCredentials } from './credentials.js';
import { kubeconfigError } from './errors.js';
import { fromBase64 } from './file.js';
import { apiServerForNodes } from './node-server.js';

const bootstrapperSecret = {
  namespace: 'openshift-machine-config-operator',
  name: 'node-bootstrapper-token',
};
const openShiftApi = '/apis/config.openshift.io/v1';

export interface SecretOptions extends OperationOptions {
  namespace: string;
  name: string;
}

async function serverAndCa(
  cluster: Cluster,
  options: OperationOptions,
): Promise<{ server: string; ca: string | undefined }> {
  return apiServerForNodes(cluster, options).catch((error: unknown) => {
    if (!isWinnodeError(error, 'API_FORBIDDEN')) throw error;
    options.logger?.warn(`The node gets this kubeconfig's own server and CA. ${error.message}`);
    return { server: cluster.server, ca: cluster.ca };
  });
}

/** `otherCa` is for a kubeconfig with no CA, on a cluster that publishes none. */
export async function apiServerOf(
  cluster: Cluster,
  options: OperationOptions,
  otherCa?: string,
): Promise<ApiServer> {
  const { server, ca = otherCa } = await serverAndCa(cluster, options);
  if (ca !== undefined) return { server, ca };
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
  let secret: KubeSecret | undefined;
  const read = async (): Promise<string> => {
    secret = await cluster.get<KubeSecret>(apiPath`/api/v1/namespaces/${namespace}/secrets/${name}`, {
      signal,
    });
    if (secret?.data?.token) return fromBase64(secret.data.token).trim();
    throw kubeconfigError(
      'SECRET_UNUSABLE',
      `${label} ${secret ? 'has no key named token' : 'does not exist'}.`,
    );
  };
  const token = await retry(read, {
    retries: 19,
    minTimeout: 250,
    factor: 1,
    signal,
    // A controller fills a new Secret of this type a moment after it is made.
    shouldRetry: ({ code }) =>
      code === 'SECRET_UNUSABLE' && secret?.type === 'kubernetes.io/service-account-token',
  });
  const ca = secret?.data?.['ca.crt'];
  return { token, ca: ca ? await readCa({ content: fromBase64(ca) }, `${label} has a CA that`) : undefined };
}

/** A service account's token, for the server that nodes use. */
export async function credentialsFromSecret(
  cluster: Cluster,
  options: SecretOptions,
): Promise<TokenCredentials> {
  const { token, ca } = await readTokenSecret(cluster, options);
  const internal = await internalServer(cluster, options.signal).catch((error: unknown) => {
    if (!isWinnodeError(error, 'API_FORBIDDEN')) throw error;
  });
  if (internal && ca) return { server: internal, ca, token };
  return { ...(await apiServerOf(cluster, options, ca)), token };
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
  return { server, ca: ca ?? (await apiServerOf(cluster, { signal })).ca, token };
}
