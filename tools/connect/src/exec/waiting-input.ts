import { constants, fstatSync, openSync } from 'node:fs';
import { Socket } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';

/**
 * Linux reports no size for a pipe, and Node cannot peek. But a read into no room fails as soon as a pipe is
 * readable, and takes nothing. The pipe is opened for writing too, or one that is empty and closed would count.
 */
async function isPipeFilled(): Promise<boolean> {
  const fd = openSync('/proc/self/fd/0', constants.O_RDWR | constants.O_NONBLOCK);
  const options = { fd, writable: false, onread: { buffer: Buffer.alloc(0), callback: () => true } };
  const probe = new Socket(options).on('error', () => undefined).resume();
  // The event loop polls once between these.
  await nextTurn();
  await nextTurn();
  const isFilled = probe.errored !== null;
  probe.destroy();
  return isFilled;
}

/** Whether standard input is a file or a pipe that holds something. It neither waits nor takes a byte. */
export async function hasWaitingInput(): Promise<boolean> {
  try {
    const input = fstatSync(0);
    if (input.size > 0) return input.isFile() || input.isFIFO();
    return input.isFIFO() && (await isPipeFilled());
  } catch {
    // It is only for a warning, which must not fail the command.
    return false;
  }
}
