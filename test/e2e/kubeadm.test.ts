import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { createAuthority, issueCertificate } from '../lab/cluster/index.js';
import { startLab } from '../lab/index.js';
import { makePayload } from '../lab/programs/index.js';
import { ensureJoined, nodeOfHost, rebuildHost, tidyUp } from '../support/arrange.js';
import { journalOf, kubeconfigWith, mintedTokens, nodeOf, winnodeJson } from '../support/winnode.js';

let lab;
let login;
beforeAll(async () => {
  // --replace waits until the old Node has been silent for this long.
  lab = await startLab({ hosts: 3, cluster: 'kubeadm', nodeGraceSeconds: 20 });
  login = ['-i', lab.identity, '--known-hosts', lab.knownHosts];
});
afterEach(() => tidyUp(lab));
afterAll(() => lab?.stop());

const run = (command, host, ...flags) => winnodeJson(lab, [command, host.target, '-c', lab.config, ...flags]);
const joined = (host, bootstrap = () => run('bootstrap', host)) =>
  ensureJoined(lab, [host], { join: () => bootstrap() });

describe('bad input is exit 2 before any login', () => {
  const config = (text) => {
    writeFileSync(join(lab.dir, 'bad.yaml'), `${readFileSync(lab.config, 'utf8')}${text}\n`);
    return ['-c', join(lab.dir, 'bad.yaml')];
  };
  const payloadWithout = (name) =>
    makePayload(join(lab.dir, 'partial'), { profile: 'kubeadm', omit: [name] });
  test.each([
    ['a missing key', () => ['-i', 'no-such-key'], /no-such-key does not exist/],
    ['an unknown config field', () => config('sandboximage: x'), /bad\.yaml.*sandboximage: unknown field/],
    ['a bad node name', () => ['--node-name', 'Win_1'], /nodeName: expected lower-case/],
    ['a missing payload', () => ['--payload', 'nowhere'], /nowhere/],
    [
      'a payload without a kubelet',
      async () => ['--payload', await payloadWithout('kubelet.exe')],
      /kubelet\.exe/,
    ],
    ['a duplicate host', () => [lab.hosts[0].target.replace('Administrator', 'other')], /are the same host/],
    ['an unknown check', () => ['--skip', 'dsik'], /dsik/],
    ['part of a join line', () => ['--server', lab.cluster.server], /three values/],
  ])('%s', async (_name, flags, message) => {
    const logins = lab.hosts[0].entries('login').length;
    const result = await run('bootstrap', lab.hosts[0], ...(await flags()));
    expect(result).toMatchObject({
      code: 2,
      ok: false,
      error: { message: expect.stringMatching(message), hint: expect.any(String) },
    });
    expect(lab.hosts[0].entries('login')).toHaveLength(logins);
  });
});

describe("with a kubeconfig that has only the guide's rights", () => {
  let host;
  let bootstrap;
  beforeAll(async () => {
    [host] = lab.hosts;
    const kubeconfig = await kubeconfigWith(lab, 'kubeadm');
    bootstrap = (...flags) =>
      winnodeJson(lab, [
        'bootstrap',
        host.target,
        ...login,
        '--kubeconfig',
        kubeconfig,
        '--payload',
        lab.payload,
        ...flags,
      ]);
  });

  test('a dry run shows the plan, and writes only in the profile', async () => {
    await rebuildHost(lab, host);
    const { result, writes, sc } = await journalOf(host, () => bootstrap('--dry-run'));
    expect(result).toMatchObject({ outcome: 'ok', changed: true, dryRun: true });
    const [{ changes, diffs }] = result.hosts;
    expect(changes).toEqual(
      expect.arrayContaining(['install the Containers feature', `join as ${host.nodeName}`]),
    );
    expect(diffs.find(({ path }) => path === 'C:\\k\\kubelet.conf').diff).toContain('+cgroupsPerQOS: false');
    expect([writes, sc, await mintedTokens(lab), existsSync(host.localPath('C:\\k'))]).toEqual([
      [],
      [],
      [],
      false,
    ]);
  });

  test('one run takes a fresh host through its reboot to a Ready node', async () => {
    await rebuildHost(lab, host);
    const { result, reboots, execsButPolls } = await journalOf(host, () => bootstrap('-v'));
    expect(result).toMatchObject({
      outcome: 'ok',
      code: 0,
      changed: true,
      hosts: [{ target: host.target, nodeName: host.nodeName, ready: true }],
    });
    expect(reboots).toBe(1);
    expect(execsButPolls).toBe(7);
    expect(await nodeOf(lab, host.nodeName)).toMatchObject({
      ready: true,
      spec: { taints: expect.arrayContaining([{ key: 'os', value: 'Windows', effect: 'NoSchedule' }]) },
    });
    expect(result.stderr).not.toMatch(/\b[a-z0-9]{6}\.[a-z0-9]{16}\b/);
  });

  test('no token is left, and ordinary users can neither plant a program nor read a credential', async () => {
    await joined(host, bootstrap);
    expect([await mintedTokens(lab), existsSync(host.localPath('C:\\k\\bootstrap-kubeconfig'))]).toEqual([
      [],
      false,
    ]);
    for (const path of [
      'C:\\k',
      'C:\\k\\kubeconfig',
      'C:\\k\\kubelet.exe',
      'C:\\var\\lib\\kubelet\\pki\\kubelet-client-current.pem',
    ]) {
      expect([path, host.acls.ordinaryUserAccess(path)]).toEqual([path, { read: false, write: false }]);
    }
    // Also the folders that the node's programs made for themselves, such as the kubelet's for FlexVolume drivers.
    const stock = /^C:\\(Windows|Users|Program Files|ProgramData(\\winnode)?$)/;
    const folders = host.machine.drive
      .walk('C:\\')
      .filter((path) => !stock.test(path) && host.machine.drive.isFolder(path));
    expect(folders).toContain('C:\\opt\\cni\\bin');
    expect(folders.filter((path) => host.acls.ordinaryUserAccess(path).write)).toEqual([]);
  });

  test('a second run changes nothing, in one exec, and mints no token', async () => {
    await joined(host, bootstrap);
    const apiWrites = [];
    lab.cluster.intercept(
      ({ path }) => void (path.includes('selfsubjectaccessreviews') || apiWrites.push(path)),
    );
    const { result, execs, writes, sc } = await journalOf(host, () => bootstrap());
    lab.cluster.intercept(undefined);
    expect(result).toMatchObject({
      outcome: 'ok',
      changed: false,
      hosts: [{ summary: 'nothing to change, Ready' }],
    });
    expect([execs.length, writes, sc, apiWrites]).toEqual([1, [], [], []]);
  });

  test('a certificate whose renewal is overdue is renewed, with no new join', async () => {
    await joined(host, bootstrap);
    const current = host.localPath('C:\\var\\lib\\kubelet\\pki\\kubelet-client-current.pem');
    const subject = {
      commonName: `system:node:${host.nodeName}`,
      organizations: ['system:nodes'],
      usage: 'client',
    };
    const { cert, key } = issueCertificate(lab.cluster.ca, {
      ...subject,
      notAfter: new Date(Date.now() + 600_000),
    });
    writeFileSync(current, cert + key);
    const { outcome, hosts } = await bootstrap();
    expect([outcome, hosts[0].changes]).toEqual([
      'ok',
      [expect.stringContaining('kubelet'), expect.stringContaining('get a new certificate')],
    ]);
    expect(readFileSync(current, 'utf8')).not.toContain(cert);
  });

  test('a changed file is found in one exec, and in two where the record gives no guess', async () => {
    await joined(host, bootstrap);
    const paths = ['C:\\k\\winnode.json', 'C:\\k\\kubelet.conf'];
    const [record, config] = paths.map((path) => host.localPath(path));
    const [recorded, configured] = [record, config].map((path) => readFileSync(path, 'utf8'));
    try {
      writeFileSync(config, `${configured}# altered\n`);
      const status = () =>
        winnodeJson(lab, ['status', host.target, ...login, '--kubeconfig', lab.kubeconfig]);
      const guessed = await journalOf(host, status);
      // It is right again by the time that PowerShell reads it.
      writeFileSync(record, '{');
      host.intercept(({ kind }) => void (kind === 'exec' && writeFileSync(record, recorded)));
      const misled = await journalOf(host, status);
      expect([guessed.execs.length, misled.execs.length]).toEqual([1, 2]);
      for (const { result } of [guessed, misled])
        expect(result.hosts[0].reasons).toContain(`${paths[1]} has changed`);
    } finally {
      host.intercept(undefined);
      writeFileSync(record, recorded);
      writeFileSync(config, configured);
    }
  });

  test('status needs no payload, and one exec', async () => {
    await joined(host, bootstrap);
    const { result, execs, writes } = await journalOf(host, () =>
      winnodeJson(lab, ['status', host.target, ...login, '--kubeconfig', lab.kubeconfig]),
    );
    expect([result.code, result.hosts[0].state, result.hosts[0].reasons, execs.length, writes]).toEqual([
      0,
      'Done',
      [],
      1,
      [],
    ]);
  });
});

test('the values of a join line are enough, and a node that lacks only a network plugin has joined', async () => {
  const host = lab.hosts[1];
  await rebuildHost(lab, host);
  host.setFault('no-cni');
  const { server, tokenFile, caHash, token } = lab.cluster.join;
  const flags = [
    '--server',
    server,
    '--token-file',
    tokenFile,
    '--ca-hash',
    caHash,
    '--payload',
    lab.payload,
    '--hostname',
    'renamed',
  ];
  const labels = ['--label', 'team=a', '--label', 'node-role.kubernetes.io/worker='];
  const { result, reboots } = await journalOf(host, () =>
    winnodeJson(lab, ['bootstrap', host.target, ...login, ...flags, ...labels, '-v']),
  );

  expect(result).toMatchObject({ outcome: 'ok', code: 0, hosts: [{ nodeName: 'renamed', ready: false }] });
  expect(result.hosts[0].warnings.join('\n')).toMatch(
    /NotReady until the cluster has a Windows network plugin[^]*winnode node label renamed node-role/,
  );
  expect([reboots, (await nodeOf(lab, 'renamed')).metadata.labels.team]).toEqual([1, 'a']);
  expect(JSON.stringify(result)).not.toContain(token);
  expect(existsSync(host.localPath('C:\\k\\bootstrap-kubeconfig'))).toBe(false);
});

test("another machine's node name is refused, until --replace says that this one was rebuilt from it", async () => {
  const [first, , host] = lab.hosts;
  await joined(first);
  await rebuildHost(lab, host, { containers: true });
  const name = ['--node-name', first.nodeName];
  const { result, writes } = await journalOf(host, () =>
    run('bootstrap', host, ...name, '--skip', 'node-name'),
  );
  expect([result.code, result.error.code, writes]).toEqual([1, 'NODE_NAME_TAKEN', []]);

  await first.rebuild();
  expect(await run('bootstrap', host, ...name, '--replace')).toMatchObject({ outcome: 'ok' });
  expect((await nodeOf(lab, first.nodeName)).status.nodeInfo.systemUUID).toBe(host.machine.systemUuid);
  expect((await run('status', host)).hosts).toMatchObject([{ state: 'Done', nodeName: first.nodeName }]);
  expect((await run('bootstrap', host, '--node-name', 'other')).error.code).toBe('ALREADY_JOINED');
  // The name is the first host's again.
  await rebuildHost(lab, host);
});

test("reset refuses another cluster's node, which it could not drain", async () => {
  const host = lab.hosts[1];
  await joined(host);
  await lab.cluster.request('DELETE', `/api/v1/nodes/${(await nodeOfHost(lab, host)).metadata.name}`);
  const kubeconfig = host.localPath('C:\\k\\kubeconfig');
  const otherCa = Buffer.from(createAuthority('other').cert).toString('base64');
  writeFileSync(
    kubeconfig,
    readFileSync(kubeconfig, 'utf8').replace(/(?<=certificate-authority-data"?: *"?)[\w+/=]+/, otherCa),
  );
  expect((await run('reset', host, '--yes')).outcome).toMatch(/^ALREADY_JOINED/);
  expect(host.services.get('kubelet').state).toBe('Running');
  await rebuildHost(lab, host);
});
