# Puts verified files in place, and takes that back. Needs files.ps1.

function New-TemporaryPath([string]$Path) {
    "$Path.winnode-" + [guid]::NewGuid().ToString('N').Substring(0, 8)
}

# This is .NET Framework's only way to MoveFileEx with replacement, which is one step on NTFS and leaves the new
# file its own ACL. File.Replace takes several steps and copies the old file's ACL, and Move-Item deletes first.
function Move-FileOver([string]$NativeSource, [string]$NativeTarget) {
    if (-not ('Microsoft.VisualBasic.FileIO.FileSystem' -as [type])) { Add-Type -AssemblyName Microsoft.VisualBasic }
    [Microsoft.VisualBasic.FileIO.FileSystem]::MoveFile($NativeSource, $NativeTarget, $true)
}

# A running exe cannot be replaced or deleted, but it can be renamed. A later run removes it.
function Move-FileAside([string]$Path) {
    $aside = Resolve-NativePath (New-TemporaryPath $Path)
    [IO.File]::Move((Resolve-NativePath $Path), $aside)
    $aside
}

function Move-FileIntoPlace([string]$Source, [string]$Path) {
    $from = Resolve-NativePath $Source
    $to = Resolve-NativePath $Path
    $trying = [Diagnostics.Stopwatch]::StartNew()
    Invoke-WhenFree $Path {
        if (-not [IO.File]::Exists($to)) { [IO.File]::Move($from, $to); return }
        Clear-ReadOnly $to
        try {
            Move-FileOver $from $to
        } catch {
            # Its error numbers are not reliable, so any failure counts as a hold at first.
            if ($trying.ElapsedMilliseconds -lt 500) { throw [ComponentModel.Win32Exception]::new(32) }
            # Fails while it is the new file that is held, and then the old one must stay where it is.
            [IO.File]::Open($from, 'Open', 'Read', 'None').Dispose()
            $aside = Move-FileAside $Path
            try { [IO.File]::Move($from, $to) } catch { [IO.File]::Move($aside, $to); throw }
            try { [IO.File]::Delete($aside) } catch { }
        }
    }
}

# A record that is there already is from an interrupted attempt, when the target was still the true previous file.
function Save-PreviousFile([string]$Path) {
    foreach ($role in 'old', 'add') {
        if ([IO.File]::Exists((Resolve-NativePath "$Path.winnode-$role"))) { return }
    }
    if (-not [IO.File]::Exists((Resolve-NativePath $Path))) {
        [IO.File]::Open((Resolve-NativePath "$Path.winnode-add"), 'Create', 'Write', 'None').Dispose()
        return
    }
    $temporary = New-TemporaryPath $Path
    $original = Open-FileToRead $Path
    try {
        $copy = [IO.File]::Open((Resolve-NativePath $temporary), 'CreateNew', 'Write', 'None')
        try { $original.CopyTo($copy, 1MB); $copy.Flush($true) } finally { $copy.Dispose() }
        Move-FileIntoPlace $temporary "$Path.winnode-old"
    } finally {
        $original.Dispose()
        try { Remove-Entry $temporary } catch { }
    }
}

function Restore-PreviousFile([string[]]$Paths) {
    $restored = foreach ($companion in @(Get-CompanionOf $Paths)) {
        if ($companion.role -eq 'old') {
            Move-FileIntoPlace $companion.path $companion.target
            $companion.target
        } elseif ($companion.role -eq 'add') {
            Invoke-WhenFree $companion.target {
                try { Remove-Entry $companion.target } catch { [void](Move-FileAside $companion.target) }
                Remove-Entry $companion.path
            }
            $companion.target
        } else {
            try { Remove-Entry $companion.path } catch { }
        }
    }
    @{ restored = @($restored | Where-Object { $_ }) }
}

function Remove-PreviousFile([string[]]$Paths) {
    foreach ($companion in @(Get-CompanionOf $Paths)) {
        if ($companion.role -in 'old', 'add') { Invoke-WhenFree $companion.path { Remove-Entry $companion.path } }
        else { try { Remove-Entry $companion.path } catch { } }
    }
    @{}
}
