// The network's share of a rendered node.
import daemonFunctions from '../../../../powershell/network/daemon.ps1';
import daemonScript from '../../../../powershell/network/network-daemon.ps1';
import startupScript from '../../../../powershell/network/network-startup.ps1';
import networkFunctions from '../../../../powershell/network/network.ps1';
import taskFunctions from '../../../../powershell/network/task.ps1';
import type { NetworkRecord } from '../cluster/record.js';
import { parseNetConf } from '../flannel/net-conf.js';
import { flannelPaths } from '../flannel/node.js';
import { hybridOverlayCniConfig, hybridOverlayNetworks } from '../hybrid-overlay/node.js';
import { kubeProxyConfigPath } from '../kube-proxy.js';
import type { NetworkInput } from '../plugin.js';
import { plugins } from '../plugins.js';
import {
  formatJson,
  networkFolder,
  settingsPath,
  taskFor,
  taskNames,
  type OverlayNetwork,
} from './settings.js';

const scripts = {
  'network.ps1': networkFunctions,
  'task.ps1': taskFunctions,
  'network-startup.ps1': startupScript,
};
const daemonScripts = { 'daemon.ps1': daemonFunctions, 'network-daemon.ps1': daemonScript };
const inFolder = (texts: Record<string, string>): [string, string][] =>
  Object.entries(texts).map(([name, text]) => [`${networkFolder}\\${name}`, text]);

/** Pure. `files` holds each text by its path on the host. */
export function renderNetwork(input: NetworkInput): { settings: OverlayNetwork; files: [string, string][] } {
  const plugin = input.record?.plugin ?? 'ovn';
  const settings: OverlayNetwork = {
    version: 1,
    plugin,
    ...plugins[plugin].hostSide(input),
    lockFile: `${networkFolder}\\network.lock`,
    logFile: 'C:\\var\\log\\network\\network.log',
    task: taskFor(taskNames.configs, 'network-startup.ps1'),
  };
  const ofDaemon = settings.daemon && { ...daemonScripts, 'net-conf.json': input.record?.netConf ?? '' };
  return { settings, files: inFolder({ ...scripts, ...ofDaemon, 'network.json': formatJson(settings) }) };
}

/** All that a network may leave on a host, beside its programs. */
export interface NetworkLayout {
  files: string[];
  /** Written at run time. */
  stateFiles: string[];
  /** Those of both lists that explain a broken network. */
  configFiles: string[];
  tasks: string[];
  /** The HNS networks that winnode's own programs make, in the order of removal. */
  networks: readonly string[];
}

export function networkLayout(plugin: keyof typeof plugins, record?: NetworkRecord): NetworkLayout {
  const hasDaemon = plugin === 'flannel' && (!record || record.flanneld === true);
  const ofDaemon = hasDaemon && record?.netConf ? [parseNetConf(record.netConf).name] : [];
  const placed = inFolder({ ...scripts, ...(hasDaemon && daemonScripts) }).map(([path]) => path);
  const files = [...placed, ...(hasDaemon ? [flannelPaths.netConf] : []), settingsPath];
  const stateFiles = [
    ...(plugin === 'ovn' ? [hybridOverlayCniConfig] : []),
    ...(hasDaemon ? [flannelPaths.cniConfig, flannelPaths.subnet, flannelPaths.stamp] : []),
    kubeProxyConfigPath,
  ];
  return {
    files,
    stateFiles,
    configFiles: [...files, ...stateFiles].filter((path) => !/\.(?:ps1|started)$/.test(path)),
    tasks: [taskNames.configs, ...(hasDaemon ? [taskNames.daemon] : [])],
    networks: plugin === 'ovn' ? hybridOverlayNetworks : ofDaemon,
  };
}
