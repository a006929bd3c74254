import type { LookupFunction } from 'node:net';
import type { OperationOptions, TextSource } from '@winnode/core';
import type { LoginGate } from './login/gate.js';

/** A path, or the file's content in memory. */
export type FileSource = string | TextSource;

export type HostKeyPolicy = 'strict' | 'accept-new' | 'off';

export interface Timeouts {
  /** How long to try for the first login. The default is 30 seconds. */
  connectTimeoutMs: number;
  /** How long to try for a login after a drop. The default is 10 minutes. */
  reconnectTimeoutMs: number;
  /** How long to retry refused keys, as new machines get theirs late. The default is 30 seconds. */
  loginWaitMs: number;
  /** For one attempt at one hop. The default is 20 seconds. */
  attemptTimeoutMs: number;
  /** A link that answers no keepalive for this long counts as lost. The default is 15 seconds. */
  silenceTimeoutMs: number;
  /** So does one whose SFTP server answers no request for this long. The default is 90 seconds. */
  stallTimeoutMs: number;
}

/** An option beats the SSH config. `signal` covers the first login only. */
export interface ConnectOptions extends OperationOptions, Partial<Timeouts> {
  /** For a target that names no user. */
  user?: string;
  /** For a target that names no port. */
  port?: number;
  /** Private keys. Bastions are offered them too. */
  identity?: FileSource | readonly FileSource[];
  /** The passphrase itself, or a file that holds it. */
  passphrase?: string | TextSource;
  /** The password itself, or a file that holds it. It is never sent to a bastion. */
  password?: string | TextSource;
  /** Asks for a passphrase or password that is needed and was not given. */
  askSecret?: (question: string) => Promise<string>;
  /** The agent's socket, or false for none. The default is SSH_AUTH_SOCK. */
  agent?: string | false;
  /** Replaces OpenSSH's known_hosts files. */
  knownHosts?: FileSource;
  /** The default is `accept-new`. */
  hostKeyPolicy?: HostKeyPolicy;
  /** The target's fingerprint, `SHA256:...`, to trust in place of known_hosts. */
  hostKey?: string;
  /** Gets the target's fingerprint at the first login, to keep for `hostKey`. `connect` waits for it. */
  onHostKey?: (fingerprint: string) => Promise<void> | void;
  /** Bastions as for `ssh -J`, or `none`. */
  jump?: string;
  /** Replaces OpenSSH's config files. `none` reads none. */
  sshConfig?: FileSource;
  /** The folder that holds .ssh. The default is the user's home. */
  homeFolder?: string;
  /** Share one among all hosts that may have a bastion or a password in common. */
  loginGate?: LoginGate;
  /** Share one empty Map among hosts, and each key is read and unlocked only once. */
  keyCache?: Map<string, Promise<unknown>>;
  /** Logs in to the target only with one of these public keys, each in base64, and says when that has worked. */
  keyTrial?: { keys: readonly string[]; onPassed: () => void };
  /** Replaces the system's resolver. */
  lookup?: LookupFunction;
}

export function timeoutsOf(options: Partial<Timeouts>): Timeouts {
  return {
    connectTimeoutMs: options.connectTimeoutMs ?? 30_000,
    reconnectTimeoutMs: options.reconnectTimeoutMs ?? 600_000,
    loginWaitMs: options.loginWaitMs ?? 30_000,
    attemptTimeoutMs: options.attemptTimeoutMs ?? 20_000,
    silenceTimeoutMs: options.silenceTimeoutMs ?? 15_000,
    stallTimeoutMs: options.stallTimeoutMs ?? 90_000,
  };
}
