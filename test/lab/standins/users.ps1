function Get-LocalUser {
    [CmdletBinding()]
    param()
    [Lab.Machine]::Forward($PSCmdlet)
}

function Set-LocalUser {
    [CmdletBinding(SupportsShouldProcess)]
    param([Parameter(Mandatory, Position = 0)][string]$Name, [Parameter(Mandatory)][securestring]$Password)
    $null = $PSBoundParameters.Remove('Password')
    $PSBoundParameters['Text'] = [Net.NetworkCredential]::new('', $Password).Password
    [Lab.Machine]::Forward($PSCmdlet)
}

function Enable-LocalUser {
    [CmdletBinding(SupportsShouldProcess)]
    param([Parameter(Mandatory, Position = 0)][string]$Name)
    [Lab.Machine]::Forward($PSCmdlet)
}
