# Lists and hashes what a download takes, and changes nothing. Needs files.ps1.

# A log may grow meanwhile, so the hash is of just the bytes that were counted.
function Get-FileToDownload([string]$Path, [string[]]$Names) {
    try { $stream = Open-FileToRead $Path } catch { if ((Get-Win32Error $_) -in 2, 3) { return } else { throw } }
    try {
        $hash = New-Sha256
        $length = $stream.Length
        $size = [long]0
        while ($size -lt $length) {
            $count = $stream.Read($FileBuffer, 0, [int][Math]::Min([long]$FileBuffer.Length, $length - $size))
            if ($count -eq 0) { break }
            [void]$hash.TransformBlock($FileBuffer, 0, $count, $null, 0)
            $size += $count
        }
        @{ kind = 'file'; path = $Path; names = $Names; size = $size; sha256 = Complete-Hash $hash }
    } finally {
        $stream.Dispose()
    }
}

# Links are named but not followed, as one could lead back up, or to a key.
function Get-FolderToDownload([string]$Path, [string[]]$Names, [hashtable]$Room) {
    foreach ($child in @(Get-ChildPath $Path)) {
        if (--$Room.entries -lt 0) { return }
        $childNames = @($Names) + $child.Substring($child.LastIndexOf([char]'\') + 1)
        $kind = Get-PathKind (Resolve-NativePath $child)
        if ($kind -eq 'file') { Get-FileToDownload $child $childNames }
        else { @{ kind = $kind; path = $child; names = $childNames } }
        if ($kind -eq 'folder') { Get-FolderToDownload $child $childNames $Room }
    }
}

function Get-DownloadList([string[]]$Paths, [int]$MaxEntries) {
    $room = @{ entries = $MaxEntries }
    $missing = @()
    $entries = @(foreach ($path in $Paths) {
            $native = Resolve-NativePath $path
            if ([IO.Directory]::Exists($native)) { Get-FolderToDownload $path @() $room }
            elseif ([IO.File]::Exists($native)) { Get-FileToDownload $path @($path.Substring($path.LastIndexOf([char]'\') + 1)) }
            else { $missing += $path }
        })
    @{ entries = $entries; missing = $missing; tooMany = $room.entries -lt 0 }
}
