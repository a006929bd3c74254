# Started by the Task Scheduler as SYSTEM. Runs the user's script, and leaves its exit code beside it.
# It redirects nothing. If it did, 5.1 would make an error of each line that a program writes to stderr, and a
# script that sets $ErrorActionPreference to Stop would die at the first.
param([string]$Folder, [string]$RunId, [switch]$StopOnError)
$global:ProgressPreference = 'SilentlyContinue'
try { [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false) } catch { }
if ($StopOnError) { $global:ErrorActionPreference = 'Stop' }
$global:LASTEXITCODE = 0
try {
    & "$Folder\script.ps1"
    $code = $global:LASTEXITCODE
} catch {
    [Console]::Error.WriteLine(($_ | Out-String -Width 200))
    $code = 1
}
Set-Content -LiteralPath "$Folder\result.txt" -Value "$RunId $code" -Encoding Ascii
