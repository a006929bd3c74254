import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { connect, inspectCloudName } from '@winnode/connect';
import { ensureServices } from '@winnode/service';
import { transfer } from '@winnode/transfer';
import { placeInCloud } from '../lab/clouds/index.js';
import { startLab } from '../lab/index.js';
import { makeExe } from '../lab/programs/index.js';
import { awkwardNames, awkwardTexts } from '../windows/checks/text.js';
import { root } from './commands.js';

let lab, vm, host;
beforeAll(async () => {
  lab = await startLab({ os: 'wine', shell: 'powershell' });
  [vm] = lab.hosts;
  host = await connect(vm.target, { ...vm.login, sshConfig: 'none', agent: false });
});
afterAll(async () => {
  await host?.close();
  await lab.stop();
});

test("a PowerShell login shell cuts a process's exit code to 1, and exec keeps a script's", async () => {
  expect(await Promise.all([host.exec('[Environment]::Exit(3010)'), host.exec('exit 3010')])).toEqual([
    1, 3010,
  ]);
});

test("a script's web requests end in the model, which answers as a metadata service", async () => {
  // With the real class, the next call would dial the metadata address.
  expect(await host.exec("if ([Net.WebRequest].FullName -eq 'Lab.Shadows.WebRequest') { exit 7 }")).toBe(7);
  placeInCloud(vm.machine, { cloud: 'aws', id: 'i-0a1b', region: 'us-east-1', dhcpDomains: 'corp' });
  expect(await inspectCloudName(host, 'aws')).toBe('ip-192-0-2-10.ec2.internal');
});

test('file names, arguments and variables stay text', async () => {
  const exe = `C:\\text\\${awkwardNames[1]}\\probe.exe`;
  const files = [
    { path: exe, source: { content: lab.wine.runnable(makeExe('probe', '1.0.0')) } },
    ...awkwardNames.map((name) => ({ path: `C:\\text\\names\\${name}`, source: { content: name } })),
  ];
  await transfer(host, { files });
  expect((await host.files.list('C:\\text\\names')).map(({ name }) => name).sort()).toEqual(
    [...awkwardNames].sort(),
  );

  const env = { PROBE_A: awkwardTexts[0] };
  const args = ['C:\\text\\seen', ...awkwardTexts];
  await ensureServices(host, [{ name: 'text $1', exe, args, env }], { stableMs: 0 });
  const seen = String(await host.files.read('C:\\text\\seen', { maxBytes: 65_536 }));
  expect(seen.split('\0')).toEqual([...awkwardTexts, `PROBE_A=${env.PROBE_A}`]);
  expect(vm.entries('sc').map(({ args }) => args.slice(0, 2))).toContainEqual(['start', 'text $1']);
});

test('a service whose program is no Windows program fails to start, with its reason', async () => {
  writeFileSync(vm.localPath('C:\\text.exe'), 'text');
  await expect(ensureServices(host, [{ name: 'broken', exe: 'C:\\text.exe' }])).rejects.toMatchObject({
    code: 'SERVICE_START_FAILED',
    details: { code: 193 },
  });
});

test("the suite's service program is valid C# 5", async () => {
  copyFileSync(join(root, 'test/windows/ProbeService.cs'), vm.localPath('C:\\ProbeService.cs'));
  const { stdout, stderr } = await vm.run(String.raw`
    $references = @(Get-ChildItem "$PSHOME\ref\*.dll", "$PSHOME\System.ServiceProcess.ServiceController.dll").FullName
    $options = @{ ReferencedAssemblies = $references; CompilerOptions = '-langversion:5', '-nowarn:1701' }
    (Microsoft.PowerShell.Utility\Add-Type -Path C:\ProbeService.cs -PassThru @options)[0].BaseType.Name`);
  expect([stdout.trim(), stderr]).toEqual(['ServiceBase', '']);
});
