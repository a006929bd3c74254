import { expect, test } from '@jest/globals';
import { journalOf } from '../support/winnode.js';
import { endings, inService, useFleet } from './fleet.js';
import { during, watchOutages } from './moments.js';
import { addBudget, addPod, hasPod } from './workloads.js';

const fleet = useFleet({ hosts: 2 });

test('a pod under two budgets refuses the drain, and its node is put back', async () => {
  const [host] = fleet.hosts;
  await addPod(fleet, host, 'guarded');
  for (const name of ['one', 'another']) await addBudget(fleet, name, 'guarded');
  const { result, reboots } = await journalOf(host, () => fleet.run('maintain', [host], {}, '--force'));

  expect([await fleet.condition(host), await hasPod(fleet, 'guarded'), reboots]).toEqual([
    inService(),
    true,
    0,
  ]);
  expect(endings(result)).toEqual([['DRAIN_REFUSED', 'untouched']]);
  expect(result.error.message).toContain('guarded');
});

test('Ctrl-C in a blocked drain puts the node back, so the next run has nothing to evict', async () => {
  const [host] = fleet.hosts;
  await addPod(fleet, host, 'guarded');
  await addBudget(fleet, 'keep-one', 'guarded');
  const evicting = new Promise<void>((resolve) =>
    fleet.apiHooks.push(async ({ path, phase }) => {
      if (phase === 'after' && path.includes('/eviction') && (await fleet.condition(host)).cordoned)
        resolve();
    }),
  );
  const run = fleet.start('upgrade', [host], { payload: fleet.payload.next }, '--force');
  await during(run, evicting);
  run.child.kill('SIGINT');
  const result = await run.finished;

  expect([result.code, await fleet.condition(host)]).toEqual([130, inService()]);
  expect(endings(result)).toEqual([['CANCELLED', 'untouched']]);

  const outages = watchOutages(fleet);
  const again = await fleet.run('upgrade', [host], {}, '--force', '--drain-timeout', '5s');
  expect([again.outcome, outages.order, await hasPod(fleet, 'guarded')]).toEqual(['ok', [], true]);
});

test('a dry run names the versions, the order, and the pod that would refuse the drain', async () => {
  const [blocked, free] = fleet.hosts;
  await addPod(fleet, blocked, 'bare');
  const outages = watchOutages(fleet);
  const result = await fleet.run('upgrade', [free, blocked], { payload: fleet.payload.next }, '--dry-run');

  const changes = expect.arrayContaining(['upgrade kubernetes from v1.34.1 to v1.34.2']);
  expect(result).toMatchObject({
    code: 1,
    hosts: [
      { ok: true, turn: 1, changes },
      { turn: 2, changes, error: { code: 'DRAIN_REFUSED', message: expect.stringContaining('bare') } },
    ],
  });
  expect([outages.order, await hasPod(fleet, 'bare')]).toEqual([[], true]);
});

test('a dry run warns of a pod that a budget holds back', async () => {
  const [host] = fleet.hosts;
  await addPod(fleet, host, 'guarded');
  await addBudget(fleet, 'keep-one', 'guarded');
  const result = await fleet.run('upgrade', [host], { payload: fleet.payload.next }, '--dry-run', '--force');

  expect([result.outcome, result.hosts[0].warnings.join('\n')]).toEqual([
    'ok',
    expect.stringContaining('guarded'),
  ]);
  expect([await fleet.condition(host), await hasPod(fleet, 'guarded')]).toEqual([inService(), true]);
});

test.each(['bootstrap', 'upgrade'])(
  "%s removes the labels and taints that the config dropped, keeps other people's, and drains nothing",
  async (verb) => {
    const [host] = fleet.hosts;
    const windows = 'os=Windows:NoSchedule';
    const marks = async () => {
      const { metadata, spec } = await fleet.node(host);
      return {
        labels: Object.keys(metadata.labels).filter((key) => !key.includes('/')),
        taints: spec.taints.map(({ key }) => key).sort(),
      };
    };
    const outages = watchOutages(fleet);
    const both = { labels: { kept: 'a', dropped: 'b' }, taints: [windows, 'dropped=b:NoSchedule'] };
    expect((await fleet.run(verb, [host], both)).outcome).toBe('ok');
    await fleet.cluster.request('PATCH', `/api/v1/nodes/${host.nodeName}`, {
      metadata: { labels: { theirs: 'c' } },
      spec: { taints: [...(await fleet.node(host)).spec.taints, { key: 'theirs', effect: 'NoSchedule' }] },
    });
    expect(await marks()).toMatchObject({
      labels: ['dropped', 'kept', 'theirs'],
      taints: expect.arrayContaining(['dropped', 'os', 'theirs']),
    });

    const fewer = { labels: { kept: 'a' }, taints: [windows] };
    expect((await fleet.run(verb, [host], fewer)).outcome).toBe('ok');
    expect(await marks()).toEqual({ labels: ['kept', 'theirs'], taints: ['os', 'theirs'] });
    expect(outages.everCordoned).toEqual([]);
    expect((await fleet.run('status', [host], fewer)).hosts).toMatchObject([{ state: 'Done' }]);
  },
);
