# Unpacks chunks while SFTP is still bringing more. Needs files.ps1, acl.ps1 and files-swap.ps1.
#
# In .winnode\upload the client keeps SESSION.run for as long as it wants this call to go on, and gives each
# chunk the name ID.gz, or ID.raw if it is plain, once it is whole. A chunk is deleted when its bytes are in the
# temporary files beside the targets, so the length of such a file says where to resume.

function Get-UploadPath([string]$Name) {
    [IO.Path]::Combine($WorkFolder, 'upload', $Name)
}

# The length of the file, and whether it is the wanted one.
function Compare-FileContent([string]$Path, $File) {
    $stream = Open-FileToRead $Path
    try {
        @{ length = $stream.Length; same = $stream.Length -eq $File.size -and (Get-StreamHash $stream) -eq $File.sha256 }
    } finally {
        $stream.Dispose()
    }
}

# How far one file has come. Its state is "same", "ready" (verified, at its source) or "needed".
function Get-Delivery($File, [bool]$MayResume) {
    $temporary = "$($File.path).winnode-$($File.sha256.Substring(0, 8))"
    $delivery = @{ file = $File; state = 'needed'; source = $temporary; written = [long]0; stream = $null; hash = $null }
    $native = Resolve-NativePath $File.path
    $kind = Get-PathKind $native
    if ($kind -in 'folder', 'link') {
        throw (New-Failure 'PATH_OCCUPIED' "$($File.path) is a $kind, where a file should be.")
    }
    if ($kind -eq 'file') {
        if ($File.access -ne 'inherited' -and (Test-Exposed (Get-PathSecurity $native 'file') $File.access)) {
            Set-PathSecurity $native 'file'
        }
        if ((Compare-FileContent $File.path $File).same) { $delivery.state = 'same'; return $delivery }
    }
    foreach ($candidate in "$($File.path).winnode-new", $temporary) {
        $native = Resolve-NativePath $candidate
        $kind = Get-PathKind $native
        if ($kind -eq 'missing') { continue }
        if ($MayResume -and $kind -eq 'file' -and (Get-PathSecurity $native 'file').trustedOwner) {
            $found = Compare-FileContent $candidate $File
            if ($found.same) { $delivery.state = 'ready'; $delivery.source = $candidate; break }
            if ($candidate -eq $temporary -and $found.length -lt $File.size) {
                $delivery.written = $found.length - $found.length % $File.chunkBytes
                if ($delivery.written -gt 0) { break }
            }
        }
        Invoke-WhenFree $candidate { Remove-Entry $candidate }
    }
    $delivery
}

function Open-Delivery($Delivery) {
    $native = Resolve-NativePath $Delivery.source
    $mode = if ($Delivery.written -gt 0) { 'Open' } else { 'CreateNew' }
    $Delivery.stream = Invoke-WhenFree $Delivery.source { [IO.File]::Open($native, $mode, 'ReadWrite', 'Read') } (32, 33)
    $Delivery.hash = New-Sha256
    if ($Delivery.written -gt 0) {
        $Delivery.stream.SetLength($Delivery.written)
        Add-StreamToHash $Delivery.stream $Delivery.hash
    } elseif (-not (Get-PathSecurity $native 'file').trustedOwner) {
        # Policy can make the login user, not Administrators, the owner of what it creates.
        Set-PathSecurity $native 'file'
    }
}

# Returns false if this completes the file and the file is wrong.
function Add-Piece($Delivery, [IO.MemoryStream]$Unpacked, [int]$Start, [int]$Length) {
    if (-not $Delivery.stream) { Open-Delivery $Delivery }
    $stream = $Delivery.stream
    $stream.Write($Unpacked.GetBuffer(), $Start, $Length)
    $stream.Flush()
    # The hash is of what the file gives back, not of what it was given.
    $stream.Position = $Delivery.written
    Add-StreamToHash $stream $Delivery.hash
    $Delivery.written += $Length
    if ($Delivery.written -lt $Delivery.file.size) { return $true }

    # Without this, a power cut after the swap could leave the new name on unwritten blocks.
    $stream.Flush($true)
    $stream.Dispose()
    $Delivery.stream = $null
    if ((Complete-Hash $Delivery.hash) -eq $Delivery.file.sha256) { $Delivery.state = 'ready'; return $true }
    Invoke-WhenFree $Delivery.source { Remove-Entry $Delivery.source }
    $false
}

function Test-PieceNeeded($Piece, [object[]]$Deliveries) {
    $delivery = $Deliveries[$Piece.file]
    $delivery.state -eq 'needed' -and $Piece.offset -ge $delivery.written
}

function Find-Chunk($Chunk) {
    foreach ($ending in 'gz', 'raw') {
        $native = Get-UploadPath "$($Chunk.id).$ending"
        if ([IO.File]::Exists($native)) { return $native }
    }
}

function Wait-Chunk($Chunk, $Upload) {
    $running = Get-UploadPath "$($Upload.session).run"
    $waited = [Diagnostics.Stopwatch]::StartNew()
    while ([IO.File]::Exists($running)) {
        if (Find-Chunk $Chunk) { return 'arrived' }
        if ($waited.ElapsedMilliseconds -ge $Upload.idleMs) { return 'idle' }
        [Threading.Thread]::Sleep(15)
    }
    'dismissed'
}

# Unpacking goes on in threads of .NET's own, while the chunks before are written and hashed.
# Returns nothing if the chunk has not arrived.
function Start-Unpacking($Chunk, $Upload, [IO.MemoryStream]$Unpacked) {
    $native = $null
    if ($Upload) {
        $native = Find-Chunk $Chunk
        if (-not $native) { return }
        $source = Invoke-WhenFree 'An uploaded chunk' { [IO.File]::Open($native, 'Open', 'Read', 'ReadWrite, Delete') }
    } else {
        $source = [IO.MemoryStream]::new([Convert]::FromBase64String($Chunk.base64))
    }
    $compressed = $native -notlike '*.raw'
    if ($compressed) { $source = [IO.Compression.GZipStream]::new($source, [IO.Compression.CompressionMode]::Decompress) }
    $Unpacked.SetLength(0)
    @{ native = $native; compressed = $compressed; source = $source; unpacked = $Unpacked; task = $source.CopyToAsync($Unpacked) }
}

# Returns false if gzip finds the chunk damaged.
function Complete-Unpacking($Unpacking) {
    try {
        $Unpacking.task.Wait(-1)
    } catch {
        if ($_.Exception.GetBaseException() -isnot [IO.InvalidDataException]) { throw }
        $false
    } finally {
        $Unpacking.source.Dispose()
    }
}

# Returns the piece whose file turned out wrong, if any.
function Add-Chunk($Chunk, [object[]]$Deliveries, [IO.MemoryStream]$Unpacked) {
    $start = 0
    foreach ($piece in $Chunk.pieces) {
        if (Test-PieceNeeded $piece $Deliveries) {
            if (-not (Add-Piece $Deliveries[$piece.file] $Unpacked $start $piece.length)) { return $piece }
        }
        $start += $piece.length
    }
}

function New-PaceReport {
    @{ bytes = [long]0; compressedBytes = [long]0; unpackMs = 0.0; storeMs = 0.0 }
}

# Returns nothing when every file is ready, and otherwise why it stopped.
# It reports where its time goes, from which the client chooses between compressed and plain chunks.
function Receive-Chunk([object[]]$Chunks, [object[]]$Deliveries, $Upload) {
    $buffers = @(foreach ($slot in 1..4) { [IO.MemoryStream]::new() })
    $underWay = @{}
    $next = 0
    $report = New-PaceReport
    try {
        for ($index = 0; $index -lt $Chunks.Count; $index++) {
            $chunk = $Chunks[$index]
            if ($Upload) {
                # Time that would go to waiting shortens the flush at the file's end.
                $unfinished = $Deliveries[$chunk.pieces[0].file].stream
                if ($unfinished -and -not (Find-Chunk $chunk)) { $unfinished.Flush($true) }
                $outcome = Wait-Chunk $chunk $Upload
                if ($outcome -ne 'arrived') { return @{ outcome = $outcome } }
            }
            $timer = [Diagnostics.Stopwatch]::StartNew()
            for (; $next -lt [Math]::Min($Chunks.Count, $index + $buffers.Count); $next++) {
                $started = Start-Unpacking $Chunks[$next] $Upload $buffers[$next % $buffers.Count]
                if (-not $started) { break }
                $underWay[$next] = $started
            }
            $unpacking = $underWay[$index]
            # Another program has taken it away since it was seen.
            if (-not $unpacking) { return @{ outcome = 'idle' } }
            $underWay[$index] = $null
            $openMs = $timer.Elapsed.TotalMilliseconds
            $whole = (Complete-Unpacking $unpacking) -and $unpacking.unpacked.Length -eq $chunk.size
            $unpackMs = if ($unpacking.compressed) { $timer.Elapsed.TotalMilliseconds - $openMs } else { 0 }
            $damaged = if ($whole) { Add-Chunk $chunk $Deliveries $unpacking.unpacked } else { $chunk.pieces[0] }
            if ($Upload) { Invoke-WhenFree 'An uploaded chunk' { [IO.File]::Delete($unpacking.native) } }
            if ($damaged) { return @{ outcome = 'damaged'; path = $Deliveries[$damaged.file].file.path } }

            $report.bytes += $chunk.size
            if ($unpacking.compressed) { $report.compressedBytes += $chunk.size }
            $report.unpackMs += $unpackMs
            $report.storeMs += $timer.Elapsed.TotalMilliseconds - $unpackMs
            # A shorter span would say more about one hiccup than about the host.
            if ($Upload -and ($report.bytes -ge 16MB -or $report.unpackMs + $report.storeMs -ge 500)) {
                Send-Update $report
                $report = New-PaceReport
            }
        }
    } finally {
        foreach ($unpacking in $underWay.Values) { if ($unpacking) { [void](Complete-Unpacking $unpacking) } }
    }
}

# Tells the client which chunks it has to send.
function Write-NeededChunk([object[]]$Chunks, $Upload) {
    $ids = @(foreach ($chunk in $Chunks) { if (-not (Find-Chunk $chunk)) { $chunk.id } })
    [IO.File]::WriteAllText((Get-UploadPath "$($Upload.session).needs"), ($ids -join ' ') + '.')
}

# SFTP does not say why it refuses a write, so the client is told whether room is short.
function Get-RoomShortage([object[]]$Deliveries) {
    $needed = [long]0
    foreach ($delivery in $Deliveries) {
        if ($delivery.state -eq 'needed') { $needed += $delivery.file.size - $delivery.written }
    }
    $free = [IO.DriveInfo]::new($env:USERPROFILE.Substring(0, 1)).AvailableFreeSpace
    if ($free -lt $needed) { @{ neededBytes = $needed; freeBytes = $free } }
}

# Mode "stage" stops short of the targets, "commit" takes only what is staged, and "apply" does both.
function Receive-Files([string]$Mode, [object[]]$Folders, [object[]]$Files, [object[]]$Chunks, [string[]]$Leftovers, $Upload, [bool]$KeepPrevious, $Downloads) {
    if ($Upload -and -not [IO.File]::Exists((Get-UploadPath "$($Upload.session).run"))) {
        return @{ outcome = 'dismissed'; shortage = Get-RoomShortage @(foreach ($file in $Files) { @{ file = $file; state = 'needed'; written = 0 } }) }
    }
    $mayResume = -not (Set-FolderLayout $Folders)
    $deliveries = @(foreach ($file in $Files) { Get-Delivery $file $mayResume })
    $inUse = New-PathTable
    foreach ($delivery in $deliveries) {
        if ($Mode -eq 'commit' -and $delivery.state -eq 'needed') {
            throw (New-Failure 'NOT_STAGED' "The staged copy of $($delivery.file.path) is missing or altered.")
        }
        if ($delivery.state -ne 'same') { $inUse[$delivery.source] = $true }
    }
    if ($Downloads -and $mayResume) { foreach ($download in $Downloads.downloads) { $inUse[$download.archive] = $true } }
    $companions = @(Get-CompanionOf @(foreach ($file in $Files) { $file.path }))
    foreach ($path in $Leftovers + @(foreach ($found in $companions) { if ($found.role -notin 'old', 'add') { $found.path } })) {
        # One that is still held, such as an exe that was moved aside and still runs, is for a later run.
        if (-not $inUse.ContainsKey($path)) { try { Remove-Entry $path } catch { } }
    }

    $needed = @(foreach ($chunk in $Chunks) {
        foreach ($piece in $chunk.pieces) { if (Test-PieceNeeded $piece $deliveries) { $chunk; break } }
    })
    if ($Upload -and $Upload.listNeeds) { Write-NeededChunk $needed $Upload }
    try {
        $stopped = Receive-Chunk $needed $deliveries $Upload
    } finally {
        foreach ($delivery in $deliveries) { if ($delivery.stream) { $delivery.stream.Dispose() } }
    }
    if ($Downloads -and -not $stopped) { $stopped = Receive-HostDownload $Downloads $deliveries (Get-UploadPath "$($Upload.session).run") }
    if ($stopped) {
        if ($stopped.outcome -eq 'dismissed') { $stopped.shortage = Get-RoomShortage $deliveries }
        return $stopped
    }

    $ready = @(foreach ($delivery in $deliveries) { if ($delivery.state -eq 'ready') { $delivery } })
    if ($KeepPrevious) { foreach ($delivery in $ready) { Save-PreviousFile $delivery.file.path } }
    foreach ($delivery in $ready) {
        $target = if ($Mode -eq 'stage') { "$($delivery.file.path).winnode-new" } else { $delivery.file.path }
        if ($delivery.source -ne $target) { Move-FileIntoPlace $delivery.source $target }
    }
    # An empty folder takes the client one round trip to remove, and a full one seven.
    if ($Upload) { foreach ($ending in 'run', 'needs') { try { [IO.File]::Delete((Get-UploadPath "$($Upload.session).$ending")) } catch { } } }
    @{ outcome = 'done'; written = @(foreach ($delivery in $ready) { $delivery.file.path }) }
}
