import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { connect as logIn } from '@winnode/connect';
import { rebuildHost } from '../../support/arrange.js';
import { startLab, type Lab, type LabHost } from '../index.js';
import { connect, encoded, lines, sftp, ssh } from './clients.js';

let lab: Lab;
let host: LabHost;
let local: string;
const content = randomBytes(3_000_000);

beforeAll(async () => {
  lab = await startLab({ timings: { powershellStart: 0 } });
  [host] = lab.hosts;
  local = join(lab.dir, 'local.bin');
  writeFileSync(local, content);
});
afterAll(() => lab.stop());
beforeEach(() => rebuildHost(lab, host));

describe('sftp', () => {
  test('copies files and folders both ways, compressed or not, whatever the case of the name', async () => {
    mkdirSync(join(lab.dir, 'tree/sub'), { recursive: true });
    writeFileSync(join(lab.dir, 'tree/sub/a.txt'), 'a');
    const { stdout, code } = await sftp(
      lab,
      host,
      `pwd\nput ${local} /C:/Up.bin\nput -r ${lab.dir}/tree\nls -1 tree/sub`,
    );
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/\/C:\/Users\/Administrator\n[^]*tree\/sub\/a.txt/),
    ]);
    await sftp(lab, host, `get /c:/UP.BIN ${local}.back`, '-C');
    expect(readFileSync(`${local}.back`).equals(content)).toBe(true);
    expect(host.entries('write')).toContainEqual(
      expect.objectContaining({ path: 'C:\\Up.bin', bytes: content.length }),
    );
  });

  test("refuses with Windows' statuses", async () => {
    const release = host.holdFile('C:\\busy');
    writeFileSync(host.localPath('C:\\one'), '1');
    mkdirSync(host.localPath('C:\\shut'));
    host.machine.acls.setSddl('C:\\shut', 'D:P(A;OICI;FA;;;SY)');
    const batch = [
      `put ${local} /C:/busy`,
      `put ${local} /C:/no/x`,
      `put ${local} /C:/nul.txt`,
      'rename -l /C:/one /C:/busy',
      'rm /C:/one',
      'rm /C:/busy',
      'ls /C:/shut',
    ];
    const { stderr } = await sftp(
      lab,
      host,
      ['chmod 400 /C:/one', ...batch.map((line) => `-${line}`)].join('\n'),
    );
    release();
    expect(stderr.match(/Failure|No such file|Permission denied/g)).toEqual([
      'Failure',
      'No such file',
      'No such file',
      'Failure',
      ...Array(3).fill('Permission denied'),
    ]);
  });

  test('a file being uploaded can be neither read nor renamed, but can be uploaded again', async () => {
    const client = await connect(host);
    const session = await promisify(client.sftp.bind(client))();
    await promisify(session.open.bind(session))('C:\\partial', 'w');
    const script =
      "Get-Code { Get-FileHash C:\\partial }; Get-Code { [IO.File]::Move('C:\\partial', 'C:\\whole') }";
    expect(await lines(host, script)).toEqual(['32', '32']);
    expect((await sftp(lab, host, `put ${local} /C:/partial`)).code).toBe(0);
    client.end();
  });

  test('winnode does not blame rights alone when a held file cannot be removed', async () => {
    const release = host.holdFile('C:\\busy');
    const remote = await logIn(host.target, { ...host.login, sshConfig: 'none', agent: false });
    const removal = remote.files.remove('C:\\busy').finally(() => remote.close());
    await expect(removal).rejects.toThrow('the file is in use');
    release();
  });

  test('old OpenSSH destroys a file that is renamed to its own name', async () => {
    writeFileSync(host.localPath('C:\\same'), '1');
    await sftp(lab, host, 'rename /C:/same /C:/SAME');
    expect(existsSync(host.localPath('C:\\same'))).toBe(true);
    host.setFault('old-openssh');
    await sftp(lab, host, 'rename /C:/same /C:/SAME');
    expect(existsSync(host.localPath('C:\\same'))).toBe(false);
  });

  test.each([
    ['disk-full', /Failure/],
    ['noisy-profile', /message too long/],
    ['reset-mid-upload', /reset|closed|Broken pipe/],
    ['corrupt-upload', /^$/],
  ])('%s spoils an upload', async (fault, message) => {
    host.setFault(fault);
    const path = host.localPath(`C:\\${fault}`);
    expect((await sftp(lab, host, `put ${local} /C:/${fault}`)).stderr).toMatch(message);
    expect(existsSync(path) && readFileSync(path).equals(content)).toBe(false);
  });

  test('the link holds a transfer to its rate', async () => {
    const slow = await startLab({ mbit: 24, rtt: 20 });
    const started = performance.now();
    const { code } = await sftp(slow, slow.hosts[0], `put ${local}`);
    const elapsed = performance.now() - started;
    await slow.stop();
    expect(code).toBe(0);
    expect(elapsed).toBeGreaterThan(1000);
  });
});

test.each([
  ['exec', 'before', false],
  ['exec', 'after', true],
  ['upload', 'before', false],
  ['upload', 'after', true],
])('a cut at %s, %s, fails the client; the effect is there: %s', async (kind, phase, effect) => {
  host.intercept((operation) =>
    operation.kind === kind && operation.phase === phase ? host.dropConnections() : undefined,
  );
  const name = `${kind}-${phase}`;
  const { code } = await (kind === 'exec'
    ? ssh(lab, host, encoded(`Set-Content C:\\${name} 1`))
    : sftp(lab, host, `put ${local} /C:/${name}`));
  expect([code === 0, existsSync(host.localPath(`C:\\${name}`))]).toEqual([false, effect]);
});
