// From `winnode init` to nodes with settings of their own.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { openFleet, readConfig } from '@winnode/fleet';
import { parse, stringify } from 'yaml';
import { startLab } from '../lab/index.js';
import { makePayload } from '../lab/programs/index.js';
import { nodeOf, startWinnode, winnodeJson } from '../support/winnode.js';

let lab;
let flags;
beforeAll(async () => {
  lab = await startLab({ hosts: 2, cluster: 'kubeadm' });
  const login = ['-i', lab.identity, '--known-hosts', lab.knownHosts];
  flags = [
    ...lab.hosts.map(({ target }) => target),
    ...login,
    '--kubeconfig',
    lab.kubeconfig,
    '--payload',
    lab.payload,
  ];
});
afterAll(() => lab?.stop());

const at = (name) => join(lab.dir, name);
const init = (...more) => winnodeJson(lab, ['init', ...flags, ...more]);
const targetsOf = ({ hosts }) => hosts.map(({ target }) => target);

function configWith(name, fields) {
  writeFileSync(at(name), stringify({ ...parse(readFileSync(lab.config, 'utf8')), ...fields }));
  return at(name);
}

test('init writes only when asked to, and never over another file', async () => {
  const planned = await init('-o', 'new.yaml', '--dry-run');
  expect(planned).toMatchObject({ outcome: 'ok', changed: true, cluster: { profile: 'kubeadm' } });
  expect(existsSync(at('new.yaml'))).toBe(false);

  writeFileSync(at('new.yaml'), 'mine');
  expect(await init('-o', 'new.yaml')).toMatchObject({ code: 2, outcome: 'USAGE: new.yaml exists already.' });
  expect(readFileSync(at('new.yaml'), 'utf8')).toBe('mine');
  expect(await init('-o', 'new.yaml', '--force')).toMatchObject({ changed: true });
  expect(readFileSync(at('new.yaml'), 'utf8')).toBe(planned.content);
  expect(await init('-o', 'new.yaml')).toMatchObject({ outcome: 'ok', changed: false });
});

test('with no --kubeconfig, init names the cluster that it found, and no password', async () => {
  const env = { KUBECONFIG: lab.kubeconfig, WINNODE_PASSWORD: 'sesame' };
  const { stdout } = await startWinnode(lab, ['init', '-o', '-'], env).finished;
  const context = parse(readFileSync(lab.kubeconfig, 'utf8'))['current-context'];
  expect(parse(stdout)).toEqual({ version: 1, kubeconfig: expect.any(String), context });
  expect(stdout).not.toContain('sesame');
});

test("with a join line's values, init names the token's file and not the token", async () => {
  const { server, tokenFile, caHash, token } = lab.cluster.join;
  const values = ['--server', server, '--token-file', tokenFile, '--ca-hash', caHash];
  const { outcome, content, cluster } = await winnodeJson(lab, ['init', ...values, '-o', '-']);
  expect([outcome, cluster?.profile]).toEqual(['ok', 'kubeadm']);
  expect(parse(content)).toEqual({ version: 1, server, caHash, tokenFile: expect.any(String) });
  expect(content).not.toContain(token);
});

test("what init writes joins the hosts, and each then follows its own and its group's settings", async () => {
  const [first, second] = lab.hosts;
  const { next } = await init('-o', 'joined.yaml');
  expect(await winnodeJson(lab, next.split(' ').slice(1))).toMatchObject({ outcome: 'ok', changed: true });

  const config = configWith('groups.yaml', {
    groups: { large: { kubelet: { maxPods: 77 }, labels: { size: 'large' } } },
    hosts: [first.target, { target: second.target, group: 'large', kubeletArgs: ['--v=3'] }],
  });
  const run = (...args) => winnodeJson(lab, [...args, '-c', config]);
  const { hosts } = await run('status');
  expect(hosts.map(({ state }) => state)).toEqual(['Done', 'Drifted']);
  expect(JSON.stringify(hosts[1].diffs)).toContain('maxPods: 77');

  const upgraded = await run('upgrade', '--group', 'large');
  expect([upgraded.outcome, targetsOf(upgraded)]).toEqual(['ok', [second.target]]);
  expect((await nodeOf(lab, second.nodeName)).metadata.labels.size).toBe('large');

  // The config has no node name, and no address of the Node's.
  const byName = await run('status', second.nodeName);
  expect(byName).toMatchObject({ code: 0, hosts: [{ target: second.target, state: 'Done' }] });
  expect(byName.stderr).not.toContain('none of the listed');
}, 300_000);

test("a host's own payload is checked before any login, and --payload beats it", async () => {
  const [first, second] = lab.hosts;
  const payload = await makePayload(at('partial'), { profile: 'kubeadm', omit: ['kubelet.exe'] });
  const config = configWith('payload.yaml', { hosts: [first.target, { target: second.target, payload }] });
  const logins = first.entries('login').length;
  expect(await winnodeJson(lab, ['bootstrap', '-c', config])).toMatchObject({
    code: 2,
    outcome: expect.stringContaining('kubelet.exe'),
  });
  expect(first.entries('login')).toHaveLength(logins);
  const overruled = ['preflight', second.target, '-c', config, '--payload', lab.payload];
  expect(await winnodeJson(lab, overruled)).toMatchObject({ outcome: 'ok' });
});

test("an inventory's group picks hosts, and gets the settings of the config's group of that name", async () => {
  const [first, second] = lab.hosts;
  const line = (name, { port }) =>
    `${name} ansible_host=127.0.0.1 ansible_port=${port} ansible_user=Administrator`;
  writeFileSync(at('hosts.ini'), `[windows]\n${line('a', first)}\n${line('b', second)}\n[edge]\nb\n`);
  const config = configWith('edge.yaml', { hosts: [], groups: { edge: { labels: { site: 'edge' } } } });
  const run = (...args) =>
    winnodeJson(lab, ['bootstrap', ...args, '--dry-run', '--inventory', 'hosts.ini', '-c', config]);
  const planned = await run('edge');
  expect(targetsOf(planned)).toEqual([second.target]);
  expect(planned.hosts[0].changes.join()).toContain('site');
  expect(await run('--group', 'egde')).toMatchObject({ code: 2, error: { hint: 'Did you mean "edge"?' } });
});

test("a reading follows its groups, and reads a later host's own payload when that host comes", async () => {
  const config = await readConfig({ path: lab.config });
  const fleet = await openFleet({
    ...config,
    cacheDir: at('cache'),
    ssh: { ...config.ssh, sshConfig: 'none', agent: false },
  });
  try {
    const withPods = (maxPods) => fleet.read({ groups: { large: { kubelet: { maxPods } } } });
    const [reading, same, other] = [await withPods(55), await withPods(55), await withPods(56)];
    expect([same, other].map(({ fingerprint }) => fingerprint === reading.fingerprint)).toEqual([
      true,
      false,
    ]);

    const payload = await makePayload(at('second'), { profile: 'kubeadm' });
    const host = { target: lab.hosts[0].target, group: 'large', payload, nodeApiServer: lab.cluster.server };
    const { hosts } = await reading.apply({ hosts: [host], dryRun: true });
    expect(hosts).toMatchObject([{ ok: true, changed: true }]);
  } finally {
    await fleet.close();
  }
});
