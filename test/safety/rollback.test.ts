import { spawn } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { createAuthority } from '../lab/cluster/index.js';
import { isolatedEnv, winnodeBin } from '../support/winnode.js';
import { endings, inService, kubeletStarts, useFleet } from './fleet.js';
import { during, whenKubeletStops, wrongApiServer } from './moments.js';

const [formerCa, laterCa] = ['Former Root', 'Later Root'].map((name) => createAuthority(name).cert);
const fleet = useFleet({ hosts: 3 }, { trustedCas: [{ content: formerCa }] });

const impatient = ['--ready-timeout', '8s'];
const rolledBack = ['UPGRADE_ROLLED_BACK', 'rolled-back'];
const stopped = ['ROLLOUT_STOPPED', 'untouched'];
const states = async (hosts, changes = {}) =>
  (await fleet.run('status', hosts, changes)).hosts.map(({ state, reasons }) => [state, ...reasons]);

test('a mistyped kubelet flag is rolled back on the first node, and reaches no other', async () => {
  const [, ...others] = fleet.hosts;
  const before = others.map(kubeletStarts);
  const typo = { kubeletArgs: ['--node-lables=a=b'] };
  const result = await fleet.run('bootstrap', fleet.hosts, typo, ...impatient);

  expect(await fleet.conditions()).toEqual(Array(3).fill(inService()));
  expect(others.map(kubeletStarts)).toEqual(before);
  expect([result.code, endings(result)]).toEqual([1, [rolledBack, stopped, stopped]]);
  expect(await states(fleet.hosts)).toEqual(Array(3).fill(['Done']));
});

test('a bad upgrade is reported as one node rolled back and the others untouched', async () => {
  const result = await fleet.run('upgrade', fleet.hosts, { payload: fleet.payload.neverReady }, ...impatient);

  expect(result.error).toMatchObject({
    code: 'HOSTS_FAILED',
    message: expect.stringContaining('1 rolled back, 2 untouched'),
  });
  expect(endings(result)).toEqual([rolledBack, stopped, stopped]);
  expect(result.hosts.map(({ error }) => error.hint).join('\n')).not.toMatch(/uncordon/i);
  expect(await fleet.conditions()).toEqual(Array(3).fill(inService()));
});

test("a kubelet that dies before it reports ends the wait, and the error has its log's end", async () => {
  const [host] = fleet.hosts;
  const result = await fleet.run('upgrade', [host], { payload: fleet.payload.dying });

  expect(endings(result)).toEqual([rolledBack]);
  expect(result.outcome).toMatch(/The service kubelet[^]*panic: runtime error/);
  expect(await fleet.condition(host)).toEqual(inService());
});

test('a rollback trusts the former CAs again, and not the new ones', async () => {
  const [host] = fleet.hosts;
  const trusts = (pem) => {
    const thumbprint = new X509Certificate(pem).fingerprint.replaceAll(':', '');
    return host.registry.walk().some((key) => key.endsWith(thumbprint));
  };
  let trustedLaterCa = false;
  fleet.hostHooks.push(() => void (trustedLaterCa ||= trusts(laterCa)));
  const changes = { payload: fleet.payload.neverReady, trustedCas: [{ content: laterCa }] };
  const result = await fleet.run('upgrade', [host], changes, ...impatient);

  expect([result.error.code, trustedLaterCa]).toEqual(['UPGRADE_ROLLED_BACK', true]);
  expect({ former: trusts(formerCa), later: trusts(laterCa) }).toEqual({ former: true, later: false });
  expect(await states([host])).toEqual([['Done']]);
});

test("a wrong address for the API server is rolled back, with the kubelet's own kubeconfig", async () => {
  const [host] = fleet.hosts;
  const kubeconfig = () => readFileSync(host.localPath('C:\\k\\kubeconfig'), 'utf8');
  const before = kubeconfig();
  const flags = await wrongApiServer(fleet);
  const result = await fleet.run('bootstrap', [host], {}, ...flags, ...impatient);

  expect(kubeconfig()).toBe(before);
  expect(endings(result)).toEqual([rolledBack]);
  expect([await fleet.condition(host), await states([host])]).toEqual([inService(), [['Done']]]);
});

test('with the API server down, a rollback starts the former services over SSH alone', async () => {
  const [host] = fleet.hosts;
  const program = () => host.snapshot().files['C:\\k\\kubelet.exe'];
  const before = program();
  const outage = whenKubeletStops(fleet, host, () => fleet.cluster.setDown(3_600_000));
  const run = fleet.start('upgrade', [host], { payload: fleet.payload.next }, ...impatient);
  await during(run, outage);
  const result = await run.finished;

  expect([(await fleet.condition(host)).services, program()]).toEqual([['Running', 'Running'], before]);
  // Nothing could lift the cordon.
  expect(result).toMatchObject({ code: 1, hosts: [{ effect: 'left-out' }] });
  expect(result.hosts[0].warnings.join('\n')).toContain('stays out of service');

  fleet.cluster.setDown(0);
  expect((await fleet.run('bootstrap', [host])).outcome).toBe('ok');
  expect(await fleet.condition(host)).toEqual(inService());
});

test('Ctrl-C after the swap began says that the node stays out, and the next run finishes it', async () => {
  const [host] = fleet.hosts;
  const next = { payload: fleet.payload.next };
  const run = fleet.start('upgrade', [host], next);
  await during(
    run,
    whenKubeletStops(fleet, host, () => run.child.kill('SIGINT')),
  );
  const result = await run.finished;

  expect([result.code, (await fleet.condition(host)).cordoned]).toEqual([130, true]);
  expect(result.stderr).toContain('stays out of service');
  expect(endings(result)).toEqual([['CANCELLED', 'left-out']]);

  expect((await fleet.run('upgrade', [host], next)).outcome).toBe('ok');
  expect([await fleet.condition(host), await states([host], next)]).toEqual([
    inService('v1.34.2'),
    [['Done']],
  ]);
});

test('an upgrade goes on to its end when no log line can be written', async () => {
  const [host] = fleet.hosts;
  const full = openSync('/dev/full', 'w');
  const args = ['upgrade', host.target, '-c', fleet.config({ payload: fleet.payload.next }), '-v', '--json'];
  const child = spawn(process.execPath, [winnodeBin, ...args], {
    env: isolatedEnv(fleet.lab),
    stdio: ['ignore', 'pipe', full],
  });
  closeSync(full);
  fleet.afterTest(() => child.kill('SIGKILL'));
  const [stdout, [code]] = await Promise.all([text(child.stdout), once(child, 'exit')]);

  expect([code, await fleet.condition(host)]).toEqual([0, inService('v1.34.2')]);
  expect(JSON.parse(stdout).hosts).toMatchObject([{ ok: true, action: 'upgraded' }]);
});

test('a join, an upgrade, a rollback and a reset each leave an Event on the Node', async () => {
  const [host] = fleet.hosts;
  const known = new Set();
  async function eventsOf(verb, changes, ...flags) {
    await fleet.run(verb, [host], changes, ...flags);
    const { items } = await fleet.cluster.get('/api/v1/namespaces/default/events');
    // The cluster's controllers write Events on Nodes too.
    const added = items.filter(
      ({ metadata, source }) => source.component === 'winnode' && !known.has(metadata.uid),
    );
    for (const { metadata, involvedObject } of added) {
      known.add(metadata.uid);
      expect(involvedObject).toMatchObject({ kind: 'Node', name: host.nodeName });
    }
    return added.map(({ type, reason, message }) => `${type} ${reason}: ${message}`).join('\n');
  }
  await fleet.wipe(host);

  expect(await eventsOf('bootstrap', {})).toMatch(/^Normal .*join/im);
  expect(await eventsOf('bootstrap', {})).toBe('');
  expect(await eventsOf('upgrade', { payload: fleet.payload.next })).toMatch(/^Normal .*v1\.34\.2/m);
  expect(await eventsOf('upgrade', { payload: fleet.payload.neverReady }, ...impatient)).toMatch(
    /^Warning .*roll(ed)? ?back/im,
  );
  expect(await eventsOf('reset', {}, '--yes')).toMatch(/^Normal .*(reset|remov)/im);
});
