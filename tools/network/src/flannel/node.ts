import { sha256 } from '@winnode/core';
import {
  endpointPolicy,
  formatJson,
  ipv4Of,
  networkFolder,
  taskFor,
  taskNames,
  type NetworkDaemon,
} from '../host/settings.js';
import { kubeProxyConfig } from '../kube-proxy.js';
import type { HostSide, NetworkInput } from '../plugin.js';
import { parseNetConf, windowsPort, type NetConf } from './net-conf.js';

export const flannelPaths = {
  exe: 'C:\\k\\flanneld.exe',
  netConf: `${networkFolder}\\net-conf.json`,
  subnet: `${networkFolder}\\subnet.env`,
  stamp: `${networkFolder}\\flanneld.started`,
  log: 'C:\\var\\log\\flanneld\\flanneld.log',
  cniConfig: 'C:\\etc\\cni\\net.d\\10-winnode-flannel.conf',
  /** host-local's record of the pod addresses in use. */
  addresses: 'C:\\var\\lib\\cni\\networks',
} as const;

/** It needs no flannel.exe, which would only copy the node's subnet into this config. */
function cniConfig({ type, name, network, macPrefix }: NetConf, serviceCidr: string | undefined): object {
  const encapsulate = (prefix: string | undefined): object =>
    endpointPolicy('SDNRoute', { DestinationPrefix: prefix, NeedEncap: true });
  const isOverlay = type === 'vxlan';
  return {
    cniVersion: '0.3.1',
    name,
    type: isOverlay ? 'win-overlay' : 'win-bridge',
    apiVersion: 2,
    // flanneld makes the addresses of remote pods from this prefix, so local ones must agree.
    endpointMacPrefix: isOverlay ? macPrefix : undefined,
    capabilities: { portMappings: true, dns: true },
    ipam: { type: 'host-local', subnet: '@SUBNET@' },
    policies: [
      endpointPolicy('OutBoundNAT', { Exceptions: [network, serviceCidr] }),
      encapsulate(serviceCidr),
      isOverlay
        ? endpointPolicy('ProviderAddress', { ProviderAddress: '@MANAGEMENT_IP@' })
        : encapsulate('@MANAGEMENT_IP@/32'),
    ],
  };
}

/** It logs in as the kubelet does, so it may change no Node but its own. */
function flanneld(input: NetworkInput, netConf: string, isOverlay: boolean): NetworkDaemon {
  const { nodeName, nodeIp, paths, logRunnerFlags } = input;
  const args = [
    ...logRunnerFlags(flannelPaths.log),
    flannelPaths.exe,
    '--kube-subnet-mgr',
    `--kubeconfig-file=${paths.kubeconfig}`,
    `--net-config-path=${flannelPaths.netConf}`,
    `--subnet-file=${flannelPaths.subnet}`,
    `--iface=${nodeIp}`,
  ];
  const programs = ['flanneld.exe', 'kube-log-runner.exe'].map((name) => input.hashOf(name));
  return {
    name: 'flanneld',
    exe: flannelPaths.exe,
    runner: paths.logRunner,
    args,
    env: [`NODE_NAME=${nodeName}`],
    reads: [flannelPaths.exe, flannelPaths.netConf],
    fingerprint: sha256(JSON.stringify([programs, args, nodeName, netConf, input.kubeletInputs])),
    stampFile: flannelPaths.stamp,
    nodeAnnotation: 'flannel.alpha.coreos.com/backend-type',
    udpPort: isOverlay ? windowsPort : null,
    task: taskFor(taskNames.daemon, 'network-daemon.ps1'),
  };
}

export function flannelHostSide(input: NetworkInput): HostSide {
  const { netConf: text = '{}', flanneld: runsFlanneld } = input.record ?? {};
  const netConf = parseNetConf(text);
  const { name } = netConf;
  const isOverlay = netConf.type === 'vxlan';
  const cni = formatJson(cniConfig(netConf, ipv4Of(input.serviceCidrs)));
  return {
    name,
    overlayService: 'kubelet',
    configs: [
      // host-local takes a file of this name for an address in use, and so gives it to no pod.
      { path: `${flannelPaths.addresses}\\${name}\\@SOURCE_VIP@`, template: 'winnode', service: null },
      ...kubeProxyConfig(input, name, false),
      ...(runsFlanneld ? [{ path: flannelPaths.cniConfig, template: cni, service: null }] : []),
    ],
    // On a bridge, flanneld's own endpoint has the second address. On an overlay, pods get the last one last.
    vipOffset: isOverlay ? -2 : 2,
    daemon: runsFlanneld ? flanneld(input, text, isOverlay) : undefined,
    certificateFolder: '',
  };
}
