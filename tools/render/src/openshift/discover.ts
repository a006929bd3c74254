import type { Cluster } from '@winnode/cluster';
import { isWinnodeError, messageOf } from '@winnode/core';
import { renderError } from '../errors.js';
import { splitCertificates } from '../load-settings.js';
import type { MirrorRule } from '../settings.js';
import type { ClusterInfo, DiscoverOptions } from '../cluster/cluster-info.js';
import {
  configApi,
  getRequired,
  machineConfigApi,
  required,
  type ClusterProxy,
  type ControllerConfig,
  type Infrastructure,
  type MirrorSet,
  type NetworkOperator,
} from './objects.js';
import { readBootstrapper, readWorkerSettings } from './worker-config.js';

const decode = (base64?: string | null): string => Buffer.from(base64 ?? '', 'base64').toString();

function readNetworks({
  spec,
}: NetworkOperator): Pick<ClusterInfo, 'serviceCidrs' | 'podCidrs' | 'vxlanPort'> {
  const overlay = spec?.defaultNetwork?.ovnKubernetesConfig?.hybridOverlayConfig;
  if (!overlay?.hybridClusterNetwork?.length) {
    throw renderError('CLUSTER_UNSUPPORTED', 'The cluster has no hybrid overlay, which Windows pods need.', {
      hint:
        'Set spec.defaultNetwork.ovnKubernetesConfig.hybridOverlayConfig.hybridClusterNetwork with ' +
        '`oc edit networks.operator.openshift.io cluster`.',
    });
  }
  return {
    serviceCidrs: spec?.serviceNetwork ?? [],
    podCidrs: [...(spec?.clusterNetwork ?? []), ...overlay.hybridClusterNetwork].map(({ cidr }) => cidr),
    vxlanPort: overlay.hybridOverlayVXLANPort,
  };
}

function readMirrors(sets: MirrorSet[]): MirrorRule[] {
  return sets.flatMap(({ spec }) =>
    (spec?.imageDigestMirrors ?? spec?.imageTagMirrors ?? spec?.repositoryDigestMirrors ?? []).map(
      (entry) => ({
        source: entry.source,
        mirrors: entry.mirrors ?? [],
        digestOnly: spec?.imageTagMirrors === undefined,
        neverContactSource: entry.mirrorSourcePolicy === 'NeverContactSource',
      }),
    ),
  );
}

/** Mirror sets replace these, but older clusters still have them. Undefined without the right to list them. */
async function readSourcePolicies(cluster: Cluster, signal?: AbortSignal): Promise<MirrorSet[] | undefined> {
  const path = '/apis/operator.openshift.io/v1alpha1/imagecontentsourcepolicies';
  return cluster.list<MirrorSet>(path, { signal, mayBeAbsent: true }).catch((error: unknown) => {
    if (!isWinnodeError(error, 'API_FORBIDDEN')) throw error;
    return undefined;
  });
}

function readTrustedCas({ spec }: ControllerConfig, warnings: string[]): string[] {
  const registries = [...(spec?.imageRegistryBundleUserData ?? []), ...(spec?.imageRegistryBundleData ?? [])];
  return [spec?.additionalTrustBundle, ...registries.map(({ data }) => data)]
    .map(decode)
    .flatMap((bundle) => {
      try {
        return bundle.trim() === ''
          ? []
          : splitCertificates(bundle, "One of the cluster's trusted CA bundles");
      } catch (error) {
        warnings.push(`${messageOf(error)} It is left out.`);
        return [];
      }
    });
}

/** OpenShift's DNS service has the tenth address of the service network. */
function dnsAddress(cidr: string): string {
  return cidr.replace(/(\d+)\/\d+$/, (_, last: string) => String(Number(last) + 10));
}

export async function discoverOpenShift(cluster: Cluster, options: DiscoverOptions): Promise<ClusterInfo> {
  const { signal } = options;
  const [bootstrapper, worker, infrastructure, network, controller, proxy, ...mirrorSets] = await Promise.all(
    [
      readBootstrapper(cluster, options),
      readWorkerSettings(cluster, options),
      getRequired<Infrastructure>(cluster, `${configApi}/infrastructures/cluster`, signal),
      getRequired<NetworkOperator>(cluster, '/apis/operator.openshift.io/v1/networks/cluster', signal),
      getRequired<ControllerConfig>(
        cluster,
        `${machineConfigApi}/controllerconfigs/machine-config-controller`,
        signal,
      ),
      cluster.get<ClusterProxy>(`${configApi}/proxies/cluster`, { signal }),
      // OpenShift has had mirror sets since 4.13.
      cluster.list<MirrorSet>(`${configApi}/imagedigestmirrorsets`, { signal, mayBeAbsent: true }),
      cluster.list<MirrorSet>(`${configApi}/imagetagmirrorsets`, { signal, mayBeAbsent: true }),
    ],
  );
  const networks = readNetworks(network);
  const serviceCidr = required(
    networks.serviceCidrs.find((cidr) => !cidr.includes(':')),
    'IPv4 service network',
  );
  // A saved Ignition file keeps the CA of its day, while the cluster's own copy follows each rotation.
  const kubeletCaPem = decode(controller.spec?.kubeAPIServerServingCAData) || worker.kubeletCaPem;
  const { warnings = [] } = worker;
  const policies = await readSourcePolicies(cluster, signal);
  if (!policies && mirrorSets.flat().length === 0) {
    warnings.push(
      'The credential may not list imagecontentsourcepolicies, so the node gets no mirror that they name.',
    );
  }
  return {
    profile: 'openshift',
    ...worker,
    ...bootstrapper,
    ...networks,
    kubeletCaPem: required(kubeletCaPem, 'kubelet CA'),
    kubeletConfig: { clusterDNS: [dnsAddress(serviceCidr)] },
    platform: infrastructure.status?.platformStatus?.type ?? infrastructure.status?.platform,
    proxy: proxy?.status,
    trustedCas: readTrustedCas(controller, warnings),
    registries: readMirrors([...mirrorSets.flat(), ...(policies ?? [])]),
    warnings,
  };
}
