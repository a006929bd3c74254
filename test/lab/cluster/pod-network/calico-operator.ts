// Plays the three controllers of Calico's operator that matter to Windows: the core's, the pools' and Windows' own.
import { isDeepStrictEqual } from 'node:util';
import type { Json } from '../api-client.js';
import { applyManifests } from '../manifests.js';
import { calicoApi, operatorApi } from './calico-objects.js';
import { hasWindows, ipPoolOf, problemOf, withDefaults, withOverlay, type Endpoint } from './calico-rules.js';
import { find, onChange, type Control } from './control.js';
import { calicoNode, calicoNodeWindows, calicoVersion, variableOf } from './daemon-sets.js';
import { runLinuxNode } from './linux-node.js';
import { mirrored, rolloutMessage, writeStatus, type Degraded } from './tigera-status.js';
import { isApiServer } from './wire.js';

const installations = `${operatorApi}/installations`;
const daemonSets = '/apis/apps/v1/namespaces/calico-system/daemonsets';
const deployments = '/apis/apps/v1/namespaces/tigera-operator/deployments';
const configMaps = '/api/v1/namespaces/tigera-operator/configmaps';
const felix = `${calicoApi}/felixconfigurations`;
const ipam = `${calicoApi}/ipamconfigurations`;
const pools = `${calicoApi}/ippools`;
const services = '/api/v1/namespaces/kube-system/services';

/** The real status follows a change by up to 5 s, so a client must not trust the first one that it reads. */
const lagMs = 700;

const degraded = (reason: string, ...parts: string[]): Degraded => ({ reason, message: parts.join(': ') });
const invalid = (what: string, problem: string | undefined): Degraded | undefined =>
  problem === undefined ? undefined : degraded('InvalidConfigurationError', what, problem);

class Operator {
  /** The real one keeps the address in memory, also once its ConfigMap is gone. */
  private endpoint: Endpoint = {};

  constructor(private readonly control: Control) {}

  async reconcile(): Promise<void> {
    const { control } = this;
    const { api, wire } = control;
    const stored = await find(control, `${installations}/default`);
    if (!(await this.isRunning()) || !stored) return;
    const configMap = await find(control, `${configMaps}/kubernetes-services-endpoint`);
    if (configMap) this.endpoint = configMap.data ?? {};

    const own = withDefaults(stored.spec ?? {});
    const ownProblem = invalid('Invalid Installation provided', problemOf(own, this.endpoint));
    const { resourceVersion } = stored.metadata;
    const { metadata } =
      ownProblem || isDeepStrictEqual(own, stored.spec)
        ? stored
        : await api.call('PATCH', `${installations}/default`, { metadata: { resourceVersion }, spec: own });
    const spec = withOverlay(own, (await find(control, `${installations}/overlay`))?.spec);
    const refusal = ownProblem ?? invalid('Invalid computed config', problemOf(spec, this.endpoint));

    await this.applyPools(own.calicoNetwork.ipPools);
    wire.calicoPools = (await api.call('GET', pools)).items;
    if (!refusal) await this.applyLinux(spec);
    // With the dataplane off, the real controller returns at once. Its DaemonSet and its status stay as they were.
    if (hasWindows(own)) {
      const noEndpoint = degraded(
        'ResourceReadError',
        'Error reading services endpoint configmap',
        'ConfigMap "kubernetes-services-endpoint" not found',
      );
      const problem = configMap ? (refusal ?? (await this.applyWindows(spec))) : noEndpoint;
      await writeStatus(control, 'calico-windows', { degraded: problem });
    }

    const progressing = rolloutMessage(await api.call('GET', `${daemonSets}/calico-node`));
    const report = { degraded: refusal, progressing, observedGeneration: metadata.generation };
    const conditions = mirrored(await writeStatus(control, 'calico', report));
    const installed = !refusal &&
      !progressing && { variant: 'Calico', mtu: 1450, calicoVersion, computed: spec };
    const operations = [
      { op: 'add', path: '/status', value: { ...stored.status, ...installed, conditions } },
    ];
    await api.call('PATCH', `${installations}/default/status`, operations, 'application/json-patch+json');
  }

  private async isRunning(): Promise<boolean> {
    const deployment = await find(this.control, `${deployments}/tigera-operator`);
    if (!deployment) return false;
    const { replicas } = deployment.spec;
    const counts = {
      replicas,
      updatedReplicas: replicas,
      readyReplicas: replicas,
      availableReplicas: replicas,
    };
    const status = { ...counts, observedGeneration: deployment.metadata.generation };
    await this.control.api.call('PATCH', `${deployments}/tigera-operator/status`, { status });
    if (this.control.faults.has('calico-operator-hangs')) throw new Error('The operator hangs.');
    return replicas > 0;
  }

  /** This controller goes by `default` alone, whatever the others think of it, and spares pools that are not its own. */
  private async applyPools(wanted: Json[]): Promise<void> {
    const { api } = this.control;
    const isForeign = ({ metadata }: Json): boolean =>
      metadata.labels?.['app.kubernetes.io/managed-by'] !== 'tigera-operator';
    const existing: Json[] = (await api.call('GET', pools)).items;
    const free = wanted.filter(
      ({ cidr }) => !existing.some((pool) => isForeign(pool) && pool.spec.cidr === cidr),
    );
    for (const pool of existing)
      if (!isForeign(pool) && !wanted.some(({ cidr }) => cidr === pool.spec.cidr))
        await api.call('DELETE', `${pools}/${pool.metadata.name}`);
    await applyManifests(api, free.map(ipPoolOf));
  }

  private backend({ cni, calicoNetwork }: Json, withBgp: string): string {
    if (calicoNetwork.bgp === 'Enabled') return withBgp;
    return cni.ipam.type === 'HostLocal' ? 'none' : 'vxlan';
  }

  private async applyLinux(spec: Json): Promise<void> {
    const { api } = this.control;
    const settings = await find(this.control, `${felix}/default`);
    if (settings)
      await api.call('PATCH', `${felix}/default`, {
        spec: { vxlanVNI: 4096, vxlanPort: 4789, ...settings.spec },
      });
    await applyManifests(api, [
      calicoNode({ CALICO_NETWORKING_BACKEND: this.backend(spec, 'bird'), ...this.endpoint }),
    ]);
  }

  private async applyWindows(spec: Json): Promise<Degraded | undefined> {
    const { control } = this;
    if (!spec.windowsNodes) return degraded('ResourceNotReady', 'Installation.Spec.WindowsNodes is nil');
    if (spec.cni.ipam.type === 'Calico' && !(await find(control, `${ipam}/default`))?.spec?.strictAffinity) {
      return degraded(
        'ResourceReadError',
        "Invalid StrictAffinity, it must be set to 'true' when using Calico IPAM on Windows",
        "StrictAffinity is false, it must be set to 'true' in the default IPAMConfiguration when using Calico IPAM on Windows",
      );
    }
    const dns = await find(control, `${services}/kube-dns`);
    if (!dns)
      return degraded('ResourceNotFound', 'kube-dns service not found', 'Service "kube-dns" not found');
    const vni = (await find(control, `${felix}/default`))?.spec?.vxlanVNI;
    if (vni === undefined) {
      const cause = 'VXLANVNI not specified in FelixConfigurationSpec';
      return degraded('ResourceReadError', 'Error reading VXLANVNI from FelixConfiguration', cause);
    }
    const env = {
      CALICO_NETWORKING_BACKEND: this.backend(spec, 'windows-bgp'),
      KUBERNETES_SERVICE_CIDRS: spec.serviceCIDRs?.join(','),
      VXLAN_VNI: String(vni),
      ...this.endpoint,
    };
    await applyManifests(control.api, [calicoNodeWindows(env, spec.windowsNodes)]);
    return undefined;
  }
}

export async function runCalico(control: Control): Promise<void> {
  const operator = new Operator(control);
  const watched = [installations, daemonSets, deployments, configMaps, felix, ipam, pools, services];
  await Promise.all([
    onChange(control, watched, lagMs, () => operator.reconcile()),
    runLinuxNode(control, async (pod) => {
      const [host, port] = ['HOST', 'PORT'].map((part) => variableOf(pod, `KUBERNETES_SERVICE_${part}`));
      return !host || isApiServer(control.wire, host, port)
        ? undefined
        : `dial tcp ${host}:${port}: i/o timeout`;
    }),
  ]);
}
