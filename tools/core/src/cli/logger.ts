import { Writable } from 'node:stream';
import type { Logger } from 'winston';
import type { WinnodeError } from '../errors.js';
import { printable, redact } from '../redact.js';
import { fitAdvice, fitAdviceInJson } from './advice.js';

const prefixByLevel: Readonly<Record<string, string>> = { warn: 'warning: ', debug: 'debug: ' };

/** Every line is redacted on its way out, whoever wrote it. In JSON, a child logger's fields stand beside the message. */
export async function createLogger(
  { level, json }: { level: 'error' | 'info' | 'debug'; json: boolean },
  write: (text: string) => void,
): Promise<Logger> {
  const { default: winston } = await import('winston');
  const { format } = winston;
  const stream = new Writable({
    decodeStrings: false,
    write(line: string, _encoding, done): void {
      write(line);
      done();
    },
  });
  const cleaned = format((entry) =>
    Object.assign(entry, { message: fitAdvice(redact(String(entry.message))) }),
  );
  const layout = json
    ? format.combine(format.timestamp(), format.json({ replacer: fitAdviceInJson }))
    : format.printf(({ level, message }) => `${prefixByLevel[level] ?? ''}${printable(String(message))}`);
  return winston.createLogger({
    level,
    format: format.combine(cleaned(), layout),
    transports: [new winston.transports.Stream({ stream, eol: '\n' })],
  });
}

/** Its code, hint and host become fields of the line. */
export function logError(logger: Logger, error: WinnodeError): void {
  logger.log({ ...error.toJSON(), level: 'error', message: error.message });
}
