// What the scripts in powershell/network work from.
import { win32 } from 'node:path';

export interface StartupTask {
  name: string;
  exe: string;
  args: string[];
}

/** The path and the text may hold `@SUBNET@`, `@MANAGEMENT_IP@` and `@SOURCE_VIP@`. */
export interface HostConfig {
  path: string;
  template: string;
  /** It reads the file as it starts. */
  service: string | null;
}

/** A program that has no service code of its own, and so runs under a scheduled task. */
export interface NetworkDaemon {
  name: string;
  exe: string;
  /** What the task runs, which in turn runs `exe`. */
  runner: string;
  args: string[];
  /** As NAME=VALUE. */
  env: string[];
  /** The files that it reads as it starts. */
  reads: string[];
  /** Of all that it starts with. The task writes it to `stampFile`, which shows when a restart is owed. */
  fingerprint: string;
  stampFile: string;
  /** It sets this on its Node as it starts. */
  nodeAnnotation: string;
  udpPort: number | null;
  task: StartupTask;
}

/** The host keeps it as network.json. */
export interface OverlayNetwork {
  version: 1;
  /** The default is `ovn`. */
  plugin?: 'calico' | 'flannel' | 'ovn';
  /** The HNS network that the plugin makes. */
  name: string;
  /** While this service is stopped, nothing is started. */
  overlayService: string;
  /** Only the host learns its subnet and source VIP, and a reboot may change them. */
  configs: HostConfig[];
  /** kube-proxy's source VIP is the address of this endpoint, which the plugin makes. */
  vipEndpoint?: string;
  /** Or it is this address of the subnet, counted from the end if negative. With neither, the script makes an endpoint. */
  vipOffset?: number;
  daemon?: NetworkDaemon;
  /** Empty if the plugin keeps no certificates. */
  certificateFolder: string;
  lockFile: string;
  logFile: string;
  task: StartupTask;
}

export const networkFolder = 'C:\\k\\network';
export const settingsPath = `${networkFolder}\\network.json`;
export const taskNames = { configs: 'winnode-network', daemon: 'winnode-flanneld' } as const;

/** A script without a folder is one of the network's. */
export function taskFor(name: string, script: string): StartupTask {
  return {
    name,
    exe: 'C:\\Windows\\System32\\WindowsPowerShell\\v1.0\\powershell.exe',
    args: [
      '-NoProfile',
      '-NonInteractive',
      '-ExecutionPolicy',
      'Bypass',
      '-File',
      win32.resolve(networkFolder, script),
    ],
  };
}

export function formatJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

export function endpointPolicy(type: string, settings: object): object {
  return { name: 'EndpointPolicy', value: { type, settings } };
}

export function ipv4Of(cidrs: readonly string[]): string | undefined {
  return cidrs.find((cidr) => !cidr.includes(':'));
}
