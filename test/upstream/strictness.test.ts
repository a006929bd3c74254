// What Windows refuses or does its own way, where PowerShell 7 on Linux would let a script off.
import { readFileSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { startLab } from '../lab/index.js';
import { lines } from '../lab/tests/clients.js';
import { rebuildHost } from '../support/arrange.js';

let lab, host;
beforeAll(async () => {
  lab = await startLab({ timings: { powershellStart: 0 } });
  [host] = lab.hosts;
});
afterAll(() => lab.stop());
beforeEach(() => rebuildHost(lab, host));

const powerShell = (line) => host.machine.processes.run({ exe: 'powershell', line });
const key = '[Microsoft.Win32.Registry]::LocalMachine.OpenSubKey';
const shut = 'mkdir C:\\shut; icacls C:\\shut /inheritance:r /grant SYSTEM:F';

test.each([
  ["(Get-Item HKLM:\\SOFTWARE).SetValue('a', 1)", 'Cannot write to the registry key'],
  [`${key}('SOFTWARE').DeleteValue('a', $false)`, 'Cannot write to the registry key'],
  [`${key}('SOFTWARE', $true).SetValue('a', @('b', 'c'), 'MultiString')`, 'did not match'],
  [`$key = ${key}('SOFTWARE'); $key.Close(); $key.GetValue('a')`, 'closed registry key'],
  ['Get-Acl -LiteralPath HKLM:\\SOFTWARE', 'Cannot find path'],
  ["[IO.Directory]::CreateDirectory('C:\\[a]'); Get-Acl -Path 'C:\\[a]'", 'Cannot find path'],
  ["[IO.File]::Open('C:\\a', 'Create', 'Read')", 'is invalid'],
  ["mkdir C:\\a; [IO.Directory]::Move('C:\\a', 'C:\\A')", 'must be different'],
  [`${shut}; [IO.Directory]::GetFiles('C:\\shut')`, 'Access is denied'],
  [`${shut}; 'a' > C:\\shut\\a`, 'Access is denied'],
  ['Stop-Process -Name sshd', 'NonInteractive'],
  ["Get-WinEvent -FilterHashtable @{ LogName = 'Sytsem' }", 'There is not an event log'],
  ["Get-WinEvent -FilterHashtable @{ LogName = 'System'; ProviderName = 'a' }", 'not an event provider'],
  ['New-NetFirewallRule -DisplayName a -Protocol TPC', 'protocol is invalid'],
  ['New-NetFirewallRule -DisplayName a -Profile Work', 'Work'],
  [
    'Register-ScheduledTask a -Action (New-ScheduledTaskAction a) -Trigger (New-ScheduledTaskTrigger -Once -At 1:00 -RepetitionInterval 0:0:30)',
    'out of range',
  ],
  ['Get-CimInstance Win32_Service -Property Nmae', 'Invalid query'],
])('%s is refused', async (script, message) => {
  await expect(lines(host, script)).rejects.toThrow(message);
});

test.each([
  [
    `${key}('SOFTWARE', $true).SetValue('a', [string[]]('b', 'c')); (Get-ItemProperty HKLM:\\SOFTWARE).a`,
    'b c',
  ],
  ["'[' + (Get-CimInstance Win32_ComputerSystem -Property Name).Domain + ']'", '[]'],
  ['(Get-NetTCPConnection -LocalPort 22).LocalAddress', ':: 0.0.0.0'],
  ['$null = icacls C:\\Users /grant CORP\\Users:R; $LASTEXITCODE', '1332'],
  ['$null = sc.exe config sshd type= mine; $LASTEXITCODE', '1639'],
  ['takeown /f C:\\Users /d y; $LASTEXITCODE', '1'],
])('%s gives %s', async (script, output) => {
  const { stdout } = await host.run(script);
  expect(stdout.trim().replaceAll('\r\n', ' ')).toBe(output);
});

test('a folder that is made with an ACL gives it to the folders on the way', async () => {
  await lines(
    host,
    String.raw`$acl = [Security.AccessControl.DirectorySecurity]::new()
    $acl.SetSecurityDescriptorSddlForm('D:P(A;OICI;FA;;;BA)', 'Access')
    [IO.Directory]::CreateDirectory('C:\a\b', $acl)`,
  );
  expect(host.acls.ordinaryUserAccess('C:\\a')).toEqual({ read: false, write: false });
});

test('text is ANSI unless it has a BOM, and UTF8 writes one', async () => {
  writeFileSync(host.localPath('C:\\bare.ps1'), "'ü'.Length");
  writeFileSync(host.localPath('C:\\marked.ps1'), "\uFEFF'ü'.Length");
  const script = String.raw`C:\bare.ps1; . C:\marked.ps1; (Get-Content C:\bare.ps1).Length
    Set-Content C:\a ü -NoNewline; Set-Content C:\b ü -NoNewline -Encoding UTF8; 'ü' | Out-File C:\c -NoNewline -Encoding UTF8`;
  expect(await lines(host, script)).toEqual(['2', '1', '11']);
  expect(['a', 'b', 'c'].map((name) => readFileSync(host.localPath(`C:\\${name}`), 'hex'))).toEqual([
    'fc',
    'efbbbfc3bc',
    'efbbbfc3bc',
  ]);
});

test('-File needs a .ps1 file that exists', async () => {
  writeFileSync(host.localPath('C:\\a.txt'), '1');
  for (const file of ['C:\\a.txt', 'C:\\absent.ps1'])
    expect((await powerShell(`-File ${file}`)).exitCode).toBe(0xfffd0000);
});

test('Group Policy overrides -ExecutionPolicy, and stops script files only', async () => {
  writeFileSync(host.localPath('C:\\a.ps1'), '"$(Get-ExecutionPolicy)"');
  expect((await powerShell('-File C:\\a.ps1')).stdout).toBe('RemoteSigned\r\n');
  expect((await powerShell('-ExecutionPolicy Bypass -File C:\\a.ps1')).stdout).toBe('Bypass\r\n');
  host.setFault('signed-scripts-only');
  expect(await powerShell('-ExecutionPolicy Bypass -File C:\\a.ps1')).toEqual({
    exitCode: 1,
    stdout: '',
    stderr: expect.stringContaining('not digitally signed'),
  });
  expect((await powerShell('-ExecutionPolicy Bypass Get-ExecutionPolicy')).stdout).toBe('AllSigned\r\n');
});
