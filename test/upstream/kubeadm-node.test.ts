// A kubeadm node, where real Windows or a real program does what is easy to overlook.
import { appendFileSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { startLab } from '../lab/index.js';
import { makePayload } from '../lab/programs/index.js';
import { exclusionsKey } from '../lab/standins/defender.js';
import { loggedParameters } from '../lab/standins/events.js';
import { tokens } from '../lab/windows/acls.js';
import { rebuildHost } from '../support/arrange.js';
import { winnodeJson } from '../support/winnode.js';

let lab, host;
beforeAll(async () => {
  lab = await startLab({ cluster: 'kubeadm', timings: { powershellStart: 0 } });
  [host] = lab.hosts;
});
beforeEach(() => rebuildHost(lab, host, { containers: true }));
afterAll(() => lab?.stop());

/** Runs a verb with these lines added to the lab's config. */
function run(verb, settings = '', ...flags) {
  const config = join(lab.dir, 'changed.yaml');
  writeFileSync(config, `${readFileSync(lab.config, 'utf8')}${settings}\n`);
  return winnodeJson(lab, [verb, host.target, '-c', config, ...flags]);
}

const payloadOf = async (kubernetesVersion) => [
  '--payload',
  await makePayload(join(lab.dir, kubernetesVersion), { profile: 'kubeadm', kubernetesVersion }),
];

test('it joins though containerd is slow to answer', async () => {
  host.setFault('slow-containerd');
  expect((await run('bootstrap')).outcome).toBe('ok');
  expect(host.services.get('kubelet').starts).toBe(1);
});

test('a FlexVolume driver that an ordinary user planted is refused before any kubelet runs', async () => {
  const driver = 'C:\\usr\\libexec\\kubernetes\\kubelet-plugins\\volume\\exec\\user~driver';
  host.acls.impersonate(tokens.ordinary, () => host.machine.drive.createFolders(driver));
  expect((await run('bootstrap')).outcome).toMatch(/^UNSAFE_FOLDER: .*user~driver/);
  expect(host.services.get('kubelet')).toBeUndefined();
});

test('the Module Logging policy records no secret', async () => {
  host.setFault('module-logging');
  const auth = Buffer.from('robot:opensesame').toString('base64');
  const settings = [
    `proxy: { httpsProxy: 'http://user:hunter2@127.0.0.1:9' }`,
    `pullSecret: { content: '{"auths":{"registry.example.com":{"auth":"${auth}"}}}' }`,
  ];
  expect((await run('bootstrap', settings.join('\n'))).outcome).toBe('ok');
  // A change to a working node keeps a copy of each environment, for a rollback.
  expect((await run('bootstrap', settings.join('\n').replace(':9', ':7'))).outcome).toBe('ok');
  const log = loggedParameters(host.machine);
  expect(log).toContainEqual(expect.stringContaining('ParameterBinding(Test-Path)'));
  // Small files travel inside a request, in base64.
  const leak = new RegExp(`hunter2|${auth}|[a-z0-9]{6}\\.[a-z0-9]{16}\\b|[A-Za-z0-9+/]{200}`);
  expect(log.filter((line) => leak.test(line)).map((line) => line.slice(0, 80))).toEqual([]);
});

test('a kubelet that posts no status after a restart passes by its Lease', async () => {
  const payload = await payloadOf('v1.32.2');
  expect((await run('bootstrap', '', ...payload)).outcome).toBe('ok');
  await host.services.sc('stop', 'kubelet');
  expect((await run('bootstrap', '', ...payload, '--ready-timeout', '40s')).outcome).toBe('ok');
  expect(host.services.get('kubelet')).toMatchObject({ state: 'Running', starts: 2 });
});

test("a strict patch script outlives a program's stderr, and its errors are still counted", async () => {
  expect((await run('bootstrap')).outcome).toBe('ok');
  const script = join(lab.dir, 'patch.ps1');
  const lines = [
    "Get-Item -LiteralPath 'C:\\no-such'",
    "Get-Item -LiteralPath 'C:\\no-such' -ErrorAction SilentlyContinue",
    "$ErrorActionPreference = 'Stop'",
    "cmd.exe /c 'echo 50 percent>&2'",
    "'fertig: größer'",
  ];
  writeFileSync(script, lines.join('\r\n'));
  const result = await run('maintain', '', '--run', script);
  expect(result).toMatchObject({ outcome: 'ok', hosts: [{ scriptErrors: 1 }] });
  expect(result.hosts[0].output).toMatch(/no-such[^]*50 percent\s+fertig: größer$/);
});

test('logs that their programs hold open are rotated, until a reset removes them and the task', async () => {
  const payload = await payloadOf('v1.33.5');
  expect((await run('bootstrap', '', ...payload)).outcome).toBe('ok');
  const mebibyte = 2 ** 20;
  const local = (name, ending = '') => host.localPath(`C:\\var\\log\\${name}\\${name}${ending}.log`);
  const sizes = (name) =>
    ['', '.1', '.2'].map((ending) => statSync(local(name, ending), { throwIfNoEntry: false })?.size);
  async function rotate(name, bytes) {
    truncateSync(local(name), bytes - 4);
    appendFileSync(local(name), 'last');
    const result = await host.run(`Start-ScheduledTask -TaskName winnode-logs
      while ((Get-ScheduledTask -TaskName winnode-logs).State -eq 'Running') { Start-Sleep -Milliseconds 100 }
      (Get-ScheduledTaskInfo -TaskName winnode-logs).LastTaskResult`);
    expect(result).toMatchObject({ stdout: '0\r\n', stderr: '' });
  }
  expect(() =>
    host.machine.drive.move('C:\\var\\log\\containerd\\containerd.log', 'C:\\var\\log\\moved'),
  ).toThrow('another process');

  await rotate('containerd', 100 * mebibyte - 1);
  expect(sizes('containerd')).toEqual([100 * mebibyte - 1, undefined, undefined]);
  await rotate('containerd', 100 * mebibyte);
  await rotate('containerd', 3000 * mebibyte);
  expect(sizes('containerd')).toEqual([0, 200 * mebibyte, 100 * mebibyte]);
  expect(readFileSync(local('containerd', '.1')).subarray(-4).toString()).toBe('last');
  await rotate('kubelet', 100 * mebibyte);
  expect(sizes('kubelet')[1]).toBeGreaterThanOrEqual(100 * mebibyte);

  expect((await run('status', '', ...payload)).hosts).toMatchObject([{ state: 'Done' }]);
  expect((await run('reset', '', '--yes')).outcome).toBe('ok');
  expect(readdirSync(host.localPath('C:\\'))).not.toContain('var');
  expect(JSON.stringify(host.snapshot())).not.toContain('winnode-logs');
});

test("Defender's exclusion follows the setting and a reset, unless the host had it before", async () => {
  const containerd = 'C:\\k\\containerd\\containerd.exe';
  async function exclusionsAfter(...command) {
    expect((await run(...command)).outcome).toBe('ok');
    return host.registry.values(exclusionsKey).map(({ name }) => name);
  }
  const on = 'excludeFromDefender: true';
  expect(await exclusionsAfter('bootstrap', on)).toEqual([containerd]);
  expect((await run('status', on)).hosts).toMatchObject([{ state: 'Done' }]);
  expect(await exclusionsAfter('bootstrap', '')).toEqual([]);

  host.registry.set(exclusionsKey, containerd, 0);
  expect((await run('bootstrap', on)).changed).toBe(false);
  expect(await exclusionsAfter('bootstrap', '')).toEqual([containerd]);

  host.registry.deleteValue(exclusionsKey, containerd);
  expect(await exclusionsAfter('bootstrap', on)).toEqual([containerd]);
  expect(await exclusionsAfter('reset', '', '--yes')).toEqual([]);
});

test('where Group Policy forbids unsigned scripts it joins, and maintain --run stops before the drain', async () => {
  host.setFault('signed-scripts-only');
  const { outcome, hosts } = await run('bootstrap');
  expect([outcome, hosts[0].warnings.join()]).toEqual([
    'ok',
    expect.stringContaining('logs will not be rotated'),
  ]);
  const script = join(lab.dir, 'patch.ps1');
  writeFileSync(script, "'patched'");
  expect((await run('maintain', '', '--run', script)).outcome).toMatch(/^SCRIPTS_FORBIDDEN.*AllSigned/);
  expect((await lab.cluster.get(`/api/v1/nodes/${host.nodeName}`)).spec.unschedulable).toBeUndefined();
});
