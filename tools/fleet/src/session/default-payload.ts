// The payload of a run that names none.
import type { Cluster, KubeNode } from '@winnode/cluster';
import { coreError, networkOptionsOf } from '@winnode/core';
import { fetchPayload, openPayload, type Payload } from '@winnode/payload';
import { payloadPartsFor, type ClusterInfo } from '@winnode/render';
import coerce from 'semver/functions/coerce.js';
import type { NodeOptions } from '../options.js';
import { unlessForbidden } from './cluster-access.js';

/** What earlier releases of winnode fetched. */
const formerContainerd = ['1.7.30'];

/** A new default must not cost a fleet a drain, so nodes that all have a former one keep it until `upgrade`. */
export function containerdToKeep(nodes: readonly KubeNode[], kubernetesVersion: string): string | undefined {
  const runtimes = nodes
    .filter(
      ({ status }) =>
        coerce(status?.nodeInfo?.kubeletVersion)?.version === coerce(kubernetesVersion)?.version,
    )
    .map(({ status }) => status?.nodeInfo?.containerRuntimeVersion);
  return formerContainerd.find(
    (version) => runtimes.length > 0 && runtimes.every((each) => each === `containerd://${version}`),
  );
}

export async function fetchForCluster(
  options: NodeOptions,
  cluster: Cluster,
  info: ClusterInfo,
  { upgrades }: { upgrades: boolean },
): Promise<Payload> {
  if (info.profile === 'openshift') {
    throw coreError('USAGE', 'OpenShift needs --payload, as its hybrid overlay has no public download.', {
      hint: "Extract the payload folder of your release's WMCO image. See docs/openshift.md.",
    });
  }
  const { mirror, cacheDir, logger, onProgress, signal } = options;
  const kubernetesVersion =
    options.kubernetesVersion ??
    (await cluster.get<{ gitVersion: string }>('/version', { signal }))?.gitVersion ??
    '';
  const query = { labelSelector: 'kubernetes.io/os=windows' };
  const nodes = upgrades
    ? []
    : await unlessForbidden(cluster.list<KubeNode>('/api/v1/nodes', { query, signal }));
  const { dir } = await fetchPayload({
    kubernetesVersion,
    containerdVersion: containerdToKeep(nodes ?? [], kubernetesVersion),
    parts: [
      ...payloadPartsFor(info.network),
      ...(options.settings?.monitoring ? (['windows_exporter'] as const) : []),
    ],
    mirror,
    cacheDir,
    logger,
    onProgress,
    signal,
    ...networkOptionsOf(options),
  });
  return openPayload(dir, options);
}
