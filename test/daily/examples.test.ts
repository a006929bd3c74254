import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { waitFor } from '../lab/cluster/index.js';
import { startLab } from '../lab/index.js';
import {
  isolatedEnv,
  mintedTokens,
  nodeOf,
  root,
  start,
  winnodeBin,
  winnodeJson,
} from '../support/winnode.js';

let lab;
beforeAll(async () => {
  lab = await startLab({ hosts: 3, cluster: 'kubeadm', shell: 'powershell' });
});
afterAll(() => lab?.stop());

const startExample = (name, args) =>
  start(
    process.execPath,
    ['--import', join(root, 'node_modules/tsx/dist/loader.mjs'), join(root, 'examples', name), ...args],
    isolatedEnv(lab),
  );

async function expectSameAsBootstrap(host) {
  expect(await nodeOf(lab, host.nodeName)).toMatchObject({ ready: true });
  const { outcome, hosts } = await winnodeJson(lab, [
    'bootstrap',
    host.target,
    '-c',
    lab.config,
    '--dry-run',
  ]);
  expect([outcome, hosts[0].changes]).toEqual(['ok', []]);
  expect((await mintedTokens(lab)).length).toBe(0);
}

test('the shell script chains the single tools to what bootstrap would make', async () => {
  const [host] = lab.hosts;
  mkdirSync(join(lab.dir, 'bin'));
  symlinkSync(winnodeBin, join(lab.dir, 'bin', 'winnode'));
  const env = isolatedEnv(lab, { WINNODE_SSH_CONFIG: lab.sshConfig });
  const args = [host.nodeName, lab.kubeconfig, lab.payload];
  const { code, stderr } = await start(join(root, 'examples', 'chain.sh'), args, {
    ...env,
    PATH: `${lab.dir}/bin:${env.PATH}`,
  }).finished;
  expect(code === 0 || stderr).toBe(true);
  await expectSameAsBootstrap(host);
});

test('the TypeScript program does the same through the libraries', async () => {
  const host = lab.hosts[1];
  const { stdout, stderr } = await startExample('libraries.ts', [
    host.nodeName,
    lab.kubeconfig,
    lab.payload,
    lab.sshConfig,
  ]).finished;
  expect(stdout || stderr).toBe(`${host.nodeName}: ready\n`);
  await expectSameAsBootstrap(host);
});

test('the controller bootstraps and resets a host as its entry comes and goes', async () => {
  const { nodeName, services } = lab.hosts[2];
  const config = join(lab.dir, 'controller.yaml');
  writeFileSync(
    config,
    JSON.stringify({
      version: 1,
      kubeconfig: lab.kubeconfig,
      payload: lab.payload,
      ssh: { sshConfig: lab.sshConfig },
    }),
  );
  const configMaps = '/api/v1/namespaces/default/configmaps';
  const { child, finished } = startExample('controller.ts', ['default', config]);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  try {
    await lab.cluster.request('POST', configMaps, {
      metadata: { name: 'windows-instances' },
      data: { [nodeName]: 'username=Administrator' },
    });
    await waitFor('the bootstrap', () => output.includes('\n'), 150_000);
    expect(output).toBe(`bootstrap Administrator@${nodeName}: joined, Ready\n`);

    await lab.cluster.request('PATCH', `${configMaps}/windows-instances`, { data: { [nodeName]: null } });
    await waitFor('the reset', () => output.split('\n').length > 2, 150_000);
    expect(output).toContain(`reset Administrator@${nodeName}: reset\n`);
    expect([await nodeOf(lab, nodeName), services.get('kubelet')]).toEqual([undefined, undefined]);
  } finally {
    child.kill('SIGTERM');
  }
  expect((await finished).code).toBe(0);
}, 300_000);
