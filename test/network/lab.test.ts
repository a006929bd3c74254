// The lab's Calico and Flannel, set up by hand. No part of winnode takes part.
import { cpSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, describe, expect, jest, test } from '@jest/globals';
import { waitFor } from '../lab/cluster/index.js';
import { kubeconfigText } from '../lab/cluster/kubeconfig.js';
import { kubeProxyWindows } from '../lab/cluster/pod-network/daemon-sets.js';
import { startLab, type Lab, type LabHost, type LabOptions } from '../lab/index.js';
import { containerdArgs, kubeletArgs, kubeletConfig } from '../lab/programs/bare-machine.js';
import { lastLease } from '../lab/programs/flanneld.js';
import { Hns } from '../lab/programs/hns.js';
import { Drive } from '../lab/programs/runtime.js';

let lab: Lab;
let host: LabHost;
let drive: Drive;
let podCount = 0;

const pods = '/api/v1/namespaces/default/pods';
const hns = () => new Hns(host.machine);
const kubeletLog = () => drive.read('C:\\k\\kubelet.log');
const programs = () => host.machine.processes.list().map(({ exe }) => exe);
const node = () => lab.cluster.get(`/api/v1/nodes/${host.nodeName}`);
const condition = (object, type: string) => object.status?.conditions?.find((entry) => entry.type === type);
const isReady = async () => condition(await node(), 'Ready').status === 'True';

async function kubectl(line: string, ...more: string[]) {
  const { code, stderr } = await lab.cluster.kubectl([...line.split(' '), ...more]);
  if (code !== 0) throw new Error(stderr);
}

async function powershell(script: string) {
  const { exitCode, stdout, stderr } = await host.run(`$ErrorActionPreference = 'Stop'\n${script}`);
  if (exitCode !== 0) throw new Error(stderr);
  return stdout.trim();
}

async function addService(name: string, program: string, args: string[]) {
  const { services } = host.machine;
  const binaryPath = `C:\\k\\kube-log-runner.exe -log-file=C:\\k\\${name}.log C:\\k\\${program}.exe ${args.join(' ')}`;
  const dependencies = name === 'kubelet' ? ['containerd'] : [];
  const service = services.create(name, { binaryPath, start: 'auto', dependencies });
  await services.start(service);
  await services.settled(service);
}

async function removeService(name: string) {
  const { services } = host.machine;
  const service = services.get(name);
  if (service?.state === 'Running') services.stop(service);
  if (service) services.delete(service);
  await waitFor(`${name} to go`, () => !services.get(name));
}

function useLab(options: LabOptions) {
  beforeAll(async () => {
    lab = await startLab({ cluster: 'kubeadm', ...options });
    [host] = lab.hosts;
    drive = new Drive(host.machine);
    host.features.set('Containers', 'Installed');
    for (const folder of ['C:\\k', 'C:\\opt\\cni\\bin'])
      cpSync(lab.payload, host.localPath(folder), { recursive: true });
    const cni = "bin_dir = 'C:\\opt\\cni\\bin'\nconf_dir = 'C:\\etc\\cni\\net.d'";
    drive.write('C:\\k\\containerd.toml', `version = 2\n[plugins."io.containerd.grpc.v1.cri".cni]\n${cni}\n`);
    drive.write('C:\\k\\kubelet.conf', JSON.stringify(kubeletConfig));
    const { server, caPem: ca, join } = lab.cluster;
    drive.write('C:\\k\\bootstrap-kubeconfig', kubeconfigText({ server, ca, token: join.token }));
    await addService('containerd', 'containerd', containerdArgs);
    await addService('kubelet', 'kubelet', kubeletArgs);
    await waitFor('the Node', () => kubeletLog().includes('Successfully registered'));
  });
  afterAll(() => lab?.stop());
}

async function copyKubeconfig(namespace: string, name: string) {
  cpSync(
    await lab.cluster.serviceAccountKubeconfig({ namespace, name }),
    host.localPath(`C:\\k\\${name}.kubeconfig`),
  );
  return `C:\\k\\${name}.kubeconfig`;
}

async function startKubeProxy(
  network: string,
  vip: string,
  { service = 'proxy', account = 'kube-proxy' } = {},
) {
  await removeService(service);
  const flags = [`--kubeconfig=${await copyKubeconfig('kube-system', account)}`, `--network-name=${network}`];
  await addService(service, 'kube-proxy', ['--windows-service', ...flags, `--source-vip=${vip}`]);
}

/** Runs a pod to its end. Gives `Succeeded`, or the cause that the kubelet logged. */
async function podOutcome() {
  const name = `check-${++podCount}`;
  const spec = {
    restartPolicy: 'Never',
    nodeSelector: { 'kubernetes.io/os': 'windows' },
    tolerations: [{ key: 'os', value: 'Windows' }],
    containers: [{ name, image: 'nanoserver:ltsc2022' }],
  };
  await lab.cluster.request('POST', pods, { metadata: { name }, spec });
  const phase = await waitFor(
    name,
    async () => /Succeeded|Failed/.exec((await lab.cluster.get(`${pods}/${name}`)).status.phase)?.[0],
  );
  return phase === 'Failed'
    ? kubeletLog()
        .split('\n')
        .findLast((line) => line.includes(`"${name}"`))
    : phase;
}

describe('no plugin', () => {
  useLab({ cni: 'none' });

  test('leaves a node NotReady', async () => {
    await waitFor('a status', () => kubeletLog().includes('cni plugin not initialized'));
    expect(drive.list('C:\\etc\\cni\\net.d')).toEqual([]);
    expect(await isReady()).toBe(false);
  });

  test('is a choice only on kubeadm', async () => {
    await expect(startLab({ cluster: 'openshift', cni: 'none' })).rejects.toThrow('needs --cluster kubeadm');
  });
});

describe('Calico', () => {
  useLab({ cni: 'calico' });

  const operator = '/apis/operator.tigera.io/v1';
  const installation = `${operator}/installations/default`;
  const windowsSide = '/apis/apps/v1/namespaces/calico-system/daemonsets/calico-node-windows';
  const ipam = '/apis/projectcalico.org/v3/ipamconfigurations/default';
  const patch = (path: string, spec: object) => lab.cluster.request('PATCH', path, { spec });
  const pool = (encapsulation: string) => [{ cidr: '192.168.0.0/16', encapsulation }];
  const calicoEndpoint = () => hns().endpoints.find(({ Name }) => Name === 'Calico_ep');

  /** The operator's word on the Installation as it is now. */
  const verdict = () =>
    waitFor('the operator', async () => {
      const current = await lab.cluster.get(installation);
      const [degraded, ready] = ['Degraded', 'Ready'].map((type) => condition(current, type));
      if (degraded.observedGeneration !== current.metadata.generation) return undefined;
      return (degraded.status === 'True' || ready.status === 'True') && degraded.message;
    });
  const windowsSays = (text: string) =>
    waitFor(text, async () => {
      const { body } = await lab.cluster.request('GET', `${operator}/tigerastatuses/calico-windows`);
      return condition(body, 'Degraded')?.message?.includes(text);
    });

  async function makeEndpointMap() {
    const { hostname, port } = new URL(lab.cluster.server);
    const metadata = { namespace: 'tigera-operator', name: 'kubernetes-services-endpoint' };
    const data = { KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port };
    await lab.cluster.apply([{ apiVersion: 'v1', kind: 'ConfigMap', metadata, data }]);
  }

  async function turnWindowsOn({ bgp = 'Disabled', strictAffinity = true } = {}) {
    await makeEndpointMap();
    await patch(ipam, { strictAffinity });
    const calicoNetwork = { bgp, windowsDataplane: 'HNS', ipPools: pool('VXLAN') };
    await patch(installation, { serviceCIDRs: ['10.96.0.0/12'], calicoNetwork });
  }

  beforeEach(async () => {
    lab.cluster.setFault('calico-operator-hangs', false);
    await lab.cluster.request('DELETE', `${operator}/installations/overlay`);
    const calicoNetwork = { bgp: 'Enabled', windowsDataplane: 'Disabled', ipPools: pool('VXLANCrossSubnet') };
    await patch(installation, { serviceCIDRs: null, windowsNodes: null, calicoNetwork });
    await waitFor('stock Calico', async () => (await verdict()) === 'All objects available');
    await lab.cluster.request('DELETE', `${operator}/tigerastatuses/calico-windows`);
    await lab.cluster.request('DELETE', windowsSide);
    const onHost = `/api/v1/namespaces/calico-system/pods?fieldSelector=spec.nodeName%3D${host.nodeName}`;
    await waitFor('its pod to go', async () => (await lab.cluster.get(onHost)).items.length === 0);
    await removeService('proxy');
    await powershell('Get-HnsNetwork | Remove-HnsNetwork; Remove-Item C:\\etc\\cni\\net.d\\*');
    await waitFor('NotReady', async () => !(await isReady()));
  });

  test('refuses the recipe that leaves the stock pool as it is, for Linux too', async () => {
    await kubectl('patch ipamconfigurations default --type merge -p {"spec":{"strictAffinity":true}}');
    await makeEndpointMap();
    const spec = {
      serviceCIDRs: ['10.96.0.0/12'],
      calicoNetwork: { bgp: 'Disabled', windowsDataplane: 'HNS' },
    };
    await kubectl('patch installation default --type merge -p', JSON.stringify({ spec }));
    const refusal = 'IPv4 IPPool encapsulation VXLANCrossSubnet is not supported by Calico for Windows';
    expect(await verdict()).toBe(`Invalid Installation provided: ${refusal}`);
    await windowsSays(refusal);
    expect((await lab.cluster.request('GET', windowsSide)).status).toBe(404);
    expect(await isReady()).toBe(false);
  });

  test('accepts the right recipe, deletes a service named kube-proxy, and wants the address of Calico_ep', async () => {
    await startKubeProxy('Calico', '192.168.0.2', { service: 'kube-proxy' });
    await turnWindowsOn();
    expect(await verdict()).toBe('All objects available');
    expect(await podOutcome()).toContain('no kube-proxy');
    expect(host.services.get('kube-proxy')).toBeUndefined();
    await startKubeProxy('Calico', '192.168.0.2');
    expect(await podOutcome()).toContain('the address of Calico_ep');
    await startKubeProxy('Calico', calicoEndpoint().IPAddress);
    expect(await podOutcome()).toBe('Succeeded');

    const before = hns().networks.map(({ ID }) => ID);
    await host.reboot();
    const cut = jest.spyOn(host, 'dropConnections');
    expect(await podOutcome()).toBe('Succeeded');
    expect(cut).toHaveBeenCalled();
    cut.mockRestore();
    expect(hns().networks.map(({ Name }) => Name)).toEqual(['External', 'Calico']);
    expect(hns().networks.filter(({ ID }) => before.includes(ID))).toEqual([]);
  });

  test('routes Services with the kube-proxy DaemonSet of SIG Windows', async () => {
    await turnWindowsOn();
    await lab.cluster.apply([kubeProxyWindows(lab.cluster.version)]);
    const outcome = await podOutcome();
    await kubectl('delete daemonset kube-proxy-windows -n kube-system --cascade=foreground');
    expect(outcome).toBe('Succeeded');
  });

  test('reaches a cordoned node, and leaves its DaemonSet behind when the dataplane is turned off', async () => {
    await kubectl(`cordon ${host.nodeName}`);
    await turnWindowsOn();
    await waitFor('Calico_ep', calicoEndpoint).finally(() => kubectl(`uncordon ${host.nodeName}`));
    await patch(installation, { calicoNetwork: { windowsDataplane: 'Disabled' } });
    expect(await verdict()).toContain('spec.WindowsNodes is not valid');
    await patch(installation, { windowsNodes: null });
    expect(await verdict()).toBe('All objects available');
    expect((await lab.cluster.request('GET', windowsSide)).status).toBe(200);
  });

  test('tells of loose affinity only on the Windows side', async () => {
    await turnWindowsOn({ strictAffinity: false });
    await windowsSays('Invalid StrictAffinity');
    expect(await verdict()).toBe('All objects available');
    expect((await lab.cluster.request('GET', windowsSide)).status).toBe(404);
  });

  test('never comes up with BGP', async () => {
    await turnWindowsOn({ bgp: 'Enabled' });
    await waitFor('the failure', () => kubeletLog().includes('RemoteAccess'));
    expect(await isReady()).toBe(false);
  });

  test('is silent while it hangs, and then refuses what an overlay spoils', async () => {
    const spec = { calicoNetwork: { ipPools: pool('VXLANCrossSubnet') } };
    const metadata = { name: 'overlay' };
    lab.cluster.setFault('calico-operator-hangs');
    await lab.cluster.apply([{ apiVersion: 'operator.tigera.io/v1', kind: 'Installation', metadata, spec }]);
    await turnWindowsOn();
    const waiting = kubectl('wait installation default --for=condition=Degraded --timeout=3s');
    await expect(waiting).rejects.toThrow('timed out');
    lab.cluster.setFault('calico-operator-hangs', false);
    expect(await verdict()).toMatch(/^Invalid computed config: .*VXLANCrossSubnet/);
  });
});

const forWindows = { Type: 'vxlan', VNI: 4096, Port: 4789 };
const netConf = (Backend: object) => JSON.stringify({ Network: '10.244.0.0/16', Backend });
const stopFlanneld = () =>
  powershell(`Get-ScheduledTask | Stop-ScheduledTask
    Get-Process | Where-Object Name -eq flanneld | Stop-Process -Force`);

async function startFlanneld(backend: object, kubeconfig?: string) {
  await stopFlanneld();
  drive.write('C:\\etc\\kube-flannel\\net-conf.json', netConf(backend));
  drive.write('C:\\k\\flanneld.log', '');
  drive.write(
    'C:\\k\\flanneld.ps1',
    `$env:NODE_NAME = '${host.nodeName}'
    C:\\k\\kube-log-runner.exe '-log-file=C:\\k\\flanneld.log' C:\\k\\flanneld.exe --kube-subnet-mgr --iface ${host.address} \`
      --kubeconfig-file ${kubeconfig ?? (await copyKubeconfig('kube-flannel', 'flannel'))}`,
  );
  await powershell(`$action = New-ScheduledTaskAction powershell.exe '-NoProfile -File C:\\k\\flanneld.ps1'
    $settings = New-ScheduledTaskSettingsSet -ExecutionTimeLimit ([TimeSpan]::Zero)
    Register-ScheduledTask flanneld -Action $action -Trigger (New-ScheduledTaskTrigger -AtStartup) -User SYSTEM -Settings $settings -Force
    Start-ScheduledTask flanneld`);
}
const flanneldSays = (text: string) => waitFor(text, () => drive.read('C:\\k\\flanneld.log').includes(text));

function policies(nat: object = { Exceptions: ['10.244.0.0/16', '10.96.0.0/12'] }) {
  return [
    { Type: 'OutBoundNAT', Settings: nat },
    { Type: 'SDNRoute', Settings: { DestinationPrefix: '10.96.0.0/12', NeedEncap: true } },
  ].map((value) => ({ name: 'EndpointPolicy', value }));
}
const writeCni = (config: object) =>
  drive.write(
    'C:\\etc\\cni\\net.d\\10-flannel.conf',
    JSON.stringify({ cniVersion: '0.3.0', capabilities: { dns: true }, ...config }),
  );

describe('Flannel with VXLAN', () => {
  useLab({ cni: 'flannel' });

  const daemonSet = '/apis/apps/v1/namespaces/kube-flannel/daemonsets/kube-flannel-ds';
  const at = (last: number) => lastLease(host.machine).subnet.replace('0/24', String(last));
  const setLinuxConfig = (backend: object) =>
    lab.cluster.request('PATCH', '/api/v1/namespaces/kube-flannel/configmaps/kube-flannel-cfg', {
      data: { 'net-conf.json': netConf(backend) },
    });
  const writeOverlayCni = (changes: object = {}) =>
    writeCni({
      name: 'flannel.4096',
      type: 'win-overlay',
      apiVersion: 2,
      ipam: { type: 'host-local', subnet: lastLease(host.machine).subnet, rangeStart: at(3) },
      policies: policies(),
      ...changes,
    });

  /** Gives whether Linux's new pod came up. */
  async function restartLinux(backend: object) {
    await setLinuxConfig(backend);
    const annotations = { restart: String(++podCount) };
    await lab.cluster.request('PATCH', daemonSet, { spec: { template: { metadata: { annotations } } } });
    const { ready } = await waitFor('the new pod', async () => {
      const { items } = await lab.cluster.get('/api/v1/namespaces/kube-flannel/pods');
      const pod = items.find(({ metadata }) => metadata.annotations?.restart === annotations.restart);
      return pod?.status.containerStatuses?.[0];
    });
    await waitFor('its DaemonSet', async () => {
      const { status } = await lab.cluster.get(daemonSet);
      return (
        status.updatedNumberScheduled === 1 && status[ready ? 'numberAvailable' : 'numberUnavailable'] === 1
      );
    });
    return ready;
  }

  beforeEach(async () => {
    lab.cluster.setFault('flannel-rollout-fails', false);
    await restartLinux(forWindows);
    await powershell(`Get-NetFirewallRule | Where-Object Name -eq vxlan | Remove-NetFirewallRule
      New-NetFirewallRule -Name vxlan -DisplayName vxlan -Protocol UDP -LocalPort 4789`);
    await startFlanneld(forWindows);
    await flanneldSays('Running backend');
    writeOverlayCni();
    await startKubeProxy('flannel.4096', at(2));
  });

  test('loses packets on the stock config, until Linux has restarted with the VNI and port of Windows', async () => {
    await restartLinux({ Type: 'vxlan' });
    await startFlanneld({ Type: 'vxlan' });
    await flanneldSays('Running backend');
    await setLinuxConfig(forWindows);
    expect(await podOutcome()).toContain(
      'vni is 4096 here and 1 on Linux, port is 4789 here and 8472 on Linux',
    );
    await restartLinux(forWindows);
    expect(await podOutcome()).toBe('Succeeded');
  });

  test('fails a rollout on Linux for a bad config, or by a fault', async () => {
    expect(await restartLinux({ Type: 'vxlan', VNI: '4096' })).toBe(false);
    lab.cluster.setFault('flannel-rollout-fails');
    expect(await restartLinux({ ...forWindows, VNI: 4097 })).toBe(false);
    expect(await restartLinux(forWindows)).toBe(true);
  });

  test('fails a pod for each missing part', async () => {
    await startKubeProxy('flannel.4096', at(9));
    expect(await podOutcome()).toContain('may be given to a pod');
    drive.write(`C:\\var\\lib\\cni\\networks\\flannel.4096\\${at(9)}`, 'source-vip');
    expect(await podOutcome()).toBe('Succeeded');
    await startKubeProxy('flannel.4096', at(2), { account: 'default' });
    expect(await podOutcome()).toContain('no kube-proxy');
    writeOverlayCni({ policies: policies({ ExceptionList: ['10.0.0.0/8'] }) });
    expect(await podOutcome()).toContain('OutBoundNAT has no Exceptions');
    await powershell('Remove-NetFirewallRule vxlan');
    expect(await podOutcome()).toContain('UDP 4789');
    host.crash('flanneld');
    expect(await podOutcome()).toContain('flanneld is not running');
  });

  test('is Ready only while the config fits the network', async () => {
    await waitFor('Ready', isReady);
    writeOverlayCni({ ipam: { type: 'host-local', subnet: '10.244.200.0/24' } });
    await waitFor('NotReady', async () => !(await isReady()));
    expect(kubeletLog()).toContain("host-local's subnet is not");
  });

  test("stops flanneld at Linux's VNI, and with the kubelet's rights", async () => {
    await startFlanneld({ Type: 'vxlan', VNI: 1 });
    await flanneldSays('VNI [1] must be greater than or equal to 4096');
    await startFlanneld(forWindows, 'C:\\k\\kubeconfig');
    await flanneldSays('cannot list resource');
    expect(drive.read('C:\\k\\flanneld.log')).not.toContain('Running backend');
  });

  test('keeps flanneld past the end of its task, and its network only until a boot', async () => {
    const state = await powershell(`Stop-ScheduledTask flanneld
      (Get-ScheduledTask flanneld).State.ToString(), (Get-Process -Name flanneld).Path -join ' '`);
    expect(state).toBe('Ready C:\\k\\flanneld.exe');
    await powershell('Disable-ScheduledTask flanneld');
    await host.reboot();
    expect(programs()).not.toContain('C:\\k\\flanneld.exe');
    expect(hns().networks).toEqual([]);
    await powershell('Enable-ScheduledTask flanneld');
    await host.reboot();
    await waitFor('the network', () => hns().networkNamed('flannel.4096'));
    expect(await podOutcome()).toBe('Succeeded');
  });
});

describe('Flannel with host-gw', () => {
  useLab({ cni: 'flannel', flannelBackend: 'host-gw' });

  test('works through flannel.exe, with no source VIP and no open port', async () => {
    await startFlanneld({ Type: 'host-gw' });
    writeCni({ name: 'cbr0', type: 'flannel', delegate: { apiVersion: 2, policies: policies() } });
    await startKubeProxy('cbr0', '');
    expect(await podOutcome()).toBe('Succeeded');
    expect(hns().endpoints).toMatchObject([
      { Name: 'cbr0_ep', IPAddress: (await node()).spec.podCIDR.replace('0/24', '2') },
    ]);
  });
});
