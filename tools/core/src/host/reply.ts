import { errorCatalog } from '../error-catalog.js';
import { WinnodeError, type ErrorCatalog } from '../errors.js';

export interface ScriptFailure {
  code: string;
  message: string;
  trace: string;
  /** JSON text. */
  details?: string;
}

export interface Reply {
  result?: unknown;
  error?: ScriptFailure;
  /** The call goes on, and its reply is still to come. */
  update?: unknown;
}

/** 5.1 writes an array that has passed through a pipeline as `{"value": [...], "Count": n}`. */
function unwrapArrays(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || !('Count' in value) || !('value' in value)) return value;
  return Array.isArray(value.value) && Object.keys(value).length === 2 ? value.value : value;
}

export function decodeReply(line: string): Reply {
  return JSON.parse(Buffer.from(line, 'base64').toString('utf8'), unwrapArrays) as Reply;
}

export function errorFromScript(failure: ScriptFailure, ownCatalog: ErrorCatalog | undefined): WinnodeError {
  const catalog: ErrorCatalog = { ...errorCatalog, ...ownCatalog };
  const description = catalog[failure.code];
  const details = JSON.parse(failure.details ?? '{}', unwrapArrays) as Record<string, unknown>;
  return new WinnodeError(
    description ? failure.code : 'SCRIPT_FAILED',
    failure.message.replaceAll('\r\n', '\n').trim(),
    description ?? errorCatalog.SCRIPT_FAILED,
    { details: Object.keys(details).length > 0 ? details : undefined },
  );
}
