import { coreError } from '../error-catalog.js';

/** For messages. It leaves out credentials and the query, where signed addresses keep theirs. */
export function displayUrl(url: URL): string {
  return `${url.origin}${url.pathname === '/' ? '' : url.pathname}`;
}

/** `what` starts a sentence: `The mirror`. The text is never quoted, as it may hold a password. */
export function parseHttpUrl(text: string | URL, what: string): URL {
  const url = URL.parse(String(text).trim());
  if (url?.protocol === 'https:' || url?.protocol === 'http:') return url;
  throw coreError('BAD_INPUT', `${what} is not an http:// or https:// address.`, {
    hint: 'Write it as https://HOST:PORT. Percent-encode any of / # ? @ in a password.',
  });
}

/** The host as sockets want it: an IPv6 address without its brackets. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[(.*)\]$/, '$1');
}

export function isSocks({ protocol }: URL): boolean {
  return protocol === 'socks5:' || protocol === 'socks5h:';
}

export function portOf(url: URL): number {
  if (isSocks(url)) return Number(url.port || 1080);
  return Number(url.port || (url.protocol === 'https:' ? 443 : 80));
}

/** The value of an Authorization header for the credentials in an address, if it has any. */
export function basicAuthorizationOf({ username, password }: URL): string | undefined {
  if (username === '' && password === '') return undefined;
  // Unlike decodeURIComponent, this lets a bare % in a password stand for itself.
  const bytes = `${username}:${password}`.replace(/%([\da-f]{2})/gi, (_, hex: string) =>
    String.fromCharCode(parseInt(hex, 16)),
  );
  return `Basic ${Buffer.from(bytes, 'latin1').toString('base64')}`;
}
