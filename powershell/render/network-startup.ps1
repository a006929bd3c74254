# Run as SYSTEM by the winnode-network task. A reboot can give the overlay network new addresses.
# With -Register it first registers that task, for a node that is set up without `winnode bootstrap`.
param([switch]$Register)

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
}

# Early in a boot, HNS and the services refuse calls for a while.
$timer = [Diagnostics.Stopwatch]::StartNew()
while ($true) {
    try {
        $result = Sync-OverlayNetwork $settings 60
        foreach ($path in $result.written) { Write-NetworkLog "Wrote $path." }
        if ($result.exists) { exit 0 }
        Write-NetworkLog "There is no HNS network $($settings.name) yet."
    } catch {
        Write-NetworkLog $_.Exception.Message
    }
    if ($timer.Elapsed.TotalMinutes -ge 4) { exit 1 }
    Start-Sleep -Seconds 3
}
