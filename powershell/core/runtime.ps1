# Run by the launcher: loads the request's scripts, makes its calls in order and answers each with one line.
Set-StrictMode -Version 2.0

function Read-Request {
    if (-not $Request.EndsWith('.json')) {
        return ConvertFrom-Json -InputObject ([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($Request)))
    }
    $text = Read-WorkFile $Request
    # Antivirus may hold the file. The client removes any that is left.
    try { [IO.File]::Delete([IO.Path]::Combine($WorkFolder, $Request)) } catch { }
    # A file may hold a secret, and the Module Logging policy records whatever a cmdlet is given.
    # So the cmdlet only loads its assembly, and its parser is called directly.
    $null = ConvertFrom-Json -InputObject '{}'
    $problem = $null
    $parsed = [Microsoft.PowerShell.Commands.JsonObject]::ConvertFromJson($text, [ref]$problem)
    if ($problem) { throw $problem }
    $parsed
}

# A command outlives a lost connection, so a retry may find the first attempt still at work.
function Open-Lock($Lock) {
    $folder = Resolve-NativePath $Lock.folder
    [void][IO.Directory]::CreateDirectory($folder)
    $timer = [Diagnostics.Stopwatch]::StartNew()
    while ($true) {
        try {
            return [IO.File]::Open([IO.Path]::Combine($folder, "$($Lock.name).lock"), 'OpenOrCreate', 'Read', 'None')
        } catch {
            if ($_.Exception.GetBaseException() -isnot [IO.IOException] -or (Test-DiskFull $_)) { throw }
            if ($timer.ElapsedMilliseconds -ge $Lock.waitMs) {
                throw (New-Failure 'HOST_BUSY' "An earlier command still holds the host's $($Lock.name) lock.")
            }
        }
        Start-Sleep -Milliseconds 100
    }
}

function Invoke-Call($Call) {
    if ($Call.administrator -and -not (Test-Administrator)) {
        throw (New-Failure 'NOT_ADMINISTRATOR' "$env:USERNAME is not an administrator of the host.")
    }
    $namedArguments = @{}
    foreach ($argument in $Call.arguments.PSObject.Properties) { $namedArguments[$argument.Name] = $argument.Value }
    $heldLock = $null
    if ($Call.lock) { $heldLock = Open-Lock $Call.lock }
    try { & $Call.command @namedArguments } finally { if ($heldLock) { $heldLock.Dispose() } }
}

function ConvertTo-ErrorReply($Record) {
    $exception = $Record.Exception.GetBaseException()
    $reply = @{ code = 'SCRIPT_FAILED'; message = [string]$exception.Message; trace = [string]$Record.ScriptStackTrace }
    if ($exception.Data.Contains('WinnodeCode')) {
        $reply.code = [string]$exception.Data['WinnodeCode']
        $reply.details = $exception.Data['WinnodeDetails']
    } elseif (Test-DiskFull $Record) {
        $reply.code = 'DISK_FULL'
    }
    $reply
}

# 5.1 writes the output of a command that gave none as {}. Its wrapped arrays are mended in reply.ts.
function Repair-JsonValue([hashtable]$Table) {
    foreach ($key in @($Table.PSBase.Keys)) {
        $value = $Table[$key]
        if ($null -eq $value) { $Table[$key] = $null; continue }
        foreach ($item in $value) { if ($item -is [hashtable]) { Repair-JsonValue $item } }
    }
}

# Base64 survives every code page, and the console's own writer never wraps a line.
function Send-Reply($Reply) {
    Repair-JsonValue $Reply
    $json = ConvertTo-Json -InputObject $Reply -Depth 20 -Compress
    [Console]::Out.WriteLine($Marker + [Convert]::ToBase64String([Text.Encoding]::UTF8.GetBytes($json)))
    [Console]::Out.Flush()
}

# For a call that has news before its end. It goes on when nobody listens any more.
function Send-Update([hashtable]$Update) {
    try { Send-Reply @{ update = $Update } } catch { }
}

$Batch = Read-Request
foreach ($scriptName in $Batch.scripts) { . ([scriptblock]::Create((Read-WorkFile $scriptName))) }
foreach ($batchCall in $Batch.calls) {
    try { $callReply = @{ result = Invoke-Call $batchCall } } catch { $callReply = @{ error = ConvertTo-ErrorReply $_ } }
    Send-Reply $callReply
}
