// Runs the built command against a lab, as a user would.
import { execFile, type ChildProcess } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { waitFor } from '../lab/cluster/index.js';
import type { Lab, LabHost } from '../lab/index.js';

export const root = fileURLToPath(new URL('../..', import.meta.url));
/** LAB_WINNODE_BIN names another build, for a long run beside rebuilds of dist/. */
export const winnodeBin = process.env.LAB_WINNODE_BIN ?? join(root, 'dist', 'winnode.js');

/** Nothing of the caller's home, proxy, agent or kubeconfig plays a part. */
export function isolatedEnv(lab: Pick<Lab, 'dir'>, more = {}): Record<string, string> {
  return { HOME: lab.dir, PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, ...more };
}

export interface Finished {
  code: number;
  stdout: string;
  stderr: string;
}

export function start(
  program: string,
  args: string[],
  env,
): { child: ChildProcess; finished: Promise<Finished> } {
  let child;
  const finished = new Promise<Finished>((resolve) => {
    child = execFile(program, args, { env, cwd: env.HOME, maxBuffer: 2 ** 28 }, (_, stdout, stderr) =>
      resolve({ code: child.exitCode ?? -1, stdout, stderr }),
    );
    child.stdin.end();
  });
  return { child, finished };
}

export function startWinnode(lab: Pick<Lab, 'dir'>, args: string[], env = {}) {
  return start(process.execPath, [winnodeBin, ...args], isolatedEnv(lab, env));
}

/** The --json object, with the exit code and stderr beside its fields. */
export async function winnodeJson(lab: Pick<Lab, 'dir'>, args: string[], env = {}) {
  const { code, stdout, stderr } = await startWinnode(lab, [...args, '--json'], env).finished;
  const result = JSON.parse(stdout);
  // A field that a failed expectation shows, even where it only compares `code`.
  const failure = result.hosts?.find((host) => host.error)?.error ?? result.error;
  return { ...result, code, stderr, outcome: failure ? `${failure.code}: ${failure.message}` : 'ok' };
}

export async function nodeOf(lab: Lab, name: string) {
  const { status, body } = await lab.cluster.request('GET', `/api/v1/nodes/${name}`);
  if (status === 404) return undefined;
  return {
    ...body,
    ready: body.status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True'),
  };
}

/** The names of the bootstrap tokens that winnode minted and has not deleted. */
export async function mintedTokens(lab: Lab): Promise<string[]> {
  const { items } = await lab.cluster.get('/api/v1/namespaces/kube-system/secrets');
  return items
    .filter(({ metadata }) => JSON.stringify(metadata.labels ?? {}).includes('winnode'))
    .map(({ metadata }) => metadata.name);
}

/** What a host's journal gained during `work`. */
export async function journalOf<Result>(host: LabHost, work: () => Promise<Result>) {
  const before = host.entries().length;
  const result = await work();
  const entries = host.entries().slice(before);
  const of = (event: string) => entries.filter((entry) => entry.event === event);
  // winnode's scripts and requests go to the login user's profile.
  const writes = of('write').filter(({ path }) => !/\.winnode[\\/][0-9a-f]{64}\.(?:ps1|json)$/.test(path));
  const [asked, up] = ['reboot', 'up'].map((name) => entries.findIndex(({ event }) => event === name));
  const polls = entries.slice(asked, up).filter(({ event }) => event === 'exec');
  return {
    result,
    execs: of('exec'),
    /** How many polls a shutdown answers depends on the machine's speed. */
    execsButPolls: of('exec').length - polls.length,
    sc: of('sc').map(({ args }) => args),
    reboots: of('reboot').length,
    writes,
  };
}

/** A kubeconfig with the rights of these files in examples/rbac, and no others. */
export async function kubeconfigWith(lab: Lab, ...names: string[]): Promise<string> {
  // Each file's rights go to a group of its own, so that no user gains those that another test asked for.
  for (const name of names) {
    const manifests = readFileSync(join(root, 'examples', 'rbac', `${name}.yaml`), 'utf8');
    await lab.cluster.apply(manifests.replaceAll('kind: Group, name: winnode', `$&-${name}`));
  }
  const groups = ['winnode', ...names.map((name) => `winnode-${name}`)];
  const kubeconfig = lab.cluster.userKubeconfig({ user: 'engineer', groups });
  await waitFor(
    'the rights',
    async () => (await lab.cluster.kubectl(['auth', 'can-i', 'get', 'nodes'], { kubeconfig })).code === 0,
  );
  return kubeconfig;
}
