// A lab with the operator's printed manifests, and replicas that hold only the printed rights.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { waitFor } from '../lab/cluster/index.js';
import { startLab, type Lab, type LabOptions } from '../lab/index.js';
import { startWinnode } from '../support/winnode.js';

export const namespace = 'winnode';
export const hostsPath = `/apis/winnode.io/v1alpha1/namespaces/${namespace}/windowshosts`;
export const inNamespace = (resource: string) => `/api/v1/namespaces/${namespace}/${resource}`;

const machineDefinition = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'machines.machine.openshift.io' },
  spec: {
    group: 'machine.openshift.io',
    scope: 'Namespaced',
    names: { kind: 'Machine', plural: 'machines' },
    versions: [
      {
        name: 'v1beta1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
};

export class Site {
  lab: Lab;
  kubeconfig: string;
  /** It sends each host's name, and the address that it reports, to its port on loopback. */
  sshConfig: string;
  readonly replicas = [];

  async open(options: LabOptions): Promise<void> {
    const timings = { powershellStart: 0, rebootAnswering: 300, rebootDown: 300 };
    const lab = (this.lab = await startLab({ timings, ...options }));
    await lab.cluster.apply([
      machineDefinition,
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'openshift-machine-api' } },
    ]);
    const { stdout: input } = await startWinnode(lab, ['operator', 'manifests', '--profile', options.cluster])
      .finished;
    const applied = await lab.cluster.kubectl(['apply', '-f', '-'], { input });
    if (applied.code !== 0) throw new Error(applied.stderr);
    await lab.cluster.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
    this.kubeconfig = await lab.cluster.serviceAccountKubeconfig({ namespace, name: 'winnode-operator' });
    this.sshConfig = join(lab.dir, 'operator-ssh');
    const aliases = lab.hosts.map(
      ({ nodeName, address, port }) => `Host ${nodeName} ${address}\nHostName 127.0.0.1\nPort ${port}\n`,
    );
    writeFileSync(this.sshConfig, aliases.join(''));
    const data = { 'private-key.pem': readFileSync(lab.identity, 'base64') };
    await lab.cluster.request('POST', inNamespace('secrets'), {
      metadata: { name: 'cloud-private-key' },
      data,
    });
  }

  async close(): Promise<void> {
    for (const { child } of this.replicas) child.kill('SIGKILL');
    await Promise.all(this.replicas.map(({ finished }) => finished));
    await this.lab?.stop();
  }

  config(settings = {}): string {
    return JSON.stringify({
      version: 1,
      payload: this.lab.payload,
      ssh: { sshConfig: this.sshConfig },
      ...settings,
    });
  }

  setConfigMap(name: string, data: object) {
    return this.lab.cluster.apply([
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace }, data },
    ]);
  }

  /** `log` fills with its JSON lines. */
  async startReplica(...flags: string[]) {
    const args = [
      'operator',
      'run',
      '--kubeconfig',
      this.kubeconfig,
      '--metrics-address',
      '127.0.0.1:0',
      ...flags,
    ];
    const replica = { ...startWinnode(this.lab, args), log: [], get: undefined };
    this.replicas.push(replica);
    let rest = '';
    replica.child.stderr.on('data', (text) => {
      const lines = (rest + text).split('\n');
      rest = lines.pop();
      if (process.env.LAB_SHOW_OPERATOR)
        process.stderr.write(lines.map((line) => `${replica.child.pid} ${line}\n`).join(''));
      replica.log.push(...lines.map((line) => JSON.parse(line)));
    });
    const { address } = await waitFor('its start', () => replica.log.find((line) => line.address));
    replica.get = (path) => fetch(`http://127.0.0.1:${address.port}${path}`);
    await waitFor('its readiness', async () => (await replica.get('/readyz')).ok);
    return replica;
  }

  addHost(name: string, spec: object, annotations = {}) {
    return this.lab.cluster.request('POST', hostsPath, {
      apiVersion: 'winnode.io/v1alpha1',
      kind: 'WindowsHost',
      metadata: { name, annotations },
      spec,
    });
  }

  annotate(name: string, key: string, value: string | null) {
    return this.lab.cluster.request('PATCH', `${hostsPath}/${name}`, {
      metadata: { annotations: { [`winnode.io/${key}`]: value } },
    });
  }

  /** By name: the state, and the reason of the condition Reconciled. */
  async states(): Promise<Record<string, string>> {
    const { items } = await this.lab.cluster.get(hostsPath);
    const reasonOf = (status) => status?.conditions?.find(({ type }) => type === 'Reconciled')?.reason;
    return Object.fromEntries(
      items.map(({ metadata, status }) => [metadata.name, `${status?.state} ${reasonOf(status)}`]),
    );
  }

  /** A name that is given `undefined` must be gone. */
  async until(wanted: Record<string, string | RegExp | undefined>): Promise<void> {
    const fits = (found) =>
      Object.entries(wanted).every(([name, state]) =>
        state instanceof RegExp ? state.test(found[name]) : found[name] === state,
      );
    await waitFor('the hosts', async () => fits(await this.states()), 240_000).catch(async () => {
      const statuses = (await this.lab.cluster.get(hostsPath)).items.map(({ metadata, status }) => [
        metadata.name,
        status?.conditions,
      ]);
      throw new Error(
        `The hosts never were ${Object.entries(wanted).join('; ')}: ${JSON.stringify(statuses)}`,
      );
    });
  }
}
