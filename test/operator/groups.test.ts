// A WindowsHost with settings of its own and a group, through the real API server's schema.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { waitFor } from '../lab/cluster/index.js';
import { nodeOf } from '../support/winnode.js';
import { hostsPath, Site } from './site.js';

const site = new Site();
beforeAll(() => site.open({ hosts: 1, cluster: 'kubeadm' }));
afterAll(() => site.close());

test("a WindowsHost follows its own settings and its group's, and leaves after its group has gone", async () => {
  const { lab } = site;
  const [host] = lab.hosts;
  const setGroups = (groups) =>
    site.setConfigMap('winnode-config', { 'winnode.yaml': site.config({ groups }) });
  const edge = (name) => ({
    edge: { user: 'Administrator', labels: { site: name }, kubelet: { maxPods: 77 } },
  });
  await setGroups(edge('a'));
  await site.startReplica();

  const spec = { target: host.nodeName, group: 'edge', kubelet: { podsPerCore: 9, featureGates: null } };
  await site.addHost('vm', spec);
  expect((await lab.cluster.get(`${hostsPath}/vm`)).spec).toEqual(spec);
  await site.until({ vm: 'Done UpToDate' });
  expect(parse(readFileSync(host.localPath('C:\\k\\kubelet.conf'), 'utf8'))).toMatchObject({
    maxPods: 77,
    podsPerCore: 9,
  });

  await setGroups(edge('b'));
  await waitFor(
    'the label',
    async () => (await nodeOf(lab, host.nodeName)).metadata.labels.site === 'b',
    120_000,
  );
  await site.until({ vm: 'Done UpToDate' });

  await site.annotate('vm', 'paused', 'true');
  await lab.cluster.request('PATCH', `${hostsPath}/vm`, { spec: { user: 'Administrator' } });
  await setGroups({});
  await site.annotate('vm', 'paused', null);
  await site.until({ vm: /BadInput$/ });
  await lab.cluster.request('DELETE', `${hostsPath}/vm`);
  await site.until({ vm: undefined });
  expect(await nodeOf(lab, host.nodeName)).toBeUndefined();
});
