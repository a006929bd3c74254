import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { connect } from '@winnode/connect';
import { applyFeatures, ensureFeatures, inspectFeatures, rebootHost } from '@winnode/feature';
import { waitFor } from '../lab/cluster/wait.js';
import { startLab } from '../lab/index.js';
import { runBin } from '../support/tool-bin.js';

let lab, vm, host;
let faults = [];
let journalStart = 0;

const open = () => connect(vm.target, { ...vm.login, sshConfig: 'none', agent: false });
const seen = (event) =>
  vm
    .entries()
    .slice(journalStart)
    .filter((entry) => entry.event === event).length;
const turnOn = (...names) => (faults = names).forEach((name) => vm.setFault(name));

beforeAll(async () => {
  lab = await startLab({});
  [vm] = lab.hosts;
});
afterAll(() => lab?.stop());

beforeEach(async () => {
  await vm.rebuild();
  journalStart = vm.entries().length;
  host = await open();
});
afterEach(async () => {
  await host.close();
  vm.intercept(undefined);
  for (const name of faults.splice(0)) vm.setFault(name, false);
});

describe('ensureFeatures', () => {
  test('installs and renames with one reboot, and a second run changes nothing', async () => {
    turnOn('progress-access-denied', 'german');
    const spec = { hostName: 'a-worker-with-a-long-name' };
    const { features, registry } = vm.snapshot();
    expect(await ensureFeatures(host, spec, { dryRun: true })).toMatchObject({ changed: true, reboots: 0 });
    expect(vm.snapshot()).toEqual(expect.objectContaining({ features, registry }));

    expect(await ensureFeatures(host, spec)).toMatchObject({ changed: true, reboots: 1 });
    expect([seen('reboot'), seen('up')]).toEqual([1, 1]);
    expect(vm.features.state('Containers')).toBe('Installed');
    expect(vm.machine.hostName).toBe(spec.hostName);

    const execs = seen('exec');
    expect(await ensureFeatures(host, { hostName: spec.hostName.toUpperCase() })).toMatchObject({
      changed: false,
    });
    expect(seen('exec') - execs).toBe(1);
  });

  test.each([
    ['reboot-drops-reply sshd-manual', 1],
    ['shutdown-in-progress slow-feature-settle', 1],
    ['shutdown-in-progress late-shutdown', 1],
    ['shutdown-scheduled', 1],
    ['reboots-twice', 2],
    ['install-needs-reboot', 2],
  ])('finishes under %s (boots: %d)', async (names, boots) => {
    turnOn(...names.split(' '));
    await ensureFeatures(host);
    expect(vm.features.state('Containers')).toBe('Installed');
    expect(seen('up')).toBe(boots);
  });

  test('gives a feature that stays pending a second reboot, but not endless ones', async () => {
    turnOn('endless-reboots');
    await expect(ensureFeatures(host, {}, { settleMs: 0, maxReboots: 2 })).rejects.toMatchObject({
      code: 'TOO_MANY_REBOOTS',
      step: 'reboot',
    });
    expect(seen('up')).toBe(2);

    vm.setFault('endless-reboots', false);
    turnOn('second-reboot');
    expect(await ensureFeatures(host, {}, { settleMs: 0 })).toMatchObject({ reboots: 2 });
    expect(vm.features.state('Containers')).toBe('Installed');
  });

  test('does not reboot for an unrelated update, even beside a feature that needs none', async () => {
    turnOn('pending-reboot');
    vm.features.set('Containers', 'Installed');
    const finished = await ensureFeatures(host);
    expect(finished.changed).toBe(false);
    expect(finished.plan.unrelatedPendingReboot).toContain('file-renames');
    expect(await ensureFeatures(host, { features: ['telnet-client'] })).toMatchObject({
      changed: true,
      reboots: 0,
    });
    expect(vm.features.state('Telnet-Client')).toBe('Installed');
    expect(seen('reboot')).toBe(0);
  });

  test('holds a reboot back, and joins one that an earlier run has scheduled', async () => {
    const login = ['-i', lab.identity, '--known-hosts', lab.knownHosts, '-F', 'none'];
    const held = await runBin('feature', [vm.target, ...login, '--no-reboot', '--json']);
    expect(held.code).toBe(5);
    expect(JSON.parse(held.stdout)).toMatchObject({
      ok: false,
      changed: true,
      error: { code: 'REBOOT_REQUIRED' },
    });
    expect(await ensureFeatures(host, { reboot: false })).toMatchObject({
      changed: false,
      rebootRequired: true,
    });
    expect(seen('reboot')).toBe(0);

    vm.machine.power.requestReboot(2);
    await ensureFeatures(host);
    expect(vm.features.state('Containers')).toBe('Installed');
    expect([seen('reboot'), seen('up')]).toEqual([1, 1]);
  });

  test('reboots only after beforeReboot, and not again if the host has rebooted meanwhile', async () => {
    const beforeReboot = async () => {
      expect([vm.features.state('Containers'), seen('reboot')]).toEqual(['InstallPending', 0]);
      await vm.reboot();
    };
    await applyFeatures(host, {}, await inspectFeatures(host), { beforeReboot });
    expect([vm.features.state('Containers'), seen('reboot')]).toEqual(['Installed', 1]);
  });

  test('names an unknown feature and a failed install, and reboots for neither', async () => {
    await expect(ensureFeatures(host, { features: ['Containers', 'Contaners'] })).rejects.toMatchObject({
      code: 'UNKNOWN_FEATURE',
      exitCode: 2,
      message: expect.stringContaining('Contaners'),
    });
    turnOn('feature-install-fails');
    await expect(ensureFeatures(host)).rejects.toMatchObject({
      code: 'FEATURE_INSTALL_FAILED',
      message: expect.stringContaining('0x800f0831'),
    });
    expect([vm.features.state('Containers'), seen('reboot')]).toEqual(['Available', 0]);
  });
});

describe('rebootHost', () => {
  test('proves a reboot with no BootId and a clock that jumps, and is not fooled by a reconnect', async () => {
    turnOn('missing-boot-id', 'clock-jump');
    vm.intercept(({ kind, phase }) => {
      if (kind === 'exec' && phase === 'after' && seen('reboot') === 1 && seen('up') === 0)
        vm.dropConnections();
    });
    await rebootHost(host);
    expect([seen('reboot'), seen('up')]).toEqual([1, 1]);
  });

  test('stops at its deadline when the host never returns', async () => {
    turnOn('never-returns');
    await expect(rebootHost(host, { rebootTimeoutMs: 15_000 })).rejects.toMatchObject({
      code: 'HOST_DID_NOT_RETURN',
      exitCode: 3,
      host: vm.target,
      step: 'reboot',
    });
  });

  test('names the step when it is interrupted', async () => {
    const interrupt = new AbortController();
    const outcome = rebootHost(host, { signal: interrupt.signal }).catch((error) => error);
    await waitFor('the reboot request', () => seen('reboot') === 1);
    interrupt.abort();
    expect(await outcome).toMatchObject({ code: 'CANCELLED', step: 'reboot' });
  });
});
