// The in-memory machines of winnode/testing, whose kubelets register real Nodes with the lab's API server.
import type { ChildProcess } from 'node:child_process';
import { createHash } from 'node:crypto';
import { issueCertificate, type Cluster } from '../../lab/cluster/index.js';
import { Client } from '../../../tools/testing/src/client.js';
import { instantPace } from '../../../tools/testing/src/pace.js';
import { FakeHost } from '../../../tools/testing/src/windows/host.js';
import { Machine } from '../../../tools/testing/src/windows/machine.js';
import type { Surroundings } from '../../../tools/testing/src/windows/surroundings.js';

const digest = (text: string, encoding: 'hex' | 'base64' = 'hex') =>
  createHash('sha256').update(text).digest(encoding);

// As many as a kubelet reports at most. They are most of a real Node's size.
const images = Array.from({ length: 50 }, (_, index) => {
  const name = `registry.example.com/applications/service-${index}`;
  return { names: [`${name}@sha256:${digest(name)}`, `${name}:1.${index}.0`], sizeBytes: 2 ** 31 + index };
});
const capacity = { cpu: '4', memory: '16776692Ki', 'ephemeral-storage': '133115900Ki', pods: '110' };

function fullStatus({ conditions: [ready], ...status }) {
  const pressures = ['Memory', 'Disk', 'PID'].map((what) => ({
    ...ready,
    type: `${what}Pressure`,
    status: 'False',
    reason: `KubeletHasNo${what}Pressure`,
    message: `kubelet has no ${what} pressure`,
  }));
  return { ...status, conditions: [ready, ...pressures], capacity, allocatable: capacity, images };
}

export class SimulatedHosts {
  readonly names: string[];
  /** Those that have ended. */
  visits = 0;
  /** The first thing that went wrong in the simulation. */
  failure: Error | undefined;
  readonly #machines: Map<string, Machine>;
  readonly #client = new Client();
  /** The connections that a child process uses. */
  readonly #links = new Map<string, FakeHost>();

  constructor(
    private readonly cluster: Cluster,
    count: number,
  ) {
    const world: Surroundings = {
      pace: instantPace(() => world.fail('A kubelet was held up.')),
      api: { down: false },
      endpoint: { server: cluster.server, caData: btoa(cluster.caPem) },
      controllers: {
        issueCertificate(name: string) {
          const subject = { commonName: `system:node:${name}`, organizations: ['system:nodes'] };
          return issueCertificate(cluster.ca, { ...subject, usage: 'client' }).cert;
        },
        kubeletReported: (_, registration, status) =>
          void this.#write('POST', '/api/v1/nodes', { ...registration(), status: fullStatus(status) }),
        kubeletFellSilent: (name: string) => void (this.failure ??= new Error(`${name} lost its kubelet.`)),
      },
      onNodeChange() {},
      unsupported: (what) => world.fail(`The hosts do not simulate ${what}.`),
      fail: (message: string) => {
        throw (this.failure ??= new Error(message));
      },
    };
    this.names = Array.from({ length: count }, (_, index) => `win-${index + 1}`);
    this.#machines = new Map(
      this.names.map((name, index) => [name, new Machine(world, { name, number: index + 1 })]),
    );
    for (const [name, machine] of this.#machines) this.#links.set(name, new FakeHost(machine, this.#client));
  }

  /** For a fleet in this process. */
  readonly connect = (target: string): Promise<FakeHost> =>
    new FakeHost(this.#machines.get(target)!, this.#client).open({});

  /** Answers the `connect` of child.js. */
  serve(child: ChildProcess): void {
    child.on('message', async (message: { id?: number }) => {
      if (!message.id) return;
      const answer = await this.#answer(message as never).then(
        (result) => ({ result }),
        (error) => ({ error: error.message }),
      );
      child.send({ id: message.id, ...answer }, () => undefined);
    });
  }

  async #answer({ target, method, argument }): Promise<unknown> {
    const host = this.#links.get(target)!;
    if (method === 'call') return host.call(argument);
    if (method === 'close') return void this.visits++;
    if (method !== 'connect') return host.files[method](argument);
    return `SHA256:${digest(target, 'base64').replace('=', '')}`;
  }

  /** Each kubelet posts its unchanged status, as a real one does every five minutes. */
  async beat(): Promise<void> {
    for (const name of this.names) {
      const conditions = [{ type: 'Ready', lastHeartbeatTime: new Date().toISOString() }];
      await this.#write('PATCH', `/api/v1/nodes/${name}/status`, { status: { conditions } });
    }
  }

  async #write(method: string, path: string, body: object): Promise<void> {
    const type = method === 'PATCH' ? 'application/strategic-merge-patch+json' : undefined;
    const { status, body: answer } = await this.cluster.request(method, path, body, type);
    if (status >= 300) this.failure ??= new Error(`${method} ${path}: ${answer.message}`);
  }
}
