// A node that the released commit joined, in the hands of the present code.
import { existsSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { waitFor } from '../../lab/cluster/index.js';
import { imagesIn } from '../../lab/programs/images.js';
import { journalOf, nodeOf, winnodeBin } from '../../support/winnode.js';
import { fixtureJson, fixtureText, profiles } from '../fixtures.js';
import { buildReleased } from '../released.js';
import { startSite, versions } from './site.js';

const pods = '/api/v1/namespaces/default/pods';
const importRecords = ['imported-cas.json', 'imported-images.json'];
const rootStore = 'SOFTWARE\\Microsoft\\SystemCertificates\\ROOT\\Certificates';

async function addPod({ lab, host }) {
  const spec = {
    nodeName: host.nodeName,
    containers: [{ name: 'app', image: 'example.com/app:1' }],
    tolerations: [{ operator: 'Exists' }],
    terminationGracePeriodSeconds: 1,
  };
  await lab.cluster.request('POST', pods, { metadata: { name: 'app' }, spec });
  await waitFor('the pod', async () => (await lab.cluster.get(`${pods}/app`)).status.phase === 'Running');
}

async function observe({ lab, host }) {
  const { body: pod } = await lab.cluster.request('GET', `${pods}/app`);
  const records = importRecords.map((name) => host.localPath(`C:\\k\\${name}`));
  return {
    node: await nodeOf(lab, host.nodeName),
    pod: { uid: pod.metadata.uid, phase: pod.status.phase, deleted: pod.metadata.deletionTimestamp },
    starts: Object.fromEntries(host.services.list().map(({ name, starts }) => [name, starts])),
    records: records.filter(existsSync).map((path) => readFileSync(path, 'utf8')),
    trusted: host.registry
      .walk()
      .flatMap((key) => key.split(`${rootStore}\\`).slice(1))
      .sort(),
    images: Object.keys(imagesIn(host.machine, 'k8s.io')),
  };
}

/** Whether the Node was cordoned after any write to the API during `work`. */
async function wasCordonedDuring({ lab, host }, work) {
  let cordoned = false;
  lab.cluster.intercept(async ({ phase }) => {
    if (phase === 'after' && (await nodeOf(lab, host.nodeName))?.spec.unschedulable) cordoned = true;
  });
  await work().finally(() => lab.cluster.intercept(undefined));
  return cordoned;
}

describe.each(profiles)('a node that the released commit joined to %s', (profile) => {
  let site, joined, adopted, upgraded, removed;

  /** Runs commands of the present build, and gives their results with what became of the node. */
  async function act(...commands) {
    const results = [];
    const { result: cordoned, reboots } = await journalOf(site.host, () =>
      wasCordonedDuring(site, async () => {
        for (const words of commands) results.push(await site.run(winnodeBin, ...words));
      }),
    );
    return { results, cordoned, reboots, ...(await observe(site)) };
  }

  beforeAll(async () => {
    const released = await buildReleased();
    site = await startSite(profile, released.bin);
    const { old, next } = site;
    await site.mustRun(released.bin, 'bootstrap', ...old);
    await addPod(site);
    joined = await observe(site);

    // A damaged record reads as an empty one, so a second import would show that it was not understood.
    delete imagesIn(site.host.machine, 'k8s.io')['example.com/app:1'];
    adopted = await act(['bootstrap', ...old], ['status', ...old]);
    upgraded = await act(['upgrade', ...next, '--force'], ['status', ...next]);
    removed = await act(['reset', ...next, '--yes']);
  }, 900_000);
  afterAll(() => site?.lab.stop());

  const success = { exitCode: 0, json: { ok: true } };
  const done = { exitCode: 0, json: { hosts: [{ state: 'Done', reasons: [] }] } };

  test('starts with a CA, an image, labels and a pod, and with the records that the fixtures hold', () => {
    expect(joined).toMatchObject({
      node: { ready: true, metadata: { labels: { team: 'a', 'node-role.kubernetes.io/windows': '' } } },
      pod: { phase: 'Running' },
      images: expect.arrayContaining(['example.com/app:1']),
    });
    expect(joined.trusted).toContain(fixtureJson('kubeadm', 'imported-cas.json').thumbprints[0]);
    expect(joined.trusted).toEqual(JSON.parse(joined.records[0]).thumbprints.sort());
    // On OpenShift the record also names the cluster's CAs, which each lab makes anew.
    const masked = (text) => text.replace(/\b[0-9A-F]{40}\b/g, '<thumbprint>');
    expect(joined.records.map(masked)).toEqual(
      importRecords.map((name) => masked(fixtureText(profile, name))),
    );
  });

  test('reaches Done with no reboot, no drain and no restart of a service that pods need', () => {
    const { pod } = joined;
    // csi-proxy gets a limit on its log.
    const starts = { ...joined.starts };
    if ('csi-proxy' in starts) starts['csi-proxy']++;
    expect(adopted).toMatchObject({ results: [success, done], reboots: 0, cordoned: false, pod, starts });
  });

  test('keeps its Node, labels, taints and CA, and its image is not imported again', () => {
    const { metadata, spec } = joined.node;
    expect(adopted.node.metadata).toMatchObject({ uid: metadata.uid, labels: metadata.labels });
    expect(adopted.node.spec.taints).toEqual(spec.taints);
    expect(adopted.trusted).toEqual(joined.trusted);
    expect(adopted.images).not.toContain('example.com/app:1');
  });

  test('can be upgraded, with a drain', () => {
    expect(upgraded).toMatchObject({
      results: [success, done],
      node: { ready: true, status: { nodeInfo: { kubeletVersion: versions.next } } },
      reboots: 0,
      cordoned: true,
      pod: { uid: undefined },
      trusted: joined.trusted,
    });
    expect(upgraded.node.spec.unschedulable).toBeUndefined();
  });

  test('can be reset, which leaves no imported CA, no record and no service', () => {
    expect(removed).toMatchObject({ results: [success], node: undefined, trusted: [], records: [] });
    const ours = fixtureJson(profile, 'winnode.json').services.map(({ name }) => name);
    expect(ours.filter((name) => name in removed.starts)).toEqual([]);
  });
});
