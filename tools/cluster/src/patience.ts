import {
  formatDuration,
  isPassingFailure,
  isWinnodeError,
  retry,
  sleep,
  type Logger,
  type WinnodeError,
} from '@winnode/core';
import { clusterError } from './errors.js';
import { budgetRefusalOf, serverWords, type ApiResponse } from './api-error.js';

export interface Patience {
  server: string;
  outageMs: number;
  /** The shorter limit for failures that a wrong address causes, until the server has answered once. */
  firstContactMs: number | undefined;
  signal: AbortSignal | undefined;
  logger: Logger | undefined;
}

const backoff = { minTimeout: 100, maxTimeout: 2000 };
const longestRetryAfterMs = 10_000;

export function isPassingResponse(response: ApiResponse): boolean {
  if (response.status === 429) return budgetRefusalOf(response) === undefined;
  // A 500 is also the answer for a pod under two budgets, which no wait mends.
  return response.status >= 500 && !serverWords(response).includes('PodDisruptionBudget');
}

function finalFailure(error: WinnodeError): WinnodeError {
  if (error.code === 'TLS_UNTRUSTED') return clusterError('API_UNTRUSTED', error.message, { cause: error });
  return ['TLS_FAILED', 'HTTP_DNS_FAILED'].includes(error.code)
    ? clusterError('API_UNREACHABLE', error.message, { cause: error, retryable: false })
    : error;
}

/** Repeats `attempt` while the server is down, restarting or throttling. */
export async function rideOutOutage(
  attempt: () => Promise<ApiResponse>,
  { server, outageMs, firstContactMs, signal, logger }: Patience,
): Promise<ApiResponse> {
  const startedAt = performance.now();
  let problem: string | undefined;
  const gaveUp = (): WinnodeError =>
    clusterError(
      'API_UNREACHABLE',
      `Gave up on the API server after ${formatDuration(performance.now() - startedAt)}. ${problem}`,
    );

  let refusal: ApiResponse | undefined;
  const once = async (): Promise<ApiResponse> => {
    refusal = undefined;
    const response = await attempt();
    if (!isPassingResponse(response)) return response;
    refusal = response;
    throw clusterError('API_UNREACHABLE', `${server} answered: ${serverWords(response)}.`);
  };
  const shouldRetry = async (error: WinnodeError, tries: number): Promise<boolean> => {
    if (!refusal && !isPassingFailure(error)) throw finalFailure(error);
    problem = error.message;
    // A cut connection shows that something listens there, such as a load balancer with no backend.
    const isThere = refusal !== undefined || error.code === 'HTTP_CONNECTION_FAILED';
    const limitMs = isThere ? outageMs : Math.min(outageMs, firstContactMs ?? Infinity);
    const backoffMs = Math.min(backoff.minTimeout * 2 ** (tries - 1), backoff.maxTimeout);
    const pauseMs = Math.max(backoffMs, Math.min(refusal?.retryAfterMs ?? 0, longestRetryAfterMs));
    if (performance.now() - startedAt + pauseMs > limitMs) throw gaveUp();
    if (tries === 3) logger?.info(`${problem} Trying again for up to ${formatDuration(limitMs)}.`);
    // p-retry knows no Retry-After, and at its cap it has no jitter, which would keep many hosts in step.
    await sleep(pauseMs * (1 + Math.random() / 4) - backoffMs, signal);
    return true;
  };
  return retry(once, { ...backoff, shouldRetry, signal }).catch((error: unknown) => {
    throw problem !== undefined && isWinnodeError(error, 'TIMEOUT') ? gaveUp() : error;
  });
}
