import {
  formatDuration,
  isPassingFailure,
  isWinnodeError,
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

const longestPauseMs = 2000;
const longestRetryAfterMs = 10_000;

export function isPassingResponse(response: ApiResponse): boolean {
  if (response.status === 429) return budgetRefusalOf(response) === undefined;
  // A 500 is also the answer for a pod under two budgets, which no wait mends.
  return response.status >= 500 && !serverWords(response).includes('PodDisruptionBudget');
}

function finalFailure(error: unknown): unknown {
  if (!isWinnodeError(error)) return error;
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

  try {
    for (let tries = 0; ; tries++) {
      let limitMs = outageMs;
      let pauseMs = Math.min(100 * 2 ** tries, longestPauseMs);
      try {
        const response = await attempt();
        if (!isPassingResponse(response)) return response;
        problem = `${server} answered: ${serverWords(response)}.`;
        pauseMs = Math.max(pauseMs, Math.min(response.retryAfterMs ?? 0, longestRetryAfterMs));
      } catch (error) {
        if (!isWinnodeError(error) || !isPassingFailure(error)) throw finalFailure(error);
        problem = error.message;
        // A cut connection shows that something listens there, such as a load balancer with no backend.
        if (error.code !== 'HTTP_CONNECTION_FAILED') limitMs = Math.min(limitMs, firstContactMs ?? Infinity);
      }
      if (performance.now() - startedAt + pauseMs > limitMs) throw gaveUp();
      if (tries === 2) logger?.info(`${problem} Trying again for up to ${formatDuration(limitMs)}.`);
      await sleep(pauseMs * (1 + Math.random() / 4), signal);
    }
  } catch (error) {
    throw problem !== undefined && isWinnodeError(error, 'TIMEOUT') ? gaveUp() : error;
  }
}
