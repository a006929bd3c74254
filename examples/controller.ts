// The core of a controller: it joins the hosts that a windows-instances ConfigMap lists, and resets those that leave it.
// `winnode operator run` is the whole thing, with retries, replicas and a memory of its hosts.
// Usage: tsx controller.ts NAMESPACE winnode.yaml
import { apiPath, listAndWatch, openCluster, type KubeConfigMap } from 'winnode/cluster';
import { hostsFromInstances, openFleet, readConfig, type FleetResult } from 'winnode/fleet';

const [namespace, configPath] = process.argv.slice(2);
if (!namespace || !configPath) throw new Error('Usage: NAMESPACE winnode.yaml');

// The program owns its signals. The libraries only follow the AbortSignal.
const stopping = new AbortController();
for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => stopping.abort());
const { signal } = stopping;

const config = await readConfig({ path: configPath });
const cluster = await openCluster({ kubeconfig: config.kubeconfig, context: config.context }, { signal });
const fleet = await openFleet({ ...config, cluster, signal });

function print(verb: string, { hosts }: FleetResult): void {
  for (const { target, summary, error } of hosts)
    console.log(`${verb} ${target}: ${error?.message ?? summary}`);
}

let known: string[] = [];
try {
  const query = { fieldSelector: 'metadata.name=windows-instances' };
  for await (const event of listAndWatch<KubeConfigMap>(
    cluster,
    apiPath`/api/v1/namespaces/${namespace}/configmaps`,
    { query },
  )) {
    const configMap = event.type === 'LISTED' ? event.items[0] : event.item;
    // A missing ConfigMap is more likely a mistake than a wish to remove every node.
    if (!configMap || event.type === 'DELETED') continue;
    const wanted = hostsFromInstances(configMap.data ?? {}).map(({ target }) => target);
    const gone = known.filter((target) => !wanted.includes(target));
    if (gone.length > 0) print('reset', await fleet.remove({ hosts: gone }));
    if (wanted.length > 0) print('bootstrap', await fleet.apply({ hosts: wanted }));
    known = wanted;
  }
} catch (error) {
  if (!signal.aborted) throw error;
} finally {
  await fleet.close();
  await cluster.close();
}
