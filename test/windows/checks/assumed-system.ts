import type { Section } from '../check.js';
import { assume, type Assumption } from '../probe.js';

const assumptions: Assumption[] = [
  {
    name: 'powershell.exe is 5.1, on .NET Framework 4.7 or later',
    genuineOnly: true,
    script: String.raw`$PSVersionTable.PSVersion.ToString(2)
      (Get-RegistryValue 'HKLM:\SOFTWARE\Microsoft\NET Framework Setup\NDP\v4\Full' Release) -ge 460798`,
    expected: '5.1 True',
  },
  {
    name: "5.1 writes a command's empty output as {} in JSON",
    genuineOnly: true,
    script: 'ConvertTo-Json -InputObject @{ a = & { } } -Compress',
    expected: '{"a":{}}',
  },
  {
    name: "SslStream accepts preflight's choice of protocol",
    script: `try { Open-TlsStream ([IO.MemoryStream]::new()) 'localhost' } catch { $_.Exception.InnerException.GetType().Name }`,
    expected: /^(IO|Authentication)Exception$/,
  },
  {
    name: 'cmd.exe keeps a 32-bit exit code, and takes a line of 8,000 characters',
    script: `(Invoke-SystemProgram cmd.exe ('/c "' + 'exit 3010'.PadRight(8000) + '"')).ExitCode`,
    expected: '3010',
  },
  {
    name: 'powershell.exe -Command turns a native exit code into 1',
    script: String.raw`(Invoke-SystemProgram 'WindowsPowerShell\v1.0\powershell.exe' "-NoProfile -Command sc.exe query $Name-absent").ExitCode`,
    expected: '1',
  },
  {
    name: "the registry's host name and firmware UUID are CIM's",
    script: String.raw`$names = Get-HostNameState
      $names.active -eq (Get-RegistryValue HKLM:\SYSTEM\CurrentControlSet\Services\Tcpip\Parameters Hostname)
      $names.active -eq $names.pending
      "{$((Get-CimInstance -ClassName Win32_ComputerSystemProduct).UUID)}" -eq (Get-RegistryValue HKLM:\SYSTEM\HardwareConfig LastConfig)`,
    expected: 'True True True',
  },
  {
    name: 'Get-WindowsFeature names a state, and gives nothing for an unknown name',
    script: `Get-FeatureInstallState Containers, $Name | ForEach-Object { $_.state }`,
    expected: /^(Available|Installed|InstallPending) Unknown$/,
  },
  {
    name: 'Get-NetTCPConnection names the process of a listener',
    wineLacks: "The listeners are the model's, and the processes are Wine's.",
    script: `@(Get-PortListener 135)[0].name`,
    expected: /^svchost$/i,
  },
  {
    name: 'Get-NetFirewallRule fails for a missing name, and not for a pattern',
    script: `Test-Throws { Get-NetFirewallRule -Name $Name }; Test-Throws { Get-NetFirewallRule -Name "$Name-none*" }`,
    expected: 'True False',
  },
  {
    name: 'Get-WinEvent fails with NoMatchingEventsFound',
    script: `try { Get-WinEvent -FilterHashtable @{ LogName = 'System'; Id = [int[]]65001 } -MaxEvents 1 } catch { $_.FullyQualifiedErrorId }`,
    expected: /^NoMatchingEventsFound/,
  },
  {
    name: 'a start-up task reads back as it was registered',
    script: String.raw`$null = Register-StartupTask "$Name-boot" C:\Windows\System32\cmd.exe '/c exit'
      $task = Get-StartupTaskState "$Name-boot"
      $null = Unregister-StartupTask "$Name-boot"
      $task.enabled, $task.atStartup, $task.asSystem, $task.actions[0].arguments, (Get-StartupTaskState "$Name-boot").exists`,
    expected: 'True True True /c exit False',
  },
  {
    name: 'an endless task has no time limit, and repeats with no end',
    script: String.raw`$null = Register-StartupTask "$Name-boot" C:\Windows\System32\cmd.exe '/c exit' $true
      $task = Find-StartupTask "$Name-boot"
      $null = Unregister-StartupTask "$Name-boot"
      $repetition = $task.Triggers[1].Repetition
      $task.Settings.ExecutionTimeLimit, $repetition.Interval, [bool](Get-HnsField $repetition Duration)`,
    expected: 'PT0S PT5M False',
  },
  {
    name: 'a program gets a variable that .NET set in its parent',
    script: `[Environment]::SetEnvironmentVariable('PROBE_SET', 'inherited'); cmd.exe /c 'echo %PROBE_SET%'`,
    expected: 'inherited',
  },
  {
    name: "a program's redirected stderr ends a script that stops at errors",
    wineLacks: 'PowerShell 7 no longer does that.',
    script: `Test-Throws { $ErrorActionPreference = 'Stop'; cmd.exe /c 'echo progress>&2' 2>&1 }`,
    expected: 'True',
  },
  {
    name: "an address's origin has a name, and Defender's state can be read",
    script: String.raw`@(Get-NetIPAddress | Where-Object { [string]$_.PrefixOrigin -in 'Dhcp', 'Manual' }).Count -gt 0
      (Get-MachineTraits).defenderRuns -eq (Get-DefenderState "$Folder\none.exe" "$Folder\none.json" $true).runs`,
    expected: 'True True',
  },
  {
    name: "a web request can do without a proxy, and takes the metadata services' headers",
    // It is never sent.
    script: `$request = [Net.WebRequest]::Create('http://127.0.0.1:9/')
      $request.Proxy = $null
      $request.Method = 'PUT'
      $request.ContentLength = 0
      foreach ($header in 'Metadata', 'Metadata-Flavor', 'X-aws-ec2-metadata-token') { $request.Headers.Add($header, '1') }
      $null -eq $request.Proxy; $request.Headers.Count`,
    expected: 'True 3',
  },
  {
    name: 'the root store can be asked for a thumbprint',
    script: String.raw`Test-Path -LiteralPath Cert:\LocalMachine\Root; Test-Path -LiteralPath "Cert:\LocalMachine\Root\$('0' * 40)"`,
    expected: 'True False',
  },
];

export const systemAssumptions: Section = {
  title: 'What the lab assumes of PowerShell and the system',
  batched: true,
  checks: assumptions.map(assume),
};
