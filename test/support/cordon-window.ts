import type { WriteHook } from '../lab/cluster/index.js';
import type { LabHost } from '../lab/index.js';

interface CordonWindow {
  seconds: number;
  execs: number;
  payloadBytes: number;
}

/** From the request that cordons a node to the answer that uncordons it. Give `onWrite` to the cluster's `intercept`. */
export function watchCordon(host: LabHost): { onWrite: WriteHook; window: () => CordonWindow } {
  type Moment = { time: number; entries: number };
  const now = (): Moment => ({ time: performance.now(), entries: host.entries().length });
  let from: Moment | undefined;
  let to: Moment | undefined;
  return {
    onWrite({ phase, path, body }) {
      if (!path.includes(`/nodes/${host.nodeName}`)) return;
      if (phase === 'before' && body.includes('"unschedulable":true')) from ??= now();
      if (phase === 'after' && body.includes('"unschedulable":null')) to = now();
    },
    window() {
      if (!from || !to) throw new Error(`${host.nodeName} was not cordoned and uncordoned.`);
      const entries = host.entries().slice(from.entries, to.entries);
      // Scripts and requests are named by their hash, and the lease is renewed by the clock.
      const uploads = entries.filter(
        ({ event, path = '' }) =>
          event === 'write' && !/[0-9a-f]{64}\.(?:ps1|json)$|\\lease\.json/.test(path),
      );
      return {
        seconds: (to.time - from.time) / 1000,
        execs: entries.filter(({ event }) => event === 'exec').length,
        payloadBytes: uploads.reduce((sum, { bytes = 0 }) => sum + bytes, 0),
      };
    },
  };
}
