// status, maintain, dry runs and preflight as a person reads them. Each test leaves both hosts joined and healthy.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { waitFor } from '../lab/cluster/index.js';
import { TestFleet } from '../safety/fleet.js';
import { journalOf, startWinnode, winnodeJson } from '../support/winnode.js';

const fleet = new TestFleet({ hosts: 2 }, {});
beforeAll(async () => {
  await fleet.open();
  await fleet.restore();
}, 300_000);
afterEach(() => fleet.endTest());
afterAll(() => fleet.lab?.stop());

const start = (verb: string, changes = {}, ...flags: string[]) =>
  startWinnode(fleet.lab, [verb, '-c', fleet.config(changes), ...flags]);
const reboots = () => fleet.hosts.map((host) => host.entries('reboot').length);

function file(name: string, ...lines: string[]): string {
  writeFileSync(join(fleet.lab.dir, name), lines.join('\r\n'));
  return join(fleet.lab.dir, name);
}

async function addStrayNode(): Promise<void> {
  const metadata = { name: 'stray', labels: { 'kubernetes.io/os': 'windows' } };
  await fleet.cluster.request('POST', '/api/v1/nodes', { metadata });
  fleet.afterTest(() => fleet.cluster.request('DELETE', '/api/v1/nodes/stray'));
}

test('status gives versions, expiry and health in one exec, and names a Node without a host', async () => {
  await addStrayNode();
  const { result, execs } = await journalOf(fleet.hosts[0], () => fleet.run('status', []));
  const host = { healthy: true, kubeletVersion: 'v1.34.1', windowsBuild: 20348 };
  expect(result).toMatchObject({ code: 0, healthy: true, hosts: [host, host], unaccountedNodes: ['stray'] });
  expect(Date.parse(result.hosts[0].certificateExpiresAt)).toBeGreaterThan(Date.now());
  expect(execs).toHaveLength(1);
  expect(await fleet.run('status', [fleet.hosts[0]])).not.toHaveProperty('unaccountedNodes');
}, 120_000);

test("status matches an unreachable host's Node, and says so where it cannot", async () => {
  const [up, down] = fleet.hosts;
  await down.setOnline(false);
  const hosts = [up.target, { target: down.target, hostname: down.nodeName }];
  expect(await fleet.run('status', [], { hosts }, '--connect-timeout', '1s')).toMatchObject({
    code: 6,
    healthy: false,
    hosts: [{ state: 'Done' }, { state: 'Unreachable', healthy: false, nodeName: down.nodeName }],
    unaccountedNodes: [],
  });
  const { stdout } = await start('status', {}, '--connect-timeout', '1s').finished;
  expect(stdout).toMatch(/ Done +v1\.34\.1 +20348\.\d+ +in \d+d\n/);
  expect(stdout).toMatch(new RegExp(`accounts for\n +${down.nodeName}\n.*may belong to ${down.target}`));
}, 120_000);

test('status works for a join token, which may not list Nodes', async () => {
  const { server, token, caHash } = fleet.cluster.join;
  const flags = ['--server', server, '--token-file', file('token', token), '--ca-hash', caHash];
  const result = await fleet.run('status', [], {}, ...flags);
  expect(result).toMatchObject({ outcome: 'ok', hosts: [{ windowsBuild: 20348 }, { windowsBuild: 20348 }] });
  expect(result).not.toHaveProperty('unaccountedNodes');
}, 120_000);

test('a dry run names the arguments that differ, and a warning for all hosts comes once', async () => {
  const changes = { kubeletArgs: ['--v=7'], kubelet: { noSuchField: 1 } };
  const { stdout, stderr } = await start('bootstrap', changes, '--dry-run').finished;
  expect(stdout).toMatch(/restart the service kubelet \(command line.*\n +add +--v=7\n/);
  expect(stderr.match(/^warning: .*noSuchField/gm)).toHaveLength(1);
}, 120_000);

test("preflight lists passed checks only with -v, and the cluster's once", async () => {
  const changes = { kubelet: { noSuchField: 1 } };
  const [plain, verbose, json] = await Promise.all([
    start('preflight').finished,
    start('preflight', {}, '-v').finished,
    fleet.run('preflight', [], changes),
  ]);
  expect(plain.stdout).toMatch(/^HOST .*\n.* passed, /);
  expect([/ok +rbac/g, /ok +disk/g].map((check) => verbose.stdout.match(check).length)).toEqual([1, 2]);
  const host = { warnings: [expect.stringContaining('noSuchField')] };
  expect(json.hosts).toMatchObject([host, host]);
}, 120_000);

test('maintain streams its script, and resumes at the host where it stopped', async () => {
  const [first, second] = fleet.hosts;
  const script = file(
    'patch.ps1',
    "Add-Content -LiteralPath 'C:\\runs.txt' -Value 1",
    "'token abcdef.0123456789abcdef'",
    "while (-not (Test-Path -LiteralPath 'C:\\go.txt')) { Start-Sleep -Milliseconds 200 }",
    "'done'",
    "if (Test-Path -LiteralPath 'C:\\fail.txt') { exit 7 }",
  );
  for (const name of ['go', 'fail']) writeFileSync(second.localPath(`C:\\${name}.txt`), '');
  const before = reboots();
  const run = start('maintain', {}, '--run', script);
  fleet.afterTest(() => run.child.kill('SIGKILL'));
  let soFar = '';
  run.child.stdout.on('data', (chunk) => (soFar += chunk));
  await waitFor('the first line', () => soFar.includes(`${first.target}: token abcdef.[redacted]\n`));
  // The line is not printed again on the next connection.
  first.dropConnections();
  writeFileSync(first.localPath('C:\\go.txt'), '');
  const { code, stdout, stderr } = await run.finished;
  expect([code, stdout.match(/(?<=^\S+: ).*/gm)]).toEqual([
    1,
    Array(2).fill(['token abcdef.[redacted]', 'done']).flat(),
  ]);
  expect(stderr).toContain(`Or name the rest: winnode maintain ${second.target} -c`);

  rmSync(second.localPath('C:\\fail.txt'));
  expect((await fleet.run('maintain', [], {}, '--resume')).outcome).toMatch(/^USAGE: .*had a script/);
  const resume = /finished hosts: winnode (.*)/.exec(stderr)[1].split(' ');
  const resumed = await fleet.spawn(resume).finished;
  expect(resumed).toMatchObject({
    outcome: 'ok',
    hosts: [{ changed: false }, { action: 'rebooted', output: 'token abcdef.[redacted]\ndone' }],
    stderr: expect.stringContaining(`${second.target}: done\n`),
  });
  const runs = fleet.hosts.map(
    (host) => readFileSync(host.localPath('C:\\runs.txt'), 'utf8').match(/1/g).length,
  );
  expect([runs, reboots()]).toEqual([[1, 2], before.map((count) => count + 1)]);
  expect((await fleet.spawn(resume).finished).outcome).toMatch(/^USAGE: .*no unfinished run/);
}, 300_000);

test('maintain --if-pending does not touch a host that owes no reboot, or lift its cordon', async () => {
  const [idle, owing] = fleet.hosts;
  owing.registry.createKey(
    'SOFTWARE\\Microsoft\\Windows\\CurrentVersion\\WindowsUpdate\\Auto Update\\RebootRequired',
  );
  const cordon = (reason) =>
    fleet.cluster.kubectl([
      ...['patch', 'node', idle.nodeName, '--field-manager=winnode', '--type=merge', '-p'],
      JSON.stringify({
        metadata: { annotations: { 'winnode/cordoned-for': reason } },
        spec: { unschedulable: reason !== null },
      }),
    ]);
  await cordon('upgrade');
  fleet.afterTest(() => cordon(null));
  const before = reboots();
  // A cache folder that cannot be made costs only --resume.
  const env = { WINNODE_CACHE_DIR: join(file('a-file'), 'cache') };
  const words = ['maintain', '-c', fleet.config({ maxUnavailable: 2 }), '--if-pending'];
  const result = await winnodeJson(fleet.lab, words, env);
  expect(result).toMatchObject({
    outcome: 'ok',
    hosts: [{ action: 'none', effect: 'untouched' }, { action: 'rebooted' }],
    stderr: expect.stringContaining('--resume will not work'),
  });
  expect(reboots()).toEqual([before[0], before[1] + 1]);
  expect((await fleet.conditions()).map(({ cordoned }) => cordoned)).toEqual([true, false]);

  await cordon('maintain');
  const unfinished = await fleet.run('maintain', [], {}, '--if-pending', '--dry-run');
  expect(unfinished.hosts).toMatchObject([{ summary: 'would reboot' }, { action: 'none' }]);
}, 300_000);
