import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { facts } from '../../../test/support/render-input.js';
import { readSettings } from './input-files.js';

const folder = mkdtempSync(join(tmpdir(), 'input-files-'));
const path = join(folder, 'winnode.yaml');
afterAll(() => rmSync(folder, { recursive: true }));

function read(config, { target, nodeName } = {}) {
  writeFileSync(path, JSON.stringify(config));
  return readSettings(path, { target, facts }, nodeName);
}

const own = (target, fields) => ({ target, labels: { entry: 'own' }, ...fields });
const other = (target) => ({ target, labels: { entry: 'other' } });

// The host is WIN-1.Corp.Example.com, at 192.0.2.11 and 198.51.100.11.
test.each([
  ['its target', [other('b'), own('a')], { target: 'a' }],
  [
    'its target, whatever the user and the case',
    [own('CORP\\me@Alias')],
    { target: 'me@corp.example@alias' },
  ],
  ['its host name', [other('win-10'), own('win-1')], { target: 'a' }],
  ['its full DNS name', [own('admin@win-1.corp.example.com')], {}],
  ['any of its addresses', [other('192.0.2.1'), own('198.51.100.11')], {}],
  ['the name that the entry gives the host', [own('b', { hostname: 'win-1' })], {}],
  ['--node-name', [own('b', { nodeName: 'node-7' })], { nodeName: 'node-7' }],
  ['its target before its host name', [other('win-1'), own('a')], { target: 'a' }],
  ['its host name before an address', [other('192.0.2.11'), own('win-1')], {}],
])("a host's entry is found by %s", async (_rule, hosts, given) => {
  const { labels, warning } = await read({ hosts }, given);
  expect({ labels, warning }).toEqual({ labels: { entry: 'own' } });
});

const shared = { labels: { team: 'a', entry: 'shared' }, taints: ['shared:NoSchedule'] };

test("an entry's labels are added to the shared ones, and its other fields replace theirs", async () => {
  const fields = { nodeName: 'node-7', nodeIp: '198.51.100.11', hostname: 'win-7', taints: [] };
  expect(await read({ ...shared, hosts: [own('win-1', fields)] })).toMatchObject({
    ...fields,
    labels: { team: 'a', entry: 'own' },
  });
});

test("an entry's settings beat its group's, which beat the shared ones", async () => {
  const settings = await read({
    kubelet: { maxPods: 1, podPidsLimit: 1, cpuCFSQuota: false },
    payload: 'shared',
    groups: { large: { kubelet: { maxPods: 2, podPidsLimit: 2 }, payload: 'large' } },
    hosts: [{ target: 'win-1', group: 'large', kubelet: { maxPods: 3 } }],
  });
  expect(settings).toEqual({
    kubelet: { maxPods: 3, podPidsLimit: 2, cpuCFSQuota: false },
    payload: join(folder, 'large'),
  });
});

const warningFor = (name) =>
  `No host in ${path} is ${name}, so the node gets the settings of no host and no group.`;

test.each([
  ['no entry matches, with a warning that names the target', [other('b')], { target: 'a' }, warningFor('a')],
  ['no entry matches, with a warning that names the host', [other('b')], {}, warningFor('WIN-1')],
  ['its entry is a bare target', [other('b'), 'win-1'], {}, undefined],
  ['no entry has settings to miss', ['b', { target: 'c' }], {}, undefined],
  ['there are no hosts', null, {}, undefined],
])('a host gets the shared settings where %s', async (_rule, hosts, given, expected) => {
  const { labels, taints, warning } = await read({ ...shared, hosts }, given);
  expect({ labels, taints, warning }).toEqual({ ...shared, warning: expected });
});
