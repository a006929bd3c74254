// flanneld's Windows build. It has no service code, so it never reports to the service manager.
import type { ApiClient, Json } from '../cluster/api-client.js';
import { addressIn, covers } from '../cluster/pod-network/addresses.js';
import { leaseAnnotations, parseNetConf, type NetConf } from '../cluster/pod-network/net-conf.js';
import type { MachineView, ProgramProcess, StandInProgram } from '../contract.js';
import { connect, readKubeconfig } from './credentials.js';
import { Flags, UsageError } from './flags.js';
import { Hns, type HnsNetwork } from './hns.js';
import { Drive, klog, messageOf, pause, persist, untilStopped, variable, type Log } from './runtime.js';

export interface FlannelLease {
  conf: NetConf;
  subnet: string;
  networkId: string;
  annotations: Record<string, string>;
}

/** What flanneld last set up. Its network outlives it, at least until a boot. */
export const lastLease = (machine: MachineView): FlannelLease | undefined =>
  machine.persistent.get('flanneld') as FlannelLease | undefined;
export const flanneldRuns = (machine: MachineView): boolean =>
  (machine.volatile.get('flanneld') as AbortSignal | undefined)?.aborted === false;

const rules = {
  style: 'flag',
  values: `etcd-endpoints etcd-prefix etcd-keyfile etcd-certfile etcd-cafile etcd-username etcd-password iface
    iface-regex iface-can-reach subnet-file public-ip public-ipv6 subnet-lease-renew-margin kube-api-url
    kube-annotation-prefix kubeconfig-file healthz-ip healthz-port iptables-resync net-config-path v vmodule
    log_backtrace_at`,
  switches: `ip-masq ip-masq-fully-random-disable kube-subnet-mgr version iptables-forward-rules ip-blackhole-route
    set-node-network-unavailable`,
} as const;
const strategicMerge = 'application/strategic-merge-patch+json';

/** Each flag can also be a variable such as FLANNELD_IP_MASQ. */
function readFlags(process: ProgramProcess): Flags {
  const fromVariables = `${rules.values} ${rules.switches}`.split(/\s+/).flatMap((name) => {
    const value = variable(process, `FLANNELD_${name.toUpperCase().replaceAll('-', '_')}`);
    return value ? [`--${name}=${value}`] : [];
  });
  return new Flags([...fromVariables, ...process.args], rules);
}

function checkBackend({ type, vni, port, directRouting, gbp, macPrefix }: NetConf): void {
  if (type === 'host-gw') return;
  if (type !== 'vxlan') throw new Error(`The lab's flanneld does not play the backend ${type}.`);
  const problem = [
    vni < 4096 && `VNI [${vni}] must be greater than or equal to 4096 on Windows`,
    port !== 4789 && `Port [${port}] is not supported on Windows. Omit the setting to default to port 4789`,
    directRouting && 'DirectRouting is not supported on Windows',
    gbp && 'GBP is not supported on Windows',
    !/^..-..$/.test(macPrefix) && `MacPrefix [${macPrefix}] is invalid, prefix must be of the format xx-xx`,
  ].find(Boolean);
  if (problem) throw new Error(`Error registering network: invalid VXLAN backend config. ${problem}`);
}

function checkInterface({ machine }: ProgramProcess, flags: Flags): void {
  const own = [machine.address, new Hns(machine).networks.length > 0 ? 'vEthernet (Ethernet)' : 'Ethernet'];
  const patterns = flags.list('iface-regex').map((pattern) => new RegExp(pattern));
  const isFound = (name: string): boolean =>
    flags.list('iface').includes(name) || patterns.some((pattern) => pattern.test(name));
  if ((flags.has('iface') || flags.has('iface-regex')) && !flags.has('iface-can-reach') && !own.some(isFound))
    throw new Error('Failed to find interface to use that matches the interfaces and/or regexes provided');
}

async function ensureNetwork(
  { machine, signal }: ProgramProcess,
  conf: NetConf,
  subnet: string,
): Promise<HnsNetwork> {
  const hns = new Hns(machine);
  const isOverlay = conf.type === 'vxlan';
  const [name, type] = isOverlay
    ? [conf.name || `flannel.${conf.vni}`, 'Overlay']
    : [conf.name || 'cbr0', 'L2Bridge'];
  let network = hns.networkNamed(name);
  if (network?.Subnets[0]?.AddressPrefix !== subnet || (isOverlay && network.Type !== type)) {
    if (network) hns.removeNetwork(network);
    // The real network takes seconds to come, so a caller must not find it the moment the program runs.
    await pause(500, signal);
    signal.throwIfAborted();
    network = hns.addNetwork(name, subnet, { type, isPersistent: !isOverlay });
  }
  if (!isOverlay && !hns.endpoints.some(({ Name }) => Name === `${name}_ep`))
    hns.addEndpoint(network, `${name}_ep`, addressIn(subnet, 2)).CompartmentId = 1;
  return network;
}

/** It gives the API server 30 s for its Node, and as long for each change to it. */
async function patiently<T>(
  node: string,
  log: Log,
  signal: AbortSignal,
  attempt: () => Promise<T>,
): Promise<T> {
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await pause(500, signal)) {
    signal.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      log(messageOf(error), 'E');
    }
  }
  throw new Error(`failed to acquire lease: timeout contacting kube-api, failed to patch node "${node}"`);
}

async function lease(process: ProgramProcess, flags: Flags, api: ApiClient, log: Log): Promise<FlannelLease> {
  const { machine, signal } = process;
  const name = variable(process, 'NODE_NAME');
  if (!name)
    throw new Error('Failed to create SubnetManager: env variables POD_NAME and POD_NAMESPACE must be set');
  const text = new Drive(machine).read(flags.get('net-config-path') ?? '/etc/kube-flannel/net-conf.json');
  const conf = parseNetConf(text, 'windows');
  const nodes = async (): Promise<Json[]> => (await api.call('GET', '/api/v1/nodes')).items;
  log('Waiting 10m0s for node controller to sync');
  await persist('Failed to watch *v1.Node', log, signal, () =>
    nodes().then(() => api.watch('/api/v1/nodes?', () => 'stop')),
  );
  checkInterface(process, flags);
  checkBackend(conf);

  const node = await patiently(name, log, signal, async () => {
    const found = (await nodes()).find(({ metadata }) => metadata.name === name);
    if (!found) throw new Error(`node "${name}" does not exist`);
    return found;
  });
  const subnet = node.spec.podCIDR;
  if (!subnet) throw new Error(`failed to acquire lease: node "${name}" pod cidr not assigned`);
  const patch = (body: object): Promise<unknown> =>
    api.call('PATCH', `/api/v1/nodes/${name}/status`, body, strategicMerge);
  const announce = async (mac: string): Promise<Record<string, string>> => {
    const annotations = leaseAnnotations(conf, flags.get('public-ip') ?? machine.address, mac);
    await patiently(name, log, signal, () => patch({ metadata: { annotations } }));
    return annotations;
  };
  await announce('');
  if (!covers(conf.network, subnet))
    throw new Error(
      `subnet "${conf.network}" specified in the flannel net config doesn't contain "${subnet}" PodCIDR`,
    );
  const network = await ensureNetwork(process, conf, subnet);
  const annotations = await announce(network.DrMacAddress.toLowerCase().replaceAll('-', ':'));
  if (!flags.has('set-node-network-unavailable') || flags.isOn('set-node-network-unavailable'))
    await patch({
      status: { conditions: [{ type: 'NetworkUnavailable', status: 'False', reason: 'FlannelIsUp' }] },
    }).catch((error: unknown) => log(`CompleteLease execute error err: ${messageOf(error)}`, 'E'));
  return { conf, subnet, networkId: network.ID, annotations };
}

async function serve(process: ProgramProcess, flags: Flags, log: Log): Promise<void> {
  const { machine, signal } = process;
  const drive = new Drive(machine);
  if (!flags.isOn('kube-subnet-mgr')) {
    log("Couldn't fetch network config: no etcd answers", 'E');
    return untilStopped(signal);
  }
  const kubeconfig = flags.get('kubeconfig-file');
  if (!kubeconfig) throw new Error('fail to create kubernetes config: no configuration has been provided');
  const access = readKubeconfig(drive, kubeconfig);
  const api = connect(process, { ...access, server: flags.get('kube-api-url') ?? access.server });
  const held = await lease(process, flags, api, log).finally(() => api.close());
  signal.throwIfAborted();

  const { conf, subnet } = held;
  const subnetFile = flags.get('subnet-file') ?? '/run/flannel/subnet.env';
  const lines = [
    `FLANNEL_NETWORK=${conf.network}`,
    `FLANNEL_SUBNET=${addressIn(subnet, 1)}/${subnet.split('/')[1]}`,
    `FLANNEL_MTU=${conf.type === 'vxlan' ? 1450 : 1500}`,
    `FLANNEL_IPMASQ=${flags.isOn('ip-masq')}`,
  ];
  machine.persistent.set('flanneld', held);
  machine.volatile.set('flanneld', signal);
  drive.write(subnetFile, `${lines.join('\n')}\n`);
  log(`Wrote subnet file to ${subnetFile}`);
  log('Running backend.');
  await untilStopped(signal);
}

export const flanneld: StandInProgram = async (process) => {
  const log = klog((text) => process.stderr(text), 'main.go:226');
  try {
    const flags = readFlags(process);
    if (flags.isOn('version')) process.stderr(`${process.version}\n`);
    else await serve(process, flags, log);
    return 0;
  } catch (error) {
    if (process.signal.aborted) return 0;
    log(messageOf(error), 'E');
    // Its usage text ends with success, even after a wrong flag.
    return error instanceof UsageError ? 0 : 1;
  }
};
