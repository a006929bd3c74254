import type { PluginTerminal } from '@winnode/cluster';
import type { ConnectOptions } from '@winnode/connect';
import type { ChangeOptions, NetworkOptions, TextSource } from '@winnode/core';
import type { IgnitionSource } from '@winnode/ignition';
import type { NetworkSetupOptions } from '@winnode/network';
import type { DrainOptions } from '@winnode/node';
import type { NodeSettings } from '@winnode/render';

/** What a host or a group may set in place of the shared options and settings. */
export interface HostSettings
  extends
    Omit<NodeSettings, 'nodeName' | 'nodeIp'>,
    Pick<
      NodeOptions,
      | 'payload'
      | 'kubernetesVersion'
      | 'mirror'
      | 'downloadOnHost'
      | 'nodeApiServer'
      | 'authorizedKeys'
      | 'skip'
    >,
    Pick<DisruptionOptions, 'verifyImage'> {
  ssh?: ConnectOptions;
}

/** One machine, and what differs for it. */
export interface HostEntry extends HostSettings, Pick<NodeSettings, 'nodeName' | 'nodeIp'> {
  /** `[user@]host[:port]`, or an alias from the SSH config. */
  target: string;
  /** One of the options' `groups`, whose settings it gets. */
  group?: string;
  /** An inventory's own name for it, by which a command can pick it. */
  alias?: string;
  /** Its Node's name, as `resolveHosts` found it. Unlike `nodeName`, it only picks the host. */
  registeredAs?: string;
  /** The inventory's groups that it is in, with those above them. It gets the settings of each that the options define. */
  groups?: string[];
  /** Renames the computer, in the same reboot as the Containers feature. */
  hostname?: string;
  /** Names and IPs that the host cannot see but its serving certificate may hold, such as a cloud's public IP. */
  addresses?: string[];
}

/** The three values of a `kubeadm join` line. If `token` holds the whole line, the other two may be empty. */
export interface JoinValues {
  server: string;
  token: TextSource;
  caHashes: string[];
}

/** What every command on hosts takes. */
export interface FleetOptions extends ChangeOptions, NetworkOptions {
  hosts: readonly (string | HostEntry)[];
  /** Settings by a group's name. A host's own beat them, and they beat the shared ones. */
  groups?: Readonly<Record<string, HostSettings>>;
  ssh?: ConnectOptions;
  /** With neither this nor `join`, KUBECONFIG and ~/.kube/config apply. */
  kubeconfig?: TextSource;
  context?: string;
  join?: JoinValues;
  /** For the kubeconfig's credential plugin. */
  terminal?: PluginTerminal;
  /** How many hosts are worked on at once. The default is 10. */
  parallel?: number;
  /** For each host. Waiting for its turn does not count. */
  timeoutMs?: number;
}

/** What decides the files and services that a node should have. */
export interface NodeOptions extends FleetOptions {
  /** The payload folder. */
  payload?: string;
  /** With no `payload`: what to fetch, and from where. The default version is the cluster's own. */
  kubernetesVersion?: string;
  mirror?: string;
  /** Each host downloads the programs itself, from their makers or `mirror`. One that cannot is sent them. */
  downloadOnHost?: boolean;
  settings?: NodeSettings;
  /** The API server's URL as nodes reach it, where the cluster's own answer is wrong. */
  nodeApiServer?: string;
  ignition?: IgnitionSource;
  ignitionCa?: TextSource;
  /** Files of public keys that may log in. A key that winnode placed and that is not among them is removed. */
  authorizedKeys?: readonly TextSource[];
  /** Preflight checks and optional steps to leave out. */
  skip?: readonly string[];
  /** Lets a rebuilt machine take over its old Node's name. */
  replace?: boolean;
  /** For downloads and compressed copies. The default is the user's cache folder. */
  cacheDir?: string;
}

/** For commands that may take a node out of service. */
export interface DisruptionOptions {
  /** DaemonSets' pods are always left in place. */
  drain?: Omit<DrainOptions, keyof ChangeOptions | 'reason'>;
  /** How many nodes may be out of service at once. The default is 1. */
  maxUnavailable?: number;
  /** How long a node has to become Ready. The default is 5 minutes. */
  readyTimeoutMs?: number;
  /** How long a reboot may take. The default is 15 minutes, and 90 for maintenance. */
  rebootTimeoutMs?: number;
  /** Succeed only once a pod has run on the node. */
  verify?: boolean;
  verifyImage?: string;
  /**
   * Runs around the change of each host, and for a node that goes out of service within its slot, rollback included.
   * Throw before calling `work` to leave the host as it is.
   */
  guard?: (work: () => Promise<void>, host: { target: string; outOfService: boolean }) => Promise<void>;
}

export interface BootstrapOptions extends NodeOptions, DisruptionOptions {
  /** Lets the payload take a node back to an earlier version of Kubernetes or containerd. */
  allowDowngrade?: boolean;
  /** First makes the cluster's pod network ready for Windows, which may disturb Linux pods. */
  setupNetwork?: boolean;
  /** Gets those changes before they are made. Throw to change nothing. */
  confirmNetwork?: NetworkSetupOptions['confirm'];
}

export type UpgradeOptions = Omit<NodeOptions, 'replace'> & DisruptionOptions;
export type PreflightOptions = Omit<NodeOptions, 'dryRun'>;
export type StatusOptions = Omit<NodeOptions, 'dryRun' | 'replace' | 'skip'> & {
  /** Says that `hosts` are all the hosts there are, so that other Windows Nodes are named in `unaccountedNodes`. */
  findUnaccounted?: boolean;
};

export interface MaintainOptions extends FleetOptions, DisruptionOptions {
  /** PowerShell to run as SYSTEM between the drain and the reboot. */
  run?: TextSource;
  /** Ends the script at its first error, and fails the node. Otherwise errors are counted, with a warning. */
  stopOnError?: boolean;
  /** Gets each line of the script's output as it comes, with secrets masked. */
  onOutput?: (output: { host: string; line: string }) => void;
  /** Leaves alone each host that owes no reboot, unless an earlier maintenance of it is unfinished. */
  ifPending?: boolean;
  /** A local folder in which to note the hosts that are not finished yet. */
  progressDir?: string;
  /** Acts only on the hosts that an earlier run with the same `progressDir` did not finish. */
  resume?: boolean;
}

export interface ResetOptions
  extends FleetOptions, Pick<DisruptionOptions, 'drain' | 'maxUnavailable' | 'guard'> {
  /** Do whatever can be done when the cluster or the host is gone, or a drain fails. */
  force?: boolean;
}

export interface GatherOptions extends Omit<StatusOptions, 'findUnaccounted'> {
  /** The .tar.gz file to write. */
  output: string;
}

/** Those of every verb together. */
export type RunOptions = BootstrapOptions & MaintainOptions & ResetOptions & StatusOptions;
