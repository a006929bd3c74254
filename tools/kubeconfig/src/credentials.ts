import { coreError, parseHttpUrl, type TextSource } from '@winnode/core';
import { readCa } from './certificates.js';
import { readToken } from './join-line.js';

export interface ApiServer {
  server: string;
  /** PEM. */
  ca: string;
  /** The name in the server's certificate, where it is not the address's. */
  serverName?: string;
}

export type TokenCredentials = ApiServer & { token: string };

/** `cert` and `key` are PEM. */
export type CertificateCredentials = ApiServer & { clientCertificate: { cert: string; key: string } };

/** All that a kubeconfig says. */
export type Credentials = TokenCredentials | CertificateCredentials;

/** Takes a URL, or the `host:port` of a `kubeadm join` line. */
export function normalizeServer(text: string, what = 'The API server'): string {
  const url = parseHttpUrl(text.includes('://') ? text : `https://${text.trim()}`, what);
  if (url.protocol !== 'https:' || url.username || url.password || url.search || url.hash) {
    throw coreError('BAD_INPUT', `${what} must be an https:// address with no user or query.`, {
      hint: 'Write it as https://HOST:6443.',
    });
  }
  return url.href.replace(/\/+$/, '');
}

export async function credentialsFromToken(given: {
  server: string;
  ca: TextSource;
  token: TextSource;
}): Promise<TokenCredentials> {
  return {
    server: normalizeServer(given.server),
    ca: await readCa(given.ca),
    token: await readToken(given.token),
  };
}
