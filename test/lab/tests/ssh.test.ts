import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createConnection } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { connect as logIn } from '@winnode/connect';
import { findProgram } from '../../../scripts/lab-programs.js';
import { rebuildHost } from '../../support/arrange.js';
import { waitFor } from '../cluster/index.js';
import { startLab, type Lab, type LabHost } from '../index.js';
import { connect, encoded, lines, openExec, runProgram, ssh } from './clients.js';

let lab: Lab;
let host: LabHost;

beforeAll(async () => {
  lab = await startLab({ timings: { powershellStart: 0 } });
  [host] = lab.hosts;
});
afterAll(() => lab.stop());
beforeEach(() => rebuildHost(lab, host));

const usePowerShellLogin = () => host.registry.set('SOFTWARE\\OpenSSH', 'DefaultShell', 'powershell.exe');

async function exitCodeOf(command) {
  const client = await connect(host);
  const [code] = await once((await openExec(client, command)).end().resume(), 'close');
  client.end();
  return code;
}

describe('exec', () => {
  test('answers as Windows, and journals the login and the command', async () => {
    const earlier = host.entries().length;
    const { stdout, stderr } = await ssh(lab, host, 'hostname', '-v');
    expect(stdout).toBe('WIN-LAB-1\r\n');
    expect(stderr).toContain('OpenSSH_for_Windows_9.5');
    const journal = readFileSync(host.journal, 'utf8')
      .trim()
      .split('\n')
      .slice(earlier)
      .map((line) => JSON.parse(line));
    expect(journal).toMatchObject([{ event: 'login' }, { event: 'exec', command: 'hostname' }]);
  });

  test("cmd.exe's metacharacters are live, and its length limit counts sshd's wrapper", async () => {
    expect((await ssh(lab, host, 'echo %SystemRoot%^&& echo "a&b"')).stdout).toBe(
      'C:\\Windows&\r\n"a&b"\r\n',
    );
    expect((await ssh(lab, host, 'echo '.padEnd(8000, 'x'))).code).toBe(0);
    expect(await ssh(lab, host, 'echo '.padEnd(8168, 'x'))).toMatchObject({
      code: 1,
      stderr: 'The command line is too long.\r\n',
    });
  });

  test('a 32-bit exit code survives cmd.exe, and becomes 1 under a PowerShell login shell', async () => {
    const commands = [
      'sc.exe qc nosuch',
      encoded('exit 3010'),
      encoded('Get-Item C:\\nosuch'),
      encoded('Get-Item C:\\nosuch; 1'),
    ];
    const codes = async () => {
      const found = [];
      for (const command of commands) found.push(await exitCodeOf(command));
      return found;
    };
    expect(await codes()).toEqual([1060, 3010, 1, 0]);
    usePowerShellLogin();
    expect(await codes()).toEqual([1, 1, 1, 0]);
  });

  test('a PowerShell login shell expands variables first, and its sc is Set-Content', async () => {
    const command = 'powershell -Command "$a=7; $a"';
    expect((await ssh(lab, host, command)).stdout).toBe('7\r\n');
    usePowerShellLogin();
    expect((await ssh(lab, host, command)).stdout).toBe('');
    await ssh(lab, host, 'sc start x');
    expect(existsSync(host.localPath('C:\\Users\\Administrator\\start'))).toBe(true);
  });

  test('stderr is CLIXML in the OEM code page', async () => {
    host.setFault('german');
    const { stderr } = await ssh(lab, host, encoded('Write-Error broken'));
    expect(stderr).toMatch(
      /^#< CLIXML\r\n<Objs .*f\x81r erstmalige.*<S S="Error">.*broken_x000D__x000A_<\/S>/,
    );
  });

  test('CLIXML can come doubled', async () => {
    host.setFault('doubled-clixml');
    expect((await ssh(lab, host, encoded('1'))).stderr).toMatch(/^(#< CLIXML\r\n){2}(<Objs .*?<\/Objs>){2}$/);
  });

  test('unknown commands, Linux programs and what 5.1 lacks all fail', async () => {
    expect((await ssh(lab, host, 'uname')).stderr).toContain('is not recognized');
    const attempts = [
      'uname',
      '/bin/ls',
      'Get-Uptime',
      'Stop-Computer',
      'Join-Path a b c',
      "[IO.File]::Move('a', 'b', $true)",
    ];
    const script = attempts
      .map((attempt) => `try { ${attempt}; 'ran' } catch { $_.Exception.GetType().Name }`)
      .join('\n');
    expect(await lines(host, script)).toEqual([
      ...Array(4).fill('CommandNotFoundException'),
      'ParameterBindingException',
      'MethodException',
    ]);
  });

  test("JSON and redirection follow 5.1's defaults", async () => {
    const script = `@(ConvertFrom-Json '[1,2]').Count; ConvertFrom-Json '"2024-01-01T00:00:00Z"'; 'a' > C:\\out`;
    expect(await lines(host, script)).toEqual(['1', '2024-01-01T00:00:00Z']);
    expect(readFileSync(host.localPath('C:\\out')).toString('hex')).toMatch(/^fffe6100/);
  });

  test('nothing of one PowerShell is left for the next', async () => {
    await lines(
      host,
      "$global:left = 1; $env:LEFT = 1; $held = [IO.File]::Open('C:\\held', 'Create', 'Write', 'None')",
    );
    expect(await lines(host, `"[$left$env:LEFT]"; Get-Code { [IO.File]::Delete('C:\\held') }`)).toEqual([
      '[]',
      '0',
    ]);
  });

  test('output streams, and the command outlives its connection', async () => {
    const client = await connect(host);
    const script =
      "[Console]::Out.WriteLine('begun'); while (-not (Test-Path C:\\go)) { Start-Sleep -Milliseconds 20 }; Set-Content C:\\done 1";
    await once(await openExec(client, encoded(script)), 'data');
    host.dropConnections();
    await new Promise((closed) => client.on('close', closed));
    writeFileSync(host.localPath('C:\\go'), '');
    expect(await waitFor('the command to go on', () => existsSync(host.localPath('C:\\done')))).toBe(true);
  });

  test('a read that finds stdin empty never returns', async () => {
    const client = await connect(host);
    const channel = await openExec(
      client,
      encoded("[Console]::Out.WriteLine('ready'); [Console]::In.ReadToEnd()"),
    );
    let output = '';
    await once(
      channel.on('data', (data) => (output += data)),
      'data',
    );
    await lines(host, 'Start-Sleep -Milliseconds 300');
    const closed = once(channel.end('late'), 'close');
    const stuck = await lines(
      host,
      '$all = @(Get-Process powershell); $all.Count; Stop-Process -Id $all[0].Id',
    );
    await closed;
    client.end();
    expect([stuck, output]).toEqual([['2'], 'ready\r\n']);
  });
});

describe("sshd's limits and logins", () => {
  test('the eleventh channel is refused', async () => {
    const client = await connect(host);
    const open = promisify(client.sftp.bind(client));
    await Promise.all(Array.from({ length: 10 }, () => open()));
    await expect(open()).rejects.toThrow('Channel open failure');
    client.end();
  });

  test('connections beyond ten that have not logged in are dropped at random', async () => {
    const sockets = Array.from({ length: 60 }, () => createConnection(host.port, '127.0.0.1'));
    const greetings = await Promise.all(
      sockets.map(async (socket) => String((await once(socket, 'data'))[0])),
    );
    await Promise.all(sockets.map((socket) => socket.closed || once(socket.end(), 'close')));
    expect(greetings.filter((text) => text.startsWith('SSH-2.0')).length).toBeGreaterThanOrEqual(10);
    expect(greetings).toContain('Exceeded MaxStartups\r\n');
  });

  test('a late key is refused three times', async () => {
    host.setFault('late-key');
    const codes = [];
    for (let attempt = 0; attempt < 4; attempt++) codes.push((await ssh(lab, host, 'ver')).code);
    expect(codes).toEqual([255, 255, 255, 0]);
  });

  test.each([
    ['utf16-authorized-keys', /Permission denied/],
    ['closed-handshake', /Connection closed/],
    ['silent-link', /timed out/],
  ])('%s', async (fault, message) => {
    host.setFault(fault);
    expect(
      (await ssh(lab, host, 'ver', '-o', `ConnectTimeout=${fault === 'silent-link' ? 1 : 60}`)).stderr,
    ).toMatch(message);
  });

  test("the sixth wrong key ends the login with OpenSSH's message, which winnode explains", async () => {
    const wrongKeys = Array.from({ length: 6 }, (_, index) => join(lab.dir, `wrong-key-${index}`));
    for (const key of wrongKeys)
      await runProgram(findProgram('ssh-keygen'), ['-t', 'ed25519', '-N', '', '-f', key]);
    const withKeys = (keys) => ssh(lab, host, 'ver', ...keys.flatMap((key) => ['-i', key]));
    expect((await withKeys(wrongKeys.slice(1))).code).toBe(0);
    expect((await withKeys(wrongKeys)).stderr).toContain(':2: Too many authentication failures');

    const identity = [...wrongKeys, lab.identity];
    const options = { ...host.login, identity, sshConfig: 'none', agent: false, loginWaitMs: 0 };
    await expect(logIn(host.target, options)).rejects.toMatchObject({
      code: 'LOGIN_REFUSED',
      message: expect.stringContaining(
        'ended the login of Administrator after 6 keys, before winnode could try 1 more key.',
      ),
      hint: expect.stringContaining('IdentitiesOnly'),
    });
    // With every key tried, the limit is not the cause.
    await expect(logIn(host.target, { ...options, identity: wrongKeys })).rejects.toMatchObject({
      hint: expect.stringContaining('administrators_authorized_keys'),
    });
  });

  test('another user is refused, and an offline host refuses connections', async () => {
    for (const user of ['root', 'CORP\\Administrator'])
      expect((await ssh(lab, host, 'ver', '-l', user)).stderr).toContain('Permission denied');
    expect((await ssh(lab, host, 'ver', '-l', 'win-lab-1\\administrator')).code).toBe(0);
    await host.setOnline(false);
    expect((await ssh(lab, host, 'ver')).stderr).toContain('Connection refused');
    await host.setOnline(true);
    expect((await ssh(lab, host, 'ver')).code).toBe(0);
  });
});
