// The lab: Windows hosts behind SSH and a real control plane, all on loopback.
import { execFile } from 'node:child_process';
import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { stringify } from 'yaml';
import { findProgram } from '../../scripts/lab-programs.js';
import { clusterFaults, startCluster, type Cluster, type ClusterOptions } from './cluster/index.js';
import type { FaultDescription } from './contract.js';
import { hostFaults } from './faults.js';
import { LabHost, USER } from './host.js';
import { startMirror, type Mirror } from './mirror.js';
import { workerAssembly } from './powershell/assembly.js';
import { WorkerPool } from './powershell/pool.js';
import { makePayload, programFaults } from './programs/index.js';
import { Link } from './ssh/link.js';
import { timingPresets, type Timings } from './timings.js';
import { Machine, type MachineOptions } from './windows/machine.js';
import { checkWineFault, Wine } from './wine/index.js';

export type { LabHost } from './host.js';
export type { JournalEntry } from './journal.js';
export type { HostSnapshot } from './snapshot.js';
export type { Interceptor, Operation } from './ssh/guest.js';

export const allFaults: FaultDescription[] = [...hostFaults, ...programFaults, ...clusterFaults];
/** One for each address from 192.0.2.10 up. */
export const MAX_HOSTS = 245;

export interface LabOptions {
  /** Without it the lab makes a temporary folder, and removes it on stopping. */
  readonly dir?: string;
  readonly hosts?: number;
  /** What runs a host's scripts: the lab's model with PowerShell for Linux, or Wine. */
  readonly os?: 'linux' | 'wine';
  readonly cluster?: 'kubeadm' | 'openshift' | 'none';
  /** The pod network that a kubeadm cluster starts with. */
  readonly cni?: ClusterOptions['cni'];
  readonly flannelBackend?: ClusterOptions['flannelBackend'];
  readonly shell?: 'cmd' | 'powershell';
  readonly rtt?: number;
  readonly mbit?: number;
  /** A preset, or changes to `fast`. */
  readonly timings?: 'fast' | 'field' | Partial<Timings>;
  readonly faults?: readonly string[];
  readonly nodeGraceSeconds?: number;
}

export interface Lab {
  readonly dir: string;
  readonly pid: number;
  readonly identity: string;
  readonly knownHosts: string;
  readonly sshConfig: string;
  readonly kubeconfig: string | undefined;
  readonly payload: string;
  readonly config: string;
  /** Serves `payload` to the hosts, outside their link. */
  readonly mirror: Mirror;
  readonly hosts: LabHost[];
  readonly cluster: Cluster | undefined;
  readonly wine: Wine | undefined;
  stop(): Promise<void>;
}

function checkFault(name: string): void {
  if (!allFaults.some((fault) => fault.name === name))
    throw new Error(`There is no fault named ${name}. "npm run lab -- --help" lists them.`);
}

export function checkCni({ cni, cluster }: Pick<LabOptions, 'cni' | 'cluster'>): void {
  if (cni && cluster !== 'kubeadm') throw new Error('--cni needs --cluster kubeadm.');
}

async function makeKey(path: string): Promise<{ secret: Buffer; public: Buffer }> {
  for (const file of [path, `${path}.pub`]) rmSync(file, { force: true });
  await promisify(execFile)(findProgram('ssh-keygen'), [
    '-q',
    '-t',
    'ed25519',
    '-N',
    '',
    '-C',
    '',
    '-f',
    path,
  ]);
  return { secret: readFileSync(path), public: readFileSync(`${path}.pub`) };
}

function writeFiles(lab: Lab, hostKeys: string[]): void {
  const { pid, identity, knownHosts, sshConfig, kubeconfig, payload, config, hosts } = lab;
  writeFileSync(
    knownHosts,
    hosts.map(({ port }, index) => `[127.0.0.1]:${port} ${hostKeys[index]}\n`).join(''),
  );
  const settings = [
    `User ${USER}`,
    `IdentityFile "${identity}"`,
    'IdentitiesOnly yes',
    `UserKnownHostsFile "${knownHosts}"`,
  ];
  const alias = ({ nodeName, port }: LabHost): string =>
    [`Host ${nodeName}`, 'HostName 127.0.0.1', `Port ${port}`, ...settings].join('\n  ');
  writeFileSync(sshConfig, `${hosts.map(alias).join('\n\n')}\n`);
  writeFileSync(
    config,
    stringify({
      version: 1,
      kubeconfig,
      payload,
      ssh: { identity, knownHosts },
      hosts: hosts.map(({ target }) => ({ target })),
    }),
  );

  const described = hosts.map(({ target, nodeName, drive, journal }) => ({
    target,
    nodeName,
    drive,
    journal,
  }));
  const description = {
    pid,
    identity,
    knownHosts,
    sshConfig,
    kubeconfig: kubeconfig ?? null,
    payload,
    config,
    mirror: lab.mirror.url,
    hosts: described,
  };
  writeFileSync(join(lab.dir, 'lab.json.tmp'), `${JSON.stringify(description, null, 2)}\n`);
  renameSync(join(lab.dir, 'lab.json.tmp'), join(lab.dir, 'lab.json'));
}

export async function startLab(options: LabOptions = {}): Promise<Lab> {
  const {
    hosts: count = 1,
    cluster: kind = 'none',
    shell = 'cmd',
    timings: preset = 'fast',
    faults = [],
    nodeGraceSeconds,
    cni,
    flannelBackend,
  } = options;
  checkCni(options);
  faults.forEach(checkFault);
  if (options.os === 'wine') faults.forEach(checkWineFault);
  const wine = options.os === 'wine' ? await Wine.open() : undefined;
  const timings = typeof preset === 'string' ? timingPresets[preset] : { ...timingPresets.fast, ...preset };
  if (options.dir) mkdirSync(options.dir, { recursive: true });
  const dir = realpathSync(options.dir ?? mkdtempSync(join(tmpdir(), 'winnode-lab-')));
  const [identity, knownHosts] = [join(dir, 'id_ed25519'), join(dir, 'known_hosts')];
  rmSync(join(dir, 'lab.json'), { force: true });
  mkdirSync(join(dir, 'hosts'), { recursive: true });

  mkdirSync(join(dir, 'pwsh'), { recursive: true });
  const workers = new WorkerPool(await workerAssembly(), join(dir, 'pwsh'));
  const hosts: LabHost[] = [];
  const mirror = await startMirror(join(dir, 'payload'));
  let cluster: Cluster | undefined;
  const stop = async (): Promise<void> => {
    rmSync(join(dir, 'lab.json'), { force: true });
    await Promise.all([...hosts.map((host) => host.stop()), workers.stop(), mirror.stop()]);
    await wine?.stop();
    await cluster?.stop();
    if (!options.dir) rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  };

  try {
    const shared = {
      dir: join(dir, 'hosts'),
      shell,
      timings,
      faults,
      workers,
      identity,
      knownHosts,
      checkFault,
      newMachine: wine?.newMachine ?? ((machine: MachineOptions) => new Machine(machine)),
      link: new Link(options),
    };
    const authorizedKey = (await makeKey(identity)).public;
    const hostKeys: string[] = [];
    for (let index = 0; index < count; index++) {
      const key = await makeKey(join(shared.dir, `host-key-${index + 1}`));
      hostKeys.push(key.public.toString().trim());
      const host = new LabHost({ ...shared, index, authorizedKey, hostKey: key.secret });
      hosts.push(host);
      await host.start();
    }
    if (!wine) workers.warm();
    const payload = await makePayload(join(dir, 'payload'), {
      profile: kind === 'openshift' ? kind : 'kubeadm',
      cni,
    });
    wine?.makePayloadRunnable(payload);
    if (kind !== 'none') {
      rmSync(join(dir, 'cluster'), { recursive: true, force: true });
      cluster = await startCluster({
        dir: join(dir, 'cluster'),
        kind,
        cni,
        flannelBackend,
        faults: [...faults],
        nodeGraceSeconds,
      });
    }
    const files = {
      identity,
      knownHosts,
      payload,
      sshConfig: join(dir, 'ssh_config'),
      config: join(dir, 'winnode.yaml'),
    };
    const lab = {
      ...files,
      dir,
      pid: process.pid,
      kubeconfig: cluster?.kubeconfig,
      mirror,
      hosts,
      cluster,
      wine,
      stop,
    };
    writeFiles(lab, hostKeys);
    return lab;
  } catch (error) {
    await stop();
    throw error;
  }
}
