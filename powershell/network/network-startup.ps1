# Run as SYSTEM by the winnode-network task. A reboot can give the pod network new addresses.
# For a node that is set up without `winnode bootstrap`, -Register first registers the tasks. With -NoWait it leaves
# the rest to them, since the making of a network would cut the caller off.
param([switch]$Register, [switch]$NoWait)

Set-StrictMode -Version 2.0
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'

. (Join-Path $PSScriptRoot 'network.ps1')
$settings = ConvertFrom-Json -InputObject ([IO.File]::ReadAllText((Join-Path $PSScriptRoot 'network.json')))

function Write-NetworkLog([string]$Message) {
    $file = Resolve-OverlayPath $settings.logFile
    $lines = @()
    if ([IO.File]::Exists($file)) { $lines = @([IO.File]::ReadAllLines($file) | Select-Object -Last 499) }
    [IO.File]::WriteAllLines($file, [string[]]($lines + "$([DateTime]::UtcNow.ToString('u')) $Message"))
    $Message
}

if ($Register) {
    . (Join-Path $PSScriptRoot 'task.ps1')
    $null = Register-StartupTask $settings.task.name $settings.task.exe ($settings.task.args -join ' ')
    if ($NoWait) { Start-ScheduledTask -TaskName $settings.task.name }
    $daemon = Get-HnsField $settings 'daemon'
    if ($daemon) {
        . (Join-Path $PSScriptRoot 'daemon.ps1')
        $null = Register-StartupTask $daemon.task.name $daemon.task.exe ($daemon.task.args -join ' ') $true
        $null = Sync-Daemon $daemon $false
        Start-ScheduledTask -TaskName $daemon.task.name
    }
    if ($NoWait) { exit 0 }
}

# Early in a boot, HNS and the services refuse calls for a while.
$timer = [Diagnostics.Stopwatch]::StartNew()
while ($true) {
    try {
        $result = Sync-OverlayNetwork $settings 60
        foreach ($path in $result.written) { Write-NetworkLog "Wrote $path." }
        if ($result.exists) { exit 0 }
        Write-NetworkLog "There is no HNS network $($settings.name) yet. $($result.problem)"
    } catch {
        Write-NetworkLog $_.Exception.Message
    }
    if ($timer.Elapsed.TotalMinutes -ge 4) { exit 1 }
    Start-Sleep -Seconds 3
}
