# What all the file scripts share. A parameter named Path is a Windows path, and one named Native is resolved.

$FileBuffer = [byte[]]::new(256KB)
$CompanionPattern = '^(.*)\.winnode-([0-9a-f]{8}|new|old|add)$'

function Get-PathKind([string]$Native) {
    if ([IO.File]::Exists($Native)) { $kind = 'file' }
    elseif ([IO.Directory]::Exists($Native)) { $kind = 'folder' }
    else { return 'missing' }
    if ([IO.File]::GetAttributes($Native) -band [IO.FileAttributes]::ReparsePoint) { return 'link' }
    $kind
}

function Get-ChildPath([string]$Path, [string]$Pattern = '*') {
    foreach ($child in [IO.Directory]::GetFileSystemEntries((Resolve-NativePath $Path), $Pattern)) {
        $Path.TrimEnd('\') + '\' + [IO.Path]::GetFileName($child)
    }
}

# The usual hashtable compares by culture, which takes some different names for one.
function New-PathTable {
    [hashtable]::new([StringComparer]::OrdinalIgnoreCase)
}

# Antivirus holds a new file for a moment, and a stopped service's process may hold its exe.
# Windows reports those as denied access (5), a sharing or lock violation (32, 33) or a mapped file (1224).
function Invoke-WhenFree([string]$HeldPath, [scriptblock]$WhenFree, [int[]]$HeldCodes = (5, 32, 33, 1224)) {
    $heldFor = [Diagnostics.Stopwatch]::StartNew()
    while ($true) {
        try {
            return & $WhenFree
        } catch {
            if ((Get-Win32Error $_) -notin $HeldCodes) { throw }
            if ($heldFor.Elapsed.TotalSeconds -ge 10) {
                $reason = $_.Exception.GetBaseException().Message
                throw (New-Failure 'FILE_IN_USE' "$HeldPath is held by a program, or access to it is denied. Windows says: $reason")
            }
        }
        Start-Sleep -Milliseconds 50
    }
}

function Open-FileToRead([string]$Path) {
    Invoke-WhenFree $Path { [IO.File]::Open((Resolve-NativePath $Path), 'Open', 'Read', 'ReadWrite, Delete') } (32, 33)
}

# From the stream's position to its end.
function Add-StreamToHash($Stream, $Hash) {
    while (($count = $Stream.Read($FileBuffer, 0, $FileBuffer.Length)) -gt 0) {
        [void]$Hash.TransformBlock($FileBuffer, 0, $count, $null, 0)
    }
}

function Complete-Hash($Hash) {
    [void]$Hash.TransformFinalBlock($FileBuffer, 0, 0)
    ConvertTo-Hex $Hash.Hash
    $Hash.Dispose()
}

function Get-StreamHash($Stream) {
    $hash = New-Sha256
    Add-StreamToHash $Stream $hash
    Complete-Hash $hash
}

function Clear-ReadOnly([string]$Native) {
    $attributes = [IO.File]::GetAttributes($Native)
    if ($attributes -band [IO.FileAttributes]::ReadOnly) {
        [IO.File]::SetAttributes($Native, $attributes -bxor [IO.FileAttributes]::ReadOnly)
    }
}

# Removes a file, an empty folder, or a link without what it points to.
function Remove-Entry([string]$Path) {
    $native = Resolve-NativePath $Path
    $kind = Get-PathKind $native
    if ($kind -eq 'missing') { return }
    if ($kind -ne 'link') { Clear-ReadOnly $native }
    if ([IO.Directory]::Exists($native)) { [IO.Directory]::Delete($native) } else { [IO.File]::Delete($native) }
}

# What an earlier run left beside the files of a folder, each as its path, its target and its role:
#   8 hex digits  a temporary file; one being received has the start of its SHA256 here
#   new           a verified copy that waits for a commit
#   old, add      the copy from before a commit, or a sign that there was none
function Get-Companion([string]$Folder) {
    if (-not [IO.Directory]::Exists((Resolve-NativePath $Folder))) { return }
    try { $paths = @(Get-ChildPath $Folder '*.winnode-*') } catch { if ((Get-Win32Error $_) -eq 5) { return } else { throw } }
    foreach ($path in $paths) {
        if ($path -match $CompanionPattern) {
            @{ path = $path; target = $Matches[1]; role = $Matches[2].ToLowerInvariant() }
        }
    }
}

function Get-ParentPath([string]$Path) {
    $Path.Substring(0, [Math]::Max(3, $Path.LastIndexOf([char]'\')))
}

# Lists each folder once, however many of the files it holds.
function Get-CompanionNear([string[]]$Paths) {
    $folders = New-PathTable
    foreach ($path in $Paths) { $folders[(Get-ParentPath $path)] = $true }
    foreach ($folder in $folders.Keys) { Get-Companion $folder }
}

function Get-CompanionOf([string[]]$Paths) {
    $targets = New-PathTable
    foreach ($path in $Paths) { $targets[$path] = $true }
    foreach ($companion in @(Get-CompanionNear $Paths)) {
        if ($targets.ContainsKey($companion.target)) { $companion }
    }
}
