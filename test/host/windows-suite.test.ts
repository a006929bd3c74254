import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { connect } from '@winnode/connect';
import factsScript from '../../powershell/connect/facts.ps1';
import { startLab } from '../lab/index.js';
import { formatReport } from '../windows/report.js';
import { runSuite } from '../windows/suite.js';

let lab, vm, host;
beforeAll(async () => {
  lab = await startLab({ timings: { powershellStart: 0 } });
  [vm] = lab.hosts;
  host = await connect(vm.target, { ...vm.login, sshConfig: 'none', agent: false });
});
afterAll(async () => {
  await host.close();
  await lab.stop();
});

const traces = () => JSON.stringify(vm.snapshot()).match(/winnode-test-[^"]*/g);

test('the suite for real hosts reports a host that differs, and cleans up when it is stopped', async () => {
  vm.registry.set('SOFTWARE\\Microsoft\\Cryptography', 'MachineGuid', 'no id');
  const stop = new AbortController();
  const report = await runSuite(host, { signal: stop.signal, onResult: () => stop.abort() });
  const text = formatReport(report, '1.0.0');
  expect(text).toMatch(/FAILED +the facts are complete\n[^]*no id/);
  expect(text).toMatch(/not run +a reboot is proven.*\n +It needs --reboot/);
  expect(text).toContain('This host is a stand-in');
  expect([traces(), vm.entries('reboot').length]).toEqual([null, 0]);
});

// PowerShell 7 writes the value well, so this ConvertTo-Json looks for what 5.1 would trip over.
// It also wraps its array as 5.1 does.
test("a reply survives 5.1's ConvertTo-Json", async () => {
  const script = `
    function Get-Reply { @{ list = @(@{ nothing = & { } }) } }
    function ConvertTo-Json($InputObject) {
      $entry = $InputObject.result.list[0]
      '{{"result": {{"value": [{0}], "Count": 1}}}}' -f @($entry['nothing']).Count
    }`;
  expect(await host.call({ scripts: [script], function: 'Get-Reply' })).toEqual([1]);
});

test('a route with only its documented properties still gives a primary address', async () => {
  const route = 'function Get-NetRoute { [pscustomobject]@{ InterfaceIndex = 6; RouteMetric = 0 } }';
  const call = { scripts: [factsScript, route], function: 'Get-AddressFacts', args: { Required: true } };
  expect((await host.call(call)).primary).toBe(vm.address);
});

test("an error in a module's function, as the firewall cmdlets are, fails a call", async () => {
  const script = `$null = New-Module { function Set-Rule { [CmdletBinding()] param() Write-Error 'refused' } }`;
  await expect(host.call({ scripts: [script], function: 'Set-Rule' })).rejects.toThrow('refused');
});
