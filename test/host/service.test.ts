import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, jest, test } from '@jest/globals';
import { connect } from '@winnode/connect';
import { sha256 } from '@winnode/core';
import {
  applyServices,
  ensureServices,
  inspectServices,
  markForRestart,
  removeServices,
  restartServices,
  startServices,
  stopServices,
} from '@winnode/service';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { waitFor } from '../lab/cluster/wait.js';
import { startLab } from '../lab/index.js';
import { makeExe } from '../lab/programs/index.js';
import { WindowsError } from '../lab/windows/errors.js';
import { loggedParameters } from '../lab/standins/events.js';

const exe = 'C:\\Program Files\\agent\\agent.exe';
const config = 'C:\\Program Files\\agent\\agent.yaml';
const logFile = 'C:\\Program Files\\agent\\agent.log';
const base = { name: 'base', exe, args: ['--windows-service'], reads: [config] };
const top = { name: 'top', exe, args: ['--windows-service'], dependsOn: ['base'] };
const quick = { stableMs: 0 };
const keyOf = (name) => `SYSTEM\\CurrentControlSet\\Services\\${name}`;

let lab, vm, host;
let faults = [];

const turnOn = (...names) => (faults = names).forEach((name) => vm.setFault(name));
const ensure = (definitions, options = {}) => ensureServices(host, definitions, { ...quick, ...options });
const actions = async (definitions, options) =>
  (await ensure(definitions, options)).plan.services.map(({ action }) => action);
const starts = (...names) => names.map((name) => vm.services.get(name).starts);
const states = (...names) => names.map((name) => vm.services.get(name)?.state);

async function during(event, work) {
  const before = vm.entries(event).length;
  await work();
  return vm.entries(event).slice(before);
}
const scCalls = async (work) => (await during('sc', work)).map(({ args }) => args.slice(0, 2).join(' '));

beforeAll(async () => {
  lab = await startLab({});
  [vm] = lab.hosts;
});
afterAll(() => lab?.stop());

beforeEach(async () => {
  await vm.rebuild();
  mkdirSync(vm.localPath('C:\\Program Files\\agent'), { recursive: true });
  writeFileSync(vm.localPath(exe), makeExe('plain-service', 'v1'));
  writeFileSync(vm.localPath(config), 'one');
  host = await connect(vm.target, { ...vm.login, sshConfig: 'none', agent: false });
});
afterEach(async () => {
  await host.close();
  for (const name of faults.splice(0)) vm.setFault(name, false);
});

describe('ensureServices', () => {
  test('creates a set in one exec, and a second run changes nothing, even after a reboot', async () => {
    turnOn('german', 'database-locked');
    const definitions = [
      { ...top, description: 'Says "hi"', env: { A: '1' }, allowPorts: [9182, 10250] },
      base,
    ];
    const { services, registry, firewall } = vm.snapshot();
    expect(await actions(definitions, { dryRun: true })).toEqual(['create', 'create']);
    expect(vm.snapshot()).toEqual(expect.objectContaining({ services, registry, firewall }));

    expect(await during('exec', () => ensure(definitions))).toHaveLength(2);
    expect(vm.services.get('top')).toMatchObject({
      state: 'Running',
      binaryPath: `"${exe}" --windows-service`,
      start: 'auto',
      dependencies: ['base'],
      description: 'Says "hi"',
      environment: ['A=1'],
      failureFlag: true,
      recovery: { actions: [10_000, 30_000, 60_000].map((delayMs) => ({ type: 'restart', delayMs })) },
    });
    expect(vm.firewall.list()).toContainEqual(
      expect.objectContaining({ name: 'winnode-top', localPort: ['9182', '10250'] }),
    );

    await vm.reboot();
    await waitFor('the boot to start them', () => vm.services.get('top').state === 'Running');
    expect(
      await during('exec', async () => expect((await ensure(definitions)).changed).toBe(false)),
    ).toHaveLength(1);
  });

  test('changes only what differs, and restarts only for what a process reads', async () => {
    await ensure([base, { ...top, allowPorts: [80], env: { A: '1' } }]);
    const calm = [
      { ...base, description: 'new', restartAfterMs: [] },
      { ...top, dependsOn: [], env: { A: '1' } },
    ];
    expect(await scCalls(() => ensure(calm))).toEqual([
      'description base',
      'failure base',
      'failureflag base',
      'config top',
    ]);
    expect(vm.firewall.list().map(({ name }) => name)).not.toContain('winnode-top');
    expect(vm.services.get('top').dependencies).toEqual([]);

    expect(await scCalls(() => ensure([calm[0], top]))).toEqual(['config top', 'stop top', 'start top']);
    expect(vm.services.get('top').environment).toEqual([]);
  });

  test('restarts for a changed file, with dependents around it, once the old process has gone', async () => {
    await ensure([base, top]);
    turnOn('lingering-process');
    const old = vm.services.get('base').pid;
    writeFileSync(vm.localPath(config), 'two');
    expect(await scCalls(() => ensure([base]))).toEqual(['stop top', 'stop base', 'start base', 'start top']);
    expect(vm.machine.processes.get(old)).toBeUndefined();

    const fileHashes = { [exe]: sha256(readFileSync(vm.localPath(exe))), [config]: sha256('two') };
    expect(await actions([base, top], { fileHashes })).toEqual(['none', 'none']);
  });

  test('owes a restart until it is made', async () => {
    const changed = { ...base, args: ['--windows-service', '--v=4'] };
    await ensure([base]);
    await ensure([changed], { configureOnly: true });
    expect(starts('base')).toEqual([1]);
    expect(await actions([changed])).toEqual(['restart']);

    await markForRestart(host, ['base', 'absent']);
    expect(await actions([changed], { dryRun: true })).toEqual(['restart']);
    await restartServices(host, ['base'], quick);
    expect(await actions([changed])).toEqual(['none']);
    expect(await actions([changed], { restart: ['base'] })).toEqual(['restart']);
    expect(starts('base')).toEqual([4]);
  });

  test('does not restart what the boot or someone else started as it should be', async () => {
    await ensure([base], { configureOnly: true });
    expect(states('base')).toEqual(['Stopped']);
    await vm.services.sc('create', 'top', 'binPath=', `"${exe}" --windows-service`, 'start=', 'auto');
    await vm.reboot();
    await waitFor('the boot to start them', () =>
      states('base', 'top').every((state) => state === 'Running'),
    );
    expect(await actions([base, top])).toEqual(['none', 'update']);
    expect(starts('base', 'top')).toEqual([1, 1]);
  });

  test('restarts once when the connection is lost during the change', async () => {
    await ensure([base, top]);
    const definitions = [{ ...base, env: { A: '1' } }, top];
    const inspection = await inspectServices(host, definitions);
    turnOn('drop-mid-exec');
    expect(await during('exec', () => applyServices(host, definitions, inspection, quick))).toHaveLength(2);
    expect(starts('base', 'top')).toEqual([2, 2]);
    expect(states('base', 'top')).toEqual(['Running', 'Running']);
  });

  test('shuts ordinary users out of the key before it holds a secret, which shows nowhere', async () => {
    turnOn('module-logging');
    const readable = [];
    const { registry } = vm;
    const set = registry.set.bind(registry);
    registry.set = (key, name, ...rest) => {
      if (name === 'Environment') readable.push(vm.acls.ordinaryUserAccess(`HKLM:\\${key}`).read);
      return set(key, name, ...rest);
    };
    const secretive = { ...base, env: { HTTPS_PROXY: 'http://user:hunter2@proxy:3128' } };
    const result = await ensure([secretive, { ...top, env: { PLAIN: '1' } }]);
    expect(readable).toEqual([false, true]);
    expect(registry.get(keyOf('base'), 'Environment')).toEqual([
      'HTTPS_PROXY=http://user:hunter2@proxy:3128',
    ]);
    expect(JSON.stringify([result, await inspectServices(host, ['base']), vm.entries()])).not.toContain(
      'hunter2',
    );
    const logged = loggedParameters(vm.machine);
    expect(logged).toContainEqual(expect.stringContaining(keyOf('base')));
    expect(logged.filter((line) => line.includes('hunter2')).map((line) => line.split(':')[0])).toEqual([]);
    expect(await actions([secretive])).toEqual(['none']);
  });
});

describe('a failed start', () => {
  test.each([
    [{ exe: 'C:\\nowhere.exe' }, 'its exe does not exist (Windows error 2)'],
    [{ args: ['--no-such-flag'] }, '--windows-service (Windows error 1053)'],
    [{ dependsOn: ['missing'] }, 'does not exist (Windows error 1075): missing'],
  ])('of %j says why', async (change, reason) => {
    await expect(ensure([{ ...base, ...change }])).rejects.toMatchObject({
      code: 'SERVICE_START_FAILED',
      step: 'services',
      message: expect.stringContaining(reason),
    });
  });

  test('that comes seconds late shows the masked log, and fails the next run too', async () => {
    turnOn('service-dies');
    writeFileSync(vm.localPath(logFile), 'fatal: opensesame was refused\r\n');
    const dying = { ...base, logFile, env: { API_TOKEN: 'opensesame' }, restartAfterMs: [1000] };
    const error = await ensure([dying], { stableMs: 60_000 }).catch((failure) => failure);
    expect(error.code).toBe('SERVICE_START_FAILED');
    expect(error.message).toContain('fatal: [redacted] was refused');
    expect(JSON.stringify(error)).not.toContain('opensesame');
    await expect(ensure([dying], { stableMs: 60_000 })).rejects.toMatchObject({
      code: 'SERVICE_START_FAILED',
    });
  });

  test('leaves dependents to the run that succeeds', async () => {
    await ensure([base, top]);
    await expect(ensure([{ ...base, args: ['--no-such-flag'] }])).rejects.toMatchObject({
      code: 'SERVICE_START_FAILED',
    });
    await ensure([base]);
    expect(states('base', 'top')).toEqual(['Running', 'Running']);
  });
});

describe('start, stop and remove', () => {
  test('act on dependents first, and report when there is nothing to do', async () => {
    await ensure([base, top]);
    expect(await stopServices(host, ['base'])).toEqual({
      changed: true,
      services: ['base'],
      dependents: ['top'],
    });
    expect((await stopServices(host, ['base', 'absent'])).changed).toBe(false);
    await startServices(host, ['base'], quick);
    expect(states('base', 'top')).toEqual(['Running', 'Stopped']);
    await expect(startServices(host, ['absent'])).rejects.toMatchObject({ code: 'SERVICE_NOT_FOUND' });
  });

  test('stop a dependent that Windows starts meanwhile, as it does after a boot', async () => {
    await ensure([base, top]);
    await stopServices(host, ['top']);
    const late = jest.spyOn(vm.machine.services, 'stop').mockImplementationOnce(() => {
      void vm.machine.services.start(vm.machine.services.get('top'));
      throw new WindowsError(1051);
    });
    await stopServices(host, ['base']).finally(() => late.mockRestore());
    expect(states('base', 'top')).toEqual(['Stopped', 'Stopped']);
  });

  test('end a process that outlives its service, as csi-proxy does', async () => {
    writeFileSync(vm.localPath(exe), makeExe('csi-proxy', 'v1.2.1'));
    await ensure([base]);
    const { pid } = vm.services.get('base');
    await stopServices(host, ['base'], { waitMs: 15_000 });
    expect(vm.machine.processes.get(pid)).toBeUndefined();
  });

  test('wait out a service that is marked for deletion', async () => {
    turnOn('marked-for-deletion');
    const { firewall } = vm.snapshot();
    await ensure([{ ...base, allowPorts: [80] }]);
    await vm.services.sc('delete', 'base');
    await ensure([{ ...base, allowPorts: [80] }]);
    expect(vm.services.get('base')).toMatchObject({ state: 'Running', markedForDeletion: false });

    expect((await removeServices(host, ['base', 'absent'])).services).toEqual(['base']);
    expect(vm.services.get('base')).toBeUndefined();
    expect(vm.snapshot().firewall).toEqual(firewall);
    expect((await removeServices(host, ['base'])).changed).toBe(false);
  });
});

test('a service that is deleted while it is being read counts as absent', async () => {
  await ensure([base]);
  await stopServices(host, ['base']);
  // Stands in for a reset's command that outlived its connection.
  const deleteMeanwhile = `function Get-EnvironmentDigest($Name) {
    $null = Invoke-NativeProgram 'C:\\Windows\\System32\\sc.exe' "delete $Name"
  }`;
  const call = (request) => host.call({ ...request, scripts: [...request.scripts, deleteMeanwhile] });
  const { services } = await inspectServices({ ...host, call }, ['base']);
  expect([services[0].installed ?? 'absent', vm.services.get('base')]).toEqual(['absent', undefined]);
});
