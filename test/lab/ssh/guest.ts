// What the SSH front needs from the operating system behind it.
import type { Readable } from 'node:stream';

export interface Stdio {
  readonly stdin?: Readable;
  stdout(bytes: Buffer): void;
  stderr(bytes: Buffer): void;
}

export type OpenMode = 'CreateNew' | 'Create' | 'Open' | 'OpenOrCreate' | 'Truncate' | 'Append';

export interface GuestFile {
  /** The real file, which exists by now. */
  readonly localPath: string;
  /** Throws when the disk has no room for the file to grow by this much. */
  claim(bytes: number): void;
  close(): void;
}

/** Takes absolute Windows paths. A refusal is a WindowsError. */
export interface GuestFiles {
  localPath(path: string): string;
  open(path: string, mode: OpenMode, access: { read: boolean; write: boolean }): GuestFile;
  list(path: string): string[];
  createFolder(path: string): void;
  deleteFolder(path: string): void;
  deleteFile(path: string): void;
  move(from: string, to: string, how: 'link-and-delete' | 'replace'): void;
}

export interface Guest {
  readonly computerName: string;
  /** The login user's profile, as a Windows path. */
  readonly home: string;
  readonly files: GuestFiles;
  /** Whether its firewall lets a new connection through. */
  admitsSsh(): boolean;
  /** Of the login user's authorized keys files. */
  authorizedLines(): string[];
  /** Runs a command through the login shell and gives its 32-bit exit code. */
  exec(command: string, stdio: Stdio): Promise<number>;
}

export interface Operation {
  readonly kind: 'exec' | 'upload';
  /** Before: not begun, and it never will if the hook cuts the connection. After: done, but not yet answered. */
  readonly phase: 'before' | 'after';
  /** The command, or the file's Windows path. */
  readonly detail: string;
}

export type Interceptor = (operation: Operation) => Promise<void> | void;
