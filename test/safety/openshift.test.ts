import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from '@jest/globals';
import { bootstrap } from '@winnode/bootstrap';
import { parseAllDocuments } from 'yaml';
import { startProxy, waitFor } from '../lab/cluster/index.js';
import { journalOf, root } from '../support/winnode.js';
import { inService, useFleet } from './fleet.js';
import { watchOutages } from './moments.js';

const fleet = useFleet({ hosts: 2, cluster: 'openshift' });

test("two calls in one process drain one node at a time for the cluster's new proxy", async () => {
  const { dir, identity, knownHosts, kubeconfig } = fleet.lab;
  const proxy = await startProxy({ dir });
  const setProxy = (httpsProxy) =>
    fleet.cluster.request('PATCH', '/apis/config.openshift.io/v1/proxies/cluster', {
      status: { httpsProxy },
    });
  fleet.afterTest(() => Promise.all([setProxy(null), proxy.stop()]));
  await setProxy(proxy.url);
  const outages = watchOutages(fleet);
  const results = await Promise.all(
    fleet.hosts.map(({ target }) =>
      bootstrap({
        hosts: [target],
        ssh: { identity, knownHosts, homeFolder: dir, sshConfig: 'none', agent: false },
        kubeconfig: { path: kubeconfig },
        payload: fleet.payload.old,
        cacheDir: join(dir, 'cache'),
        timeoutMs: 150_000,
        env: {},
      }),
    ),
  );

  expect(results.map(({ hosts }) => hosts[0].error)).toEqual([undefined, undefined]);
  expect([outages.mostAtOnce, outages.everCordoned.length]).toEqual([1, 2]);
  expect(await fleet.conditions()).toEqual([inService(), inService()]);
  for (const host of fleet.hosts)
    expect(host.services.get('containerd').environment.join('\n')).toContain(new URL(proxy.url).host);
});

test('labels and taints come and go with no drain and no restart, although the overlay depends on the kubelet', async () => {
  const [host] = fleet.hosts;
  const starts = () => host.services.list().map(({ name, starts: count }) => [name, count]);
  const marks = async () => {
    const { metadata, spec } = await fleet.node(host);
    return [
      metadata.labels.team,
      metadata.labels['node-role.kubernetes.io/web'],
      spec.taints.map(({ key }) => key).sort(),
    ];
  };
  const [before, outages] = [starts(), watchOutages(fleet)];
  const marked = {
    labels: { team: 'a', 'node-role.kubernetes.io/web': '' },
    taints: ['os=Windows:NoSchedule', 'gpu:NoSchedule'],
  };

  expect((await fleet.run('bootstrap', [host], marked)).outcome).toBe('ok');
  expect(await marks()).toEqual(['a', '', ['gpu', 'os']]);
  expect((await fleet.run('status', [host], marked)).hosts).toMatchObject([{ state: 'Done' }]);
  expect((await fleet.run('bootstrap', [host])).outcome).toBe('ok');
  expect([await marks(), starts(), outages.everCordoned]).toEqual([
    [undefined, undefined, ['os']],
    before,
    [],
  ]);
});

describe('with every right but that to approve certificates', () => {
  const requests = '/apis/certificates.k8s.io/v1/certificatesigningrequests';

  async function limitedKubeconfig(): Promise<string> {
    const objects = ['openshift', 'day-two']
      .flatMap((name) => parseAllDocuments(readFileSync(join(root, 'examples/rbac', `${name}.yaml`), 'utf8')))
      .map((document) => document.toJS());
    for (const object of objects)
      object.rules &&= object.rules.filter(({ verbs }) => !verbs.includes('approve'));
    await fleet.cluster.apply(objects);
    const kubeconfig = fleet.cluster.userKubeconfig({ user: 'engineer', groups: ['winnode'] });
    const canI = ['auth', 'can-i', 'create', 'pods'];
    await waitFor('the rights', async () => (await fleet.cluster.kubectl(canI, { kubeconfig })).code === 0);
    return kubeconfig;
  }

  async function approveByHand(): Promise<void> {
    for (const request of (await fleet.cluster.get(requests)).items.filter(
      ({ status }) => !status.conditions,
    )) {
      const status = { conditions: [{ type: 'Approved', status: 'True' }] };
      await fleet.cluster.request('PUT', `${requests}/${request.metadata.name}/approval`, {
        ...request,
        status,
      });
    }
  }

  test('an upgrade is refused before it touches a node', async () => {
    const [host] = fleet.hosts;
    const changes = { kubeconfig: await limitedKubeconfig(), payload: fleet.payload.next };
    const outages = watchOutages(fleet);
    const { result, sc } = await journalOf(host, () => fleet.run('upgrade', [host], changes));

    expect([result.outcome, sc, outages.order]).toEqual([
      expect.stringMatching(/^PREFLIGHT_FAILED[^]*approve/),
      [],
      [],
    ]);
  });

  test('a join stops when its approval is refused, and does not go on behind the clean-up', async () => {
    const [host] = fleet.hosts;
    const kubeconfig = await limitedKubeconfig();
    await fleet.wipe(host);
    let isRefused = false;
    const laterNodeWrites = [];
    fleet.apiHooks.push(({ path, phase, user }) => {
      if (user !== 'engineer' || phase !== 'after') return;
      if (isRefused && path.includes('/nodes/')) laterNodeWrites.push(path);
      isRefused ||= path.includes('/approval');
    });
    // The clean-up is held while the Node appears, which a join that still ran would go on to cordon.
    let registered;
    fleet.hostHooks.push((_host, { kind, phase }) => {
      if (!isRefused || kind !== 'exec' || phase !== 'before') return;
      registered ??= approveByHand()
        .then(() => waitFor('the Node', () => fleet.node(host)))
        .then(() => sleep(3000, true));
      return registered;
    });
    const result = await fleet.run('bootstrap', [host], { kubeconfig }, '--skip', 'rbac');

    expect([result.outcome, await registered]).toEqual([expect.stringMatching(/^API_FORBIDDEN/), true]);
    expect(laterNodeWrites).toEqual([]);
  });
});
