// Moves a lab's cluster into a cloud, and out again.
import type { Cluster } from '../cluster/index.js';
import type { Lab } from '../index.js';
import { runController, schemes } from './controller.js';
import type { Instance } from './instance.js';

export { cloudTaint } from './controller.js';
export { placeInCloud, type Instance } from './instance.js';

type Cloud = Instance['cloud'];

const platforms = { aws: 'AWS', gcp: 'GCP', azure: 'Azure', vsphere: 'VSphere' };
const machineConfigApi = '/apis/machineconfiguration.openshift.io/v1';

async function showOnOpenShift(cluster: Cluster, cloud: Cloud | undefined): Promise<void> {
  const type = cloud ? platforms[cloud] : 'None';
  const status = { platform: type, platformStatus: { type } };
  await cluster.request('PATCH', '/apis/config.openshift.io/v1/infrastructures/cluster', { status });
  const pool = await cluster.get(`${machineConfigApi}/machineconfigpools/worker`);
  const path = `${machineConfigApi}/machineconfigs/${pool.spec.configuration.name}`;
  const text = JSON.stringify(await cluster.get(path));
  const flag = `--cloud-provider=${cloud ? 'external' : ''}`;
  await cluster.request('PUT', path, JSON.parse(text.replace(/--cloud-provider=\w*/, flag)));
}

/** kubeadm records no cloud. All that shows is a Linux Node that the controller has initialised. */
async function showOnKubeadm(cluster: Cluster, cloud: Cloud | undefined): Promise<void> {
  const name = 'cloud-linux-1';
  if (!cloud) return void (await cluster.request('DELETE', `/api/v1/nodes/${name}`));
  await cluster.request('POST', '/api/v1/nodes', {
    metadata: { name, labels: { 'kubernetes.io/os': 'linux', 'node.kubernetes.io/instance-type': 'large' } },
    spec: { providerID: `${schemes[cloud]}:///${name}` },
  });
}

export interface LabCloud {
  /** As when the controller's pod is down. */
  stopController(): Promise<void>;
  startController(): void;
  stop(): Promise<void>;
}

/** The controller finds only the hosts that `placeInCloud` has made its instances. */
export async function startCloud({ cluster, hosts }: Lab, cloud: Cloud): Promise<LabCloud> {
  if (!cluster) throw new Error('A cloud needs a lab with a cluster.');
  const show = cluster.kind === 'openshift' ? showOnOpenShift : showOnKubeadm;
  await show(cluster, cloud);
  let stopping = new AbortController();
  let running: Promise<void>;
  const handle: LabCloud = {
    startController() {
      stopping = new AbortController();
      running = runController(cluster, cloud, () => hosts.map(({ machine }) => machine), stopping.signal);
    },
    stopController() {
      stopping.abort();
      return running;
    },
    async stop() {
      await handle.stopController();
      await show(cluster, undefined);
    },
  };
  handle.startController();
  return handle;
}
