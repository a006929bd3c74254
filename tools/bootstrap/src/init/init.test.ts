import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { configText, readConfig } from '@winnode/fleet';
import { draftFrom, pathsFrom } from './fields.js';

const noFlags = { identity: [], caHash: [], extraCa: [], label: [], taint: [] };
const kubeadm = {
  server: 'https://cp:6443',
  nodeApiServer: 'https://cp:6443',
  profile: 'kubeadm',
  version: 'v1.33.1',
};

function write(flags, hosts, cluster = kubeadm) {
  const warnings = [];
  const logger = { warn: (line) => warnings.push(line) };
  return {
    content: configText(draftFrom({ ...noFlags, ...flags }, hosts, pathsFrom('/fleet'), logger), cluster),
    warnings,
  };
}
const read = (content) => readConfig({ content }, { baseDir: '/fleet' });

test("a user's text stays text, in a value and in a comment", async () => {
  const targets = ['CORP\\a #b@vm', '[fd00::1]:22', '1.10', 'true', '*x: y@vm2'];
  const hosts = targets.map((target) => ({ target, alias: 'a\nparallel: 1\rmirror: x' }));
  const cluster = { ...kubeadm, server: 'x\npayload: y', context: 'a\nverify: true' };
  const { content } = write({ label: ['a=1.0', 'b=null'], kubeconfig: '/fleet/a: b' }, hosts, cluster);
  expect(await read(content)).toEqual({
    kubeconfig: { path: '/fleet/a: b' },
    ssh: {},
    settings: { labels: { a: '1.0', b: 'null' } },
    hosts: targets.map((target) => ({ target })),
  });
});

test.each([
  ['kubeadm', kubeadm],
  ['OpenShift', { ...kubeadm, profile: 'openshift' }],
  ['no cluster', null],
])('for %s, the examples are valid once their # is taken away', async (_name, cluster) => {
  const { content } = write({}, [], cluster);
  expect((await read(content)).hosts).toEqual([]);
  expect(await read(content.replace(/^# (?=\w+:| )/gm, ''))).toMatchObject({
    maxUnavailable: 1,
    groups: { large: { kubelet: { maxPods: 250 } } },
    hosts: [{}, { nodeName: 'win-2' }],
  });
  expect(content.split('\n').filter((line) => line.length > 80)).toEqual([]);
});

test("an inventory's smallest group, key and bastion are kept, and its password is not", async () => {
  const { content, warnings } = write({}, [
    {
      target: 'a',
      groups: ['gpu', 'windows'],
      ssh: { password: 'sesame', identity: ['/fleet/key'], jump: 'b' },
    },
    { target: 'b', groups: ['windows'] },
  ]);
  expect((await read(content)).hosts).toEqual([
    { target: 'a', group: 'gpu', ssh: { identity: ['/fleet/key'], jump: 'b' } },
    { target: 'b', group: 'windows', ssh: {} },
  ]);
  expect([content.includes('sesame'), warnings]).toEqual([false, [expect.stringContaining('not copied')]]);
});

test.each([
  ['/fleet/keys/a', 'keys/a'],
  ['/fleet/~/a', './~/a'],
  ['/fleet/none', './none'],
  ['/fleet-2/a', '/fleet-2/a'],
  [join(homedir(), '.ssh/a'), '~/.ssh/a'],
])('the path %s is written as %s', (path, written) => expect(pathsFrom('/fleet')(path)).toBe(written));

test('--download-on-host is kept', async () => {
  const { content } = write({ downloadOnHost: true }, [{ target: 'a' }]);
  expect(await read(content)).toMatchObject({ downloadOnHost: true });
});

test.each([
  [{ tokenFile: '-' }, /is a pipe/],
  [{ kubeconfig: '/dev/fd/63' }, /is a pipe/],
  [
    { mirror: 'https://me:sesame@mirror.test' },
    /^The URL for mirror holds a login, and init writes no secret.$/,
  ],
  [{ mirror: 'https://sesame@mirror.test' }, /holds a login/],
  [{ hostKey: 'SHA256:x' }, /exactly one host/],
])('%j is refused', (flags, message) => expect(() => write(flags, [])).toThrow(message));
