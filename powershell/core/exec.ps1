# Runs a user's own PowerShell, and returns its exit code as data: a PowerShell login shell would make it 1.

# 5.1 cannot make an error of a native program's exit code, so a check goes between the top-level statements, on their
# own lines. Where a statement or the next reads $LASTEXITCODE or $?, the script judges the program itself.
function Add-ExitCodeCheck([string]$Text, $Ast) {
    if (-not $Ast.EndBlock) { return $Text }
    $judges = '\$(global:)?LASTEXITCODE|\$\?'
    $statements = @($Ast.EndBlock.Statements)
    $at = $Text.Length
    # A last statement that fails without the checks must fail with them, and they would hide its $?.
    $separator = "`n`n" + 'if (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }; '
    $nextJudges = $false
    for ($index = $statements.Count - 1; $index -ge 0; $index--) {
        $extent = $statements[$index].Extent
        $ownJudges = $extent.Text -match $judges
        $check = 'if ($LASTEXITCODE) { exit $LASTEXITCODE }; '
        if ($ownJudges) { $check = '$global:LASTEXITCODE = 0; ' }
        if (-not $nextJudges) { $Text = $Text.Insert($at, $separator + $check) }
        $at, $separator, $nextJudges = $extent.StartOffset, '', $ownJudges
    }
    $Text
}

function Invoke-UserCode($UserCode, [bool]$StopOnError) {
    Set-StrictMode -Off
    $global:ErrorActionPreference = if ($StopOnError) { 'Stop' } else { 'Continue' }
    # The loop stops a stray "break", which would otherwise leave the runtime's own loop with no reply.
    do { & $UserCode | Out-String -Stream -Width 200 | ForEach-Object { [Console]::Out.WriteLine($_) } } while ($false)
}

function Invoke-UserScript([string]$Text, [bool]$StopOnError) {
    try { [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false) } catch { }
    # Parsed alone first, so that a syntax error points into the user's text and not into the ending.
    try { $parsed = [scriptblock]::Create($Text) } catch {
        [Console]::Error.WriteLine($_.Exception.GetBaseException().Message)
        return 1
    }
    if ($StopOnError) { $Text = Add-ExitCodeCheck $Text $parsed.Ast }
    # The last statement decides, as with powershell -Command, but a native program keeps its own code.
    # It has no "exit", which outside a script file would lose a table that is still being laid out.
    $ending = 'if ($?) { $global:LASTEXITCODE = 0 } elseif ($LASTEXITCODE) { $global:LASTEXITCODE = $LASTEXITCODE } else { $global:LASTEXITCODE = 1 }'
    $source = "$Text`n`n$ending"
    # Only in a script file does "exit" return to its caller. 5.1 needs the BOM to read it as UTF-8.
    $file = [IO.Path]::Combine($WorkFolder, "exec-$Marker.ps1")
    [IO.File]::WriteAllText($file, $source, [Text.UTF8Encoding]::new($true))
    $global:LASTEXITCODE = 0
    try {
        # Where Group Policy forbids script files, "exit" ends PowerShell and the code is left to SSH.
        # The update tells the client that a status of 0 is the script's own.
        if ([string](Get-ExecutionPolicy) -in 'Restricted', 'AllSigned') {
            try { Invoke-UserCode ([scriptblock]::Create($source)) $StopOnError } finally { Send-Update @{ ended = $true } }
        } else {
            Invoke-UserCode $file $StopOnError
        }
        $global:LASTEXITCODE
    } catch {
        [Console]::Error.WriteLine($_.ToString())
        1
    } finally {
        [IO.File]::Delete($file)
    }
}
