# Needs defender-state.ps1. Security products raise an alarm at this text, so only a host that needs it gets it.

# The record is there from before the exclusion until after it, so an interruption orphans none.
function Set-DefenderExclusion([string]$Program, [string]$RecordPath, [bool]$Wanted) {
    $record = Resolve-NativePath $RecordPath
    if ($Wanted) {
        [IO.File]::WriteAllText($record, (ConvertTo-Json -InputObject ([ordered]@{ version = 1; program = $Program }) -Compress))
        Add-MpPreference -ExclusionProcess $Program
    } elseif ([IO.File]::Exists($record)) {
        Remove-MpPreference -ExclusionProcess $Program
        [IO.File]::Delete($record)
    }
    Get-DefenderState $Program $RecordPath $Wanted
}
