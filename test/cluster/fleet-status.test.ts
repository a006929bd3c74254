// What `status` asks of a real API server. The hosts are in memory, and their Nodes are copied to that server.
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, jest, test } from '@jest/globals';
import { bootstrap, status } from '@winnode/bootstrap';
import { openFleet } from '@winnode/fleet';
import { createTestCluster } from '@winnode/testing';
import { certificateRequest, newKey } from '../lab/cluster/index.js';
import { makePayload } from '../lab/programs/index.js';
import { useCluster } from './node-fixture.js';

const simulated = createTestCluster();
const named = (prefix, length) =>
  Array.from({ length }, (_, index) => simulated.addHost(`${prefix}-${index}`).name);
const [joined, fresh] = [named('win', 22), named('new', 24)];
const requestsPath = '/apis/certificates.k8s.io/v1/certificatesigningrequests';

beforeAll(() => bootstrap({ ...simulated.options(), hosts: joined }));
afterAll(() => simulated.close());

/** The machines know nothing of OpenShift's overlay, so they answer that they have none. */
async function connect(target, options) {
  const host = await simulated.options().connect(target, options);
  const call = host.call.bind(host);
  const absent = { exists: false, id: '', sourceVip: '', staleConfigs: [] };
  host.call = async (request) => (request.function === 'Get-OverlayState' ? absent : call(request));
  return host;
}

describe.each(['kubeadm', 'openshift'] as const)('on %s', (profile) => {
  const api = useCluster(profile);
  let payload: string;

  beforeAll(async () => {
    payload = await makePayload(join(api.dir, 'payload'), { profile });
    for (const { metadata, status } of simulated.nodes())
      await api.write('POST', '/api/v1/nodes', {
        metadata: { name: metadata.name, labels: metadata.labels },
        status,
      });
    await api.addNode(fresh.at(-1));
  });

  const optionsOf = () => ({
    ...simulated.options(),
    ...{ cluster: api.admin, payload, connect },
    ignition: api.lab.openshift && { path: api.lab.openshift.pointerFile },
  });

  async function look(hosts: string[], more = {}) {
    const paths: string[] = [];
    const note = ({ request }) => request.origin === api.lab.server && paths.push(request.path);
    const options = { ...optionsOf(), hosts };
    subscribe('undici:request:create', note);
    const result = await status({ ...options, ...more }).finally(() =>
      unsubscribe('undici:request:create', note),
    );
    expect(result.hosts.flatMap(({ error }) => error ?? [])).toEqual([]);
    expect(paths).toContain('/version');
    const reasons = result.hosts.map(({ reasons }) => reasons);
    return { paths, reasons, ofNodes: paths.filter((path) => path.startsWith('/api/v1/nodes')) };
  }

  test('twice the hosts take no more requests, and each host is judged as it is alone', async () => {
    const [half, all, one] = [await look(joined.slice(11)), await look(joined), await look([joined[0]])];
    expect(all.paths.length).toBe(half.paths.length);
    expect(all.ofNodes.filter((path) => path.includes('labelSelector=kubernetes.io'))).toHaveLength(1);
    expect(all.reasons[0]).toEqual(one.reasons[0]);
    expect(one.ofNodes).toContain('/api/v1/nodes/win-0');
    expect(one.ofNodes.filter((path) => path.includes('labelSelector=kubernetes.io'))).toEqual([]);
  });

  test('hosts that have not joined take no more either, and a Linux Node of the same name is found', async () => {
    const [half, all] = [await look(fresh.slice(12)), await look(fresh)];
    expect(all.paths.length).toBe(half.paths.length);
    expect(all.reasons.slice(-2)).toEqual([
      ['the cluster has no Node for this machine'],
      [`the Node ${fresh.at(-1)} is another machine's`],
    ]);
  });

  if (profile === 'openshift') {
    test('one list of certificate requests serves all hosts', async () => {
      const subject = { commonName: 'system:node:win-3', organizations: ['system:nodes'] };
      const kubelet = await api.open(
        api.lab.userKubeconfig({ user: subject.commonName, groups: subject.organizations }),
      );
      const spec = {
        request: btoa(certificateRequest(newKey(), subject)),
        signerName: 'kubernetes.io/kube-apiserver-client-kubelet',
        usages: ['client auth', 'digital signature'],
      };
      await kubelet.create(requestsPath, { metadata: { name: 'renewal' }, spec });
      const { paths, reasons } = await look(joined);
      expect(paths.filter((path) => path.startsWith(requestsPath))).toHaveLength(1);
      expect(joined.filter((_, index) => /approve the node's/.test(reasons[index].join()))).toEqual([
        'win-3',
      ]);
    });

    test("a controller's looks at single hosts share one too, until it has changed a host", async () => {
      const list = jest.fn(api.admin.list);
      const fleet = await openFleet({ ...optionsOf(), cluster: { ...api.admin, list } });
      const reading = await fleet.read();
      const listsAfter = async (...hosts: string[]) => {
        list.mockClear();
        for (const host of hosts) await reading.status({ hosts: [host] });
        return list.mock.calls.filter(([path]) => path === requestsPath).length;
      };
      expect(await listsAfter('win-0', 'win-1', 'win-2')).toBe(1);
      await reading.apply({ hosts: ['win-0'], dryRun: true });
      expect(await listsAfter('win-0')).toBe(1);
      await fleet.close();
    });
  } else {
    test('a credential that may not list Nodes is refused once, and then asks for each by name', async () => {
      const cluster = await api.withRights([
        { verb: 'get', resource: 'nodes' },
        { verb: 'get', resource: 'configmaps', namespace: 'kube-system' },
      ]);
      const { ofNodes } = await look(joined, { cluster });
      expect(ofNodes.filter((path) => path.includes('labelSelector=kubernetes.io'))).toHaveLength(1);
      expect(ofNodes.filter((path) => path.includes('/win-'))).toHaveLength(joined.length);
    });
  }
});
