# Needs feature-state.ps1 and reboot.ps1. Each step reads the host first, as an earlier attempt may have done it.

function Install-MissingFeature([string[]]$Names) {
    $outcome = @{ failure = $null; restartNeeded = $false }
    $missing = @(Get-FeatureInstallState $Names | Where-Object { $_.state -in 'Available', 'Removed' } | ForEach-Object { $_.name })
    if ($missing.Count -eq 0) { return $outcome }
    try {
        $result = Install-WindowsFeature -Name $missing -WarningAction SilentlyContinue
        $outcome.restartNeeded = [string]$result.RestartNeeded -eq 'Yes'
        if (-not $result.Success) { $outcome.failure = "Install-WindowsFeature ended with $($result.ExitCode)." }
    } catch {
        if (Test-DiskFull $_) { throw }
        $outcome.failure = [string]$_.Exception.Message
    }
    $outcome
}

function Set-PendingHostName([string]$HostName) {
    $current = Get-HostNameState
    if ($HostName -eq $current.active -or $HostName -eq $current.pending) { return }
    try {
        # Without -Force it asks before it shortens the NetBIOS form of a long name.
        [void](Rename-Computer -NewName $HostName -Force -WarningAction SilentlyContinue)
    } catch {
        throw (New-Failure 'RENAME_FAILED' "Windows refused the name ${HostName}: $($_.Exception.Message)")
    }
}

# Does all that comes before a reboot.
function Install-FeatureSet([string[]]$Names, [string]$HostName) {
    Initialize-Reboot
    $outcome = Install-MissingFeature $Names
    if ($HostName -and -not $outcome.failure) { Set-PendingHostName $HostName }
    $outcome.state = Get-FeatureState $Names
    $outcome
}
