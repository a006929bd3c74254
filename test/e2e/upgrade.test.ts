// The time for which a kubelet upgrade takes a node out. test/safety has the faults.
import { expect, test } from '@jest/globals';
import { inService, useFleet } from '../safety/fleet.js';
import { watchCordon } from '../support/cordon-window.js';

const fleet = useFleet({ hosts: 1 });

test('a node is out for three execs, and is sent no payload meanwhile', async () => {
  const [host] = fleet.hosts;
  const cordon = watchCordon(host);
  fleet.apiHooks.push(cordon.onWrite);
  const { outcome } = await fleet.run('upgrade', [host], { payload: fleet.payload.next });

  expect([outcome, await fleet.condition(host)]).toEqual(['ok', inService('v1.34.2')]);
  expect(cordon.window()).toMatchObject({ execs: 3, payloadBytes: 0 });
  expect(Object.keys(host.snapshot().files).filter((path) => path.includes('.winnode-'))).toEqual([]);
});
