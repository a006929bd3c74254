# A network program that runs under a scheduled task. Needs network.ps1. $Daemon is a NetworkDaemon.

# Ending a task leaves the programs that it started. A program that was renamed while it ran keeps its old path.
function Get-DaemonProcess([string]$Exe) {
    $name = [IO.Path]::GetFileName($Exe) -replace '\.exe$'
    Get-Process -Name $name -ErrorAction SilentlyContinue | Where-Object { $_.Path -like "$Exe*" }
}

function Stop-Daemon([string]$Exe, [string]$Task) {
    $timer = [Diagnostics.Stopwatch]::StartNew()
    # A task that has not quite ended would ignore the next start.
    while ($true) {
        $isActive = $Task -and (Get-ScheduledTask -TaskName $Task -TaskPath '\' -ErrorAction SilentlyContinue |
                Where-Object { [string]$_.State -eq 'Running' })
        $processes = @(Get-DaemonProcess $Exe)
        if (-not $isActive -and $processes.Count -eq 0) { return }
        if ($timer.Elapsed.TotalSeconds -ge 30) { throw "$Exe did not stop." }
        if ($isActive) { $null = Stop-ScheduledTask -TaskName $Task -ErrorAction SilentlyContinue }
        foreach ($process in $processes) { Stop-Process -Id $process.Id -Force -ErrorAction SilentlyContinue }
        Start-Sleep -Milliseconds 200
    }
}

# Its rule has the task's name.
function Test-DaemonPort($Daemon) {
    if (-not $Daemon.udpPort) { return $true }
    $rule = Get-NetFirewallRule -Name $Daemon.task.name -ErrorAction SilentlyContinue
    [bool]$rule -and "$($rule.Enabled) $($rule.Action)" -eq 'True Allow'
}

function Remove-DaemonRule([string]$Name) {
    if (Get-NetFirewallRule -Name $Name -ErrorAction SilentlyContinue) { Remove-NetFirewallRule -Name $Name }
}

function Get-DaemonState($Daemon) {
    $stamp = Resolve-OverlayPath $Daemon.stampFile
    @{
        running = [bool](Get-DaemonProcess $Daemon.exe)
        current = [IO.File]::Exists($stamp) -and [IO.File]::ReadAllText($stamp) -eq $Daemon.fingerprint
        portOpen = Test-DaemonPort $Daemon
    }
}

function Sync-Daemon($Daemon, [bool]$Restart) {
    $name = $Daemon.task.name
    if (-not (Test-DaemonPort $Daemon)) {
        Remove-DaemonRule $name
        $null = New-NetFirewallRule -Name $name -DisplayName "$($Daemon.name) (winnode)" -Direction Inbound `
            -Action Allow -Protocol UDP -LocalPort $Daemon.udpPort
    }
    if (-not $Restart) { return @{} }
    Stop-Daemon $Daemon.exe $name
    Start-ScheduledTask -TaskName $name
    # Its HNS network outlives it, so a program that fails at once must not pass for one that works.
    $timer = [Diagnostics.Stopwatch]::StartNew()
    $seen = 0
    while ($timer.Elapsed.TotalSeconds -lt 30) {
        Start-Sleep -Milliseconds 500
        if (Get-DaemonProcess $Daemon.exe) { $seen++ } else { $seen = 0 }
        if ($seen -ge 4) { return @{} }
    }
    @{ problem = "$($Daemon.name) does not keep running." }
}

# Without its config, containerd asks for no network from programs that are gone.
function Remove-Daemon([string]$Exe, [string]$Task, [string]$CniConfig) {
    Stop-Daemon $Exe $Task
    Remove-DaemonRule $Task
    $file = Resolve-OverlayPath $CniConfig
    if ([IO.File]::Exists($file)) { [IO.File]::Delete($file) }
    @{}
}
