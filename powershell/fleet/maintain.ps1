# Windows Update refuses remote logons, so a maintenance script runs from a scheduled task.

function Find-MaintenanceTask([string]$TaskName) {
    Get-ScheduledTask -TaskName $TaskName -TaskPath '\' -ErrorAction SilentlyContinue
}

function Wait-MaintenanceTask([string]$TaskName) {
    while ($true) {
        $task = Find-MaintenanceTask $TaskName
        if (-not $task -or [string]$task.State -notin 'Running', 'Queued') { return }
        Start-Sleep -Milliseconds 500
    }
}

function Read-MaintenanceExitCode([string]$Folder, [string]$RunId) {
    $match = [regex]::Match([string](Read-FileTail "$Folder\result.txt" 1KB), "^$RunId (-?\d+)")
    if ($match.Success) { return [long]$match.Groups[1].Value }
    $null
}

# Safe to repeat: after a drop it finds the task still running, or its result.
function Invoke-MaintenanceTask([string]$TaskName, [string]$Folder, [string]$RunId, [string]$Arguments) {
    Wait-MaintenanceTask $TaskName
    if ($null -eq (Read-MaintenanceExitCode $Folder $RunId)) {
        $powerShell = "$env:SystemRoot\System32\WindowsPowerShell\v1.0\powershell.exe"
        $action = New-ScheduledTaskAction -Execute $powerShell -Argument $Arguments
        $principal = New-ScheduledTaskPrincipal -UserId 'S-1-5-18' -LogonType ServiceAccount -RunLevel Highest
        $settings = New-ScheduledTaskSettingsSet -AllowStartIfOnBatteries -DontStopIfGoingOnBatteries
        [void](Register-ScheduledTask -TaskName $TaskName -Action $action -Principal $principal -Settings $settings -Force)
        Start-ScheduledTask -TaskName $TaskName
        # The task's state can lag behind the request to start it.
        for ($look = 0; $look -lt 20 -and $null -eq (Read-MaintenanceExitCode $Folder $RunId); $look++) {
            Start-Sleep -Milliseconds 500
            Wait-MaintenanceTask $TaskName
        }
    }
    $result = @{ exitCode = Read-MaintenanceExitCode $Folder $RunId; output = [string](Read-FileTail "$Folder\output.log" 16KB) }
    [void](Remove-MaintenanceTask $TaskName)
    $result
}

function Remove-MaintenanceTask([string]$TaskName) {
    $found = [bool](Find-MaintenanceTask $TaskName)
    if ($found) { Unregister-ScheduledTask -TaskName $TaskName -Confirm:$false }
    @{ removed = $found }
}
