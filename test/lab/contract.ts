// The seam between a lab host and the stand-in programs that it runs.

/** What a running program can see of its machine. Paths are Windows paths. */
export interface MachineView {
  /** The active DNS host name, as of the last boot. */
  readonly hostName: string;
  /** The registry's MachineGuid. */
  readonly machineId: string;
  /** Win32_ComputerSystemProduct.UUID, which a kubelet reports as its systemUUID. */
  readonly systemUuid: string;
  /** The host's own 192.0.2.x address. Reported, never dialled. */
  readonly address: string;
  /** 17763, 20348 or 26100. */
  readonly build: number;
  /** Counts boots, as the registry's PrefetchParameters\BootId does. */
  readonly bootId: number;
  /** Lost at every boot: named pipes and whatever else programs share while they run. */
  readonly volatile: Map<string, unknown>;
  /** Kept across boots: HNS networks, imported images. */
  readonly persistent: Map<string, unknown>;
  /** Wine has no symbolic links, and cannot see one of Linux's once its target is gone. */
  readonly lacksLinks?: boolean;
  hasFault(name: string): boolean;
  /** True only once the feature is installed and its reboot is over. */
  hasFeature(name: string): boolean;
  /** The real path behind a Windows path, matched without regard to case. It need not exist. */
  localPath(windowsPath: string): string;
  /** Keeps a file open as Go does: others may read and write it, but neither rename nor delete it. */
  holdOpen?(windowsPath: string, until: AbortSignal): void;
  /** Cuts every SSH connection, as rebuilding the network adapter does. */
  dropConnections(): void;
}

export interface ProgramProcess {
  readonly machine: MachineView;
  readonly exe: string;
  /** The command line after the exe, split by Windows' rules. */
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** The version that the exe file carries. */
  readonly version: string;
  /** Aborted by a service stop, a kill or a reboot. */
  readonly signal: AbortSignal;
  /** The service manager discards both streams; a parent program or a shell captures them. */
  stdout(text: string): void;
  stderr(text: string): void;
  /** Speaks the service protocol. A service that never calls it fails to start with 1053. */
  reportRunning(): void;
  /** After a stop, its service is Stopped and its process stays until it is killed. */
  outliveStop?(): void;
  /** Runs another exe of this drive as a child that may speak the protocol, and gives its exit code. */
  spawn(exe: string, args: readonly string[], onOutput: (text: string) => void): Promise<number>;
}

/** Resolves with the exit code. */
export type StandInProgram = (process: ProgramProcess) => Promise<number>;

/** Reads an exe file's bytes. Undefined means that it is not a valid program (Windows error 193). */
export type ProgramLoader = (bytes: Buffer) => { program: StandInProgram; version: string } | undefined;

export interface FaultDescription {
  readonly name: string;
  readonly summary: string;
}
