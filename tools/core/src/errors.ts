import type { KnownErrorCode } from './error-codes.js';
import { redact } from './redact.js';

export type { KnownErrorCode };

/** Editors complete the known codes. Any string fits too, as a later release or your own catalog may add one. */
export type ErrorCode = KnownErrorCode | (string & {});

export const ExitCode = {
  done: 0,
  failed: 1,
  badInput: 2,
  unreachable: 3,
  refused: 4,
  rebootRequired: 5,
  notDone: 6,
  interrupted: 130,
} as const;

/** What one error code means. The troubleshooting page is made from these. */
export interface ErrorDescription {
  readonly exitCode: number;
  /** Whether the same call may succeed later, with nothing mended by a person. The default is false. */
  readonly retryable?: boolean;
  readonly cause: string;
  /** Also the error's hint, where it has no better one. */
  readonly fix: string;
}

export type ErrorCatalog = Readonly<Record<string, ErrorDescription>>;

export interface ErrorContext {
  hint?: string;
  host?: string;
  step?: string;
  cause?: unknown;
  /** For a failure that differs from most of its code, such as a 503 among 404s. */
  retryable?: boolean;
  /** Facts for programs. They appear in JSON output, so they must hold no secret. */
  details?: Readonly<Record<string, unknown>>;
}

// A brand survives duplicated packages and test sandboxes, which instanceof does not.
const brand = Symbol.for('winnode.error');

export class WinnodeError<Code extends ErrorCode = ErrorCode> extends Error {
  override readonly name = 'WinnodeError';
  readonly code: Code;
  readonly exitCode: number;
  /** Whether the same call may succeed later, with nothing mended by a person. */
  readonly retryable: boolean;
  readonly hint: string;
  readonly details: Readonly<Record<string, unknown>> | undefined;
  host: string | undefined;
  step: string | undefined;

  constructor(code: Code, message: string, description: ErrorDescription, context: ErrorContext = {}) {
    super(redact(message), context.cause === undefined ? undefined : { cause: context.cause });
    Object.defineProperty(this, brand, { value: true });
    this.code = code;
    this.exitCode = description.exitCode;
    this.retryable = context.retryable ?? description.retryable ?? false;
    this.hint = redact(context.hint ?? description.fix);
    this.details = context.details;
    this.host = context.host;
    this.step = context.step;
  }

  /** The same failure, for a caller that knows better what to do about it. */
  withHint(hint: string): WinnodeError<Code> {
    const { code, message, exitCode, retryable, host, step, details, cause } = this;
    const copy = new WinnodeError(
      code,
      message,
      { exitCode, retryable, cause: message, fix: hint },
      { host, step, details, cause },
    );
    return Object.assign(copy, { stack: this.stack });
  }

  toJSON(): Record<string, unknown> {
    const { code, message, hint, retryable, host, step, details } = this;
    return { code, message, hint, retryable, host, step, details };
  }
}

/** True for a winnode error, and with codes given, only for one of those. */
export function isWinnodeError<Code extends ErrorCode = ErrorCode>(
  error: unknown,
  ...codes: Code[]
): error is WinnodeError<Code> {
  if (typeof error !== 'object' || error === null || !(brand in error)) return false;
  return codes.length === 0 || codes.includes((error as unknown as WinnodeError<Code>).code);
}

export type ErrorFactory<Code extends string> = (
  code: Code,
  message: string,
  context?: ErrorContext,
) => WinnodeError<Code>;

export function errorFactory<Code extends string>(
  catalog: Readonly<Record<Code, ErrorDescription>>,
): ErrorFactory<Code> {
  return (code, message, context) => new WinnodeError(code, message, catalog[code], context);
}

export function messageOf(error: unknown): string {
  return typeof error === 'object' && error !== null && 'message' in error
    ? String(error.message)
    : String(error);
}

/** Node's own code for an error, such as ENOENT. */
export function systemCodeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}
