import { resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { readLocalInput } from '../session/local-input.js';
import { checkEntries } from './entries.js';
import { applyGroups } from './groups.js';
import { readConfig } from './read-config.js';

const read = (text) => readConfig({ content: `version: 1\n${text}` }, { baseDir: '/fleet' });
const at = (name) => resolve('/fleet', name);

test("a host gets its group's settings and login beneath its own, with paths from the config's folder", async () => {
  const { hosts } = await read(`
groups:
  empty:
  gpu: { user: admin, identity: key, payload: gpu, trustedCas: [a.pem], labels: { a: group, b: group } }
hosts:
  - { target: vm1, group: gpu, user: me, trustedCas: [b.pem], labels: { b: own }, authorizedKeys: keys }
  - { target: vm2, group: empty }
`);
  expect(hosts).toEqual([
    {
      target: 'vm1',
      group: 'gpu',
      ssh: { user: 'me', identity: [at('key')] },
      payload: at('gpu'),
      trustedCas: [at('b.pem')],
      labels: { a: 'group', b: 'own' },
      authorizedKeys: [{ path: at('keys') }],
    },
    { target: 'vm2', group: 'empty', ssh: {} },
  ]);
});

test('maps merge through all three levels, null stays, and a list replaces', async () => {
  const config = await read(`
kubelet: { maxPods: 1, podPidsLimit: 1, evictionHard: { memory.available: 1Gi, nodefs.available: 1% } }
kubeletArgs: [--v=1]
proxy: { httpsProxy: 'http://proxy.test:1', noProxy: a }
skip: [disk]
groups:
  large: { kubelet: { maxPods: 2, evictionHard: { memory.available: 2Gi } }, kubeletArgs: [--v=2] }
hosts:
  - { target: vm1, group: large, kubelet: { podPidsLimit: null }, proxy: { noProxy: b }, skip: [labels] }
  - { target: vm2, labels: { a: b } }
  - vm3
`);
  const inputOf = await readLocalInput(config, config.hosts);
  const [first, second, third] = await Promise.all(config.hosts.map((host) => inputOf(host)));
  expect(first).toMatchObject({ skippedChecks: [], skippedSteps: ['labels'] });
  expect(first.settings).toEqual({
    kubelet: {
      maxPods: 2,
      podPidsLimit: null,
      evictionHard: { 'memory.available': '2Gi', 'nodefs.available': '1%' },
    },
    kubeletArgs: ['--v=2'],
    proxy: { httpsProxy: 'http://proxy.test:1', noProxy: 'b' },
  });
  expect(second.settings).toEqual(config.settings);
  expect(third).toBe(second);
});

test("a host's version beats a payload folder from further down, which is then never opened", async () => {
  const config = await read('payload: missing\nhosts: [{ target: vm, kubernetesVersion: v1.33.1 }]');
  const inputOf = await readLocalInput(config, config.hosts);
  expect((await inputOf(config.hosts[0])).sources).toEqual({ kubernetesVersion: 'v1.33.1' });
});

test("of an inventory's groups the later wins, and `group` beats them all", () => {
  const groups = {
    a: { labels: { x: 'a', y: 'a', z: 'a' } },
    b: { labels: { y: 'b', z: 'b' }, payload: 'b' },
    own: { labels: { z: 'own' }, kubernetesVersion: 'v1.33.1' },
  };
  const entry = { target: 'vm', group: 'own', groups: ['a', 'b', 'undefined'] };
  const applied = applyGroups(entry, groups);
  expect(applied).toEqual({ ...entry, labels: { x: 'a', y: 'b', z: 'own' }, kubernetesVersion: 'v1.33.1' });
  expect(applyGroups(applied, groups)).toEqual(applied);
});

test("a library's entry gets its group too, and is checked with it", async () => {
  const check = (group) =>
    checkEntries({ hosts: [{ target: 'vm', group: 'g' }], groups: { g: group } }, { dials: false });
  expect(await check({ ssh: { user: 'me' }, monitoring: true })).toMatchObject([
    { ssh: { user: 'me' }, monitoring: true },
  ]);
  await expect(check({ kubeletArgs: ['v=2'] })).rejects.toMatchObject({ code: 'BAD_INPUT', host: 'vm' });
});

test.each([
  ['groups: { gpu: }\nhosts: [{ target: vm, group: gpus }]', /vm has the group "gpus".*Did you mean "gpu"/],
  ['hosts: [{ target: vm, group: constructor }]', /not defined.*under "groups:"/],
  ['groups: { gpu: { nodeName: a } }', /groups.gpu.nodeName: unknown field/],
  ['groups: { a b: {} }', /groups.a b: expected a name of letters/],
  ['hosts: [{ target: vm, kubelet: { maxPods: many } }]', /hosts\[0\].kubelet.maxPods/],
])('the config "%s" is refused', async (text, expected) => {
  const { exitCode, message, hint } = await read(text).catch((error) => error);
  expect([exitCode, `${message} ${hint}`]).toEqual([2, expect.stringMatching(expected)]);
});
