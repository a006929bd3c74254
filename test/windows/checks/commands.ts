import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { isIPv4 } from 'node:net';
import { sleep } from '@winnode/core';
import type { Bench, Section } from '../check.js';
import { ask } from '../probe.js';
import { awkwardTexts } from './text.js';

async function exec(
  { host, options }: Bench,
  script: string,
): Promise<[code: number, stdout: string, stderr: string]> {
  const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
  const code = await host.exec(script, {
    ...options,
    timeoutMs: 120_000,
    onStdout: (chunk) => stdout.push(chunk),
    onStderr: (chunk) => stderr.push(chunk),
  });
  return [code, Buffer.concat(stdout).toString().trim(), Buffer.concat(stderr).toString().trim()];
}

function call<Result>({ host, options }: Bench, body: string, args = {}, secret = false): Promise<Result> {
  return host.call<Result>({
    scripts: [`function Test-Call { ${body} }`],
    function: 'Test-Call',
    args,
    secret,
    ...options,
  });
}

export async function waitForFile({ host, options }: Bench, path: string): Promise<string> {
  for (const deadline = Date.now() + 120_000; Date.now() < deadline; await sleep(100, options.signal)) {
    // Its writer may still have it open.
    const content = await host.files.read(path, { ...options, maxBytes: 2 ** 20 }).catch(() => undefined);
    if (content?.length) return content.toString();
  }
  assert.fail(`${path} did not appear.`);
}

const failingModule = `$null = New-Module { function Invoke-Failing { [CmdletBinding()] param() Write-Error 'from a module' } }`;

export const commandChecks: Section = {
  title: 'connect and exec',
  checks: [
    {
      name: 'the facts are complete',
      async run({ facts }) {
        for (const id of [facts.machineId, facts.systemUuid]) assert.match(id, /^[0-9a-f-]{36}$/i);
        assert.ok(
          facts.hostName && facts.os.build >= 17763 && facts.os.revision > 0,
          JSON.stringify(facts.os),
        );
        assert.ok(isIPv4(facts.primaryAddress ?? ''), 'There is no primary address.');
        assert.ok(Math.min(facts.processors, facts.memoryBytes, facts.freeBytes) > 0, 'A size is zero.');
      },
    },
    {
      name: 'exec passes on both streams and a 32-bit exit code',
      async run(bench) {
        const script = "'gr\u00fc\u00df \u4e2d'; [Console]::Error.WriteLine('noted'); exit 3010";
        assert.deepEqual(await exec(bench, script), [3010, 'gr\u00fc\u00df \u4e2d', 'noted']);
      },
    },
    {
      name: "exec passes on a native program's exit code",
      run: async (bench) => assert.equal((await exec(bench, `sc.exe query ${bench.name}-absent`))[0], 1060),
    },
    {
      name: 'exec goes on after an error, and shows it as plain text',
      async run(bench) {
        const [code, stdout, stderr] = await exec(bench, `${failingModule}; Invoke-Failing; 'after'`);
        assert.deepEqual([code, stdout], [0, 'after']);
        assert.match(stderr, /from a module/);
        assert.doesNotMatch(stderr, /CLIXML|<Objs/);
      },
    },
    {
      name: 'text, lists and nothing come back from a call as they are',
      async run(bench) {
        const body = `param($Texts)
          @{ texts = $Texts; one = @(1); none = @(); nothing = & { }; deep = @(@{ nothing = & { }; wrapped = [psobject]@(1, 2) }) }`;
        const plain = { one: [1], none: [], nothing: null, deep: [{ nothing: null, wrapped: [1, 2] }] };
        const reply = await call<object>(bench, body, { Texts: awkwardTexts });
        assert.deepEqual(reply, { texts: awkwardTexts, ...plain });
      },
    },
    {
      name: 'a secret request, which no cmdlet parses, arrives as it is',
      async run(bench) {
        const Sent = { texts: awkwardTexts, one: [{ flag: true }], none: [] };
        const body =
          'param($Sent) @{ texts = $Sent.texts; one = @(@{ flag = $Sent.one[0].flag }); none = $Sent.none }';
        assert.deepEqual(await call(bench, body, { Sent }, true), Sent);
      },
    },
    {
      name: "a maintenance task gives a strict script's exit code, output and count of errors",
      async run(bench) {
        const { host, folder, options } = bench;
        const task = readFileSync(new URL('../../../powershell/fleet/maintain-task.ps1', import.meta.url));
        const script = `\uFEFFGet-Item -LiteralPath ${folder}\\absent
          $ErrorActionPreference = 'Stop'; cmd.exe /c 'echo progress>&2'; 'gr\u00fc\u00df'; exit 7`;
        await host.files.write(`${folder}\\task.ps1`, task, options);
        await host.files.write(`${folder}\\script.ps1`, Buffer.from(script), options);
        const start = String.raw`$line = "-NoProfile -NonInteractive -ExecutionPolicy Bypass -File $Folder\task.ps1 -Folder $Folder -RunId run"
          $result = Invoke-MaintenanceTask "$Name-once" $Folder run $line
          $result.exitCode, $result.errors, $result.output`;
        const answer = await ask(bench, start);
        assert.match(answer, /^7 [^]*progress\s+gr\u00fc\u00df\s*$/);
        // PowerShell 7 shows an error in another form, which is not counted.
        if (!bench.underWine) assert.match(answer, /^7 1 /);
      },
    },
    {
      name: "an error in a module's function fails a call",
      run: (bench) => assert.rejects(call(bench, `${failingModule}; Invoke-Failing; @{}`), /from a module/),
    },
    {
      name: 'a command outlives its connection',
      async run(bench) {
        const { host, folder, options } = bench;
        const script = `Set-Content ${folder}\\started yes
          for ($i = 0; $i -lt 1200 -and -not (Test-Path ${folder}\\cut); $i++) { Start-Sleep -Milliseconds 100 }
          Set-Content ${folder}\\finished yes`;
        const running = exec(bench, script).catch((error: { code?: string }) => error.code);
        await waitForFile(bench, `${folder}\\started`);
        await host.reconnect({ ...options, force: true });
        await host.files.write(`${folder}\\cut`, Buffer.from('yes'), options);
        assert.equal(await running, 'CONNECTION_LOST');
        await waitForFile(bench, `${folder}\\finished`);
      },
    },
    {
      name: 'SFTP ignores case, and neither an exclusive write nor a rename replaces a file',
      async run({ host: { files }, folder, options }) {
        for (const name of ['a', 'b'])
          await files.write(`${folder}\\sftp-${name}`, Buffer.from(name), options);
        const refusal = { code: 'REMOTE_FILE_FAILED' };
        await assert.rejects(
          files.write(`${folder}\\SFTP-A`, Buffer.from('c'), { ...options, exclusive: true }),
          refusal,
        );
        await assert.rejects(files.rename(`${folder}\\sftp-b`, `${folder}\\sftp-a`, options), refusal);
        assert.equal(String(await files.read(`${folder}\\SFTP-A`, { ...options, maxBytes: 10 })), 'a');
      },
    },
  ],
};
