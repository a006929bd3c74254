import { createSecureContext } from 'node:tls';

/** What a kubeconfig's user logs in with. */
export interface Credential {
  /** The header's value. */
  authorization?: string;
  cert?: string;
  key?: string;
  /** In milliseconds since 1970. */
  expiresAt?: number;
}

/** For a credential that can change, as a plugin's or a token file's does. */
export interface CredentialSource {
  fetch(signal: AbortSignal): Promise<Credential>;
  /** A sentence for a caller whose time runs out during `fetch`. */
  readonly waitingFor?: string;
}

export function isToken(text: string): boolean {
  return /^[!-~]+$/.test(text);
}

export function isKeyPair(cert: string | undefined, key: string | undefined): boolean {
  try {
    return Boolean(cert && key && createSecureContext({ cert, key }));
  } catch {
    return false;
  }
}
