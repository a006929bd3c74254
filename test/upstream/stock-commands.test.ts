// The in-box commands that winnode's users and other installers run on a host.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { startLab } from '../lab/index.js';
import { lines, ssh } from '../lab/tests/clients.js';
import { archive, program } from '../support/archive.js';
import { rebuildHost } from '../support/arrange.js';

let lab, host;
beforeAll(async () => {
  lab = await startLab({ timings: { powershellStart: 0 } });
  [host] = lab.hosts;
});
afterAll(() => lab.stop());
beforeEach(() => rebuildHost(lab, host));

async function cmd(line) {
  const { exitCode, stdout, stderr } = await host.machine.processes.run({ exe: 'cmd', line: `/c "${line}"` });
  return [exitCode, stdout.replaceAll('\r\n', '\n'), stderr.replaceAll('\r\n', '\n')];
}

describe('cmd.exe', () => {
  test.each([
    ['if exist C:\\Windows echo yes', 'yes\n'],
    ['if exist C:\\Win* echo yes', 'yes\n'],
    ['if not exist "C:\\Program Files" echo yes', ''],
    ['if exist C:\\no echo a& echo b', ''],
    ['(if exist C:\\no echo a)& echo b', 'b\n'],
    ['if exist C:\\no (echo a) else (echo b)', 'b\n'],
    ['if exist C:\\Windows echo a else echo b', 'a else echo b\n'],
    ['if "%OS%"=="windows_nt" (echo a) else if /i "%OS%"=="windows_nt" echo b', 'b\n'],
    ['if 10 gtr 9 if defined TEMP echo yes', 'yes\n'],
    ['sc.exe qc nosuch >nul & if errorlevel 1060 echo absent', 'absent\n'],
    ['echo a|| echo b&& echo c', 'a\n'],
    ['(echo a1& echo b2) | findstr /i "B z"', 'b2\n'],
    ['echo a^|b', 'a|b\n'],
    ['echo a1>f& echo b>>f& type f& findstr /v b <f', 'a1\nb\na1\n'],
    ['echo 2| powershell -Command "$input | ForEach-Object { 21 * $_ }"', '42\n'],
  ])('%s', async (line, output) => {
    expect(await cmd(line)).toEqual([0, output, '']);
  });

  test.each([
    ['mkdir C:\\Windows', 'A subdirectory or file C:\\Windows already exists.\n'],
    ['mkdir C:/k', 'The syntax of the command is incorrect.\n'],
    ['if exist C:\\Windows', 'The syntax of the command is incorrect.\n'],
    ['echo a |', 'The syntax of the command is incorrect.\n'],
    ['(echo a) b', 'b was unexpected at this time.\n'],
    ['echo a> C:\\no\\f', 'The system cannot find the path specified.\n'],
    ['echo a | findstr b', ''],
    ['uname 2>nul', ''],
  ])('%s fails', async (line, error) => {
    expect(await cmd(line)).toEqual([1, '', error]);
  });

  test('mkdir makes the folders on the way, and takes -p for a name', async () => {
    const line = 'if not exist C:\\a\\b mkdir -p C:\\a\\b "C:\\c d" ';
    expect([(await ssh(lab, host, line)).code, (await ssh(lab, host, line)).code]).toEqual([0, 0]);
    expect(['C:\\a\\b', 'C:\\c d', '-p'].filter((path) => !existsSync(host.localPath(path)))).toEqual([]);
  });
});

test('ipconfig names the host only with /all, and in its own language', async () => {
  const hostName = 'ipconfig /all | findstr /c:"Host Name"';
  expect(await cmd(hostName)).toEqual([0, '   Host Name . . . . . . . . . . . . : WIN-LAB-1\n', '']);
  expect((await cmd('ipconfig | findstr "Host IPv4"'))[1]).toBe(
    `   IPv4 Address. . . . . . . . . . . : ${host.address}\n`,
  );
  expect(await lines(host, "(Invoke-Expression 'ipconfig /all') -match 'Primary Dns Suffix'")).toEqual([
    '   Primary Dns Suffix  . . . . . . . :',
  ]);
  host.setFault('german');
  expect(await cmd(hostName)).toEqual([1, '', '']);
});

describe('tar', () => {
  const put = (entries) => writeFileSync(host.localPath('C:\\a.tgz'), archive(entries));
  const content = (path) => readFileSync(host.localPath(path));

  test('unpacks from PowerShell, with or without gzip, and replaces what is there', async () => {
    put([{ path: 'bin/a.exe' }, { path: '/b?.exe' }]);
    writeFileSync(host.localPath('C:\\a.tar'), gunzipSync(archive([{ path: 'c.exe' }])));
    const script = String.raw`$null = mkdir C:\k; Set-Content C:\k\c.exe old
      tar -xzf 'C:\a.tgz' -C 'C:\k'; $?; tar xzfC C:\a.tar C:\k; $?`;
    expect(await lines(host, script)).toEqual(['True', 'True']);
    expect(['bin\\a.exe', 'b_.exe', 'c.exe'].map((name) => content(`C:\\k\\${name}`))).toEqual(
      ['bin/a.exe', '/b?.exe', 'c.exe'].map(program),
    );
  });

  test("makes an archive that this machine's tar reads", async () => {
    const long = 'n'.repeat(120);
    await cmd(`mkdir C:\\k\\logs& echo text> C:\\k\\logs\\${long}& tar -czf C:\\b.tgz -C C:\\k logs`);
    const unpacked = execFileSync('tar', ['-xzOf', host.localPath('C:\\b.tgz'), `logs/${long}`]);
    expect(String(unpacked)).toBe('text\r\n');
    expect(await cmd('type C:\\b.tgz | tar -tf -')).toEqual([0, `logs/\nlogs/${long}\n`, '']);
  });

  test('goes on past a member that it cannot write, and fails at the end', async () => {
    put([{ path: '../out' }, { path: 'held' }, { path: 'good' }]);
    const release = host.holdFile('C:\\held');
    const result = await cmd('tar -xf C:\\a.tgz -C C:\\ ../out held good absent');
    release();
    expect([result[0], ...result[2].trim().split('\n')]).toEqual([
      1,
      "../out: Path contains '..'",
      "held: Can't unlink already-existing object",
      'absent: Not found in archive',
      'tar: Error exit delayed from previous errors.',
    ]);
    expect(content('C:\\good')).toEqual(program('good'));
  });

  test.each([
    ['-xf C:\\a.tgz -C C:\\no', "could not chdir to 'C:\\no'"],
    ['-xz', "Failed to open '\\\\.\\tape0'"],
    ['-xf C:\\Windows\\System32\\tar.exe', 'Unrecognized archive format'],
    ['-f C:\\a.tgz', 'Must specify one of'],
    ['-xf C:\\cut.tgz', 'archive'],
  ])('%s fails', async (line, message) => {
    put([{ path: 'a' }]);
    writeFileSync(host.localPath('C:\\cut.tgz'), content('C:\\a.tgz').subarray(0, -20));
    expect(await cmd(`tar ${line}`)).toEqual([1, '', expect.stringContaining(message)]);
  });
});
