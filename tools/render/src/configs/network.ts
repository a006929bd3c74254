import type { FileSpec } from '@winnode/core';
import { renderNetwork, type OverlayNetwork } from '@winnode/network';
import { findPayloadFile } from '@winnode/payload';
import type { NodeContext } from '../node-context.js';
import { pluginOf } from '../profile.js';
import { logRunnerFlags } from '../log-rotation.js';

const server2022Build = 20348;

/** Nothing where the cluster's own DaemonSets bring the network and kube-proxy. */
export function podNetwork(
  context: NodeContext,
  proxy: unknown,
): { network?: OverlayNetwork; files: FileSpec[] } {
  const { cluster, facts, profile, payload } = context;
  if (!pluginOf(cluster.profile, cluster.network)) return { files: [] };
  if (cluster.vxlanPort !== undefined && facts.os.build < server2022Build) {
    context.warn(
      `The cluster's custom VXLAN port, ${cluster.vxlanPort}, needs Windows Server 2022 or later, which ${facts.hostName} does not run.`,
    );
  }
  const { settings, files } = renderNetwork({
    ...context,
    record: cluster.network,
    serviceCidrs: cluster.serviceCidrs,
    paths: profile.paths,
    hashOf: (program) => findPayloadFile(payload, program)?.sha256,
    logRunnerFlags: (logFile) => logRunnerFlags(logFile, context),
    kubeletInputs: [cluster.apiServer, cluster.caPem, proxy],
  });
  return {
    network: settings,
    files: files.map(([path, content]) => ({ path, source: { content }, secret: false })),
  };
}
