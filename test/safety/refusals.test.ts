import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { journalOf, winnodeJson } from '../support/winnode.js';
import { inService, useFleet } from './fleet.js';

const fleet = useFleet({ hosts: 2, nodeGraceSeconds: 20 });

const login = () => ['-i', fleet.lab.identity, '--known-hosts', fleet.lab.knownHosts];
const sources = () => ['--kubeconfig', fleet.lab.kubeconfig, '--payload', fleet.payload.old];

test('bootstrap undoes an upgrade only with --allow-downgrade, and names both versions', async () => {
  const [host] = fleet.hosts;
  expect((await fleet.run('upgrade', [host], { payload: fleet.payload.next })).outcome).toBe('ok');

  for (const flags of [[], ['--dry-run']]) {
    const { result, sc } = await journalOf(host, () => fleet.run('bootstrap', [host], {}, ...flags));
    expect([result.outcome, result.code, sc]).toEqual([
      expect.stringMatching(/^DOWNGRADE_NOT_ALLOWED(?=.*v1\.34\.2)(?=.*v1\.34\.1)/),
      1,
      [],
    ]);
  }
  expect(await fleet.condition(host)).toEqual(inService('v1.34.2'));
  expect((await fleet.run('status', [host])).hosts[0].reasons).toContainEqual(
    expect.stringMatching(/(?=.*v1\.34\.2)(?=.*v1\.34\.1)/),
  );

  expect(await fleet.run('bootstrap', [host], {}, '--allow-downgrade')).toMatchObject({
    outcome: 'ok',
    hosts: [
      {
        action: 'downgraded',
        changes: expect.arrayContaining(['downgrade kubernetes from v1.34.2 to v1.34.1']),
      },
    ],
  });
  expect(await fleet.condition(host)).toEqual(inService());
});

test('a target that winnode.yaml lists, given without it, gets a warning of what is ignored', async () => {
  const [listed, unlisted] = fleet.hosts;
  const registries = [{ source: 'docker.io', mirrors: ['mirror.example.com'] }];
  const path = fleet.config({ hosts: [listed.target], kubelet: { maxPods: 60 }, registries }, 'winnode.yaml');
  fleet.afterTest(() => rmSync(path));
  const dryRun = ({ target }) =>
    fleet.spawn(['bootstrap', target, ...login(), ...sources(), '--dry-run']).finished;

  expect(await dryRun(listed)).toMatchObject({
    outcome: 'ok',
    stderr: expect.stringMatching(/warn(?=.*winnode\.yaml)(?=.*kubelet)(?=.*registries)/i),
  });
  expect(await dryRun(unlisted)).toMatchObject({
    outcome: 'ok',
    stderr: expect.not.stringContaining('winnode.yaml'),
  });
});

test("render takes the host's own entry of the config", async () => {
  const [host, other] = fleet.hosts;
  const [facts, output] = ['facts.json', 'rendered'].map((name) => join(fleet.lab.dir, name));
  writeFileSync(facts, JSON.stringify(await winnodeJson(fleet.lab, ['connect', host.target, ...login()])));
  const config = fleet.config({
    hosts: [
      { target: other.target, nodeName: 'silver' },
      { target: host.target, nodeName: 'gold' },
    ],
  });
  const args = ['render', '--facts', facts, '-c', config, ...sources(), '-o', output];
  expect(await winnodeJson(fleet.lab, args)).toMatchObject({ outcome: 'ok', nodeName: 'gold' });
});

test('status tells a changed host key from a host that is down', async () => {
  const [host, other] = fleet.hosts;
  const knownHosts = join(fleet.lab.dir, 'swapped_known_hosts');
  const othersLine = readFileSync(fleet.lab.knownHosts, 'utf8').split('\n')[1];
  writeFileSync(knownHosts, `${othersLine.replace(`:${other.port} `, `:${host.port} `)}\n`);

  expect(await fleet.run('status', [host], {}, '--known-hosts', knownHosts)).toMatchObject({
    code: 4,
    hosts: [{ state: 'Unreachable', error: { code: 'HOST_KEY_CHANGED' } }],
  });
  await host.setOnline(false);
  expect(await fleet.run('status', [host], {}, '--connect-timeout', '1s')).toMatchObject({
    code: 6,
    outcome: 'ok',
    hosts: [{ state: 'Unreachable' }],
  });
});

describe('--replace', () => {
  test('refuses the name of a Node that goes on reporting', async () => {
    const [owner, newcomer] = fleet.hosts;
    const { uid } = (await fleet.node(owner)).metadata;
    await fleet.wipe(newcomer);
    const result = await fleet.run('bootstrap', [newcomer], {}, '--node-name', owner.nodeName, '--replace');

    expect([result.outcome, (await fleet.node(owner)).metadata.uid]).toEqual([
      expect.stringMatching(/^NODE_NAME_TAKEN/),
      uid,
    ]);
    expect([await fleet.condition(owner), newcomer.services.get('kubelet')]).toEqual([
      inService(),
      undefined,
    ]);
  });

  test("deletes a former machine's Node only once it has fallen silent", async () => {
    const [, host] = fleet.hosts;
    const readyAtDeletion = [];
    fleet.apiHooks.push(async ({ method, path, phase }) => {
      if (method !== 'DELETE' || phase !== 'before' || !path.includes('/nodes/')) return;
      const { conditions } = (await fleet.node(host)).status;
      readyAtDeletion.push(conditions.find(({ type }) => type === 'Ready').status);
    });
    await host.rebuild();
    host.features.set('Containers', 'Installed');
    const result = await fleet.run('bootstrap', [host], {}, '--replace');

    expect([result.outcome, readyAtDeletion]).toEqual(['ok', ['Unknown']]);
    expect((await fleet.node(host)).status.nodeInfo.systemUUID).toBe(host.machine.systemUuid);
  });
});
