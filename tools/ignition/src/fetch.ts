import {
  coreError,
  displayUrl,
  errorCatalog as coreCatalog,
  isPassingStatus,
  isWinnodeError,
  withHttpClient,
  type CoreErrorCode,
  type HttpClient,
  type HttpClientOptions,
  type HttpRequest,
  type HttpResponse,
} from '@winnode/core';
import { ignitionError } from './errors.js';
import { limits } from './limits.js';

// 3.2 suits old and new clusters. A newer one fails it if its config cannot be converted down that far.
const specVersions = ['3.2.0', '3.5.0', '3.1.0', '2.2.0'];
const refusals = new Set([400, 406]);
const defaultRetryForMs = 20_000;
const blockedPortHint =
  "OpenShift blocks the Machine Config Server's ports from pods and from nodes. Run winnode where the API's internal " +
  'address can be reached, or leave out --ignition so that it reads the same material from the API.';

export interface FetchOptions {
  http: HttpClientOptions;
  specVersion?: string;
  retryForMs?: number;
  signal?: AbortSignal;
}

interface Answer {
  version: string;
  response: HttpResponse;
}

type Headers = Record<string, string>;

async function get(
  client: HttpClient,
  url: URL,
  wanted: string,
  request: HttpRequest,
): Promise<HttpResponse> {
  try {
    return await client.request(url, { ...request, maxBytes: limits.bytes });
  } catch (cause) {
    if (!isWinnodeError<CoreErrorCode>(cause) || cause.code === 'CANCELLED' || !(cause.code in coreCatalog))
      throw cause;
    const where = cause.code === 'TIMEOUT' ? ` from ${displayUrl(url)} ${client.describeRoute(url)}` : '';
    const mayBeBlocked =
      /^HTTP_(REFUSED|TIMEOUT|CONNECTION)|^TIMEOUT/.test(cause.code) && isConfigServer(url);
    const untrustedHint = cause.code === 'TLS_UNTRUSTED' && cause.hint === coreCatalog.TLS_UNTRUSTED.fix;
    let { hint } = cause;
    if (mayBeBlocked) hint = `${hint} ${blockedPortHint}`;
    if (untrustedHint)
      hint = `Give the cluster's root CA with --ca, or the pointer config, which holds it. ${hint}`;
    throw coreError(cause.code, `${cause.message} winnode was asking for ${wanted}${where}.`, {
      cause,
      hint,
      retryable: cause.retryable,
      details: cause.details,
    });
  }
}

function isConfigServer(url: URL): boolean {
  return url.port === '22623' || url.port === '22624' || url.pathname.startsWith('/config/');
}

function likelyCause(status: number): string | undefined {
  if (refusals.has(status))
    return 'The server offers none of these spec versions. Name one with --spec-version.';
  if (status === 401 || status === 403) return `The server or a proxy denies access. ${blockedPortHint}`;
  if (status === 500) {
    return 'A Machine Config Server answers 500 for a pool that does not exist. Check that the address ends in /config/worker, then its log.';
  }
  return isPassingStatus(status) ? 'The server is busy or still starting. Run the command again.' : undefined;
}

/** Asks for one spec version after another, since a server does not try the later entries of one Accept. */
export function fetchConfig(url: URL, headers: Headers, options: FetchOptions): Promise<Buffer> {
  const { specVersion, signal, retryForMs = defaultRetryForMs } = options;
  const giveUpAt = Date.now() + retryForMs;
  return withHttpClient(options.http, async (client) => {
    const answers: Answer[] = [];
    const ask = async (
      version: string,
      retriesStatus: (status: number) => boolean,
    ): Promise<HttpResponse> => {
      const response = await get(client, url, `Ignition spec ${version}`, {
        headers: { accept: `application/vnd.coreos.ignition+json;version=${version}, */*;q=0.1`, ...headers },
        retryForMs: giveUpAt - Date.now(),
        retriesStatus,
        signal,
      });
      answers.push({ version, response });
      return response;
    };

    for (const version of new Set([specVersion ?? [], specVersions].flat())) {
      // A 500 may be this version's failed conversion, so the others get their turn before any waiting.
      const { status, body } = await ask(version, (code) => code !== 500 && isPassingStatus(code));
      if (status === 200) return body;
      if (status !== 500 && !refusals.has(status)) throw refusedConfig(client, url, answers);
    }
    // No server can convert down to 3.0, so waiting for that one would be in vain.
    const failing = answers.find(
      ({ version, response }) => response.status === 500 && !version.startsWith('3.0.'),
    );
    const last = failing && (await ask(failing.version, isPassingStatus));
    if (last?.status === 200) return last.body;
    throw refusedConfig(client, url, answers);
  });
}

function refusedConfig(client: HttpClient, url: URL, answers: readonly Answer[]): Error {
  const outcomes = new Set(answers.map(({ version, response }) => `${response.status} for spec ${version}`));
  const status = answers.at(-1)?.response.status ?? 0;
  return ignitionError(
    'IGNITION_FETCH_FAILED',
    `${displayUrl(url)}, asked ${client.describeRoute(url)} for an Ignition config, answered ${[...outcomes].join(', ')}.`,
    {
      hint: likelyCause(status),
      retryable: isPassingStatus(status),
      details: { url: displayUrl(url), status },
    },
  );
}

export function fetchContent(
  url: URL,
  headers: Headers,
  label: string,
  options: FetchOptions,
): Promise<Buffer> {
  const { signal, retryForMs = defaultRetryForMs } = options;
  const wanted = label.replace(/^The /, 'the ');
  return withHttpClient(options.http, async (client) => {
    const { status, body } = await get(client, url, wanted, { headers, retryForMs, signal });
    if (status === 200 || status === 204) return body;
    throw ignitionError(
      'IGNITION_FETCH_FAILED',
      `${displayUrl(url)}, asked ${client.describeRoute(url)} for ${wanted}, answered ${status}.`,
      {
        hint: 'Check the source that the config gives for it.',
        retryable: isPassingStatus(status),
        details: { url: displayUrl(url), status },
      },
    );
  });
}
