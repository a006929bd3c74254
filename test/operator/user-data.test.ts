// The Secret windows-user-data, kept by a replica that holds only the printed rights.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { openCluster } from '@winnode/cluster';
import { userData } from '@winnode/connect';
import { keepUserData } from '../../tools/operator/src/user-data.js';
import { waitFor } from '../lab/cluster/index.js';
import { makeKey } from './keys.js';
import { Site } from './site.js';

const secrets = '/api/v1/namespaces/openshift-machine-api/secrets';
const path = `${secrets}/windows-user-data`;
const site = new Site();
let admin, cluster, old, fresh;
beforeAll(async () => {
  await site.open({ cluster: 'openshift' });
  admin = site.lab.cluster;
  cluster = await openCluster({ kubeconfig: { path: site.kubeconfig } });
  [old, fresh] = ['old', 'fresh'].map((name) => makeKey(site.lab, name, { comment: '' }));
});
afterAll(async () => {
  await cluster?.close();
  await site.close();
});

const stored = async () =>
  Buffer.from((await admin.request('GET', path)).body.data?.userData ?? '', 'base64').toString();
const setPlatform = (type) =>
  admin.request('PATCH', '/apis/config.openshift.io/v1/infrastructures/cluster', {
    status: { platformStatus: { type } },
  });

/** How many writes one pass makes. */
async function pass(config, { runsWmco = false, hasMachineApi = true } = {}) {
  let writes = 0;
  const watched = {
    get: (at, options) => cluster.get(hasMachineApi ? at : at.replace('machine.', 'absent.'), options),
    apply: (...args) => (writes++, cluster.apply(...args)),
  };
  await keepUserData(
    { cluster: watched, logger: { info() {} } },
    { config, reading: { profile: 'openshift', runsWmco } },
  );
  return writes;
}

test('it follows the platform and the keys, undoes an edit, and writes only what differs', async () => {
  await admin.request('DELETE', path);
  await setPlatform('AWS');
  const config = { ssh: { identity: [old.path, fresh.path] } };
  expect([await pass(config), await pass(config)]).toEqual([1, 0]);
  expect(await stored()).toBe(await userData([{ path: old.pub }, { path: fresh.pub }], { cloud: 'aws' }));

  await setPlatform('GCP');
  await admin.request('PATCH', path, { data: { userData: 'AAAA' } });
  expect(await pass({ ...config, authorizedKeys: [{ path: fresh.pub }] })).toBe(1);
  expect(await stored()).toBe(await userData({ path: fresh.pub }, { cloud: 'gcp' }));
});

test('it writes nothing beside WMCO, without the Machine API, or without a key', async () => {
  await admin.request('DELETE', path);
  const config = { ssh: { identity: old.path } };
  expect(await pass(config, { runsWmco: true })).toBe(0);
  expect(await pass(config, { hasMachineApi: false })).toBe(0);
  expect(await pass({ ssh: {} })).toBe(0);
});

test.each([
  ['openshift-machine-api', 'other'],
  ['kube-system', 'windows-user-data'],
])('its rights do not reach the Secret %s/%s', async (namespace, name) => {
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name } };
  const writing = cluster.apply(`/api/v1/namespaces/${namespace}/secrets/${name}`, secret, {
    fieldManager: 'test',
  });
  await expect(writing).rejects.toMatchObject({ code: 'API_FORBIDDEN' });
});

test('a replica writes it for the key in cloud-private-key', async () => {
  await admin.request('DELETE', path);
  await setPlatform('None');
  await site.setConfigMap('winnode-config', { 'winnode.yaml': site.config() });
  const { child, finished } = await site.startReplica();
  try {
    const wanted = await userData({ path: `${site.lab.identity}.pub` }, { cloud: 'vsphere' });
    expect(await waitFor('the Secret', stored)).toBe(wanted);
  } finally {
    child.kill();
    await finished;
  }
});
