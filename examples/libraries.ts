// Joins one host to a kubeadm cluster with the libraries, to the same result as `winnode bootstrap`.
// Usage: tsx libraries.ts TARGET KUBECONFIG PAYLOAD [SSH_CONFIG]
import { connect, inspectFacts } from 'winnode/connect';
import type { OperationOptions } from 'winnode/core';
import { ensureFeatures } from 'winnode/feature';
import { deleteBootstrapTokens, formatKubeconfig, mintBootstrapToken } from 'winnode/kubeconfig';
import { registerTask } from 'winnode/network';
import { openCluster, waitForNode } from 'winnode/node';
import { openPayload } from 'winnode/payload';
import { discoverCluster, renderNode } from 'winnode/render';
import { ensureServices } from 'winnode/service';
import { removeFiles, transfer } from 'winnode/transfer';

const [target, kubeconfig, payloadDir, sshConfig] = process.argv.slice(2);
if (!target || !kubeconfig || !payloadDir) throw new Error('Usage: TARGET KUBECONFIG PAYLOAD [SSH_CONFIG]');

const options: OperationOptions = {
  signal: AbortSignal.timeout(30 * 60_000),
  onProgress: (event) => event.type === 'step-started' && console.error(`${event.host}: ${event.step}`),
};

const payload = await openPayload(payloadDir);
const cluster = await openCluster({ kubeconfig: { path: kubeconfig } }, options);
const host = await connect(target, { ...options, sshConfig });
try {
  const [info, facts] = await Promise.all([discoverCluster(cluster, options), inspectFacts(host, options)]);
  const node = renderNode({ cluster: info, facts, payload });
  const { nodeName, paths } = node;

  await transfer(host, node, options);
  await ensureFeatures(host, { features: ['Containers'] }, options);

  const { credentials } = await mintBootstrapToken(cluster, { ...options, nodeName });
  try {
    const content = formatKubeconfig({ ...credentials, server: info.apiServer });
    await transfer(
      host,
      { files: [{ path: paths.bootstrapKubeconfig, source: { content }, secret: true }] },
      options,
    );
    await ensureServices(host, node.services, options);
    if (node.logTask) await registerTask(host, node.logTask, options);
    const { outcome } = await waitForNode(cluster, nodeName, options);
    console.log(`${nodeName}: ${outcome}`);
  } finally {
    await deleteBootstrapTokens(cluster, { nodeName });
    await removeFiles(host, { files: [paths.bootstrapKubeconfig] }, {});
  }
} finally {
  await Promise.all([host.close(), cluster.close()]);
}
