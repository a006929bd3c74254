# Downloads files into the temporary files of Receive-Files. Needs files.ps1, acl.ps1, files-receive.ps1 and http.ps1.
#
# A file is ready only once it has its SHA256. The length of what an earlier try left says where to resume.

$SlowestBytesPerMs = 20

function Open-DownloadFile([string]$Path) {
    $native = Resolve-NativePath $Path
    $kind = Get-PathKind $native
    if ($kind -ne 'file' -or -not (Get-PathSecurity $native 'file').trustedOwner) { Remove-DownloadFile $Path }
    $stream = Invoke-WhenFree $Path { [IO.File]::Open($native, 'OpenOrCreate', 'ReadWrite', 'Read') } (32, 33)
    # Policy can make the login user, not Administrators, the owner of what it creates.
    if (-not (Get-PathSecurity $native 'file').trustedOwner) { Set-PathSecurity $native 'file' }
    $stream
}

function Remove-DownloadFile([string]$Path) {
    Invoke-WhenFree $Path { Remove-Entry $Path }
}

# Copies until $Count bytes or the end of $From, and returns how many are still to come.
function Copy-StreamPart($From, $To, [long]$Count, [hashtable]$Watch) {
    while ($Count -gt 0 -and ($read = $From.Read($FileBuffer, 0, [int][Math]::Min($Count, [long]$FileBuffer.Length))) -gt 0) {
        if ($To) { $To.Write($FileBuffer, 0, $read) }
        $Count -= $read
        if ($Watch -and $Watch.timer.ElapsedMilliseconds -ge $Watch.nextMs) { Assert-DownloadGoesOn $Watch $To.Position }
    }
    $Count
}

# A command outlives its connection, and a server that drips would hold it for hours.
function Assert-DownloadGoesOn([hashtable]$Watch, [long]$Position) {
    if (-not [IO.File]::Exists($Watch.running)) { throw (New-Refusal 'the run has ended') }
    $now = $Watch.timer.ElapsedMilliseconds
    $Watch.nextMs = $now + 500
    Send-Update @{ download = $Watch.index; bytes = $Position }
    if ($now - $Watch.markMs -lt $Watch.windowMs) { return }
    if ($Position - $Watch.mark -lt ($now - $Watch.markMs) * $SlowestBytesPerMs) { throw "it sends less than $SlowestBytesPerMs kB a second" }
    $Watch.mark = $Position
    $Watch.markMs = $now
}

# One request, for what the file still lacks.
function Receive-HttpRest($Download, $File, $Terms, [string]$Running) {
    $reply = Open-HttpReply $Download.url $Download.login $File.Length $Terms
    try {
        # There is nothing past what is here.
        if ($reply.status -eq 416 -and $File.Length -gt 0) { return }
        if ($reply.status -eq 200) { $File.SetLength(0) }
        elseif ($reply.status -ge 500 -or $reply.status -in 408, 429) { throw "it answered with HTTP $($reply.status)" }
        elseif ($reply.status -ne 206) { throw (New-Refusal "it answered with HTTP $($reply.status)") }
        $File.Position = $File.Length
        $watch = @{
            index = $Download.index; running = $Running; timer = [Diagnostics.Stopwatch]::StartNew(); nextMs = 0
            mark = $File.Length; markMs = 0; windowMs = 2 * $Terms.stallTimeoutMs
        }
        $tooLong = New-Refusal "it sends more than the $($Download.maxBytes) bytes that the lock allows"
        $chunked = (Get-HttpHeader $reply 'Transfer-Encoding') -match 'chunked'
        $stated = Get-HttpHeader $reply 'Content-Length'
        if (-not $chunked -and $stated -notmatch '^\d{1,18}$') {
            $left = Copy-StreamPart $reply.stream $File ($Download.maxBytes - $File.Position) $watch
            if ($left -eq 0 -and $reply.stream.ReadByte() -ge 0) { throw $tooLong }
            return
        }
        do {
            $length = if ($chunked) { Read-ChunkLength $reply.stream } else { [long]$stated }
            if ($File.Position + $length -gt $Download.maxBytes) { throw $tooLong }
            if ((Copy-StreamPart $reply.stream $File $length $watch) -gt 0) { throw 'the answer was cut off' }
        } while ($chunked -and $length -gt 0)
    } finally {
        $reply.client.Close()
    }
}

# Goes on for as long as tries get further, and returns whether the file came in more than one piece.
function Save-HttpFile($Download, [string]$Path, $Terms, [string]$Running) {
    $file = Open-DownloadFile $Path
    try {
        $fruitless = 0
        for ($tries = 1; ; $tries++) {
            $before = $file.Length
            $timer = [Diagnostics.Stopwatch]::StartNew()
            try {
                Receive-HttpRest $Download $file $Terms $Running
                $file.Flush($true)
                return $before -gt 0
            } catch {
                if ((Test-Refusal $_) -or (Test-DiskFull $_) -or $tries -eq 20) { throw }
                $gotFurther = $file.Length - $before -gt $timer.ElapsedMilliseconds * $SlowestBytesPerMs
                $fruitless = if ($gotFurther) { 0 } else { $fruitless + 1 }
                # What has cost a whole timeout is not tried again.
                if ($fruitless -eq 3 -or ($fruitless -gt 0 -and $timer.ElapsedMilliseconds -ge 0.9 * $Terms.stallTimeoutMs)) { throw }
            }
            [Threading.Thread]::Sleep(200 * $fruitless)
        }
    } finally {
        $file.Dispose()
    }
}

# Takes entries by their last name and their size, so no path or link in the archive decides where bytes go.
function Expand-Member($Download, [object[]]$Members) {
    $gzip = [IO.Compression.GZipStream]::new((Open-FileToRead $Download.archive), [IO.Compression.CompressionMode]::Decompress)
    try {
        $reader = [IO.BinaryReader]::new($gzip)
        $unpacked = [long]0
        while ($Members.Count -gt 0 -and $unpacked -lt 4 * $Download.maxBytes) {
            $header = [Text.Encoding]::ASCII.GetString($reader.ReadBytes(512))
            if ($header -notmatch '(?s)^.{124} *([0-7]{1,11})[ \x00]') { return }
            $size = [Convert]::ToInt64($Matches[1], 8)
            $unpacked += 512 + $size
            if ($unpacked -gt 4 * $Download.maxBytes) { return }
            $name = $header.Substring(0, 100) -replace '(?s)\x00.*' -replace '^.*/'
            $found = @(foreach ($member in $Members) { if ($member.name -eq $name -and $member.delivery.file.size -eq $size) { $member } })
            $file = if ($found.Count -gt 0) { Open-DownloadFile $found[0].delivery.source } else { $null }
            try {
                if ($file) { $file.SetLength(0) }
                [void](Copy-StreamPart $gzip $file $size $null)
                if ($file) { $file.Flush($true); $Members = @(foreach ($member in $Members) { if ($member.name -ne $name) { $member } }) }
            } finally {
                if ($file) { $file.Dispose() }
            }
            [void]$reader.ReadBytes([int]((512 - $size % 512) % 512))
        }
    } catch {
        # What is not gzip leaves the files missing, which the caller reports.
        if ($_.Exception.GetBaseException() -isnot [IO.InvalidDataException]) { throw }
    } finally {
        $gzip.Dispose()
    }
}

# Marks the right files as ready, removes the others, and returns those.
function Confirm-Member([object[]]$Members) {
    foreach ($member in $Members) {
        $delivery = $member.delivery
        $exists = [IO.File]::Exists((Resolve-NativePath $delivery.source))
        if ($exists -and (Compare-FileContent $delivery.source $delivery.file).same) { $delivery.state = 'ready'; continue }
        Remove-DownloadFile $delivery.source
        $member
    }
}

function Receive-Download($Download, [object[]]$Members, $Terms, [string]$Running) {
    $path = if ($Download.archive) { $Download.archive } else { $Members[0].delivery.source }
    foreach ($round in 1, 2) {
        $resumed = Save-HttpFile $Download $path $Terms $Running
        if ($Download.archive) { Expand-Member $Download $Members; Remove-DownloadFile $path }
        $Members = @(Confirm-Member $Members)
        if ($Members.Count -eq 0) { return }
        # The bytes that it went on from may have been the wrong ones.
        if (-not $resumed) { break }
    }
    throw (New-Refusal "it has no $($Members[0].name) with the SHA256 in the lock")
}

# Returns nothing when every file is ready, and otherwise the reply of Receive-Files.
function Receive-HostDownload($Terms, [object[]]$Deliveries, [string]$Running) {
    $silentOrigins = @{}
    $failures = @(foreach ($download in $Terms.downloads) {
        $members = @(foreach ($member in $download.members) {
            if ($Deliveries[$member.index].state -eq 'needed') { @{ name = $member.name; delivery = $Deliveries[$member.index] } }
        })
        if ($members.Count -eq 0) { continue }
        $reason = $silentOrigins[$download.origin]
        if (-not $reason) {
            try {
                Receive-Download $download $members $Terms $Running
                continue
            } catch {
                $reason = [string]$_.Exception.GetBaseException().Message
                # A server that is out of reach costs its timeout once, and not for each file.
                if (-not (Test-Refusal $_)) { $silentOrigins[$download.origin] = $reason }
            }
        }
        if (-not [IO.File]::Exists($Running)) { break }
        # What is sent instead must not go on from bytes that nothing has checked.
        $null = Confirm-Member $members
        @{ download = $download.index; reason = $reason }
    })
    if (-not [IO.File]::Exists($Running)) { return @{ outcome = 'dismissed'; shortage = $null } }
    if ($failures.Count -gt 0) { @{ outcome = 'not-downloaded'; failures = $failures } }
}
