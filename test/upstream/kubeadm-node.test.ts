// A kubeadm node, where real Windows or a real program does what is easy to overlook.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { startLab } from '../lab/index.js';
import { makePayload } from '../lab/programs/index.js';
import { loggedParameters } from '../lab/standins/events.js';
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

test('the Module Logging policy records no secret', async () => {
  host.setFault('module-logging');
  const auth = Buffer.from('robot:opensesame').toString('base64');
  const settings = [
    `proxy: { httpsProxy: 'http://user:hunter2@127.0.0.1:9' }`,
    `pullSecret: { content: '{"auths":{"registry.example.com":{"auth":"${auth}"}}}' }`,
  ];
  expect((await run('bootstrap', settings.join('\n'))).outcome).toBe('ok');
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
