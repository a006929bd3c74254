import { apiPath, type Cluster } from '@winnode/cluster';
import { parseYaml } from '@winnode/core';
import { kubeletArguments, resolveIgnition, type Ignition } from '@winnode/ignition';
import { credentialsFromIgnition, openShiftCredentials } from '@winnode/kubeconfig';
import { parsePullSecret } from '../pull-secret.js';
import { isObject } from '../values.js';
import type { ClusterInfo, DiscoverOptions } from '../cluster/cluster-info.js';
import { getRequired, machineConfigApi, required, type MachineConfigPool } from './objects.js';

type Bootstrapper = Pick<ClusterInfo, 'apiServer' | 'caPem' | 'bootstrapToken'>;
type WorkerSettings = Partial<ClusterInfo>;

/** Old renderings stay in the cluster, so only the pool knows the current one. */
async function renderedWorkerConfig(
  cluster: Cluster,
  { signal, logger }: DiscoverOptions,
): Promise<Ignition> {
  const pool = await getRequired<MachineConfigPool>(
    cluster,
    `${machineConfigApi}/machineconfigpools/worker`,
    signal,
  );
  const name = required(pool.spec?.configuration?.name, 'rendered config for its worker pool');
  const path = machineConfigApi + apiPath`/machineconfigs/${name}`;
  const { spec } = await getRequired<{ spec?: { config?: unknown } }>(cluster, path, signal);
  return resolveIgnition({ config: required(spec?.config, `config in ${name}`) }, { signal, logger });
}

export async function readBootstrapper(
  cluster: Cluster,
  { ignition, signal }: DiscoverOptions,
): Promise<Bootstrapper> {
  // Only a config that the Machine Config Server handed out has the kubeconfig.
  const credentials = ignition?.files.some(({ path }) => path === '/etc/kubernetes/kubeconfig')
    ? await credentialsFromIgnition(ignition)
    : required(await openShiftCredentials(cluster, { signal }), 'credentials for joining nodes');
  const token = required('token' in credentials ? credentials.token : undefined, 'token for joining nodes');
  return { apiServer: credentials.server, caPem: credentials.ca, bootstrapToken: token };
}

/** What a Windows node shares with the Linux workers, from their Ignition config. */
export async function readWorkerSettings(
  cluster: Cluster,
  options: DiscoverOptions,
): Promise<WorkerSettings> {
  const ignition = options.ignition ?? (await renderedWorkerConfig(cluster, options));
  const read = async (path: string | undefined): Promise<string | undefined> =>
    (path && (await ignition.readFile(path))?.toString()) || undefined;
  const flags = await kubeletArguments(ignition);
  const pullSecret = await read('/var/lib/kubelet/config.json');
  const providerText = await read('/etc/kubernetes/credential-providers/ecr-credential-provider.yaml');
  const providers =
    providerText && (await parseYaml(providerText, "The cluster's credential provider config"));
  const warnings: string[] = [];
  return {
    warnings,
    kubeletCaPem: await read('/etc/kubernetes/kubelet-ca.crt'),
    kubeletVerbosity: flags.v || undefined,
    cloudProvider: flags['cloud-provider'] || undefined,
    cloudConfig: await read(flags['cloud-config']),
    credentialProviderConfig: isObject(providers) ? providers : undefined,
    pullSecret: pullSecret
      ? await parsePullSecret(pullSecret, "The cluster's pull secret", (warning) => warnings.push(warning))
      : undefined,
  };
}
