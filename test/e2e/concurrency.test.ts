import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { waitFor } from '../lab/cluster/index.js';
import { startLab } from '../lab/index.js';
import { mintedTokens, nodeOf, startWinnode, winnodeJson } from '../support/winnode.js';
import { apiOperationName, hostOperationName } from '../sweep/operations.js';

let lab;
beforeAll(async () => {
  lab = await startLab({ hosts: 2, cluster: 'kubeadm' });
});
afterEach(() => {
  for (const each of [lab.cluster, ...lab.hosts]) each.intercept(undefined);
});
afterAll(() => lab?.stop());

const command = (host) => ['bootstrap', host.target, '-c', lab.config];
const leaseOf = (host) => host.localPath('C:\\ProgramData\\winnode\\lease.json');

/** Holds up the first such operation until `letGo`. */
function holdAt(host, wanted: string) {
  let letGo;
  const released = new Promise<void>((resolve) => (letGo = resolve));
  let isHolding = false;
  const pass = (found: string) => {
    if (isHolding || !found.startsWith(wanted)) return undefined;
    isHolding = true;
    return released;
  };
  host.intercept((operation) => pass(`${operation.phase} ${hostOperationName(host, operation, 0)}`));
  lab.cluster.intercept((write) => pass(`${write.phase} ${apiOperationName(write)}`));
  return { reached: waitFor(wanted, () => isHolding), letGo };
}

test('a second run waits for the first and finds nothing to do, and one in a hurry is told who holds the host', async () => {
  const [host] = lab.hosts;
  const { reached, letGo } = holdAt(host, 'before exec:Install-FeatureSet');
  const first = startWinnode(lab, command(host));
  await reached;
  const holder = `(process ${first.child.pid}, since`;

  const second = startWinnode(lab, [...command(host), '--json']);
  let said = '';
  second.child.stderr.on('data', (text) => (said += text));
  const login = ['-i', lab.identity, '--known-hosts', lab.knownHosts];
  const hurried = await winnodeJson(lab, ['reboot', host.target, ...login, '--timeout', '15s']);
  expect([hurried.code, hurried.error.code, hurried.error.message]).toEqual([
    1,
    'HOST_BUSY',
    expect.stringContaining(holder),
  ]);
  await waitFor('the second run to wait', () => said.includes(holder));
  letGo();

  expect((await first.finished).code).toBe(0);
  expect(JSON.parse((await second.finished).stdout)).toMatchObject({ ok: true, changed: false });
  const started = host.entries('sc').filter(({ args }) => args[0] === 'start');
  expect([host.entries('reboot').length, started.length, existsSync(leaseOf(host))]).toEqual([1, 2, false]);
}, 400_000);

describe('one host, stopped again and again', () => {
  async function interrupt(when: string, moment: Promise<unknown>) {
    const { child, finished } = startWinnode(lab, command(lab.hosts[1]));
    await moment;
    child.kill('SIGINT');
    const { code, stderr } = await finished;
    expect([when, code, stderr]).toEqual([
      when,
      130,
      expect.stringContaining('Run the same command again to resume'),
    ]);
    expect(stderr).not.toMatch(/\n\s+at /);
    expect([when, await mintedTokens(lab)]).toEqual([when, []]);
  }

  // The operation stays held up, so a run that waited for it would never end.
  async function interruptAt(operation: string) {
    const host = lab.hosts[1];
    const { reached, letGo } = holdAt(host, operation);
    await interrupt(operation, reached);
    host.dropConnections();
    letGo();
    expect(existsSync(host.localPath('C:\\k\\bootstrap-kubeconfig'))).toBe(false);
  }

  async function interruptWhileDown() {
    const host = lab.hosts[1];
    host.setFault('never-returns');
    await interrupt(
      'while down',
      waitFor('the shutdown', () => host.machine.power.state === 'down'),
    );
    host.setFault('never-returns', false);
  }

  /** The token is left alone, since the run that took the lease may be using it. */
  async function loseLease() {
    const host = lab.hosts[1];
    const { reached, letGo } = holdAt(host, 'before exec:Receive-Files');
    const running = winnodeJson(lab, [...command(host), '-v']);
    await reached;
    // Just after a renewal, so that none overwrites it.
    const renewals = () => host.entries('write').filter(({ path }) => path.endsWith('lease.json')).length;
    const before = renewals();
    await waitFor('a renewal', () => renewals() > before);
    const theirs = JSON.stringify({ version: 1, id: 'theirs', user: 'ann', machine: 'laptop', pid: 1 });
    writeFileSync(leaseOf(host), theirs);
    // A run that has renewed nothing for 15 s looks before it changes anything, however slow its timers are.
    await new Promise((resolve) => setTimeout(resolve, 16_000));
    letGo();

    const { code, outcome } = await running;
    expect([code, outcome]).toEqual([1, expect.stringMatching(/^LEASE_LOST: ann@laptop/)]);
    expect([host.entries('sc'), readFileSync(leaseOf(host), 'utf8')]).toEqual([[], theirs]);
    expect(await mintedTokens(lab)).toHaveLength(1);
    rmSync(leaseOf(host));
  }

  test('by Ctrl-C and by a run that takes the lease, is finished by the same command after one reboot in all', async () => {
    const host = lab.hosts[1];
    for (const operation of ['before exec:Get-HostFacts', 'after upload:chunk']) await interruptAt(operation);
    await interruptWhileDown();
    for (const operation of ['after api:POST-secrets', 'before exec:Register-StartupTask+Set-ServiceSet']) {
      await interruptAt(operation);
      expect([operation, existsSync(leaseOf(host))]).toEqual([operation, false]);
    }
    await loseLease();

    expect(await winnodeJson(lab, command(host))).toMatchObject({ outcome: 'ok' });
    expect([
      (await nodeOf(lab, host.nodeName)).ready,
      host.entries('up').length,
      await mintedTokens(lab),
    ]).toEqual([true, 1, []]);
  }, 600_000);
});
