import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { useRealKubelet } from '../../support/real-kubelet.js';
import { waitFor } from '../cluster/wait.js';
import { BareMachine, containerdArgs, installNode, kubeletArgs } from './bare-machine.js';
import { loadProgram, makeExe, makeImageArchive, makePayload } from './index.js';

let dir: string;
let machine: BareMachine;
beforeEach(() => {
  dir = mkdtempSync(join(tmpdir(), 'programs-'));
  machine = new BareMachine(dir, 'WIN-1');
  installNode(machine);
});
afterEach(async () => {
  await machine.stopAll();
  rmSync(dir, { recursive: true });
});

async function run(name: string, args: string[]) {
  const program = machine.start(`C:\\k\\${name}.exe`, args);
  return { code: await program.exited, output: program.output };
}
const failure = (text: string, code = 1) => ({ code, output: expect.stringContaining(text) });

test('every exe of a payload loads, and other bytes do not', async () => {
  await makePayload(dir, { profile: 'openshift', omit: ['csi-proxy.exe'] });
  const names = Object.keys(JSON.parse(readFileSync(join(dir, 'payload.lock.json'), 'utf8')).files);
  expect(names).toHaveLength(11);
  expect(names.filter((name) => !loadProgram(readFileSync(join(dir, name))))).toEqual([]);
  expect(loadProgram(makeExe('kubelet', 'v1.34.3').subarray(0, 520))).toBeUndefined();
  expect(loadProgram(Buffer.from('MZ'))).toBeUndefined();
});

describe('kubelet', () => {
  const realKubelet = useRealKubelet();

  test.each([
    [{ cgroupsPerQOS: true }, [], 'CgroupsPerQOS'],
    [{ enforceNodeAllocatable: undefined }, [], 'EnforceNodeAllocatable'],
    [{ featureGates: { WindowsHostProcessContainers: true } }, [], 'unrecognized feature gate'],
    [{ maxPods: '250' }, [], 'KubeletConfiguration.maxPods'],
    [{ authentication: { x509: { clientCAFile: '/etc/ca.crt' } } }, [], 'unable to load client CA file'],
    [{}, ['--cloud-config=x'], 'unknown flag: --cloud-config'],
    [{}, ['--node-labels=node-role.kubernetes.io/worker='], "unknown 'kubernetes.io'"],
    [{}, ['--config=C:\\k\\absent'], 'failed to load kubelet config file'],
    [{}, [], 'unable to load bootstrap kubeconfig'],
  ])('exits with %j %j', async (config, args, message) => {
    installNode(machine, config);
    expect(await run('kubelet', [...kubeletArgs, ...args])).toEqual(failure(message));
  });

  test('an older one still takes a flag that was removed later', async () => {
    machine.install('C:\\k\\kubelet.exe', 'v1.33.1');
    expect(await run('kubelet', ['--cloud-config=x', '--version'])).toEqual({
      code: 0,
      output: 'Kubernetes v1.33.1\n',
    });
  });

  test.each([
    '--logtostderr',
    '--container-runtime=remote',
    '--cloud-config=x',
    '--pod-infra-container-image=x',
  ])('agrees with the real kubelet on %s', async (flag) => {
    // --help ends the real one right after it has read its flags.
    const real = realKubelet.run([flag, '--help']);
    expect((await run('kubelet', [flag, '--version'])).code).toBe(real.code);
  });
});

test('the exporter is Running before it finds a wrong flag', async () => {
  machine.install('C:\\k\\windows_exporter.exe', '0.31.3');
  const exporter = machine.start('C:\\k\\windows_exporter.exe', ['--no-such-flag']);
  expect([await exporter.exited, exporter.reportedRunning]).toEqual([1, true]);
});

describe('kube-log-runner', () => {
  const child = ['C:\\k\\kubelet.exe', '--nonsense'];

  test("keeps its child's last words, but makes no folder for them", async () => {
    expect(await run('kube-log-runner', ['-log-file=C:\\logs\\k.log', ...child])).toEqual(
      failure('cannot find the path'),
    );
    expect(await run('kube-log-runner', ['-log-file=C:\\k\\k.log', '-log-file-size=1Mi', ...child])).toEqual(
      failure('exit status 1'),
    );
    expect(machine.drive.read('C:\\k\\k.log')).toContain('unknown flag: --nonsense');
  });

  test('cannot rotate before 1.34', async () => {
    machine.install('C:\\k\\kube-log-runner.exe', 'v1.33.1');
    expect(await run('kube-log-runner', ['-log-file-size=1Mi', ...child])).toEqual(failure('not defined', 2));
  });
});

describe('containerd', () => {
  test.each([
    ['Containers feature', () => machine.features.clear()],
    ['failed to load TOML', () => machine.drive.write('C:\\k\\containerd.toml', 'root = "C:\\ProgramData"')],
    ['config version', () => machine.drive.write('C:\\k\\containerd.toml', 'version = 3')],
    ['binary not installed', () => rmSync(machine.localPath('C:\\k\\containerd-shim-runhcs-v1.exe'))],
  ])('exits with "%s"', async (message, arrange) => {
    arrange();
    expect(await run('containerd', containerdArgs)).toEqual(failure(message));
  });

  test('ctr imports into one namespace, and only while containerd runs', async () => {
    writeFileSync(machine.localPath('C:\\k\\pause.tar'), makeImageArchive('example.com/pause:1'));
    const importing = ['-n', 'k8s.io', 'images', 'import', 'C:\\k\\pause.tar'];
    expect(await run('ctr', importing)).toEqual(failure('failed to dial'));
    const containerd = machine.start('C:\\k\\containerd.exe', containerdArgs);
    await waitFor('containerd', () => containerd.reportedRunning);
    expect((await run('ctr', importing)).code).toBe(0);
    expect((await run('ctr', ['-n', 'k8s.io', 'images', 'ls', '-q'])).output).toBe('example.com/pause:1\n');
    expect((await run('ctr', ['images', 'ls', '-q'])).output).toBe('');
    expect((await run('ctr', ['images', 'import', 'C:\\k\\kubelet.conf'])).code).toBe(1);
  });
});
