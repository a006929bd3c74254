import { StringDecoder } from 'node:string_decoder';
import { coreError, hostLogger, printable, redact, resumeAfterDrop, runStep, type Host } from '@winnode/core';
import { checkServiceName } from '../check.js';
import { findLog } from './find.js';
import { streamLog, type StreamOptions } from './stream.js';

export interface LogOptions extends StreamOptions {
  /** Gets whole lines without their ends. They are safe to print: secrets and control characters are masked. */
  onLines: (lines: string[]) => void;
}

const maxLineLength = 1024 * 1024;

/** Reads the log of a service, or of a program such as flanneld that keeps one in C:\var\log. */
export function readServiceLog(
  host: Host,
  name: string,
  options: LogOptions,
): Promise<{ service: string; path: string }> {
  return runStep(host.name, 'logs', options, async () => {
    checkServiceName(name);
    const { tail = 0 } = options;
    if (!Number.isSafeInteger(tail) || tail < 0)
      throw coreError('USAGE', `tail must be a whole number, not ${tail}.`);
    const log = await resumeAfterDrop(host, options, () => findLog(host, name, options));
    if (!log.exists)
      hostLogger(options.logger, host.name).warn(`${log.name} has not written ${log.path} yet.`);

    const decoder = new StringDecoder('utf8');
    let held = '';
    const pass = (text: string): void =>
      options.onLines(printable(redact(text.replace(/^\uFEFF|\r?\n$/g, ''))).split('\n'));
    const onBytes = (bytes: Buffer): void => {
      held += decoder.write(bytes);
      const end = held.lastIndexOf('\n') + 1 || (held.length > maxLineLength ? held.length : 0);
      if (end > 0) pass(held.slice(0, end));
      held = held.slice(end);
    };
    await streamLog(host, log.path, onBytes, options);
    held += decoder.end();
    if (held !== '') pass(held);
    return { service: log.name, path: log.path };
  });
}
