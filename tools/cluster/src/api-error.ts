import { printable, type HttpStream, type WinnodeError } from '@winnode/core';
import { clusterError, type ClusterErrorCode } from './errors.js';

export interface ApiResponse {
  status: number;
  /** Undefined if it is not JSON. */
  body: unknown;
  retryAfterMs?: number;
  /** In place of the body, for a request that asked for a stream and got one. */
  stream?: HttpStream;
}

interface Status {
  message?: unknown;
  details?: { causes?: { reason?: string; message?: string }[] };
}

const maxQuoted = 400;
const codeByStatus: Readonly<Record<number, ClusterErrorCode>> = {
  403: 'API_FORBIDDEN',
  404: 'API_NOT_FOUND',
  409: 'API_CONFLICT',
};

/** An eviction that a disruption budget holds back is a 429 too, and says which budget. */
export function budgetRefusalOf({ body }: ApiResponse): string | undefined {
  const causes = (body as Status | undefined)?.details?.causes;
  return Array.isArray(causes)
    ? causes.find(({ reason }) => reason === 'DisruptionBudget')?.message
    : undefined;
}

export function serverWords({ status, body }: ApiResponse): string {
  const message = (body as Status | undefined)?.message;
  if (typeof message !== 'string') return `status ${status}`;
  const line = printable(message).replace(/\s+/g, ' ').trim().replace(/\.$/, '');
  return line.length > maxQuoted ? `${line.slice(0, maxQuoted)} (and more)` : line;
}

/** A 403's own words name the user, verb, resource and namespace, which is the missing right. */
export function apiError(server: string, request: string, response: ApiResponse): WinnodeError {
  const { status } = response;
  const cause = (response.body as Status | undefined)?.details?.causes?.[0]?.reason;
  const details = { status, cause, budget: budgetRefusalOf(response) };
  if (status === 401) {
    return clusterError('API_UNAUTHORIZED', `The API server ${server} refused the credential.`, { details });
  }
  const message =
    response.body === undefined
      ? `${server} answered ${request} with status ${status} and no JSON, so it may not be an API server.`
      : `The API server refused ${request}: ${serverWords(response)}.`;
  return clusterError(codeByStatus[status] ?? 'API_FAILED', message, { details });
}
