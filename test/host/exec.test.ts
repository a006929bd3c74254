import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { connect } from '@winnode/connect';
import type { Host } from '@winnode/core';
import { startLab, type Lab, type LabHost } from '../lab/index.js';
import { Relay } from '../openssh/relay.js';
import { waitFor } from '../openssh/sshd.js';

const bin = fileURLToPath(new URL('../../tools/connect/bin/winnode-exec.js', import.meta.url));

describe.each(['cmd', 'powershell'] as const)('with %s as the login shell', (shell) => {
  let lab: Lab;
  let machine: LabHost;
  let host: Host;
  beforeAll(async () => {
    lab = await startLab({ shell, faults: shell === 'powershell' ? ['german'] : [] });
    machine = lab.hosts[0]!;
    host = await connect(machine.target, { ...machine.login, sshConfig: 'none', agent: false });
  });
  afterAll(async () => {
    await host.close();
    await lab.stop();
  });

  async function exec(script: string) {
    const chunks = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
    const code = await host.exec(script, {
      onStdout: (chunk) => chunks.stdout.push(chunk),
      onStderr: (chunk) => chunks.stderr.push(chunk),
    });
    const text = (stream: Buffer[]) => Buffer.concat(stream).toString().trim();
    return { code, stdout: text(chunks.stdout), stderr: text(chunks.stderr) };
  }

  const command = (...args: string[]) =>
    new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve) => {
      const words = [bin, machine.nodeName, '-F', lab.sshConfig, ...args];
      const child = execFile(process.execPath, words, { env: { HOME: lab.dir } }, (_, stdout, stderr) =>
        resolve({ code: child.exitCode, stdout, stderr }),
      );
    });

  test.each([
    ['exit 3010', 3010],
    ['exit -1', -1],
    ['sc.exe query nosuch', 1060],
    ['sc.exe query nosuch; "handled"', 0],
    ['Get-Item C:\\nosuch', 1],
    ['throw "boom"', 1],
    ['break', 0],
  ])('%s gives %i', async (script, code) => {
    expect((await exec(script)).code).toBe(code);
  });

  test('text arrives unchanged, in a script far longer than a command line', async () => {
    const text = `%PATH% $a "b" ^&| \`n \\ Größe 日本 ${'x'.repeat(20_000)}`;
    expect(await exec(`'${text}'`)).toEqual({ code: 0, stdout: text, stderr: '' });
  });

  test('errors and warnings are text, not CLIXML', async () => {
    const { stderr } = await exec('Write-Progress working; Write-Warning careful; Write-Error "a <b> & c"');
    expect(stderr).toMatch(/careful[^]*a <b> & c/);
    expect(stderr).not.toMatch(/CLIXML|<Obj|_x000D_/);
  });

  test("a syntax error shows only the user's text", async () => {
    const { code, stderr } = await exec('1..3 |');
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining('1..3 |') });
    expect(stderr).not.toContain('LASTEXITCODE');
  });

  test('reading stdin finds its end', async () => {
    expect(await exec('"<$([Console]::In.ReadToEnd())$($input)>"')).toMatchObject({ code: 0, stdout: '<>' });
  });

  test('output arrives while the script runs, and the script is removed afterwards', async () => {
    const folder = machine.localPath('C:\\Users\\Administrator\\.winnode');
    // A script whose connection dropped stays there.
    const before = existsSync(folder) ? readdirSync(folder) : [];
    const onStdout = () => writeFileSync(machine.localPath('C:\\seen'), '');
    const script = '"first"; while (-not (Test-Path C:\\seen)) { Start-Sleep -Milliseconds 50 }';
    expect(await host.exec(script, { onStdout })).toBe(0);
    const left = readdirSync(folder).filter((name) => !before.includes(name));
    expect(left.filter((name) => /^exec-|\.json$/.test(name))).toEqual([]);
  });

  test('the command passes on a code up to 255, and makes a larger one 1', async () => {
    expect(await command('--', 'echo', 'hi;', 'exit', '255')).toEqual({
      code: 255,
      stdout: 'hi\r\n',
      stderr: '',
    });
    const { code, stdout } = await command('--json', '--', '"out"; [Console]::Error.Write("err"); exit 256');
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({ ok: false, exitCode: 256, stdout: 'out\r\n', stderr: 'err' });
  });

  if (shell === 'cmd') {
    test('a dry run does not log in', async () => {
      const logins = machine.entries('login').length;
      expect(await command('--dry-run', '--', 'exit 9')).toMatchObject({
        code: 0,
        stdout: expect.stringContaining('exit 9'),
      });
      expect(machine.entries('login')).toHaveLength(logins);
    });

    describe('with a reader that stalls', () => {
      const total = 32 * 2 ** 20;
      let relay: Relay;
      beforeAll(async () => void (relay = await Relay.start(machine.port)));
      afterAll(() => relay.stop());

      /** Leaves the command's output unread until the host sends no more of it. */
      async function stall() {
        const script = "$part = 'x' * 1MB; 1..32 | % { [Console]::Out.Write($part) }; exit 7";
        const login = ['-F', 'none', '-i', lab.identity, '--known-hosts', join(lab.dir, 'relay_hosts')];
        const words = [bin, `Administrator@127.0.0.1:${relay.port}`, ...login, '--', script];
        relay.bytesFromServer = 0;
        const child = spawn(process.execPath, words, { env: { HOME: lab.dir } });
        const exited = once(child, 'close');
        await waitFor(() => relay.bytesFromServer > 2 ** 20);
        let taken = 0;
        for (; taken < relay.bytesFromServer; await delay(1000)) taken = relay.bytesFromServer;
        return { child, exited, taken };
      }

      test('the output stays on the host, and none of it is lost', async () => {
        const { child, exited, taken } = await stall();
        let bytes = 0;
        child.stdout.on('data', (chunk) => (bytes += chunk.length));
        expect([await exited, bytes]).toEqual([[7, null], total]);
        expect(taken).toBeLessThan(total / 4);
      });

      test('the script is followed to its end once the reader has left', async () => {
        const { child, exited } = await stall();
        child.stdout.destroy();
        expect(await exited).toEqual([7, null]);
      });
    });

    test('a script is not run again after a drop', async () => {
      const waitForDrop = 'while (-not (Test-Path C:\\dropped)) { Start-Sleep -Milliseconds 50 }';
      const result = command('--', `[IO.File]::AppendAllText('C:\\runs', 'x'); ${waitForDrop}`);
      await waitFor(() => existsSync(machine.localPath('C:\\runs')));
      machine.dropConnections();
      writeFileSync(machine.localPath('C:\\dropped'), '');
      expect(await result).toMatchObject({ code: 3, stderr: expect.stringContaining('may have run') });
      expect(readFileSync(machine.localPath('C:\\runs'), 'utf8')).toBe('x');
    });
  }
});
