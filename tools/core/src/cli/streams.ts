// A full disk, a closed terminal or a reader that has left must never stop a host half-way.
import { fstatSync, writeFileSync } from 'node:fs';
import { coreError } from '../error-catalog.js';
import { ExitCode, messageOf, systemCodeOf } from '../errors.js';
import { formatError } from './report.js';

let isResultLost = false;

function noteStdoutFailure(cause: unknown): void {
  // A reader such as `head` leaves once it has all that it wants.
  if (isResultLost || systemCodeOf(cause) === 'EPIPE') return;
  isResultLost = true;
  const error = coreError('RESULT_UNWRITABLE', `Cannot write to standard output: ${messageOf(cause)}.`);
  writeStream('stderr', `${formatError(error)}\n`);
  // The failure may be known before or after the command sets its own exit code.
  process.once('exit', (code) => {
    if (code === ExitCode.done) process.exitCode = error.exitCode;
  });
}

export function surviveStreamErrors(): void {
  process.stdout.on('error', noteStdoutFailure);
  process.stderr.on('error', () => undefined);
}

/** It never throws. Output stops at the first loss, so that what was written has no hole in it. */
export function writeStream(stream: 'stdout' | 'stderr', chunk: string | Uint8Array): void {
  if (stream === 'stdout' && isResultLost) return;
  try {
    // Node's own stream takes a write that only partly fits in a file for a success.
    if (stream === 'stdout' && fstatSync(process.stdout.fd).isFile()) writeFileSync(process.stdout.fd, chunk);
    else process[stream].write(chunk);
  } catch (error) {
    if (stream === 'stdout') noteStdoutFailure(error);
  }
}

/** Settles once a slow reader has taken what was written, or has left. Undefined if no reader is behind. */
export function outputBacklog(): Promise<unknown> | undefined {
  const full = [process.stdout, process.stderr].find(
    (stream) => stream.writableLength > stream.writableHighWaterMark,
  );
  // A write's callback comes after a failure too, which a drain event does not.
  return full && new Promise((resolve) => full.write('', resolve));
}
