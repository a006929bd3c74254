// The single tools with a config, on many hosts, downloads and logs.
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { randomBytes } from 'node:crypto';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { connect } from '@winnode/connect';
import type { Host } from '@winnode/core';
import { readServiceLog } from '@winnode/service';
import { download } from '@winnode/transfer';
import { stringify } from 'yaml';
import { startLab, type Lab, type LabHost } from '../lab/index.js';
import { waitFor } from '../openssh/sshd.js';
import { isolatedEnv, start, startWinnode, winnodeBin, winnodeJson } from '../support/winnode.js';

let lab: Lab, one: LabHost, two: LabHost, host: Host, config: string, ssh: object;

const winnode = (...args: string[]) => startWinnode(lab, args).finished;
const bash = (line: string) =>
  start('bash', ['--norc', '-c', `winnode() { node "${winnodeBin}" "$@"; }; ${line}`], isolatedEnv(lab))
    .finished;
const linesOf = (text: string) => text.split('\n').filter(Boolean).sort();

function put(machine: LabHost, path: string, content: string | Buffer): string {
  const local = machine.localPath(path);
  mkdirSync(dirname(local), { recursive: true });
  writeFileSync(local, content);
  return local;
}

beforeAll(async () => {
  lab = await startLab({ hosts: 2, cluster: 'kubeadm', timings: { powershellStart: 0 } });
  [one, two] = lab.hosts;
  config = join(lab.dir, 'hosts.yaml');
  const hosts = [
    { target: one.target, nodeName: 'one', group: 'web' },
    { target: two.target, nodeName: 'two', group: 'web', identity: lab.identity },
  ];
  // If a name ever fails to match, it must not be looked up in DNS.
  const sshConfig = join(lab.dir, 'loopback_only');
  writeFileSync(sshConfig, 'Host * !127.0.0.1\n  ProxyCommand false\n');
  ssh = { identity: lab.identity, knownHosts: lab.knownHosts, sshConfig };
  writeFileSync(config, stringify({ version: 1, ssh, groups: { web: {} }, hosts }));
  host = await connect(one.target, { ...one.login, sshConfig: 'none', agent: false });
});
afterAll(async () => {
  await host?.close();
  await lab?.stop();
});

describe('-c', () => {
  test('finds a host by its node name, and a flag beats the config', async () => {
    expect(await winnodeJson(lab, ['connect', 'two', '-c', config])).toMatchObject({
      target: two.target,
      facts: { hostName: 'WIN-LAB-2' },
    });
    const { outcome } = await winnodeJson(lab, ['reboot', 'two', '-c', config, '-i', 'no-such-key']);
    expect(outcome).toContain('no-such-key');
  });

  test('finds a host by the name of its Node, which only the cluster knows', async () => {
    await lab.cluster.request('POST', '/api/v1/nodes', {
      metadata: { name: 'registered', labels: { 'kubernetes.io/os': 'windows' } },
      status: {
        nodeInfo: { operatingSystem: 'windows' },
        addresses: [{ type: 'InternalIP', address: two.address }],
      },
    });
    const hosts = lab.hosts.map(({ address }) => `Administrator@${address}`);
    writeFileSync(
      join(lab.dir, 'ips.yaml'),
      stringify({ version: 1, kubeconfig: lab.kubeconfig, ssh, hosts }),
    );
    const args = ['exec', 'registered', '-c', 'ips.yaml', '--dry-run', '--', '1'];
    expect((await winnode(...args)).stdout).toBe(`Would run on Administrator@${two.address}: 1\n`);
  });

  test('a tool for one host refuses a group of two', async () => {
    const { code, stderr } = await winnode('service', 'stop', 'web', 'sshd', '-c', config);
    expect([code, stderr]).toEqual([2, expect.stringContaining(`${one.target}, ${two.target}`)]);
  });

  test("other commands' variables change nothing", async () => {
    const env = { WINNODE_CONFIG: 'missing.yaml', WINNODE_FILE: 'missing.ps1', WINNODE_ALL: '1' };
    const args = ['exec', 'win-lab-1', '-F', lab.sshConfig, '--', '"hi"; exit 7'];
    expect(await startWinnode(lab, args, env).finished).toEqual({ code: 7, stdout: 'hi\r\n', stderr: '' });
  });

  test('supplies the kubeconfig and the payload', async () => {
    expect(await winnodeJson(lab, ['network', 'status', '-c', lab.config])).toMatchObject({
      code: 0,
      ready: true,
    });
    expect((await winnode('payload', 'verify', '-c', lab.config)).stdout).toContain(`${lab.payload} matches`);
    expect((await winnode('kubeconfig', '-c', lab.config, '--dry-run')).stdout).toBe('Would make a token.\n');
  });

  test('a join line does not fall back on the default kubeconfig', async () => {
    writeFileSync(join(lab.dir, 'join.yaml'), 'version: 1\ntokenFile: token\n');
    const args = ['node', 'cordon', 'one', '-c', 'join.yaml'];
    expect((await winnodeJson(lab, args, { KUBECONFIG: lab.kubeconfig })).outcome).toMatch(
      /^BAD_INPUT.*join line/,
    );
  });
});

describe('exec', () => {
  const failOnOne = '"a"; [Console]::Error.Write("b"); if ($env:COMPUTERNAME -eq "WIN-LAB-1") { exit 3010 }';

  test('marks each line with its host', async () => {
    const { code, stdout, stderr } = await winnode('exec', '-c', config, '--all', '--', failOnOne);
    expect([code, linesOf(stdout)]).toEqual([1, [`${one.target}: a`, `${two.target}: a`].sort()]);
    expect(stderr).toContain(`${two.target}: b\n`);
    expect(stderr).toMatch(/exited with 3010[^]*1 of 2 hosts failed/);
  });

  test('--stop-on-error starts no host after a failure', async () => {
    const args = ['exec', 'web', '-c', config, '--parallel', '1', '--stop-on-error', '--lf', '--json'];
    const { code, stdout } = await winnode(...args, '--', failOnOne);
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      error: { code: 'HOSTS_FAILED' },
      hosts: [
        { target: one.target, ok: false, exitCode: 3010, stdout: 'a\n', error: { code: 'EXEC_FAILED' } },
        { target: two.target, ok: false, changed: false, error: { code: 'HOST_NOT_STARTED' } },
      ],
    });
  });

  test('a host that is down gives exit 3, and the other runs', async () => {
    await one.setOnline(false);
    const args = ['exec', '-c', config, '--group', 'web', '--connect-timeout', '3s', '--', '"up"'];
    const result = await winnode(...args).finally(() => one.setOnline(true));
    expect(result).toMatchObject({ code: 3, stdout: `${two.target}: up\n` });
  });

  test('--file reads UTF-16 with CRLF, and standard input', async () => {
    writeFileSync(join(lab.dir, 'a.ps1'), Buffer.from('\uFEFF# A note\r\n"Größe"\r\n', 'utf16le'));
    const exec = `winnode exec one -c ${config} --lf --file`;
    expect(await bash(`${exec} a.ps1 </dev/null; cat a.ps1 | ${exec} -`)).toEqual({
      code: 0,
      stdout: 'Größe\nGröße\n',
      stderr: '',
    });
  });

  test('piped input is reported and left for the next reader, and an empty pipe is neither', async () => {
    const exec = 'winnode exec win-lab-1 -F ssh_config --dry-run -- 1 >/dev/null';
    expect(await bash(`printf 'a\\nb\\n' | { ${exec}; cat; }`)).toMatchObject({
      stdout: 'a\nb\n',
      stderr: expect.stringContaining('left unread'),
    });
    expect(await bash(`true | ${exec}; mkfifo silent; ${exec} 0<>silent`)).toMatchObject({
      code: 0,
      stderr: '',
    });
  });

  test.each([
    ['Get-Item C:\\nosuch; "after"', 1, ''],
    ['sc.exe query nosuch >$null # A note\n"after"', 1060, ''],
    ['Get-Item C:\\nosuch -ErrorAction Continue', 1, ''],
    ['$text = sc.exe query nosuch', 1060, ''],
    ['sc.exe query nosuch >$null; if ($LASTEXITCODE -eq 1060) { "absent" }; "after"', 0, 'absent after'],
    ['Get-Item C:\\nosuch -ErrorAction SilentlyContinue; if (-not $?) { "absent" }', 0, 'absent'],
    [
      'param($n = 2)\nfunction f { "f$n" }\n:outer foreach ($i in 1, 2) { f; break outer }\n@"\nx\n"@',
      0,
      'f2 x',
    ],
  ])('with stopOnError, %j gives %i', async (script, code, words) => {
    let text = '';
    const got = await host.exec(script, { stopOnError: true, onStdout: (chunk) => (text += chunk) });
    expect([got, text.trim().split(/\s+/).join(' ')]).toEqual([code, words]);
  });
});

describe('transfer', () => {
  test('uploads to every host, and downloads into a folder for each', async () => {
    writeFileSync(join(lab.dir, 'note.txt'), 'note');
    const up = await winnode('transfer', '-c', config, '--all', 'note.txt', '--to', 'C:\\notes');
    expect(up.stdout).toContain(`${two.target}: Copied 1 of 1 file`);
    const args = ['transfer', '-c', config, 'web', '--download', 'C:\\notes', '--to', 'got'];
    expect(await winnodeJson(lab, args)).toMatchObject({
      hosts: [{ receivedBytes: 4 }, { receivedBytes: 4 }],
    });
    for (const { port } of [one, two])
      expect(readFileSync(join(lab.dir, 'got', `127.0.0.1_${port}`, 'note.txt'), 'utf8')).toBe('note');
  });

  test('a download takes only what differs, and a dry run writes nothing', async () => {
    const large = randomBytes(3 * 2 ** 20 + 5);
    put(one, 'C:\\data\\deep\\[a] ü.bin', large);
    put(one, 'C:\\data\\empty', '');
    mkdirSync(one.localPath('C:\\data\\hollow'));
    const spec = { sources: ['C:\\data'], to: join(lab.dir, 'new', 'data'), private: true };
    expect(await download(host, spec, { dryRun: true })).toMatchObject({ changed: true, receivedBytes: 0 });
    expect(existsSync(join(lab.dir, 'new'))).toBe(false);

    await download(host, spec);
    const copy = join(spec.to, 'deep', '[a] ü.bin');
    expect([readFileSync(copy).equals(large), statSync(copy).mode & 0o777]).toEqual([true, 0o600]);
    expect(readdirSync(spec.to).sort()).toEqual(['deep', 'empty', 'hollow']);
    expect(await download(host, spec)).toMatchObject({ changed: false, receivedBytes: 0 });
    put(one, 'C:\\data\\empty', 'full');
    expect(await download(host, spec)).toMatchObject({ changed: true, receivedBytes: 4 });
  });

  test('a growing file arrives as it was hashed, and a damaged one never replaces the old copy', async () => {
    const source = put(one, 'C:\\live\\a.log', 'first');
    const spec = { sources: ['C:\\live\\a.log'], to: join(lab.dir, 'live') };
    const meanwhile = (change: () => void): Host => ({
      ...host,
      files: { ...host.files, readRange: (...args) => (change(), host.files.readRange(...args)) },
    });
    await download(
      meanwhile(() => appendFileSync(source, '+')),
      spec,
    );
    await expect(
      download(
        meanwhile(() => writeFileSync(source, randomBytes(8))),
        spec,
      ),
    ).rejects.toMatchObject({
      code: 'HASH_MISMATCH',
    });
    expect([readdirSync(spec.to), readFileSync(join(spec.to, 'a.log'), 'utf8')]).toEqual([
      ['a.log'],
      'first',
    ]);
  });

  test("a missing source is an error, and the host's links are left out", async () => {
    const to = join(lab.dir, 'links');
    await expect(download(host, { sources: ['C:\\nosuch'], to })).rejects.toMatchObject({
      code: 'SOURCE_MISSING',
    });
    const folder = dirname(put(one, 'C:\\linked\\a', 'a'));
    symlinkSync(folder, join(folder, 'loop'));
    const { plan } = await download(host, { sources: ['C:\\linked'], to });
    expect([plan.skipped, readdirSync(to)]).toEqual([
      [{ path: 'C:\\linked\\loop', reason: 'it is a link' }],
      ['a'],
    ]);
  });
});

describe('logs', () => {
  const numbered = Array.from({ length: 30_000 }, (_, index) => `line ${index} ü`);
  beforeAll(() => {
    put(one, 'C:\\logs\\ssh.log', `${numbered.join('\r\n')}\r\n`);
    one.registry.set('SYSTEM\\CurrentControlSet\\Services\\sshd', 'WinnodeLogFile', 'C:\\logs\\ssh.log');
    put(one, 'C:\\var\\log\\flanneld\\flanneld.log', 'old\ntoken abcdef.0123456789abcdef \x1b[2J');
  });

  test.each([undefined, 1, 9000, 40_000, 0])("gives the last %s lines of a service's log", async (tail) => {
    const blocks = [];
    await readServiceLog(host, 'SSHD', { tail, onLines: (lines) => blocks.push(lines) });
    expect(blocks.flat()).toEqual(tail === 0 ? [] : numbered.slice(-(tail ?? 0)));
  });

  test('finds a log by a part of its name, and masks what is unsafe to print', async () => {
    const { lines, service } = await winnodeJson(lab, [
      'logs',
      'one',
      'flannel',
      '-c',
      config,
      '--tail',
      '1',
    ]);
    expect([service, lines]).toEqual(['flanneld', [expect.stringMatching(/^token .* \?\[2J$/)]]);
    expect(lines[0]).not.toContain('0123456789abcdef');
  });

  test('a log that a program has locked is an error, and no empty output', async () => {
    const release = one.holdFile('C:\\logs\\ssh.log');
    await expect(
      readServiceLog(host, 'sshd', { onLines: () => undefined }).finally(release),
    ).rejects.toMatchObject({
      code: 'SCRIPT_FAILED',
      message: expect.stringContaining('ssh.log'),
    });
  });

  test('logs and exec work where Group Policy forbids unsigned scripts', async () => {
    one.setFault('signed-scripts-only');
    try {
      let text = '';
      const code = await host.exec('[pscustomobject]@{ a = "cell" }', {
        onStdout: (chunk) => (text += chunk),
      });
      expect([code, text]).toEqual([0, expect.stringContaining('cell')]);
      expect([await host.exec('exit 0'), await host.exec('exit 7')]).toEqual([0, 7]);
      const blocks = [];
      await readServiceLog(host, 'sshd', { tail: 1, onLines: (lines) => blocks.push(lines) });
      expect(blocks.flat()).toEqual(numbered.slice(-1));
    } finally {
      one.setFault('signed-scripts-only', false);
    }
  });

  test('an unknown service lists those that there are', async () => {
    const { code, stderr } = await winnode('logs', 'one', 'kublet', '-c', config);
    expect([code, stderr]).toEqual([1, expect.stringContaining('flanneld, sshd')]);
  });

  test('--follow misses no line over both kinds of rotation and a drop', async () => {
    const log = put(two, 'C:\\var\\log\\kubelet\\kubelet.log', 'zero\none\n');
    const { child, finished } = startWinnode(lab, [
      'logs',
      'two',
      'kubelet',
      '-c',
      config,
      '--tail',
      '1',
      '-f',
    ]);
    let seen = '';
    child.stdout.on('data', (chunk) => (seen += chunk));
    const until = (word: string) => waitFor(() => seen.includes(word));
    try {
      await until('one');
      renameSync(log, log.replace('.log', '-20260101-120000.log'));
      appendFileSync(log.replace('.log', '-20260101-120000.log'), 'two\n');
      writeFileSync(log, 'three, which is longer\n');
      await until('three');
      writeFileSync(log.replace('.log', '.1.log'), 'three, which is longer\nfour\n');
      writeFileSync(log, 'five\n');
      await until('five');
      two.dropConnections();
      appendFileSync(log, 'six\n');
      await until('six');
    } finally {
      child.kill('SIGINT');
    }
    expect(await finished).toMatchObject({
      code: 130,
      stdout: 'one\ntwo\nthree, which is longer\nfour\nfive\nsix\n',
    });
  });

  test('following ends on the host when it is cancelled, and when the reader leaves', async () => {
    const controller = new AbortController();
    const options = { follow: true, tail: 1, signal: controller.signal, onLines: () => controller.abort() };
    await expect(readServiceLog(host, 'sshd', options)).rejects.toMatchObject({ code: 'CANCELLED' });
    expect(await bash(`set -o pipefail; winnode logs one sshd -c ${config} -f | head -1`)).toEqual({
      code: 0,
      stdout: 'line 0 ü\n',
      stderr: '',
    });
    // An exec deletes its script as it ends.
    const left = readdirSync(one.localPath('C:\\Users\\Administrator\\.winnode'));
    expect(left.filter((name) => /^(?:exec|logs)-/.test(name))).toEqual([]);
  });
});

test('service status --require-running fails unless the service runs', async () => {
  const status = (name: string) =>
    winnodeJson(lab, ['service', 'status', 'one', name, '-c', config, '--require-running']);
  expect(await status('sshd')).toMatchObject({ code: 0, state: 'Running' });
  expect(await status('nosuch')).toMatchObject({
    code: 6,
    state: 'Absent',
    error: { code: 'SERVICE_NOT_RUNNING' },
  });
});
