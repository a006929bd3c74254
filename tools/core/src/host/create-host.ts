import type { Logger } from '../operation.js';
import { raceAbort } from '../waiting.js';
import { CallQueue } from './call-queue.js';
import { execUserScript } from './exec.js';
import type { Host, HostCall, LeaseOptions, Transport } from './host.js';
import { Lease } from './lease.js';
import { WorkFolder } from './work-folder.js';

/** Adds PowerShell calls and the lease to a plain link. */
export function createHost(transport: Transport, { logger }: { logger?: Logger } = {}): Host {
  const folder = new WorkFolder(transport);
  const queue = new CallQueue(transport, folder, logger);
  let held: { lease: Lease; acquired: Promise<boolean>; users: number } | undefined;

  async function withLease<Result>(
    options: LeaseOptions,
    work: (waited: boolean) => Promise<Result>,
  ): Promise<Result> {
    const outermost = !held;
    if (!held) {
      const lease = new Lease(transport);
      held = { lease, acquired: lease.acquire(options), users: 0 };
      folder.listAhead();
    }
    const hold = held;
    hold.users++;
    try {
      const waited = await (outermost ? hold.acquired : raceAbort(hold.acquired, options.signal));
      return await work(waited && outermost);
    } finally {
      if (--hold.users === 0) {
        held = undefined;
        await hold.lease.release({ hurry: options.signal?.aborted ?? false });
      }
    }
  }

  return {
    name: transport.name,
    files: transport.files,
    get connected() {
      return transport.connected;
    },
    reconnect: (options) => transport.reconnect(options),
    async close() {
      await folder.settle();
      await transport.close();
    },
    call<Result>(call: HostCall): Promise<Result> {
      const send = (): Promise<Result> => queue.add(call) as Promise<Result>;
      return call.lock && held?.lease.isInDoubt ? held.lease.confirm(call.signal).then(send) : send();
    },
    exec: (script, options = {}) => execUserScript(transport, folder, script, options),
    withLease,
    async clearDeadLease({ signal } = {}) {
      if (!held) await new Lease(transport).removeIfDead(signal).catch(() => undefined);
    },
  };
}
