import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Cluster, KubeNode } from '@winnode/cluster';
import { coreError } from '@winnode/core';
import type { OpenFleetOptions } from '@winnode/fleet';
import { Client } from './client.js';
import { fakeCluster } from './cluster/cluster.js';
import { copy, nodePath } from './cluster/objects.js';
import { writePayload, type TestPayload } from './payload.js';
import { testHost, type TestHost, type TestHostOptions } from './test-host.js';
import { FakeHost } from './windows/host.js';
import { Machine } from './windows/machine.js';
import { World } from './world.js';

export interface TestClusterOptions {
  /** The control plane's, such as `v1.34.3`. */
  kubernetesVersion?: string;
}

/** Options for `openFleet()`, `bootstrap()` and the other verbs. */
export interface TestFleetOptions extends Required<
  Pick<OpenFleetOptions, 'cluster' | 'connect' | 'payload' | 'cacheDir' | 'ssh' | 'readyTimeoutMs' | 'drain'>
> {
  hosts: string[];
}

/** A kubeadm cluster in memory, whose pod network is ready for Windows. */
export interface TestCluster {
  /** An administrator's connection, to create, read and watch objects of any kind. */
  readonly client: Cluster;
  /** Set it to false, and every request fails with API_UNREACHABLE. */
  reachable: boolean;
  /** A machine that has not joined yet. */
  addHost(name: string, options?: TestHostOptions): TestHost;
  /** They name the hosts added so far, and a payload of the cluster's version. Spread them to change some. */
  options(): TestFleetOptions;
  /** Writes a payload of stand-in programs, and gives its folder. */
  payload(payload?: TestPayload): string;
  nodes(): KubeNode[];
  /** Undefined if there is none of that name. */
  node(name: string): KubeNode | undefined;
  /** Removes its temporary folder. It rejects if anything was asked for that is not simulated. */
  close(): Promise<void>;
}

// Nothing here takes time, so a node that is not Ready or drained by now never will be.
const readyTimeoutMs = 200;
const drainTimeoutMs = 2000;

export function createTestCluster({ kubernetesVersion }: TestClusterOptions = {}): TestCluster {
  const world = new World({ version: kubernetesVersion });
  const caller = new Client();
  const client = fakeCluster(world, caller);
  const folder = mkdtempSync(join(tmpdir(), 'winnode-testing-'));
  const payloads = new Map<string, string>();

  function payload({ kubernetes = world.kubeadm.version, ...rest }: TestPayload = {}): string {
    const key = JSON.stringify({ kubernetes, ...rest });
    if (!payloads.has(key)) {
      payloads.set(key, join(folder, `payload-${payloads.size + 1}`));
      writePayload(payloads.get(key)!, { kubernetes, ...rest });
    }
    return payloads.get(key)!;
  }

  return {
    client,
    get reachable() {
      return !world.api.down;
    },
    set reachable(reachable) {
      world.api.outages.everything = reachable ? 0 : 1;
      world.announceChange();
    },
    addHost(name, { hasContainers } = {}) {
      if (world.machines.has(name) || !/^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$/.test(name)) {
        throw coreError('BAD_INPUT', `A new test host cannot be named ${JSON.stringify(name)}.`, {
          hint: 'Give each host a name of its own, of lower-case letters, digits and hyphens.',
        });
      }
      const machine = new Machine(world, { name, number: world.machines.size + 1, hasContainers });
      world.machines.set(name, machine);
      return testHost(machine);
    },
    options: () => ({
      hosts: [...world.machines.keys()],
      cluster: client,
      connect: async (target, options) => new FakeHost(world.machine(target), caller, target).open(options),
      payload: payload(),
      cacheDir: join(folder, 'cache'),
      ssh: { sshConfig: 'none' },
      readyTimeoutMs,
      drain: { timeoutMs: drainTimeoutMs },
    }),
    payload,
    nodes: () => copy(world.api.list('/api/v1/nodes')) as KubeNode[],
    node: (name) => copy(world.api.get(nodePath(name))) as KubeNode | undefined,
    async close() {
      await rm(folder, { recursive: true, force: true });
      if (world.failure) throw world.failure;
    },
  };
}
