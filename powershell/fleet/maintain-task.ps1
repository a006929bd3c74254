# Started by the Task Scheduler as SYSTEM. Runs the user's script, and leaves its output, exit code and count of errors beside it.
param([string]$Folder, [string]$RunId, [switch]$StopOnError)
$ProgressPreference = 'SilentlyContinue'
$log = "$Folder\output.log"
$global:LASTEXITCODE = 0
$tally = @{ errors = 0 }
try {
    # Windows PowerShell also wraps each line that a program writes to stderr as an error, and many write their
    # progress there. That rules out $ErrorActionPreference = 'Stop' too.
    & "$Folder\script.ps1" *>&1 | ForEach-Object {
        if ($_ -is [Management.Automation.ErrorRecord] -and $_.FullyQualifiedErrorId -notlike 'NativeCommandError*') {
            $tally.errors++
            if ($StopOnError) { throw $_ }
        }
        $_
    } | Out-File -LiteralPath $log -Encoding UTF8 -Width 200
    $code = $global:LASTEXITCODE
} catch {
    $_.ToString() | Out-File -LiteralPath $log -Encoding UTF8 -Append
    $code = 1
}
Set-Content -LiteralPath "$Folder\result.txt" -Value "$RunId $code $($tally.errors)" -Encoding Ascii
