import { coreError, type CoreErrorCode } from '../error-catalog.js';
import { isWinnodeError, messageOf, systemCodeOf, type WinnodeError } from '../errors.js';
import { printable } from '../redact.js';
import { displayUrl } from './url.js';

export interface Route {
  url: URL;
  proxy: URL | undefined;
}

/** A failure on the way to the proxy, as opposed to beyond it. */
export class ProxyUnreachable extends Error {}

export class ProxyRefusal extends Error {
  /** A SOCKS proxy's refusal gets the HTTP status that means the same. */
  constructor(
    readonly status: number,
    answer = String(status),
  ) {
    super(`the proxy answered ${answer}`);
  }
}

const meanings: readonly (readonly [RegExp, CoreErrorCode, string?])[] = [
  [/^(ENOTFOUND|ENODATA|EAI_.*)$/, 'HTTP_DNS_FAILED', 'its name does not resolve'],
  [/^ECONNREFUSED$/, 'HTTP_REFUSED', 'the connection was refused'],
  [/^UND_ERR_BODY_TIMEOUT$/, 'HTTP_TIMEOUT', 'the answer stalled'],
  [/^(ETIMEDOUT|TIMEOUT)$/, 'HTTP_TIMEOUT'],
  [/^E(HOST|NET)UNREACH$/, 'HTTP_CONNECTION_FAILED', 'there is no route to it'],
  [
    /^(ECONNRESET|EPIPE|UND_ERR_SOCKET|UND_ERR_RES_CONTENT_LENGTH_MISMATCH)$/,
    'HTTP_CONNECTION_FAILED',
    'the connection was cut',
  ],
  [/^ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG)$/, 'TLS_FAILED', 'that port does not speak TLS'],
  [/^(ERR_SSL_|EPROTO$)/, 'TLS_FAILED'],
  [/CERT|^UNABLE_TO_|^INVALID_(CA|PURPOSE)$|^PATH_LENGTH_EXCEEDED$/, 'TLS_UNTRUSTED'],
  [/^UND_ERR_INVALID_ARG$/, 'BAD_INPUT'],
];

/** URL's own origin is "null" for socks5://. */
const originOf = ({ protocol, host }: URL): string => `${protocol}//${host}`;

export function describeRoute(proxy: URL | undefined): string {
  return proxy ? `through the proxy ${originOf(proxy)}` : 'directly';
}

export function isPassingStatus(status: number): boolean {
  return status === 429 || (status >= 500 && status !== 501 && status !== 505);
}

/** True for a failure of a request that another try may get past. */
export function isPassingFailure(error: unknown): boolean {
  return isWinnodeError(error) && error.retryable && /^(?:HTTP|PROXY)_/.test(error.code);
}

/** Turns whatever a socket or undici threw into an error that says which leg failed, and how. */
export function explainFailure(failure: unknown, { url, proxy }: Route): WinnodeError {
  if (isWinnodeError(failure) && failure.code !== 'TIMEOUT') return failure;
  const details = { url: displayUrl(url), proxy: proxy && originOf(proxy) };
  const cannotReach = `Cannot reach ${details.url} ${describeRoute(proxy)}`;
  if (failure instanceof ProxyRefusal) {
    const { status } = failure;
    return coreError('PROXY_REFUSED', `${cannotReach}: ${failure.message}.`, {
      retryable: isPassingStatus(status),
      details: { ...details, status },
      hint: hintForRefusal(status, url),
    });
  }

  const atProxy = failure instanceof ProxyUnreachable;
  const cause = atProxy ? failure.cause : failure;
  const reason = systemCodeOf(cause) ?? '';
  const [, code = 'HTTP_CONNECTION_FAILED', meaning] = meanings.find(([codes]) => codes.test(reason)) ?? [];
  // OpenSSL's own message is a line of its internals.
  const words = meaning ?? (cause as { reason?: string }).reason ?? messageOf(cause);
  const what = code === 'TLS_UNTRUSTED' ? `its certificate is not trusted (${words})` : words;
  const subject = atProxy
    ? `Cannot reach the proxy ${details.proxy} on the way to ${details.url}`
    : cannotReach;
  return coreError(code, `${subject}: ${printable(what).trim().replace(/\.$/, '')}.`, {
    cause,
    retryable: reason === 'EAI_AGAIN' || undefined,
    details: { ...details, reason },
    hint: atProxy ? `Check the proxy's address, or add ${url.hostname} to NO_PROXY.` : hintForReason(reason),
  });
}

function hintForRefusal(status: number, url: URL): string {
  if (status === 407 || status === 401) {
    return 'The proxy wants other credentials. Write them as http://USER:PASSWORD@HOST:PORT, percent-encoded.';
  }
  const trouble = isPassingStatus(status)
    ? 'could not reach the server'
    : `does not allow port or host ${url.host}`;
  return `The proxy ${trouble}. Ask its owner, or add ${url.hostname} to NO_PROXY to go directly.`;
}

function hintForReason(reason: string): string | undefined {
  if (reason === 'ERR_TLS_CERT_ALTNAME_INVALID') return 'Use one of the names that the certificate lists.';
  if (/^CERT_(HAS_EXPIRED|NOT_YET_VALID)$/.test(reason)) {
    return "Check this machine's clock. If it is right, the server needs a new certificate.";
  }
  return undefined;
}
