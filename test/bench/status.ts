import { fork } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { bootstrap, readConfig } from '@winnode/bootstrap';
import { writePayload } from '../../tools/testing/src/payload.js';
import { startCluster } from '../lab/cluster/index.js';
import { against, medianOfEach, type Scenario } from './scenario.js';
import { SimulatedHosts } from './simulated/hosts.js';

type Figures = Record<'cpu' | 'memory' | 'requests', number>;

const nodesInPage = 200;

/** In a process of its own, with no Node flags. Every host must be Done. */
async function measureStatus(hosts: SimulatedHosts, config: string, count: number): Promise<Figures> {
  const child = fork(join(import.meta.dirname, 'simulated', 'status.js'), [config], {
    execArgv: [],
    serialization: 'advanced',
    env: { ...process.env, NODE_OPTIONS: '' },
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
    timeout: 10 * 60_000,
  });
  let figures: Figures | undefined;
  hosts.serve(child);
  child.on('message', (message: { figures?: Figures }) => {
    figures ??= message.figures;
    if (message.figures) child.disconnect();
  });
  const output = await text(child.stdout!);
  if (hosts.failure || !figures) throw hosts.failure ?? new Error('status ended with no result.');
  const done = (JSON.parse(output) as { hosts: { state: string }[] }).hosts.filter(
    ({ state }) => state === 'Done',
  );
  if (done.length !== count) throw new Error(`Only ${done.length} of ${count} hosts are Done.`);
  return figures;
}

export const statusScenario: Scenario = {
  name: 'status',
  summary: 'The status of 100 and of 1,000 simulated hosts',
  async run(context) {
    const { folder, runs, log } = context;
    const few = Math.ceil(100 * context.scale);
    const many = 10 * few;
    // With this grace a Node stays Ready without a Lease that is renewed every ten seconds.
    const cluster = await startCluster({ dir: folder, kind: 'kubeadm', nodeGraceSeconds: 4 * 3600 });
    const hosts = new SimulatedHosts(cluster, many);
    const path = join(folder, 'winnode.yaml');
    writePayload(join(folder, 'payload'), { kubernetes: 'v1.34.2' });

    /** The cluster grows to each size, so that the smaller fleet lists no Nodes of the larger. */
    async function growAndMeasure(from: number, to: number): Promise<Figures> {
      const names = hosts.names.slice(0, to);
      const { kubeconfig } = cluster;
      const config = { version: 1, kubeconfig, payload: 'payload', ssh: { sshConfig: 'none' }, hosts: names };
      writeFileSync(path, JSON.stringify(config));
      const options = {
        ...(await readConfig({ path })),
        connect: hosts.connect,
        cacheDir: join(folder, 'cache'),
      };
      const joined = await bootstrap({ ...options, hosts: names.slice(from), parallel: 20 });
      if (!joined.ok) throw joined.hosts.find(({ error }) => error)!.error!;
      log(`${to} hosts have joined`);
      const samples = [];
      while (samples.length < runs) samples.push(await measureStatus(hosts, path, to));
      return medianOfEach(context, samples);
    }

    try {
      const [small, large] = [await growAndMeasure(0, few), await growAndMeasure(few, many)];
      const work = `Status of ${many} simulated hosts`;
      const morePages = Math.ceil(many / nodesInPage) - Math.ceil(few / nodesInPage);
      return [
        against(`${work}: CPU time`, large.cpu, `${few} hosts`, small.cpu, 10),
        { work: `${work}: peak memory`, unit: 'MB', winnode: large.memory, limit: 300 },
        {
          work: `${work}: API requests beyond the ${small.requests} for ${few}`,
          unit: 'requests',
          winnode: large.requests - small.requests,
          limit: morePages,
        },
      ];
    } finally {
      await cluster.stop();
    }
  },
};
