# Removes what it is told to and nothing else, and never through a link. Needs files.ps1.

function Find-LinkAbove([string]$Path) {
    for ($folder = Get-ParentPath $Path; $folder.Length -gt 3; $folder = Get-ParentPath $folder) {
        if ((Get-PathKind (Resolve-NativePath $folder)) -eq 'link') { return $folder }
    }
}

# Goes on past what it cannot remove, and returns the reasons. Remove-Item -Recurse would follow junctions in 5.1.
function Remove-Tree([string]$Path) {
    try {
        $reasons = @()
        if ((Get-PathKind (Resolve-NativePath $Path)) -eq 'folder') {
            $reasons = @(foreach ($child in @(Get-ChildPath $Path)) { Remove-Tree $child })
        }
        if ($reasons.Count -gt 0) { return $reasons[0] }
        Remove-Entry $Path
    } catch {
        "${Path}: $($_.Exception.GetBaseException().Message)"
    }
}

# Returns why the path is still there, if it is. The time to wait for held files is shared by all paths.
function Remove-PathUntil([string]$Path, [Diagnostics.Stopwatch]$Timer) {
    while ($true) {
        $reason = Remove-Tree $Path
        if ((Get-PathKind (Resolve-NativePath $Path)) -eq 'missing') { return }
        if (-not $reason) { $reason = 'A program still has it open.' }
        if ($Timer.Elapsed.TotalSeconds -ge 8) { return $reason }
        $Timer.Start()
        Start-Sleep -Milliseconds 100
        $Timer.Stop()
    }
}

function Remove-Files([string[]]$Files, [string[]]$Trees, [string[]]$EmptyFolders, [bool]$DryRun) {
    $companions = @(foreach ($companion in @(Get-CompanionOf $Files)) { $companion.path })
    $groups = @{ file = $Files + $companions; tree = $Trees; folder = $EmptyFolders }
    $removed = [Collections.Generic.List[string]]::new()
    $kept = @()
    $failed = @()
    $gone = New-PathTable
    $timer = [Diagnostics.Stopwatch]::new()
    foreach ($wanted in 'file', 'tree', 'folder') {
        foreach ($path in $groups[$wanted]) {
            $kind = Get-PathKind (Resolve-NativePath $path)
            if ($kind -eq 'missing' -or $gone.ContainsKey($path)) { continue }
            $reason = $null
            $link = Find-LinkAbove $path
            if ($link) {
                $reason = "$link is a junction or a link."
            } elseif ($wanted -eq 'file' -and $kind -eq 'folder') {
                $reason = 'It is a folder.'
            } elseif ($wanted -eq 'folder' -and ($kind -ne 'folder' -or @(Get-ChildPath $path | Where-Object { -not $gone.ContainsKey($_) }).Count -gt 0)) {
                $kept += $path
                continue
            } elseif (-not $DryRun) {
                $reason = Remove-PathUntil $path $timer
            }
            if ($reason) { $failed += @{ path = $path; reason = $reason } } else { $removed.Add($path); $gone[$path] = $true }
        }
    }
    @{ removed = $removed.ToArray(); kept = $kept; failed = $failed }
}
