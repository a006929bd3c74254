import { formatDuration } from '../units.js';
import { onAbort } from '../on-abort.js';
import { hostLogger, type Logger } from '../operation.js';
import { raceAbort, throwIfAborted, withDeadline } from '../waiting.js';
import { defaultCallTimeoutMs, runBatch } from './batch.js';
import type { HostCall, Transport } from './host.js';
import { errorFromScript, type Reply } from './reply.js';
import type { WorkFolder } from './work-folder.js';

interface PendingCall {
  call: HostCall;
  resolve: (result: unknown) => void;
  reject: (error: unknown) => void;
}

function allowedTime({ timeoutMs = defaultCallTimeoutMs, lock }: HostCall): number {
  return lock ? 2 * timeoutMs : timeoutMs;
}

/** Gathers the calls of one turn of the event loop into one exec, as starting PowerShell is the main cost. */
export class CallQueue {
  private waiting: PendingCall[] = [];

  constructor(
    private readonly transport: Transport,
    private readonly folder: WorkFolder,
    private readonly logger: Logger | undefined,
  ) {}

  async add(call: HostCall): Promise<unknown> {
    throwIfAborted(call.signal);
    const reply = new Promise((resolve, reject) => {
      const pending = { call, resolve, reject };
      if (call.alone) return void this.send([pending]);
      if (this.waiting.push(pending) === 1) setImmediate(() => void this.send(this.waiting.splice(0)));
    });
    return raceAbort(reply, call.signal);
  }

  private async send(queued: PendingCall[]): Promise<void> {
    const pending = queued.filter(({ call }) => !call.signal?.aborted);
    if (pending.length === 0) return;
    const calls = pending.map(({ call }) => call);
    const what = calls.map((call) => call.function).join(', ');
    const timeoutMs = calls.reduce((sum, call) => sum + allowedTime(call), 0);
    const startedAt = Date.now();

    const abandoned = new AbortController();
    const abandonIfUnwanted = (): void => {
      if (calls.every((call) => call.signal?.aborted)) abandoned.abort();
    };
    const stops = calls.map(({ signal }) => signal && onAbort(signal, abandonIfUnwanted));
    try {
      await withDeadline({ timeoutMs, what: `${what} on the host`, signal: abandoned.signal }, (signal) =>
        runBatch(this.transport, this.folder, {
          calls,
          signal,
          onReply: (index, reply) => this.settle(pending[index], reply),
        }),
      );
      hostLogger(this.logger, this.transport.name).debug(
        `ran ${what} in ${formatDuration(Date.now() - startedAt)}`,
      );
    } catch (error) {
      for (const { reject } of pending) reject(error);
    } finally {
      for (const stop of stops) stop?.();
    }
  }

  private settle(pending: PendingCall | undefined, { result, error }: Reply): void {
    if (!pending) return;
    if (!error) return pending.resolve(result);
    hostLogger(this.logger, this.transport.name).debug(`${pending.call.function} failed\n${error.trace}`);
    pending.reject(errorFromScript(error, pending.call.errors));
  }
}
