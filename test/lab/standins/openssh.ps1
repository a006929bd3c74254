function Add-WindowsCapability {
    [CmdletBinding()]
    param([Parameter(Mandatory)][switch]$Online, [Parameter(Mandatory)][string]$Name)
    [Lab.Machine]::Forward($PSCmdlet)
}
