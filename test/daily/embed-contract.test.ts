// One life of a node, played on winnode/testing and on the lab. Both must meet the same assertions, and agree.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { openFleet, readConfig, type OpenFleetOptions } from '@winnode/fleet';
import { createTestCluster } from '@winnode/testing';
import { startLab } from '../lab/index.js';
import { makePayload } from '../lab/programs/index.js';
import { nodeOf } from '../support/winnode.js';

const nodeName = 'win-lab-1';
const [older, newer, containerd] = ['v1.34.2', 'v1.34.3', '1.7.27'];
const kubeletExe = 'C:\\k\\kubelet.exe';
const record = 'C:\\k\\winnode.json';

interface Subject {
  options: OpenFleetOptions;
  payload(kubernetes: string): Promise<string> | string;
  node(): unknown;
  serviceState(name: string): string | undefined;
  readFile(path: string): string | undefined;
  appendToFile(path: string, text: string): void;
  stopKubelet(): Promise<unknown>;
}

const stops: (() => Promise<void>)[] = [];

function inMemory(): Subject {
  const cluster = createTestCluster();
  stops.push(() => cluster.close());
  const host = cluster.addHost(nodeName, { hasContainers: false });
  return {
    options: cluster.options(),
    payload: (kubernetes) => cluster.payload({ kubernetes, containerd }),
    node: () => cluster.node(nodeName),
    serviceState: (service) => host.services().find(({ name }) => name === service)?.state,
    readFile: (path) => host.readFile(path),
    appendToFile: (path, text) => host.writeFile(path, host.readFile(path) + text),
    stopKubelet: () => host.stopService('kubelet'),
  };
}

async function inLab(): Promise<Subject> {
  const lab = await startLab({ cluster: 'kubeadm' });
  stops.push(() => lab.stop());
  const [host] = lab.hosts;
  const config = await readConfig({ path: lab.config });
  return {
    options: {
      ...config,
      ssh: { ...config.ssh, sshConfig: 'none', agent: false },
      cacheDir: join(lab.dir, 'cache'),
    },
    payload: (kubernetesVersion) =>
      makePayload(join(lab.dir, kubernetesVersion), {
        profile: 'kubeadm',
        kubernetesVersion,
        containerdVersion: containerd,
        omit: ['ctr.exe'],
      }),
    node: () => nodeOf(lab, nodeName),
    serviceState: (name) => host.services.get(name)?.state,
    readFile: (path) =>
      existsSync(host.localPath(path)) ? readFileSync(host.localPath(path), 'utf8') : undefined,
    appendToFile: (path, text) => appendFileSync(host.localPath(path), text),
    stopKubelet: () => host.run('Stop-Service kubelet'),
  };
}

/** By scene: the host's result, and what the host and the cluster then hold. */
async function play(subject: Subject) {
  const settings = { labels: { team: 'web' } };
  const fleet = await openFleet({ ...subject.options, settings, payload: await subject.payload(older) });
  const after = async (call) => {
    const {
      hosts: [result],
      ...overall
    } = await call;
    const node = await subject.node();
    const world = {
      node: node && {
        ready: node.status.conditions.find(({ type }) => type === 'Ready').status,
        version: node.status.nodeInfo.kubeletVersion,
        cordoned: node.spec.unschedulable === true,
        labels: node.metadata.labels,
      },
      services: ['containerd', 'kubelet'].map((name) => subject.serviceState(name)),
      files: [kubeletExe, record].filter((path) => subject.readFile(path) !== undefined),
    };
    return { overall, result, world };
  };
  try {
    const scenes: Record<string, Awaited<ReturnType<typeof after>>> = {};
    scenes['status before the join'] = await after(fleet.status());
    scenes['an upgrade before the join'] = await after(fleet.upgrade());
    scenes['the join'] = await after(fleet.apply());
    scenes['a second run'] = await after(fleet.apply());
    scenes['status'] = await after(fleet.status());
    subject.appendToFile('C:\\k\\kubelet.conf', '\n');
    scenes['status after an edit'] = await after(fleet.status());
    await subject.stopKubelet();
    scenes['the repair'] = await after(fleet.apply());
    const payload = await subject.payload(newer);
    scenes['a dry run of an upgrade'] = await after(fleet.upgrade({ payload, dryRun: true }));
    scenes['the upgrade'] = await after(fleet.upgrade({ payload }));
    scenes['the reset'] = await after(fleet.remove());
    return scenes;
  } finally {
    await fleet.close();
  }
}

const played: Record<string, Awaited<ReturnType<typeof play>>> = {};
beforeAll(async () => {
  played['winnode/testing'] = await play(inMemory());
  played['the lab'] = await play(await inLab());
});
afterAll(() => Promise.all(stops.map((stop) => stop())));

const bare = { node: undefined, services: [undefined, undefined], files: [] };
const serving = (version: string) => ({
  node: { ready: 'True', version, cordoned: false, labels: { team: 'web', 'kubernetes.io/os': 'windows' } },
  services: ['Running', 'Running'],
  files: [kubeletExe, record],
});
const changedTo = (action: string, kubeletVersion: string) => ({
  overall: { ok: true, changed: true },
  result: { action, effect: 'changed', nodeName, ready: true, kubeletVersion },
  world: serving(kubeletVersion),
});

const expected = Object.entries({
  'status before the join': { result: { state: 'NotJoined' }, world: bare },
  'an upgrade before the join': {
    overall: { ok: false },
    result: { effect: 'untouched', error: { code: 'NOT_JOINED', retryable: false } },
    world: bare,
  },
  'the join': changedTo('joined', older),
  'a second run': {
    overall: { ok: true, changed: false },
    result: { action: 'none', effect: 'untouched', changes: [], plan: { changes: [] } },
    world: serving(older),
  },
  status: { result: { state: 'Done', reasons: [], kubeletVersion: older }, world: serving(older) },
  'status after an edit': { result: { state: 'Drifted' }, world: serving(older) },
  'the repair': changedTo('repaired', older),
  'a dry run of an upgrade': { result: { action: 'upgraded', effect: 'untouched' }, world: serving(older) },
  'the upgrade': changedTo('upgraded', newer),
  'the reset': { overall: { ok: true, changed: true }, result: { action: 'reset' }, world: bare },
});

describe.each(['winnode/testing', 'the lab'])('on %s', (subject) => {
  test.each(expected)('%s ends as it should', (scene, ending) => {
    expect(played[subject][scene]).toMatchObject(ending);
  });
});

/** Without what belongs to one machine, such as addresses, sizes and times. */
function comparable({ overall, result, world }) {
  const { action, effect, state, reasons, warnings, plan } = result;
  const kindOf = (value: unknown) => (Array.isArray(value) ? 'array' : typeof value);
  const kinds = (object = {}) =>
    Object.fromEntries(Object.entries(object).map(([name, value]) => [name, kindOf(value)]));
  return {
    ...{ action, effect, state, reasons, warnings, world },
    fields: [kinds(overall), kinds(result), kinds(plan)],
    // A reset lists each file that it removes, and only the lab's programs write logs and keys.
    changes: plan?.changes
      .filter((change) => action !== 'reset' || change.step !== 'files')
      .map((change) => ({ ...change, text: undefined })),
  };
}

test.each(expected)('both give the same fields, plan and Node for %s', (scene) => {
  expect(comparable(played['winnode/testing'][scene])).toEqual(comparable(played['the lab'][scene]));
});
