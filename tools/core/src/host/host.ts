import type { ErrorCatalog } from '../errors.js';
import type { OperationOptions } from '../operation.js';

export interface Cancellable {
  signal?: AbortSignal;
}

export interface RemoteEntry {
  name: string;
  size: number;
  isFolder: boolean;
}

/**
 * SFTP. A path is a full Windows path, or relative to the login user's profile.
 * A refusal is REMOTE_FILE_FAILED, and a drop is CONNECTION_LOST.
 */
export interface HostFiles {
  /** Pipelined, and not atomic. With `exclusive` it fails if the file exists. */
  write(path: string, content: Uint8Array, options?: Cancellable & { exclusive?: boolean }): Promise<void>;
  /** Undefined if it is missing. Past `maxBytes` it is OUTPUT_TOO_LARGE. */
  read(path: string, options: Cancellable & { maxBytes: number }): Promise<Buffer | undefined>;
  /** Fewer bytes where the file ends sooner, and undefined if it is missing. Only downloads need it. */
  readRange?(
    path: string,
    options: Cancellable & { start: number; length: number },
  ): Promise<Buffer | undefined>;
  /** Undefined if it is missing. */
  list(path: string, options?: Cancellable): Promise<RemoteEntry[] | undefined>;
  /** Makes one level. An existing folder is no error. */
  makeFolder(path: string, options?: Cancellable): Promise<void>;
  /** A missing file is no error. */
  remove(path: string, options?: Cancellable): Promise<void>;
  /** The folder must be empty. A missing one is no error. */
  removeFolder(path: string, options?: Cancellable): Promise<void>;
  /** Fails if `to` exists. */
  rename(from: string, to: string, options?: Cancellable): Promise<void>;
}

export interface OutputHandlers extends Cancellable {
  onStdout?: (chunk: Buffer) => void;
  onStderr?: (chunk: Buffer) => void;
  /** Asked after each chunk. Until its promise settles no more output is taken, so the command has to wait. */
  backlog?: () => Promise<unknown> | undefined;
}

/**
 * A link to one machine. When it drops, every operation under way rejects with CONNECTION_LOST,
 * and the next one logs in again first.
 */
export interface Connection {
  /** The target as the user wrote it. */
  readonly name: string;
  readonly connected: boolean;
  readonly files: HostFiles;
  /** Logs in again if the link is down, trying for this long. With `force` it drops a live link first. */
  reconnect(options?: Cancellable & { timeoutMs?: number; force?: boolean }): Promise<void>;
  close(): Promise<void>;
}

export interface Transport extends Connection {
  /** Gives a line to the login shell, with no pty and stdin closed, and resolves with its exit status. */
  run(commandLine: string, handlers: OutputHandlers): Promise<number>;
}

/** One call of a PowerShell function on a host. */
export interface HostCall extends Cancellable {
  /** The text of the .ps1 files that define the function and what it uses. */
  scripts: readonly string[];
  function: string;
  /** Its named parameters. They travel as JSON, whose keys 5.1 compares without case: send maps as lists. */
  args?: Readonly<Record<string, unknown>>;
  /** A call that changes the host names a lock. Calls with the same lock never overlap, even across runs. */
  lock?: string;
  /** Whether it needs an administrator. The default is true with a lock. */
  administrator?: boolean;
  /** Keeps `args` off the command line. */
  secret?: boolean;
  /** Gives a slow call an exec of its own, so that it holds up no other. */
  alone?: boolean;
  /** The default is two minutes. A call may wait as long again for its lock. */
  timeoutMs?: number;
  /** The codes that the script may raise with New-Failure. */
  errors?: ErrorCatalog;
  /** Gets each value that the function gives to Send-Update while it runs. */
  onUpdate?: (update: unknown) => void;
}

export interface ExecOptions extends OutputHandlers {
  /** Ends the script at its first error, or after a top-level statement whose native program failed. */
  stopOnError?: boolean;
  timeoutMs?: number;
}

export interface LeaseOptions extends OperationOptions {
  /** How long to wait for another run. The default is 15 minutes. */
  leaseWaitMs?: number;
}

export interface Host extends Connection {
  /**
   * Calls made in one turn of the event loop share one exec and run in order; one that fails does not stop
   * the rest. CONNECTION_LOST and NO_REPLY mean that the outcome is unknown: see `resumeAfterDrop`.
   */
  call<Result>(call: HostCall): Promise<Result>;
  /** Runs a user's PowerShell once, streams its output, and resolves with its 32-bit exit code. */
  exec(script: string, options?: ExecOptions): Promise<number>;
  /** Keeps other runs off the host during `work`. It nests. `waited` means that another run came first. */
  withLease<Result>(options: LeaseOptions, work: (waited: boolean) => Promise<Result>): Promise<Result>;
  /** Removes the lease of a run that died on this machine, for a run that has no need to take it. It never fails. */
  clearDeadLease(options?: Cancellable): Promise<void>;
}

/** In the login user's profile. It is all that a dry run writes. */
export const workFolder = '.winnode';
/** Holds the lease and the lock files, which all users of the host must share. */
export const lockFolder = 'C:\\ProgramData\\winnode';
