import assert from 'node:assert/strict';
import { ensureFeatures, inspectFeatures, rebootHost } from '@winnode/feature';
import { ensureServices } from '@winnode/service';
import type { Section } from '../check.js';
import { ask, assume } from '../probe.js';
import { waitForFile } from './commands.js';

export const disruptiveChecks: Section = {
  title: 'feature and reboot',
  checks: [
    {
      name: 'Containers installs, or waits only for a reboot',
      flag: 'features',
      async run({ host, options }) {
        const { rebootRequired, state } = await ensureFeatures(host, { reboot: false }, options);
        assert.equal(state.features[0]?.state, rebootRequired ? 'InstallPending' : 'Installed');
      },
    },
    assume({
      name: 'Defender takes an exclusion for a scratch program and gives it up, if it runs',
      flag: 'features',
      script: String.raw`$state = { Get-DefenderState "$Folder\none.exe" "$Folder\none.json" $true }
        if (-not (& $state).runs) { return 'off' }
        Add-MpPreference -ExclusionProcess "$Folder\none.exe"
        try { (& $state).excluded } finally { Remove-MpPreference -ExclusionProcess "$Folder\none.exe" }
        (& $state).excluded`,
      expected: /^(True False|off)$/,
    }),
    assume({
      name: 'shutdown.exe gives 1190 for a second request, and 1116 with none to abort',
      flag: 'reboot',
      script: `foreach ($line in '/r /t 3600', '/r /t 3600', '/a', '/a') { (Invoke-SystemProgram shutdown.exe $line).ExitCode }`,
      expected: '0 1190 0 1116',
    }),
    {
      name: 'a reboot is proven, drops a volatile key, and starts an automatic service',
      flag: 'reboot',
      async run(bench) {
        const { host, name, folder, options } = bench;
        const service = {
          name: `${name}-auto`,
          exe: await bench.serviceProgram(),
          args: [`${folder}\\auto.txt`, 'up'],
        };
        await ensureServices(host, [service], { ...options, stableMs: 300 });
        await host.files.remove(`${folder}\\auto.txt`, options);
        const hasKey = String.raw`Test-Path -LiteralPath "HKLM:\SOFTWARE\$Name"`;
        const makeKey = String.raw`[Microsoft.Win32.Registry]::LocalMachine.CreateSubKey("SOFTWARE\$Name",
          [Microsoft.Win32.RegistryKeyPermissionCheck]::ReadWriteSubTree, [Microsoft.Win32.RegistryOptions]::Volatile).Close()`;
        assert.equal(await ask(bench, `${makeKey}; ${hasKey}`), 'True');
        await rebootHost(host, options);
        assert.equal(await ask(bench, hasKey), 'False');
        assert.equal(await waitForFile(bench, `${folder}\\auto.txt`), 'up');
      },
    },
    {
      name: 'no feature is still pending after the reboot',
      flag: 'reboot',
      async run({ host, options }) {
        const { features } = await inspectFeatures(host, ['Containers'], options);
        if (features[0]?.state === 'InstallPending') await ensureFeatures(host, {}, options);
        assert.match(
          (await inspectFeatures(host, ['Containers'], options)).features[0]?.state ?? '',
          /^(Installed|Available)$/,
        );
      },
    },
    assume({
      name: 'HNS lists networks and refuses an endpoint on an unknown one, once Containers is installed',
      flag: 'features',
      script: `if (@(Get-FeatureInstallState Containers)[0].state -ne 'Installed') { return 'pending' }
        @(Get-NamedHnsNetwork $Name).Count
        try { Send-HnsRequest '/endpoints' @{ VirtualNetwork = [string][guid]::NewGuid() } } catch { $_.Exception.Message }`,
      expected: /^(0 HNS refused|pending$)/,
    }),
  ],
};
