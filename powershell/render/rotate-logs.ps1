# Run as SYSTEM by the winnode-logs task, with the paths of the logs as its arguments.

# Go programs keep a log open without letting it be renamed, and never reopen it. But they only append,
# so they go on at the start of a file that was emptied under them.
function Limit-LogFile([string]$Path, [long]$MaxBytes) {
    $file = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Path)
    if (-not [IO.File]::Exists($file)) { return }
    $log = [IO.File]::Open($file, 'Open', 'ReadWrite', 'ReadWrite, Delete')
    try {
        if ($log.Length -lt $MaxBytes) { return }
        $newer, $older = ($file -replace '\.log$', '.1.log'), ($file -replace '\.log$', '.2.log')
        if ([IO.File]::Exists($newer)) {
            [IO.File]::Delete($older)
            [IO.File]::Move($newer, $older)
        }
        # Of a log that grew for years, only the end is kept.
        $log.Position = [Math]::Max([long]0, $log.Length - 2 * $MaxBytes)
        try {
            $copy = [IO.File]::Open($newer, 'Create', 'Write', 'Read')
            try { $log.CopyTo($copy) } finally { $copy.Dispose() }
        } catch {
            # On a full disk, room matters more than the copy.
            if (($_.Exception.GetBaseException().HResult -band 0xFFFF) -notin 39, 112) { throw }
        }
        $log.SetLength(0)
    } finally {
        $log.Dispose()
    }
}

# The task's last result counts the logs that failed.
$failedLogs = 0
foreach ($logPath in $args) { try { Limit-LogFile $logPath 100MB } catch { $failedLogs++ } }
if ($failedLogs) { exit $failedLogs }
