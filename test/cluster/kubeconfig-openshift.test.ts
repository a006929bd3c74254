import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startCluster, startProxy } from '../lab/cluster/index.js';
import { runBin } from '../support/tool-bin.js';

const bootstrapper = 'system:serviceaccount:openshift-machine-config-operator:node-bootstrapper';
let dir, lab, proxy;

beforeAll(async () => {
  dir = await mkdtemp(join(tmpdir(), 'winnode-kubeconfig-'));
  lab = await startCluster({ dir, kind: 'openshift' });
  proxy = await startProxy({ dir, credentials: { user: 'winnode', password: 'hunter2' } });
});
afterAll(async () => {
  await proxy?.stop();
  await lab?.stop();
  await rm(dir, { recursive: true, force: true });
});

test.each([
  ["an administrator's kubeconfig", () => ['--kubeconfig', lab.kubeconfig], () => lab.listener],
  ['a pointer config', () => ['--ignition', lab.openshift.pointerFile], () => lab.openshift.mcs.listener],
])("%s gives the bootstrapper's kubeconfig, with a proxy as the only way", async (_, args, endpoint) => {
  const kubeconfig = join(dir, `${args()[0]}.conf`);
  const release = proxy.guard(endpoint());
  const result = await runBin('kubeconfig', [...args(), '-o', kubeconfig], {
    env: { https_proxy: proxy.url },
  });
  release();
  expect(result).toMatchObject({ code: 0, stdout: `Wrote ${kubeconfig}.\n` });
  const { stdout } = await lab.kubectl(['auth', 'whoami', '-o', 'json'], { kubeconfig });
  expect(JSON.parse(stdout).status.userInfo.username).toBe(bootstrapper);
});

test("the server written is the cluster's internal one", async () => {
  const apiServerInternalURI = 'https://api-int.example.com:6443';
  const path = '/apis/config.openshift.io/v1/infrastructures/cluster';
  const setStatus = async (status) => {
    for (const target of [path, `${path}/status`]) await lab.request('PATCH', target, { status });
  };
  const { status: original } = await lab.get(path);
  await setStatus({ apiServerInternalURI });
  const { stdout } = await runBin('kubeconfig', ['--kubeconfig', lab.kubeconfig]);
  await setStatus(original);
  expect(stdout).toContain(`server: ${apiServerInternalURI}\n`);
});
