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
    $reply = Open-HttpReply $Download $File.Length $Terms.stallTimeoutMs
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
        $statedEnd = $File.Length + $reply.response.ContentLength
        if ($statedEnd -gt $Download.maxBytes) { throw $tooLong }
        $body = $reply.response.GetResponseStream()
        while (($read = $body.Read($FileBuffer, 0, $FileBuffer.Length)) -gt 0) {
            if ($File.Position + $read -gt $Download.maxBytes) { throw $tooLong }
            $File.Write($FileBuffer, 0, $read)
            if ($watch.timer.ElapsedMilliseconds -ge $watch.nextMs) { Assert-DownloadGoesOn $watch $File.Position }
        }
        if ($File.Position -lt $statedEnd) { throw 'the answer was cut off' }
    } finally {
        Close-HttpReply $reply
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

# The member's path, if the archive has its name just once: as a plain file of the right size, under plain folder names.
function Find-MemberPath([string[]]$Listing, $Member) {
    $name = [regex]::Escape($Member.name)
    $lines = @($Listing -match "[ /\\]$name([ /\\]|$)")
    if ($lines.Count -ne 1 -or $lines[0] -match ' (link to|->) ') { return }
    if ($lines[0] -cmatch "^-.* $($Member.delivery.file.size) .* ((\./)?(\w[\w.-]*/)*$name)$") { $Matches[1] }
}

# tar is asked only for plain files, and drops their folders, so no path or link in the archive decides where bytes go.
# Not -O, with which some builds for Windows turn LF into CRLF. What tar fails at is missing, which the caller reports.
function Expand-Member([string]$Archive, [object[]]$Members) {
    $listing = (Invoke-SystemProgram 'tar.exe' "-tvf `"$Archive`"").Stdout -split '\r?\n'
    $pathsByDepth = @{}
    foreach ($member in $Members) {
        $path = Find-MemberPath $listing $member
        if ($path) { $pathsByDepth[($path -replace '[^/]').Length] += " $path" }
    }
    $folder = "$env:USERPROFILE\.winnode\unpacked"
    $nativeFolder = Resolve-NativePath $folder
    if ([IO.Directory]::Exists($nativeFolder)) { [IO.Directory]::Delete($nativeFolder, $true) }
    [void][IO.Directory]::CreateDirectory($nativeFolder)
    try {
        foreach ($depth in $pathsByDepth.Keys) {
            $null = Invoke-SystemProgram 'tar.exe' "-xf `"$Archive`" -C `"$folder`" --strip-components $depth$($pathsByDepth[$depth])"
        }
        foreach ($member in $Members) {
            $unpacked = "$folder\$($member.name)"
            if ((Get-PathKind (Resolve-NativePath $unpacked)) -ne 'file') { continue }
            # A move would bring this folder's permissions along.
            Remove-DownloadFile $member.delivery.source
            $to = Open-DownloadFile $member.delivery.source
            try {
                $from = Open-FileToRead $unpacked
                try { $from.CopyTo($to) } finally { $from.Dispose() }
                $to.Flush($true)
            } finally {
                $to.Dispose()
            }
        }
    } finally {
        foreach ($child in @(Get-ChildPath $folder) + $folder) { Remove-DownloadFile $child }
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
        if ($Download.archive) { try { Expand-Member $path $Members } finally { Remove-DownloadFile $path } }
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
