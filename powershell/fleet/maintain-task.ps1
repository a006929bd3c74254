# Started by the Task Scheduler as SYSTEM. Runs the user's script, and leaves its output and exit code beside it.
param([string]$Folder, [string]$RunId)
$ProgressPreference = 'SilentlyContinue'
$log = "$Folder\output.log"
$global:LASTEXITCODE = 0
try {
    & "$Folder\script.ps1" *>&1 | Out-File -LiteralPath $log -Encoding UTF8 -Width 200
    $code = $global:LASTEXITCODE
} catch {
    $_.ToString() | Out-File -LiteralPath $log -Encoding UTF8 -Append
    $code = 1
}
Set-Content -LiteralPath "$Folder\result.txt" -Value "$RunId $code" -Encoding Ascii
