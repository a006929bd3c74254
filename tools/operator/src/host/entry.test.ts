import { expect, test } from '@jest/globals';
import { readConfig } from '@winnode/fleet';
import { definition } from '../manifests/definition.js';
import { fromConfig } from '../sources.js';
import { entryOf } from './entry.js';

const baseDir = '/etc/winnode';
const content = `version: 1
groups:
  edge: { user: edge, payload: /payloads/edge, mirror: 'https://mirror.test', pullSecret: /run/pull.json }
`;

async function entry(spec, metadata = {}) {
  const config = await readConfig({ content }, { baseDir });
  return entryOf({ metadata, spec: { target: 'vm', ...spec } }, { config, baseDir, source: 'config' });
}

test("a WindowsHost has its own settings and its group's, wherever the group's files are", async () => {
  expect(await entry({ group: 'edge', kubelet: { maxPods: 9 }, trustedCas: ['ca.pem'] })).toMatchObject({
    ssh: { user: 'edge' },
    kubelet: { maxPods: 9 },
    trustedCas: ['/etc/winnode/ca.pem'],
    pullSecret: '/run/pull.json',
  });
});

test('it may name a payload and a mirror that the config names', async () => {
  const named = { payload: '/payloads/edge', mirror: 'https://mirror.test' };
  expect(await entry(named)).toMatchObject(named);
});

test.each([
  [{ passwordFile: '/run/other' }, /only files in/],
  [{ pullSecret: '../other' }, /only files in/],
  [{ cloudKubeconfig: '/run/other' }, /only files in/],
  [{ trustedCas: ['ca.pem', '/run/other'] }, /only files in/],
  [{ authorizedKeys: '/run/other' }, /only files in/],
  [{ payload: '/payloads/other' }, /only files in/],
  [{ mirror: 'https://other.test' }, /only a mirror/],
  [{ group: 'egde' }, /"egde", which is not defined/],
])('it may not have %j', async (spec, message) => {
  await expect(entry(spec)).rejects.toMatchObject({
    code: 'BAD_INPUT',
    message: expect.stringMatching(message),
  });
});

test('one that is being deleted needs only its login, though its group and its files are gone', async () => {
  const leaving = { deletionTimestamp: '2026-01-01T00:00:00Z' };
  expect(await entry({ group: 'gone', user: 'me', pullSecret: '/run/gone' }, leaving)).toEqual({
    target: 'vm',
    ssh: { user: 'me' },
  });
  expect(await entry({ group: 'edge' }, leaving)).toEqual({ target: 'vm', ssh: { user: 'edge' } });
  await expect(entry({ passwordFile: '/run/other' }, leaving)).rejects.toMatchObject({ code: 'BAD_INPUT' });
});

test("a listed host's secrets stay out of its WindowsHost", () => {
  const open = { target: 'vm', cloudKubeconfig: 'cloud.conf', kubelet: { maxPods: 9 } };
  const secrets = {
    pullSecret: { content: '{}' },
    proxy: { httpProxy: 'http://me:sesame@proxy.test' },
    mirror: 'https://sesame@mirror.test',
  };
  expect(fromConfig([{ ...open, ...secrets }]).hosts.get('vm')).toEqual(open);
});

test('a copy that the config no longer lists shapes no node, but can be deleted', async () => {
  const labels = { 'winnode.io/source': 'config' };
  await expect(entry({}, { labels })).rejects.toThrow('no longer lists vm');
  const leaving = { labels, deletionTimestamp: '2026-01-01T00:00:00Z' };
  expect(await entry({}, leaving)).toMatchObject({ target: 'vm' });
});

test('the definition keeps all of `kubelet`, and every other field has a type or is free', () => {
  const { spec } = definition().spec.versions[0].schema.openAPIV3Schema.properties;
  const free = 'x-kubernetes-preserve-unknown-fields';
  expect(spec.properties.kubelet).toEqual({ type: 'object', description: expect.any(String), [free]: true });
  const faults = ({ type, properties = {}, items, additionalProperties, ...rest }, path) => [
    ...(type || rest[free] ? [] : [path]),
    ...(type === 'array' && !items ? [path] : []),
    ...Object.entries({ ...properties, items, additionalProperties }).flatMap(([key, each]) =>
      each ? faults(each, `${path}.${key}`) : [],
    ),
  ];
  expect(faults(spec, 'spec')).toEqual([]);
});
