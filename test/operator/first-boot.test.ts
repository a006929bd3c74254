// The first-boot script, on hosts that start without sshd.
import { writeFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startLab } from '../lab/index.js';
import { KEY_FILE } from '../lab/standins/openssh.js';
import { parseSources } from '../powershell/parse.js';
import { findProblems } from '../powershell/rules.js';
import { startWinnode, winnodeJson } from '../support/winnode.js';
import { keyFileOf, logIn, makeKey } from './keys.js';

let lab, host, key, other;
beforeAll(async () => {
  lab = await startLab();
  [host] = lab.hosts;
  key = makeKey(lab, 'first', { comment: `it's ’ "$(exit 9)" </powershell> Jürgen 日本` });
  other = makeKey(lab, 'other', { type: 'rsa' });
});
afterAll(() => lab?.stop());

async function newVm(...faults) {
  for (const name of host.machine.faults.active) host.setFault(name, false);
  for (const name of faults) host.setFault(name);
  await host.rebuild();
}

async function print({ pub }, cloud = undefined) {
  const flags = cloud ? ['--cloud', cloud] : [];
  return (await startWinnode(lab, ['userdata', '--public-key', pub, ...flags]).finished).stdout;
}

/** As a cloud's agent does: what is between the tags, or else all of it, as a file. */
function boot(text) {
  writeFileSync(host.localPath('C:\\init.ps1'), /<powershell>([^]+?)<\/powershell>/.exec(text)?.[1] ?? text);
  return host.run(
    'powershell.exe -NonInteractive -ExecutionPolicy Bypass -File C:\\init.ps1; exit $LASTEXITCODE',
  );
}

/** As a console does: each line is parsed and run alone, and an error stops only that line. */
function paste(text) {
  writeFileSync(host.localPath('C:\\pasted.txt'), text);
  return host.run(`foreach ($pasted in [IO.File]::ReadAllLines('C:\\pasted.txt')) {
    try { . ([scriptblock]::Create($pasted)) } catch { [Console]::Error.WriteLine($_.Exception.Message) } }`);
}

test('as printed, it is fit for Windows PowerShell 5.1', async () => {
  const sources = await parseSources([{ name: 'printed', text: await print(key, 'gcp') }]);
  expect(findProblems(sources)).toEqual([]);
});

test.each([
  ['2019 in German', ['old-openssh', 'german']],
  ['2022 with antivirus and a late network', ['antivirus', 'late-windows-update']],
  ['2025', ['server-2025']],
])('pasted into Server %s, it lets the key in, and changes nothing a second time', async (_, faults) => {
  await newVm('no-sshd', ...faults);
  expect(await logIn(lab, host, key, '--timeout', '1s')).not.toBe('ok');
  const text = await print(key);
  expect(await paste(text)).toMatchObject({ stderr: '' });
  expect(keyFileOf(host)).toBe(`${key.line} winnode/1\r\n`);
  expect(host.acls.ordinaryUserAccess(KEY_FILE)).toEqual({ read: false, write: false });
  const after = host.snapshot();
  expect(await paste(text)).toMatchObject({ stderr: '' });
  expect(host.snapshot()).toEqual(after);
  await host.reboot();
  expect(await logIn(lab, host, key)).toBe('ok');
  expect(await logIn(lab, host, other)).toBe('LOGIN_REFUSED');
});

test.each(['aws', 'azure', 'vsphere'])(
  'on %s it lets the key in, and a later boot does not bring a removed key back',
  async (cloud) => {
    await newVm('no-sshd');
    const text = await print(other, cloud);
    expect(await boot(text)).toMatchObject({ exitCode: 0 });
    expect(await logIn(lab, host, other)).toBe('ok');
    writeFileSync(host.localPath(KEY_FILE), keyFileOf(host).replace(other.line, key.line));
    expect(await boot(text)).toMatchObject({ exitCode: 0 });
    expect(keyFileOf(host)).not.toContain(other.line);
  },
);

test('only on gcp does it enable Administrator, with a password of its own on each VM', async () => {
  const passwordAfter = async (cloud, ...faults) => {
    await newVm('no-sshd', ...faults);
    expect(await boot(await print(key, cloud))).toMatchObject({ exitCode: 0 });
    return host.machine.persistent.get('administrator-password');
  };
  expect(await passwordAfter('gcp')).toBeUndefined();
  expect(await passwordAfter('aws', 'administrator-disabled')).toBeUndefined();
  expect(await logIn(lab, host, key)).toBe('LOGIN_REFUSED');
  const first = await passwordAfter('gcp', 'administrator-disabled');
  expect(first).toHaveLength(44);
  expect(await logIn(lab, host, key)).toBe('ok');
  expect(await passwordAfter('gcp', 'administrator-disabled')).not.toBe(first);
});

test("it mends a key file that sshd ignores as UTF-16 or as readable, and keeps that file's keys", async () => {
  await newVm('old-openssh');
  writeFileSync(host.localPath(KEY_FILE), other.line);
  host.acls.setSddl(KEY_FILE, 'D:');
  expect(await logIn(lab, host, other)).toBe('LOGIN_REFUSED');
  writeFileSync(host.localPath(KEY_FILE), `\uFEFF${other.line}`, 'utf16le');
  expect(await paste(await print(key))).toMatchObject({ stderr: '' });
  expect(keyFileOf(host)).toBe(`${other.line}\r\n${key.line} winnode/1\r\n`);
  expect(await logIn(lab, host, other)).toBe('ok');
});

test.each([
  ['may write', 'O:BAD:P(A;;FA;;;SY)(A;;FA;;;BA)(A;;0x1301bf;;;BU)'],
  ['owns', 'O:S-1-5-21-1004336348-1177238915-682003330-1001D:P(A;;FA;;;SY)(A;;FA;;;BA)'],
])('it does not make valid a key file that an ordinary user %s', async (_, sddl) => {
  await newVm();
  writeFileSync(host.localPath(KEY_FILE), other.line);
  host.acls.setSddl(KEY_FILE, sddl);
  expect((await paste(await print(key))).stderr).toContain('Check its keys');
  expect(keyFileOf(host)).toBe(other.line);
  expect(await logIn(lab, host, other)).toBe('LOGIN_REFUSED');
});

test("the command takes each kind of ssh-keygen's public keys, and refuses a private one", async () => {
  const run = (path) => winnodeJson(lab, ['userdata', '--public-key', path]);
  const ecdsa = makeKey(lab, 'ecdsa', { type: 'ecdsa' });
  expect(await run(ecdsa.pub)).toMatchObject({ code: 0, userData: await print(ecdsa) });
  expect(await run(ecdsa.path)).toMatchObject({ code: 2, outcome: expect.stringContaining('private key') });
});
