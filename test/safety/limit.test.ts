import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { waitFor } from '../lab/cluster/index.js';
import { kubeconfigWith } from '../support/winnode.js';
import { endings, inService, kubeletStarts, useFleet } from './fleet.js';
import { during, watchOutages, whenKubeletStops, wrongApiServer } from './moments.js';

// Services are slow to stop and start, so that restarts which nothing keeps apart do overlap.
const fleet = useFleet({ hosts: 3, timings: { servicePending: 600 }, nodeGraceSeconds: 120 });

const fewerPods = { kubelet: { maxPods: 60 } };
const names = (hosts) => hosts.map(({ nodeName }) => nodeName);
const podLimits = (hosts) =>
  Promise.all(hosts.map(async (host) => (await fleet.node(host)).status.capacity.pods));

test('a new kubelet setting restarts one kubelet at a time, in the order given, with no cordon', async () => {
  const hosts = fleet.hosts.toReversed();
  const outages = watchOutages(fleet);
  const result = await fleet.run('bootstrap', hosts, fewerPods);

  expect([result.outcome, await podLimits(hosts)]).toEqual(['ok', ['60', '60', '60']]);
  expect(outages).toEqual({ mostAtOnce: 1, order: names(hosts), everCordoned: [] });
});

test('two processes that change different nodes share one limit', async () => {
  const [first, second] = fleet.hosts;
  const outages = watchOutages(fleet);
  const results = await Promise.all([
    fleet.run('upgrade', [first], { payload: fleet.payload.next }),
    fleet.run('bootstrap', [second], { payload: fleet.payload.next }),
  ]);

  expect([results.map(({ outcome }) => outcome), outages.mostAtOnce]).toEqual([['ok', 'ok'], 1]);
  expect(await fleet.conditions()).toEqual([inService('v1.34.2'), inService('v1.34.2'), inService()]);
});

test.each([
  ['only the rights to join', async () => ({ kubeconfig: await kubeconfigWith(fleet.lab, 'kubeadm') })],
  [
    'a join token',
    () => {
      const { server, tokenFile, caHash } = fleet.cluster.join;
      return { kubeconfig: undefined, server, tokenFile, caHash };
    },
  ],
])('a run with %s restarts one kubelet at a time, and warns about the Lease', async (_name, access) => {
  const hosts = fleet.hosts.slice(0, 2);
  const changes = { ...fewerPods, ...(await access()) };
  const outages = watchOutages(fleet);
  const result = await fleet.run('bootstrap', hosts, changes);

  expect([result.outcome, await podLimits(hosts)]).toEqual(['ok', ['60', '60']]);
  expect(outages).toEqual({ mostAtOnce: 1, order: names(hosts), everCordoned: [] });
  expect(result.stderr).toMatch(/warn.*Lease/i);
});

test('a node that an upgrade lost counts against the limit of the next run, and goes first once it is back', async () => {
  const [other, lost] = fleet.hosts;
  const next = { payload: fleet.payload.next };
  const outages = watchOutages(fleet);
  void whenKubeletStops(fleet, lost, () => lost.setOnline(false));
  const upgrade = await fleet.run('upgrade', [lost], next, '--timeout', '25s');
  expect([upgrade.ok, (await fleet.condition(lost)).cordoned]).toEqual([false, true]);

  const refused = await fleet.run('bootstrap', [other, lost], next, '--connect-timeout', '5s');
  expect([outages.mostAtOnce, await fleet.condition(other)]).toEqual([1, inService()]);
  expect([endings(upgrade), endings(refused)[0]]).toEqual([
    [['ROLLBACK_FAILED', 'left-out']],
    ['ROLLOUT_STOPPED', 'untouched'],
  ]);
  expect(refused.hosts[0].error.message).toContain(lost.nodeName);

  await lost.setOnline(true);
  expect((await fleet.run('bootstrap', [other, lost], next)).outcome).toBe('ok');
  expect(outages).toMatchObject({ mostAtOnce: 1, order: names([lost, other]) });
  expect(await fleet.conditions()).toEqual([inService('v1.34.2'), inService('v1.34.2'), inService()]);
});

test('a run that cannot renew its slot rolls back before another run takes a node out', async () => {
  const [first, second] = fleet.hosts;
  const kubeconfig = fleet.cluster.userKubeconfig({ user: 'cut-off', groups: ['system:masters'] });
  const kubeletKubeconfig = () => readFileSync(first.localPath('C:\\k\\kubeconfig'), 'utf8');
  const [original, firstStarts, secondStarts] = [
    kubeletKubeconfig(),
    kubeletStarts(first),
    kubeletStarts(second),
  ];
  const outages = watchOutages(fleet);
  // Its kubelet never reports, so the run is still at work on the node when its slot lapses.
  const holder = fleet.start('bootstrap', [first], { kubeconfig }, ...(await wrongApiServer(fleet)));
  await during(
    holder,
    waitFor('the restart', () => kubeletStarts(first) > firstStarts),
  );
  fleet.apiHooks.push(({ user, path, phase, reset }) => {
    if (user === 'cut-off' && phase === 'before' && path.includes('/leases')) reset();
  });

  const waiter = fleet.start('bootstrap', [second], fewerPods);
  await during(waiter, holder.finished);
  expect(kubeletStarts(second)).toBe(secondStarts);
  expect((await holder.finished).hosts).toMatchObject([
    {
      effect: 'rolled-back',
      error: { code: 'UPGRADE_ROLLED_BACK', details: { cause: 'ROLLOUT_LEASE_LOST' } },
    },
  ]);
  expect([kubeletKubeconfig() === original, await fleet.condition(first)]).toEqual([true, inService()]);

  // A run that finds the first node well frees its slot, long before the waiter would trust the node by itself.
  expect((await fleet.run('bootstrap', [first])).outcome).toBe('ok');
  expect([(await waiter.finished).outcome, outages.mostAtOnce]).toEqual(['ok', 1]);
}, 300_000);

test('hosts that wait for their turn or reboot keep within --parallel', async () => {
  let mostConnected = 0;
  fleet.hostHooks.push(() => {
    mostConnected = Math.max(mostConnected, fleet.hosts.filter((host) => host.openConnections > 0).length);
  });
  const result = await fleet.run('maintain', fleet.hosts, { parallel: 1, maxUnavailable: 2 });

  expect([result.outcome, mostConnected]).toEqual(['ok', 1]);
  expect(result.hosts.map(({ action }) => action)).toEqual(Array(3).fill('rebooted'));
});
