// The data that passes between tools, which do not import one another.

/** What `connect` reads from a host. */
export interface HostFacts {
  /** The active DNS host name, in full length and in Windows' own letter case. */
  hostName: string;
  /** The primary DNS suffix, or an empty string. */
  dnsSuffix: string;
  /** The registry's MachineGuid. Clones of an image that was not generalised share it. */
  machineId: string;
  /** The firmware's UUID, which a kubelet reports as systemUUID. */
  systemUuid: string;
  os: { name: string; version: string; build: number; revision: number };
  architecture: string;
  powerShellVersion: string;
  user: string;
  administrator: boolean;
  /** Every unicast address but loopback and link-local ones. */
  addresses: string[];
  /** The IPv4 address of the interface that carries the default route. */
  primaryAddress?: string;
  processors: number;
  memoryBytes: number;
  /** Free room on the system drive. */
  freeBytes: number;
  /** The host's clock minus ours, give or take the time that the reply took. */
  clockSkewMs: number;
  /** The name that its cloud's controller knows it by. It is there only if the metadata service was asked. */
  cloudName?: string;
}

/** The clouds whose controllers find a VM by its Node's name. */
export type Cloud = 'aws' | 'gcp' | 'azure' | 'vsphere';

/** A file that should be on a host. */
export interface FileSpec {
  /** The full Windows path. */
  path: string;
  /** A local file, with its SHA256 where that is known already, or content in memory. */
  source: { path: string; sha256?: string } | { content: string | Uint8Array };
  /** Never shown in a diff, cached on the local disk or gathered. */
  secret?: boolean;
}

/** A folder that should be on a host. */
export interface FolderSpec {
  path: string;
  /**
   * `private`: SYSTEM and Administrators only. `protected`: anyone may read, only those two may write.
   * Both take ownership and refuse a junction. `inherited` leaves the ACL to the parent folder.
   * `volumes` is `protected`, but containers may write too, and what it holds is never reset.
   * `store` is `private`, but what it holds is never reset, as image layers have ACLs of their own.
   */
  access: 'private' | 'protected' | 'volumes' | 'store' | 'inherited';
}

/** A Windows service that should be on a host. */
export interface ServiceDefinition {
  name: string;
  exe: string;
  args?: string[];
  description?: string;
  /** The default is `auto`. */
  start?: 'auto' | 'demand';
  dependsOn?: string[];
  env?: Record<string, string>;
  /** Inbound TCP ports to open in the firewall. */
  allowPorts?: number[];
  /** The delay before each restart after a crash; the last one repeats. */
  restartAfterMs?: number[];
  /** Its end is shown when a start fails. */
  logFile?: string;
  /** For a program that reports Running before it answers: text in `logFile` as its start-up begins, and as it ends. */
  startUpLog?: { begins: string; ends: string };
  /** Files that it reads as it starts, beside `exe`. It must restart when one of them changes. */
  reads?: string[];
}
