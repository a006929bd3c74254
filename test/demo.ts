// npm run demo [-- --cluster openshift]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { parseArgs } from 'node:util';
import { findProgram } from '../scripts/lab-programs.js';
import { startLab } from './lab/index.js';
import { isolatedEnv, winnodeBin } from './support/winnode.js';

const { cluster } = parseArgs({ options: { cluster: { type: 'string', default: 'kubeadm' } } }).values;
if (cluster !== 'kubeadm' && cluster !== 'openshift') {
  console.error('--cluster is kubeadm or openshift.');
  process.exit(2);
}

// Ctrl-C reaches the running command too. Once that has stopped, so does the lab.
let interrupted = false;
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => (interrupted = true));

console.log(`Starting the lab: one stand-in Windows host, and a real control plane
set up like ${cluster === 'kubeadm' ? "kubeadm's, with stock Calico" : "OpenShift's"}.`);
const lab = await startLab({
  cluster,
  ...(cluster === 'kubeadm' && { cni: 'calico' }),
  timings: { featureInstall: 3000 },
});
const [{ nodeName }] = lab.hosts;
const env = isolatedEnv(lab, {
  TERM: process.env.TERM,
  WINNODE_SSH_CONFIG: lab.sshConfig,
  KUBECONFIG: lab.kubeconfig,
});

async function show(name: string, command: string[], args: string[]): Promise<void> {
  if (interrupted || process.exitCode) return;
  console.log(`\n$ ${name} ${args.join(' ')}`);
  const [code] = await once(
    spawn(command[0], [...command.slice(1), ...args], { cwd: lab.dir, env, stdio: 'inherit' }),
    'exit',
  );
  process.exitCode = code ?? 1;
}

try {
  const bootstrap = ['bootstrap', nodeName, '--payload', 'payload'];
  await show(
    'winnode',
    [process.execPath, winnodeBin],
    [...bootstrap, '--setup-network', '--yes', '--verify'],
  );
  await show('kubectl', [findProgram('kubectl')], ['get', 'nodes']);
  await show('winnode', [process.execPath, winnodeBin], [...bootstrap, '--quiet']);
  if (!interrupted && !process.exitCode) {
    console.log(`
Real: winnode, SSH, PowerShell 7 on Linux, the control plane and kubectl.
Stand-ins: Windows itself, the kubelet, containerd and the pod network.
Nothing has run on real Windows yet.`);
  }
} finally {
  await lab.stop();
}
