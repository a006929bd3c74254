// A lab whose hosts are joined, healthy and on the old payload at the start of every test.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { afterAll, afterEach, beforeAll, beforeEach } from '@jest/globals';
import { waitFor } from '../lab/cluster/index.js';
import { startLab, type Lab, type LabHost, type LabOptions } from '../lab/index.js';
import { makePayload } from '../lab/programs/index.js';
import { nodeOf, startWinnode } from '../support/winnode.js';

const timings = { powershellStart: 0, rebootAnswering: 300, rebootDown: 300 };
const payloads = {
  old: { kubernetesVersion: 'v1.34.1' },
  next: { kubernetesVersion: 'v1.34.2' },
  neverReady: { kubernetesVersion: 'v1.34.3', broken: 'never-ready' },
  dying: { kubernetesVersion: 'v1.34.3', broken: 'dies' },
};
const leftByTests = [
  '/api/v1/namespaces/default/pods?gracePeriodSeconds=0',
  '/api/v1/namespaces/default/events',
  '/apis/policy/v1/namespaces/default/poddisruptionbudgets',
  '/apis/certificates.k8s.io/v1/certificatesigningrequests',
  '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/winnode-rollout',
];

export class TestFleet {
  lab: Lab;
  readonly payload: Record<string, string> = {};
  /** Called around each write to the API, and each exec or upload on a host, until the test ends. */
  apiHooks = [];
  hostHooks = [];
  readonly #cleanUps = [];
  readonly #joinedStates = new Map();
  #configs = 0;

  constructor(
    private readonly options: LabOptions,
    private readonly settings: object,
  ) {}

  get hosts(): LabHost[] {
    return this.lab.hosts;
  }

  get cluster() {
    return this.lab.cluster;
  }

  /** Writes the config that the hosts joined with, and these changes to it. */
  config(changes = {}, name = `config-${++this.#configs}.yaml`): string {
    const { dir, kubeconfig, identity, knownHosts } = this.lab;
    const config = {
      version: 1,
      kubeconfig,
      payload: this.payload.old,
      ssh: { identity, knownHosts },
      hosts: this.hosts.map(({ target }) => target),
      ...this.settings,
      ...changes,
    };
    writeFileSync(join(dir, name), JSON.stringify(config));
    return join(dir, name);
  }

  /** `finished` gives the --json object with the exit code, and the first failure as `outcome`. */
  spawn(args: string[]) {
    const { child, finished } = startWinnode(this.lab, [...args, '--json']);
    this.afterTest(() => (child.kill('SIGKILL'), finished));
    const parsed = finished.then(({ code, stdout, stderr }) => {
      const result = stdout ? JSON.parse(stdout) : { error: { code: 'NO_OUTPUT', message: stderr } };
      const failure = result.hosts?.find((host) => host.error)?.error ?? result.error;
      return { ...result, code, stderr, outcome: failure ? `${failure.code}: ${failure.message}` : 'ok' };
    });
    return { child, finished: parsed };
  }

  start(verb: string, hosts: LabHost[], changes = {}, ...flags: string[]) {
    return this.spawn([verb, ...hosts.map(({ target }) => target), '-c', this.config(changes), ...flags]);
  }

  run(verb: string, hosts: LabHost[], changes = {}, ...flags: string[]) {
    return this.start(verb, hosts, changes, ...flags).finished;
  }

  node(host: LabHost) {
    return nodeOf(this.lab, host.nodeName);
  }

  /** What the cluster and the host say of a node. */
  async condition(host: LabHost) {
    const { ready, spec, status } = await this.node(host);
    return {
      version: status.nodeInfo.kubeletVersion,
      ready,
      cordoned: spec.unschedulable === true,
      services: ['containerd', 'kubelet'].map((name) => host.services.get(name).state),
    };
  }

  conditions() {
    return Promise.all(this.hosts.map((host) => this.condition(host)));
  }

  /** A fresh machine that has no Node, and needs no reboot to join. */
  async wipe(host: LabHost): Promise<void> {
    await host.rebuild();
    host.features.set('Containers', 'Installed');
    await this.cluster.request('DELETE', `/api/v1/nodes/${host.nodeName}`);
  }

  afterTest(cleanUp: () => unknown): void {
    this.#cleanUps.push(cleanUp);
  }

  async open(): Promise<void> {
    this.lab = await startLab({
      cluster: 'kubeadm',
      ...this.options,
      timings: { ...timings, ...this.options.timings },
    });
    const profile = this.cluster.kind;
    for (const [name, payload] of Object.entries(payloads))
      this.payload[name] = await makePayload(join(this.lab.dir, name), { profile, ...payload });
    this.cluster.intercept(async (write) => {
      for (const hook of this.apiHooks) await hook(write);
    });
    for (const host of this.hosts) {
      host.intercept(async (operation) => {
        for (const hook of this.hostHooks) await hook(host, operation);
      });
    }
  }

  /** Only the hosts that the last test changed are built again. */
  async restore(): Promise<void> {
    for (const path of leftByTests) await this.cluster.request('DELETE', path);
    const changed = [];
    for (const host of this.hosts)
      if (!isDeepStrictEqual(await this.#stateOf(host), this.#joinedStates.get(host))) changed.push(host);
    if (changed.length === 0) return;
    for (const host of changed) await this.wipe(host);
    const { outcome } = await this.run('bootstrap', changed);
    if (outcome !== 'ok') throw new Error(`The hosts did not join. ${outcome}`);
    for (const host of changed) {
      await waitFor('the taints of a new Node to go', async () =>
        (await this.node(host)).spec.taints.every(({ key }) => !key.startsWith('node.kubernetes.io/')),
      );
      this.#joinedStates.set(host, await this.#stateOf(host));
    }
  }

  async endTest(): Promise<void> {
    this.apiHooks = [];
    this.hostHooks = [];
    for (const cleanUp of this.#cleanUps.splice(0)) await cleanUp();
    this.cluster.setDown(0);
    for (const host of this.hosts) await host.setOnline(true);
  }

  async #stateOf(host: LabHost) {
    const { files, services, registry } = host.snapshot();
    const lasting = Object.entries(files).filter(([path]) => !/^C:\\(?:Users|var\\log)\\/i.test(path));
    const node = await this.node(host);
    const { labels, annotations } = node?.metadata ?? {};
    return { lasting, services, registry, labels, annotations, spec: node?.spec, ready: node?.ready };
  }
}

export function useFleet(options: LabOptions, settings = {}): TestFleet {
  const fleet = new TestFleet(options, settings);
  beforeAll(() => fleet.open());
  beforeEach(() => fleet.restore());
  afterEach(() => fleet.endTest());
  afterAll(() => fleet.lab?.stop());
  return fleet;
}

export const inService = (version = 'v1.34.1') => ({
  version,
  ready: true,
  cordoned: false,
  services: ['Running', 'Running'],
});

export const kubeletStarts = (host: LabHost): number => host.services.get('kubelet').starts;

/** Each host's error code and effect. */
export const endings = ({ hosts }) => hosts.map(({ error, effect }) => [error?.code, effect]);
