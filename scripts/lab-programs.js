// Finds the real programs that the lab runs, and installs those that are missing or of the wrong version.
import { spawnSync } from 'node:child_process';
import {
  accessSync,
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { downloadMicromamba } from './micromamba.js';

const prefix = join(import.meta.dirname, '..', '.lab', 'programs');
/** For programs from elsewhere: micromamba refuses to create a prefix in a folder that holds anything. */
const labBin = join(prefix, '..', 'bin');

const oldestPrefix = join(prefix, '..', 'oldest-node');

const kubernetes = '1.34';
/** Of the versions that winnode supports, the oldest to be had from conda-forge. */
const oldestKubernetes = '1.29';
const kubernetesVersion = { from: kubernetes, to: kubernetes };

/** By conda-forge package: its programs, with the words that make each print its version. */
const needs = {
  powershell: { programs: { pwsh: '--version' }, from: '7.4' },
  etcd: { programs: { etcd: '--version' }, from: '3.4' },
  [`kubernetes-server=${kubernetes}`]: {
    programs: {
      'kube-apiserver': '--version',
      'kube-controller-manager': '--version',
      'kube-scheduler': '--version',
    },
    ...kubernetesVersion,
  },
  [`kubernetes-node=${kubernetes}`]: {
    programs: {
      kubelet: '--version',
      'kube-proxy': '--version',
      'kube-log-runner': '',
      kubeadm: 'version --output short',
    },
    ...kubernetesVersion,
  },
  [`kubernetes-client=${kubernetes}`]: { programs: { kubectl: 'version --client' }, ...kubernetesVersion },
  openssh: {
    programs: { ssh: '-V', sshd: '-V', sftp: '', 'ssh-keygen': '', 'ssh-agent': '', 'ssh-add': '' },
    from: '9.8',
  },
  // Under root, the tests' sshd runs as an account that exists only for it. This library makes that account up.
  ...(process.getuid?.() === 0 && { nss_wrapper: { programs: { '../lib/libnss_wrapper.so': '' } } }),
};

function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

const searchFolders = () => [
  join(prefix, 'bin'),
  labBin,
  ...(process.env.PATH ?? '').split(delimiter).filter(Boolean),
];

function locate(name, folders = searchFolders()) {
  return folders.map((folder) => join(folder, name)).find(isExecutable);
}

/** The absolute path of a lab program. Throws when it is missing, so that its test fails. */
export function findProgram(name) {
  const path = locate(name);
  if (path) return path;
  throw new Error(name === 'tinyproxy' ? tinyproxyAdvice : `${name} is not installed. Run: npm run setup`);
}

/** A program of the oldest kubernetes-node package, which only `npm run test:upstream` needs. */
export function findOldestProgram(name) {
  const path = locate(name, [join(oldestPrefix, 'bin')]);
  if (path) return path;
  throw new Error(`${name} ${oldestKubernetes} is not installed. Run: npm run setup -- --oldest-node`);
}

function hasVersion(path, words, { from, to }) {
  const { stdout, stderr } = spawnSync(path, words.split(' '), { encoding: 'utf8', timeout: 60_000 });
  const version = /\d+\.\d+/.exec(`${stdout}${stderr}`)?.[0];
  const compareTo = (other) => version.localeCompare(other, 'en', { numeric: true });
  return version !== undefined && compareTo(from) >= 0 && (!to || compareTo(to) <= 0);
}

/** The packages that these folders lack, or hold in a version that the lab cannot use. */
export function missingPackages(folders = searchFolders()) {
  const usable = (need, name, words) => {
    const path = locate(name, folders);
    return path !== undefined && (!words || hasVersion(path, words, need));
  };
  return Object.entries(needs)
    .filter(([, need]) => !Object.entries(need.programs).every(([name, words]) => usable(need, name, words)))
    .map(([name]) => name);
}

/** The machine's micromamba, or else one downloaded to where `findProgram` looks. */
export async function ensureMicromamba() {
  const path = locate('micromamba');
  if (path) return path;
  console.error('Downloading micromamba from its releases on GitHub');
  try {
    return await downloadMicromamba(labBin);
  } catch (cause) {
    throw new Error(`${cause.message}\nPut micromamba on PATH yourself, and run this again.`, { cause });
  }
}

async function installFromCondaForge(into, missing) {
  if (missing.length === 0) return;
  const micromamba = await ensureMicromamba();
  console.error(`Installing the lab's programs from conda-forge: ${missing.join(', ')}`);
  const verb = existsSync(join(into, 'conda-meta')) ? 'install' : 'create';
  const args = [verb, '--yes', '--quiet', '--prefix', into, '--override-channels', '-c', 'conda-forge'];
  const { status } = spawnSync(micromamba, [...args, ...missing], { stdio: ['ignore', 2, 2] });
  if (status !== 0) throw new Error('micromamba could not install the programs; its output is above.');
}

const tinyproxyAdvice =
  'tinyproxy is not installed, and only the proxy tests need it. conda-forge has none, and apt could not fetch it. ' +
  'Install it with your package manager (dnf, pacman, apk or brew), or build it from ' +
  'https://github.com/tinyproxy/tinyproxy and put it on PATH.';

/** Unpacks Debian's or Ubuntu's package, which needs no root. */
function installFromApt(name, packages, advice) {
  if (locate(name)) return;
  const cwd = mkdtempSync(join(tmpdir(), `${name}-`));
  const succeeds = (program, ...args) => spawnSync(program, args, { cwd, stdio: 'ignore' }).status === 0;
  const download = (...options) => packages.some((each) => succeeds('apt-get', ...options, 'download', each));
  // A new machine's package lists are empty or stale, and only root may refresh the system's own.
  mkdirSync(join(cwd, 'lists', 'partial'), { recursive: true });
  const ownLists = ['-o', `Dir::State::lists=${join(cwd, 'lists')}`, '-o', `Dir::Cache=${cwd}`];
  const downloaded = download() || (succeeds('apt-get', ...ownLists, 'update') && download(...ownLists));
  if (
    downloaded &&
    succeeds(
      'dpkg-deb',
      '-x',
      readdirSync(cwd).find((file) => file.endsWith('.deb')),
      '.',
    )
  ) {
    mkdirSync(labBin, { recursive: true });
    copyFileSync(join(cwd, 'usr', 'bin', name), join(labBin, name));
  } else {
    console.error(`warning: ${advice}`);
  }
  rmSync(cwd, { recursive: true });
}

export async function installLabPrograms() {
  await installFromCondaForge(prefix, missingPackages());
  installFromApt('tinyproxy', ['tinyproxy-bin'], tinyproxyAdvice);
}

/** conda-forge's Prometheus has no promtool, and Debian's cannot ask a Kubernetes API for its targets. */
export async function installPrometheus() {
  if (!locate('prometheus', [join(prefix, 'bin')])) await installFromCondaForge(prefix, ['prometheus']);
  installFromApt(
    'promtool',
    ['promtool', 'prometheus'],
    'apt could not fetch promtool. Put it on PATH yourself.',
  );
}

export async function installOldestNode() {
  const kubelet = locate('kubelet', [join(oldestPrefix, 'bin')]);
  if (kubelet && hasVersion(kubelet, '--version', { from: oldestKubernetes, to: oldestKubernetes })) return;
  await installFromCondaForge(oldestPrefix, [`kubernetes-node=${oldestKubernetes}`]);
}
