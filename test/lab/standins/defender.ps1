function Get-MpPreference {
    [CmdletBinding()]
    param()
    [Lab.Machine]::Forward($PSCmdlet)
}

function Add-MpPreference {
    [CmdletBinding()]
    param([string[]]$ExclusionProcess)
    [Lab.Machine]::Forward($PSCmdlet)
}

function Remove-MpPreference {
    [CmdletBinding()]
    param([string[]]$ExclusionProcess)
    [Lab.Machine]::Forward($PSCmdlet)
}
