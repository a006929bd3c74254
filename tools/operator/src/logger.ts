import { redact } from '@winnode/core';
import winston from 'winston';
import type { OperatorLogger } from './context.js';

const redacted = winston.format((entry) => Object.assign(entry, { message: redact(String(entry.message)) }));

/** One JSON object a line, on stderr. */
export function createJsonLogger(level: 'error' | 'info' | 'debug'): OperatorLogger {
  return winston.createLogger({
    level,
    format: winston.format.combine(redacted(), winston.format.timestamp(), winston.format.json()),
    transports: [new winston.transports.Stream({ stream: process.stderr })],
  });
}
