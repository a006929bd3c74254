# Needs common.ps1. Finds and reads the logs of a node's programs, and changes nothing.

# A service names its log in its registry key. A program that runs under a task has only its folder.
function Get-NodeLog([string]$Folder) {
    $logs = @(foreach ($service in Get-Service) {
            $name = [string]$service.Name
            $service.Dispose()
            # Some of Windows' own keys are closed to administrators.
            try { $path = Get-RegistryValue "HKLM:\SYSTEM\CurrentControlSet\Services\$name" 'WinnodeLogFile' } catch { continue }
            if ($path) { @{ name = $name; path = [string]$path; exists = [IO.File]::Exists((Resolve-NativePath $path)) } }
        })
    $native = Resolve-NativePath $Folder
    if ([IO.Directory]::Exists($native)) {
        foreach ($child in [IO.Directory]::GetFileSystemEntries($native, '*')) {
            $name = [IO.Path]::GetFileName($child)
            $path = "$Folder\$name\$name.log"
            if ([IO.File]::Exists((Resolve-NativePath $path))) { $logs += @{ name = $name; path = $path; exists = $true } }
        }
    }
    @{ logs = $logs }
}

# SFTP would not share deletion, and a log runner that cannot rename its file stops logging.
function Open-Log([string]$Path) {
    try { [IO.File]::Open((Resolve-NativePath $Path), 'Open', 'Read', 'ReadWrite, Delete') } catch {
        if ((Get-Win32Error $_) -notin 2, 3) { throw }
    }
}

function Read-LogBlock($Stream, [long]$Start, [int]$Count) {
    $Stream.Position = $Start
    , [IO.BinaryReader]::new($Stream).ReadBytes($Count)
}

# The bytes before an offset. If they differ later, the file has been replaced or emptied, whatever its length.
function Get-LogAnchor($Stream, [long]$Offset) {
    $start = [Math]::Max([long]0, $Offset - 256)
    [Convert]::ToBase64String((Read-LogBlock $Stream $start ($Offset - $start)))
}

function Test-LogCursor($Stream, $Cursor) {
    (Get-LogAnchor $Stream $Cursor.offset).Equals([string]$Cursor.anchor)
}

# Where the last lines begin.
function Find-LogTail($Stream, [long]$Lines) {
    $end = $Stream.Length
    if ($Lines -eq 0) { return $end }
    # The last byte belongs to the last line, even if it is a line feed.
    $end--
    while ($end -gt 0) {
        $start = [Math]::Max([long]0, $end - 64KB)
        # ASCII gives one character for each byte.
        $text = [Text.Encoding]::ASCII.GetString((Read-LogBlock $Stream $start ($end - $start)))
        $index = $text.Length
        while ($index -gt 0 -and ($index = $text.LastIndexOf([char]10, $index - 1)) -ge 0) {
            if (--$Lines -eq 0) { return $start + $index + 1 }
        }
        $end = $start
    }
    0
}

# One line for the client: the cursor after these bytes, and the bytes.
function Send-LogBlock($Cursor, [string]$Base64) {
    [Console]::Out.WriteLine("log $($Cursor.offset) $($Cursor.anchor) $Base64")
    [Console]::Out.Flush()
}

function Send-LogRest($Stream, $Cursor, [string]$StopFile) {
    $end = $Stream.Length
    while ($Cursor.offset -lt $end -and -not [IO.File]::Exists($StopFile)) {
        # The anchor comes from the same read as the bytes, in case the file is emptied meanwhile.
        $start = [Math]::Max([long]0, $Cursor.offset - 256)
        $known = [int]($Cursor.offset - $start)
        $bytes = Read-LogBlock $Stream $start ([Math]::Min([long]192KB, $end - $start))
        if ($bytes.Length -le $known) { return }
        $kept = [Math]::Min(256, $bytes.Length)
        $Cursor.offset = $start + $bytes.Length
        $Cursor.anchor = [Convert]::ToBase64String($bytes, $bytes.Length - $kept, $kept)
        Send-LogBlock $Cursor ([Convert]::ToBase64String($bytes, $known, $bytes.Length - $known))
    }
}

# What was written just before a rotation is in a file beside the log: kubelet-20260101-120000.log or kubelet.1.log.
function Send-RotatedRest([string]$Path, $Cursor, [string]$StopFile) {
    $name = [IO.Path]::GetFileName($Path)
    $folder = $Path.Substring(0, $Path.Length - $name.Length)
    $pattern = ($name -replace '\.log$') + '*'
    foreach ($sibling in [IO.Directory]::GetFileSystemEntries((Resolve-NativePath $folder), $pattern)) {
        # One that cannot be opened costs some lines, and must not end the following.
        try { $stream = Open-Log ($folder + [IO.Path]::GetFileName($sibling)) } catch { continue }
        if (-not $stream) { continue }
        try {
            if (Test-LogCursor $stream $Cursor) { return Send-LogRest $stream $Cursor $StopFile }
        } finally {
            $stream.Dispose()
        }
    }
}

# Sends the log from the request's cursor, or else its last lines, and then what is added for some seconds.
# sshd lets a command outlive its connection, so the client ends this one by making the stop file.
function Send-Log($Request) {
    $stopFile = [IO.Path]::Combine($WorkFolder, $Request.stopFile)
    $cursor = $Request.cursor
    $timer = [Diagnostics.Stopwatch]::StartNew()
    while (-not [IO.File]::Exists($stopFile)) {
        try { $stream = Open-Log $Request.path } catch {
            # Antivirus or a backup may hold a log for a moment, which must not end the following.
            if (-not ($cursor -and $Request.seconds) -or (Get-Win32Error $_) -notin 32, 33) { throw }
            $stream = $null
        }
        try {
            if (-not $cursor) {
                $cursor = @{ offset = [long]0; anchor = '' }
                if ($stream -and $null -ne $Request.tail) {
                    $cursor.offset = [long](Find-LogTail $stream $Request.tail)
                    $cursor.anchor = Get-LogAnchor $stream $cursor.offset
                }
                Send-LogBlock $cursor ''
            }
            if ($stream -and -not (Test-LogCursor $stream $cursor)) {
                Send-RotatedRest $Request.path $cursor $stopFile
                $cursor = @{ offset = [long]0; anchor = '' }
                Send-LogBlock $cursor ''
            }
            if ($stream) { Send-LogRest $stream $cursor $stopFile }
        } finally {
            if ($stream) { $stream.Dispose() }
        }
        if ($timer.Elapsed.TotalSeconds -ge $Request.seconds) { return }
        Start-Sleep -Milliseconds 250
    }
}
