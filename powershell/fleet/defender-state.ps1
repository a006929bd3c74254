# The record is there while Microsoft Defender has an exclusion that winnode added.

function Get-DefenderState([string]$Program, [string]$RecordPath, [bool]$Wanted) {
    $recorded = [IO.File]::Exists((Resolve-NativePath $RecordPath))
    # Its cmdlets are slow to load, and fail while it does not run.
    $runs = ($Wanted -or $recorded) -and
        @(Get-CimInstance -ClassName Win32_Service -Filter "Name='WinDefend'" | Where-Object { $_.State -eq 'Running' }).Count -gt 0
    @{ recorded = $recorded; runs = $runs; excluded = $runs -and $Program -in @((Get-MpPreference).ExclusionProcess) }
}
