# Windows Update refuses remote logons, so a maintenance script runs from a scheduled task.

function Find-MaintenanceTask([string]$TaskName) {
    Get-ScheduledTask -TaskName $TaskName -TaskPath '\' -ErrorAction SilentlyContinue
}

function Test-TaskRunning($Task) {
    [bool]$Task -and [string]$Task.State -in 'Running', 'Queued'
}

# Sends what the log has gained, as bytes, since a piece may end inside a character. A negative offset asks for none.
function Send-NewOutput($Log) {
    if ($null -eq $Log -or $Log.offset -lt 0) { return }
    $native = Resolve-NativePath $Log.path
    # Antivirus may hold the file, and the next look catches up.
    try { $stream = [IO.File]::Open($native, 'Open', 'Read', 'ReadWrite, Delete') } catch { return }
    try {
        $reader = [IO.BinaryReader]::new($stream)
        $end = $stream.Length
        while ($Log.offset -lt $end) {
            $stream.Position = $Log.offset
            $bytes = $reader.ReadBytes(64KB)
            if ($bytes.Length -eq 0) { break }
            Send-Update @{ offset = $Log.offset; bytes = [Convert]::ToBase64String($bytes) }
            $Log.offset += $bytes.Length
        }
    } finally {
        $stream.Dispose()
    }
}

function Wait-MaintenanceTask([string]$TaskName, $Log = $null) {
    while (Test-TaskRunning (Find-MaintenanceTask $TaskName)) {
        Send-NewOutput $Log
        Start-Sleep -Milliseconds 500
    }
    Send-NewOutput $Log
}

# The folder is there from before the task until after it. Without it, the slow task cmdlets need not load.
function Get-MaintenanceState([string]$TaskName, [string]$Folder) {
    $leftovers = [IO.Directory]::Exists((Resolve-NativePath $Folder))
    $running = $leftovers -and (Test-TaskRunning (Find-MaintenanceTask $TaskName))
    @{ running = $running; leftovers = $leftovers; executionPolicy = [string](Get-ExecutionPolicy) }
}

function Complete-Maintenance([string]$TaskName, [bool]$NoWait = $false) {
    if (-not $NoWait) { Wait-MaintenanceTask $TaskName }
    if (Find-MaintenanceTask $TaskName) { Unregister-ScheduledTask -TaskName $TaskName -Confirm:$false }
    @{}
}

function Read-MaintenanceResult([string]$Folder, [string]$RunId) {
    $match = [regex]::Match([string](Read-FileTail "$Folder\result.txt" 1KB), "^$RunId (-?\d+)")
    if ($match.Success) { return @{ exitCode = [long]$match.Groups[1].Value } }
    $null
}

# Safe to repeat: after a drop it finds the task still running, or its result.
function Invoke-MaintenanceTask([string]$TaskName, [string]$Folder, [string]$RunId, [string]$Arguments, [long]$OutputOffset = -1) {
    $log = @{ path = "$Folder\output.log"; offset = $OutputOffset }
    Wait-MaintenanceTask $TaskName $log
    if ($null -eq (Read-MaintenanceResult $Folder $RunId)) {
        # A script that rebooted the host starts again, and so does its log.
        if ($log.offset -gt 0) {
            Remove-Item -LiteralPath $log.path -ErrorAction SilentlyContinue
            $log.offset = [long]0
        }
        $powerShell = "$env:SystemRoot\System32\WindowsPowerShell\v1.0\powershell.exe"
        $line = '/d /s /c ""{0}" {1} > "{2}\output.log" 2>&1"' -f $powerShell, $Arguments, $Folder
        $action = New-ScheduledTaskAction -Execute "$env:SystemRoot\System32\cmd.exe" -Argument $line
        $principal = New-ScheduledTaskPrincipal -UserId 'S-1-5-18' -LogonType ServiceAccount -RunLevel Highest
        $settings = New-ScheduledTaskSettingsSet -AllowStartIfOnBatteries -DontStopIfGoingOnBatteries
        [void](Register-ScheduledTask -TaskName $TaskName -Action $action -Principal $principal -Settings $settings -Force)
        Start-ScheduledTask -TaskName $TaskName
        # The task's state can lag behind the request to start it.
        for ($look = 0; $look -lt 20 -and $null -eq (Read-MaintenanceResult $Folder $RunId); $look++) {
            Start-Sleep -Milliseconds 500
            Wait-MaintenanceTask $TaskName $log
        }
    }
    Send-NewOutput $log
    $result = Read-MaintenanceResult $Folder $RunId
    if ($null -eq $result) { $result = @{ exitCode = $null } }
    # Each error that PowerShell shows ends with this line, in every language. $Error also holds those that were handled.
    $errorLine = '(?m)^ *\+ FullyQualifiedErrorId : (?!NativeCommandError)'
    $result.errors = [regex]::Matches([string](Read-FileTail "$Folder\output.log" 16MB), $errorLine).Count
    $result.output = [string](Read-FileTail "$Folder\output.log" 16KB)
    [void](Complete-Maintenance $TaskName)
    $result
}
