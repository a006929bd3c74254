// Watches a run from the side of the hosts and the cluster, and steps in at a chosen moment.
import { once } from 'node:events';
import { createServer } from 'node:net';
import type { LabHost } from '../lab/index.js';
import type { TestFleet } from './fleet.js';

/** Runs `action` once, just before the first exec that finds the kubelet stopped. */
export function whenKubeletStops(fleet: TestFleet, host: LabHost, action: () => unknown): Promise<void> {
  let struck = false;
  return new Promise((resolve) => {
    fleet.hostHooks.push(async (each, { kind, phase }) => {
      if (struck || each !== host || kind !== 'exec' || phase !== 'before') return;
      if (host.services.get('kubelet').state !== 'Stopped') return;
      struck = true;
      await action();
      resolve();
    });
  });
}

/** Flags that send a node to a port where no API server answers, so that its kubelet runs and never reports. */
export async function wrongApiServer(fleet: TestFleet): Promise<string[]> {
  const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  fleet.afterTest(() => server.close());
  await once(server, 'listening');
  return ['--node-api-server', `https://127.0.0.1:${server.address().port}`, '--skip', 'api-server'];
}

/** Fails at once, with the run's outcome, if the run ends before the moment comes. */
export async function during(run, moment: Promise<unknown>): Promise<void> {
  const early = await Promise.race([moment.then(() => undefined), run.finished]);
  if (early) throw new Error(`The run ended too early: ${early.outcome}`);
}

/** A node is out while it is cordoned, or its kubelet does not run. */
export function watchOutages(fleet: TestFleet) {
  const seen = { mostAtOnce: 0, order: [] as string[], everCordoned: [] as string[] };
  const cordoned = new Set<LabHost>();
  const isOut = (host: LabHost) => cordoned.has(host) || host.services.get('kubelet').state !== 'Running';

  function look(): void {
    const out = fleet.hosts.filter(isOut).map(({ nodeName }) => nodeName);
    seen.mostAtOnce = Math.max(seen.mostAtOnce, out.length);
    seen.order = [...new Set([...seen.order, ...out])];
  }

  fleet.apiHooks.push(async ({ phase, path }) => {
    const host = fleet.hosts.find(({ nodeName }) => path.includes(`/nodes/${nodeName}`));
    if (!host || phase !== 'after') return;
    if ((await fleet.node(host))?.spec.unschedulable) {
      cordoned.add(host);
      seen.everCordoned = [...new Set([...seen.everCordoned, host.nodeName])];
    } else cordoned.delete(host);
    look();
  });
  const timer = setInterval(look, 25);
  fleet.afterTest(() => clearInterval(timer));
  return seen;
}
