import type { Section } from '../check.js';
import { assume, type Assumption } from '../probe.js';

const stopped: Assumption[] = [
  {
    name: 'sc.exe exits with 1060, 1073, 1062 and 2, and does not look for the exe until a start',
    script: String.raw`Invoke-Sc "query $Name-sc"
      1, 2 | ForEach-Object { Invoke-Sc "create $Name-sc binPath= $Folder\absent.exe" }
      Invoke-Sc "stop $Name-sc"
      Invoke-Sc "start $Name-sc"`,
    expected: '1060 0 1073 1062 2',
  },
  {
    name: 'an option and its value in one argument give 1639',
    script: `Invoke-Sc ('config {0}-sc "start= auto"' -f $Name)`,
    expected: '1639',
  },
  {
    name: "a new service's registry values and CIM fields",
    script: String.raw`$null = Invoke-Sc "create $Name-new binPath= %SystemRoot%\absent.exe"
      'ImagePath', 'Start', 'Type', 'ObjectName' | ForEach-Object { Get-ServiceValue "$Name-new" $_ }
      $status = Get-ServiceStatus "$Name-new"
      $status.State, $status.StartMode, $status.ProcessId, $status.ExitCode`,
    expected: String.raw`%SystemRoot%\absent.exe 3 16 LocalSystem Stopped Manual 0 1077`,
  },
  {
    name: "users may read a service's key",
    script: `(Get-Acl -Path (Get-ServiceKey "$Name-new")).Sddl`,
    expected: /;KR;;;(BU|AU)\)/,
  },
  {
    name: 'a missing dependency gives 1075 at the start, and depend= / clears it',
    script: `Invoke-Sc "config $Name-sc depend= $Name-absent"
      Invoke-Sc "start $Name-sc"
      Invoke-Sc "config $Name-sc depend= /"
      @(Get-ServiceList "$Name-sc" DependOnService).Count`,
    expected: '0 1075 0 0',
  },
  {
    name: 'config leaves alone what it is not given, and a disabled service gives 1058',
    script: String.raw`Invoke-Sc "config $Name-sc start= disabled"
      (Get-ServiceValue "$Name-sc" ImagePath) -eq "$Folder\absent.exe"
      Invoke-Sc "start $Name-sc"`,
    expected: '0 True 1058',
  },
  {
    name: 'FailureActions holds seconds at byte 0, a count at 12, and types and milliseconds from 20',
    script: `Invoke-Sc "failure $Name-sc reset= 600 actions= restart/5000/restart/30000"
      $bytes = Get-ServiceValue "$Name-sc" FailureActions
      0, 12, 20, 24, 28, 32 | ForEach-Object { [BitConverter]::ToUInt32($bytes, $_) }
      Invoke-Sc "failureflag $Name-sc 1"
      Get-ServiceValue "$Name-sc" FailureActionsOnNonCrashFailures`,
    expected: '0 600 2 1 5000 1 30000 0 1',
  },
  {
    name: 'empty actions clear the recovery settings',
    script: `Invoke-Sc ('failure {0}-sc reset= 0 actions= ""' -f $Name)
      $bytes = Get-ServiceValue "$Name-sc" FailureActions
      -not $bytes -or [BitConverter]::ToUInt32($bytes, 12) -eq 0`,
    expected: '0 True',
  },
  {
    name: 'a program that does not speak the service protocol gives 1053',
    script: String.raw`$null = Invoke-Sc "create $Name-mute binPath= %SystemRoot%\System32\hostname.exe"
      Invoke-Sc "start $Name-mute"`,
    expected: '1053',
  },
];

const running: Assumption[] = [
  {
    name: 'a running service gives 1056 for a start, and 1051 for a stop while another needs it',
    script: `Start-ScratchService "$Name-low"
      Start-ScratchService "$Name-high" "depend= $Name-low"
      Invoke-Sc "start $Name-low"
      Invoke-Sc "stop $Name-low"
      (Get-RunningDependent "$Name-low") -eq "$Name-high"`,
    expected: '1056 1051 True',
  },
  {
    name: 'a running exe can be renamed, but not written (32) or deleted (5)',
    script: `Start-ScratchService "$Name-exe"
      $exe = Resolve-NativePath $Program
      Get-Refusal { [IO.File]::Open($exe, 'Open', 'Write', 'ReadWrite').Dispose() }
      Get-Refusal { [IO.File]::Delete($exe) }
      Get-Refusal { [IO.File]::Move($exe, "$exe-aside"); [IO.File]::Move("$exe-aside", $exe) }`,
    expected: '32 5 0',
  },
  {
    name: 'a deleted service is marked, gives 1072, and goes once it has stopped',
    script: `Start-ScratchService "$Name-gone"
      Invoke-Sc "delete $Name-gone"
      Get-ServiceValue "$Name-gone" DeleteFlag
      Invoke-Sc "create $Name-gone binPath= $Program"
      Stop-OneService "$Name-gone" 60000
      Wait-ServiceGone "$Name-gone" 30000`,
    expected: '0 1 1072 True',
  },
  {
    name: 'a process that outlives its service is ended, and that is no failure of the service',
    script: `Start-ScratchService "$Name-stay"
      $stayer = (Get-ServiceStatus "$Name-stay").ProcessId
      Stop-OneService "$Name-stay" 60000
      (Get-ProcessName $stayer) -eq ''
      (Get-ServiceStatus "$Name-stay").ExitCode`,
    expected: 'True 0',
  },
  {
    name: 'a killed service stops with 1067',
    wineLacks: "Wine's service manager does not notice that a process was killed.",
    script: `Start-ScratchService "$Name-kill"
      Stop-Process -Id (Get-ServiceStatus "$Name-kill").ProcessId -Force
      Wait-Until { Test-ServiceStopped "$Name-kill" }
      (Get-ServiceStatus "$Name-kill").ExitCode`,
    expected: 'True 1067',
  },
  {
    name: 'recovery starts a killed service again',
    wineLacks: 'Wine has no recovery actions.',
    script: `Start-ScratchService "$Name-back"
      $null = Invoke-Sc "failure $Name-back reset= 600 actions= restart/200"
      $killed = (Get-ServiceStatus "$Name-back").ProcessId
      Stop-Process -Id $killed -Force
      Wait-Until { (Get-ServiceStatus "$Name-back").ProcessId -notin 0, $killed }`,
    expected: 'True',
  },
];

export const scAssumptions: Section = {
  title: 'What the lab assumes of sc.exe',
  batched: true,
  checks: stopped.map(assume),
};

export const runningServiceAssumptions: Section = {
  title: 'What the lab assumes of running services',
  batched: true,
  checks: running.map(assume),
};
