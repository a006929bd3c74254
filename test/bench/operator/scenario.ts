import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writePayload } from '../../../tools/testing/src/payload.js';
import { startCluster, waitFor, type Cluster } from '../../lab/cluster/index.js';
import { timeWinnode } from '../processes.js';
import { medianOfEach, type BenchContext, type Row, type Scenario } from '../scenario.js';
import { SimulatedHosts } from '../simulated/hosts.js';

const hostsPath = '/apis/winnode.io/v1alpha1/namespaces/winnode/windowshosts';
const longestPhaseMs = 30 * 60_000;
const resyncMs = 20_000;
// Ten times the hosts, and a fifth more for the noise in a CPU time.
const inProportion = 12;

/** From the API server's own counters. Leases follow the time and not the hosts, and heartbeats are the kubelets'. */
async function serverWork(cluster: Cluster) {
  const lines: string[] = (await cluster.get('/metrics')).split('\n');
  const total = (name: string) =>
    lines
      .filter((line) => line.startsWith(`${name}{`) && !/leases|"nodes".*"status"/.test(line))
      .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  return {
    requests: total('apiserver_request_total'),
    listed: total('apiserver_storage_list_fetched_objects_total'),
  };
}

function startReplica(hosts: SimulatedHosts, { env, ...options }, log: BenchContext['log']) {
  const child = fork(join(import.meta.dirname, 'replica.js'), [JSON.stringify(options)], {
    execArgv: [],
    serialization: 'advanced',
    env,
  });
  const exited = once(child, 'exit');
  hosts.serve(child);
  child.on('message', ({ usage, complaint }: { usage?: object; complaint?: string }) => {
    if (usage) child.emit('usage', usage);
    // On a busy machine a Lease may lapse, and the replica then takes it again.
    else if (complaint?.includes('Lease')) log(complaint);
    else if (complaint) hosts.failure ??= new Error(`The replica warns: ${complaint}`);
  });
  return {
    async usage(): Promise<{ cpu: number; memory: number }> {
      child.send('usage');
      return (await once(child, 'usage'))[0];
    },
    until: (what: string, isReached: () => boolean) =>
      waitFor(
        what,
        () => {
          if (hosts.failure) throw hosts.failure;
          if ((child.exitCode ?? child.signalCode) !== null) throw new Error('The replica has ended.');
          return isReached();
        },
        longestPhaseMs,
      ),
    stop: (signal: NodeJS.Signals) => (child.kill(signal), exited),
  };
}

async function install(cluster: Cluster, folder: string) {
  const { stdout: input } = await timeWinnode(['operator', 'manifests', '--profile', 'kubeadm']);
  const { code, stderr } = await cluster.kubectl(['apply', '-f', '-'], { input });
  if (code !== 0) throw new Error(stderr);
  await cluster.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  writePayload(join(folder, 'payload'), { kubernetes: 'v1.34.2' });
  const configPath = join(folder, 'winnode.yaml');
  const config = { version: 1, payload: 'payload', parallel: 20, ssh: { sshConfig: 'none' } };
  writeFileSync(configPath, JSON.stringify(config));
  const account = { namespace: 'winnode', name: 'winnode-operator' };
  const kubeconfig = await cluster.serviceAccountKubeconfig(account);
  const { spec } = await cluster.get('/apis/apps/v1/namespaces/winnode/deployments/winnode-operator');
  const printed = Object.fromEntries(
    spec.template.spec.containers[0].env.map(({ name, value }) => [name, value]),
  );
  return { kubeconfig, configPath, env: { ...printed, WINNODE_CACHE_DIR: join(folder, 'cache') } };
}

async function measure({ folder: parent, log }: BenchContext, count: number) {
  const folder = mkdtempSync(join(parent, 'run-'));
  // With this grace a Node stays Ready without a Lease that is renewed every ten seconds.
  const cluster = await startCluster({ dir: folder, kind: 'kubeadm', nodeGraceSeconds: 4 * 3600 });
  let replica: ReturnType<typeof startReplica> | undefined;
  const reading = async () => ({ ...(await replica!.usage()), ...(await serverWork(cluster)) });
  try {
    const options = await install(cluster, folder);
    const hosts = new SimulatedHosts(cluster, count);
    for (const name of hosts.names) {
      const host = { apiVersion: 'winnode.io/v1alpha1', kind: 'WindowsHost', metadata: { name } };
      await cluster.request('POST', hostsPath, { ...host, spec: { target: name } });
    }

    const done = new Set<string>();
    let writtenAt = 0;
    cluster.intercept(({ phase, path, body }) => {
      if (!path.includes('/leases')) writtenAt = Date.now();
      if (phase !== 'after' || !body.includes('"UpToDate"') || done.has(path)) return;
      if (done.add(path).size % 100 === 0) log(`${done.size} of ${count} hosts are Done`);
    });
    const empty = await serverWork(cluster);
    // No resync falls into the joins, so that their work does not depend on how long they take.
    replica = startReplica(hosts, { ...options, resyncMs: 2 * longestPhaseMs }, log);
    // A new Node's own changes bring one more visit, which belongs to its join.
    await replica.until('the joins', () => done.size === count && Date.now() - writtenAt > 5000);
    const joined = await reading();
    await replica.stop('SIGTERM');

    let writes = 0;
    cluster.intercept(({ phase, method, path }) => {
      if (phase !== 'before' || path.includes('/leases')) return;
      if (++writes <= 5) log(`written at rest: ${method} ${path}`);
    });
    hosts.visits = 0;
    replica = startReplica(hosts, { ...options, resyncMs }, log);
    await replica.until('the first visits', () => hosts.visits >= count);
    const before = await reading();
    const beating = hosts.beat();
    await replica.until('the resync', () => hosts.visits >= 2 * count);
    const after = await reading();
    await beating;

    const { items } = await cluster.get(hostsPath);
    const found = items.filter(({ status }) => status.state === 'Done').length;
    if (found !== count) throw new Error(`Only ${found} of ${count} hosts are Done.`);
    log(`a Node has ${JSON.stringify(await cluster.get('/api/v1/nodes/win-1')).length} bytes`);
    return {
      joinMemory: joined.memory,
      joinCpu: joined.cpu,
      joinRequests: joined.requests - empty.requests,
      joinListed: joined.listed - empty.listed,
      restMemory: after.memory,
      resyncCpu: after.cpu - before.cpu,
      resyncRequests: after.requests - before.requests,
      resyncListed: after.listed - before.listed,
      writes,
    };
  } finally {
    await replica?.stop('SIGKILL');
    await cluster.stop();
  }
}

export const operatorScenario: Scenario = {
  name: 'operator',
  summary: 'One replica with 100 and with 1,000 simulated hosts',
  async run(context) {
    const few = Math.ceil(100 * context.scale);
    const many = 10 * few;
    const mediansFor = async (count: number) => {
      const samples = [];
      while (samples.length < context.runs) samples.push(await measure(context, count));
      return medianOfEach<string>(context, samples);
    };
    const [small, large] = [await mediansFor(few), await mediansFor(many)];
    const alone = (work: string, unit: Row['unit'], name: string, limit: number): Row => ({
      work: `Operator, ${many} hosts: ${work}`,
      unit,
      winnode: large[name],
      limit,
    });
    const beside = (work: string, unit: Row['unit'], name: string): Row => ({
      ...alone(work, unit, name, inProportion),
      peer: { name: `${few} hosts`, value: small[name] },
    });
    return [
      alone('peak memory while all join', 'MB', 'joinMemory', 300),
      alone('peak memory, restart and resync', 'MB', 'restMemory', 300),
      beside('CPU time to join', 's', 'joinCpu'),
      beside('API requests to join', 'requests', 'joinRequests'),
      beside('CPU time of a resync', 's', 'resyncCpu'),
      beside('API requests of a resync', 'requests', 'resyncRequests'),
      // A list of the Nodes for each host would read `many` squared. The few lists that there are follow the clock.
      alone('read by lists to join', 'objects', 'joinListed', 10 * many),
      alone('read by lists in a resync', 'objects', 'resyncListed', 10 * many),
      alone('writes at rest, Leases aside', 'requests', 'writes', 0),
    ];
  },
};
