// A small controller. It bootstraps the hosts that a windows-instances ConfigMap lists, and resets those that leave it.
// Usage: tsx controller.ts NAMESPACE winnode.yaml
import { apiPath, openCluster, type KubeConfigMap } from '@winnode/cluster';
import { isWinnodeError, messageOf, sleep } from '@winnode/core';
import { hostsFromInstances, openFleet, readConfig, type FleetResult } from '@winnode/fleet';

const lookEveryMs = 1000;
const retryAfterMs = 60_000;
const repairEveryMs = 3_600_000;

const [namespace, configPath] = process.argv.slice(2);
if (!namespace || !configPath) throw new Error('Usage: NAMESPACE winnode.yaml');

// The program owns its signals; the libraries only follow the AbortSignal.
const stopping = new AbortController();
for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => stopping.abort());
const { signal } = stopping;

const options = { ...(await readConfig({ path: configPath })), signal };
const cluster = await openCluster({ kubeconfig: options.kubeconfig, context: options.context }, { signal });
// All calls share its limits, so at most maxUnavailable nodes are out however many hosts are due.
const fleet = await openFleet({ ...options, cluster });
const configMaps = apiPath`/api/v1/namespaces/${namespace}/configmaps`;

/** The work under way for each address, so that a slow host holds up no other. */
const busy = new Map<string, Promise<void>>();
/** When each address is next due for a bootstrap or a reset. */
const due = new Map<string, number>();

async function readData(name: string): Promise<Record<string, string> | undefined> {
  const configMap = await cluster.get<KubeConfigMap>(`${configMaps}/${name}`);
  return configMap && (configMap.data ?? {});
}

/** Kept in the cluster, so that an entry removed while the controller was down is still reset. */
async function remember(address: string, value: string | null): Promise<void> {
  await cluster.patch(`${configMaps}/winnode-instances`, { data: { [address]: value } });
}

function succeeded(verb: string, address: string, { hosts: [host] }: FleetResult): boolean {
  const outcome = host?.error ? `${host.error.code}: ${host.error.message}` : host?.summary;
  console.log(`${verb} ${address}: ${outcome}`);
  return host?.ok === true;
}

async function add(address: string, value: string): Promise<boolean> {
  const hosts = hostsFromInstances({ [address]: value });
  await remember(address, value);
  return succeeded('bootstrap', address, await fleet.apply({ hosts }));
}

async function remove(address: string, value: string): Promise<boolean> {
  const hosts = hostsFromInstances({ [address]: value });
  if (!succeeded('reset', address, await fleet.remove({ hosts }))) return false;
  await remember(address, null);
  return true;
}

function start(address: string, action: 'add' | 'remove', value: string): void {
  const key = `${action} ${address}`;
  if (busy.has(address) || Date.now() < (due.get(key) ?? 0)) return;
  due.delete(`${action === 'add' ? 'remove' : 'add'} ${address}`);
  const work = (action === 'add' ? add : remove)(address, value)
    .catch((error: unknown) => {
      console.error(`${key}: ${messageOf(error)}`);
      return false;
    })
    .then((ok) => {
      due.set(key, Date.now() + (ok ? repairEveryMs : retryAfterMs));
      busy.delete(address);
    });
  busy.set(address, work);
}

async function reconcile(): Promise<void> {
  const [wanted, known] = await Promise.all([readData('windows-instances'), readData('winnode-instances')]);
  if (!known) await cluster.create(configMaps, { metadata: { name: 'winnode-instances' } });
  // A missing ConfigMap is more likely a mistake than a wish to remove every node.
  if (!wanted) return;
  for (const [address, value] of Object.entries(wanted)) start(address, 'add', value);
  for (const [address, value] of Object.entries(known ?? {})) {
    if (!Object.hasOwn(wanted, address)) start(address, 'remove', value);
  }
}

while (!signal.aborted) {
  try {
    await reconcile();
    await sleep(lookEveryMs, signal);
  } catch (error) {
    if (isWinnodeError(error, 'CANCELLED')) break;
    console.error(messageOf(error));
    await sleep(retryAfterMs, signal).catch(() => undefined);
  }
}
await Promise.all(busy.values());
await fleet.close();
await cluster.close();
