# Scheduled tasks that run as SYSTEM after each boot. Like network.ps1, it uses nothing from common.ps1.

function Find-StartupTask([string]$Name) {
    Get-ScheduledTask -TaskName $Name -TaskPath '\' -ErrorAction SilentlyContinue
}

# Windows may report the account by its translated name.
function Test-SystemAccount([string]$UserId) {
    if ($UserId -in 'S-1-5-18', 'SYSTEM', 'NT AUTHORITY\SYSTEM') { return $true }
    try {
        [Security.Principal.NTAccount]::new($UserId).Translate([Security.Principal.SecurityIdentifier]).Value -eq 'S-1-5-18'
    } catch {
        $false
    }
}

function Get-StartupTaskState([string]$Name) {
    $task = Find-StartupTask $Name
    if (-not $task) { return @{ exists = $false } }
    $bootTriggers = @($task.Triggers | Where-Object { $_ -and $_.CimClass.CimClassName -eq 'MSFT_TaskBootTrigger' })
    @{
        exists = $true
        enabled = [string]$task.State -ne 'Disabled'
        atStartup = $bootTriggers.Count -gt 0
        asSystem = Test-SystemAccount $task.Principal.UserId
        actions = @($task.Actions | ForEach-Object { @{ exe = [string]$_.Execute; arguments = [string]$_.Arguments } })
    }
}

# It also repeats, because a plugin may replace its network long after the boot. A task that still runs ignores that.
function Register-StartupTask([string]$Name, [string]$Exe, [string]$Arguments, [bool]$Endless) {
    $interval = [TimeSpan]::FromMinutes(5)
    $triggers = @(
        (New-ScheduledTaskTrigger -AtStartup),
        (New-ScheduledTaskTrigger -Once -At ([DateTime]::Now + $interval) -RepetitionInterval $interval)
    )
    $action = New-ScheduledTaskAction -Execute $Exe -Argument $Arguments
    $principal = New-ScheduledTaskPrincipal -UserId 'S-1-5-18' -LogonType ServiceAccount -RunLevel Highest
    $limit = [TimeSpan]::FromMinutes(10)
    if ($Endless) { $limit = [TimeSpan]::FromMinutes(0) }
    # 4 is the normal priority. At a task's default, busy pods would starve it.
    $options = New-ScheduledTaskSettingsSet -AllowStartIfOnBatteries -DontStopIfGoingOnBatteries `
        -ExecutionTimeLimit $limit -Priority 4
    $null = Register-ScheduledTask -TaskName $Name -Action $action -Trigger $triggers -Principal $principal `
        -Settings $options -Force
    @{}
}

function Unregister-StartupTask([string]$Name) {
    if (Find-StartupTask $Name) {
        # Unregistering leaves a running instance alone.
        $null = Stop-ScheduledTask -TaskName $Name -ErrorAction SilentlyContinue
        $null = Unregister-ScheduledTask -TaskName $Name -Confirm:$false
    }
    @{}
}
