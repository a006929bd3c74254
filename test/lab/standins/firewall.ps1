function Get-NetFirewallRule {
    [CmdletBinding()]
    param([Parameter(Position = 0)][string[]]$Name, [string[]]$DisplayName, [string[]]$Group)
    [Lab.Machine]::Forward($PSCmdlet)
}

function New-NetFirewallRule {
    [CmdletBinding(SupportsShouldProcess)]
    param(
        [string]$Name, [Parameter(Mandatory)][string]$DisplayName, [string]$Description, [string]$Group,
        [string]$Protocol, [string[]]$LocalPort, [ValidateSet('Any', 'Domain', 'Private', 'Public')][string[]]$Profile,
        [ValidateSet('Inbound', 'Outbound')][string]$Direction,
        [ValidateSet('Allow', 'Block')][string]$Action,
        [ValidateSet('True', 'False')][string]$Enabled
    )
    [Lab.Machine]::Forward($PSCmdlet)
}

function Set-NetFirewallRule {
    [CmdletBinding(SupportsShouldProcess)]
    param(
        [Parameter(Position = 0, ValueFromPipelineByPropertyName)][string[]]$Name, [string[]]$DisplayName, [string]$Description,
        [string]$Protocol, [string[]]$LocalPort, [ValidateSet('Any', 'Domain', 'Private', 'Public')][string[]]$Profile,
        [ValidateSet('Inbound', 'Outbound')][string]$Direction,
        [ValidateSet('Allow', 'Block')][string]$Action,
        [ValidateSet('True', 'False')][string]$Enabled
    )
    process { [Lab.Machine]::Forward($PSCmdlet) }
}

function Remove-NetFirewallRule {
    [CmdletBinding(SupportsShouldProcess)]
    param([Parameter(Position = 0, ValueFromPipelineByPropertyName)][string[]]$Name, [string[]]$DisplayName, [string[]]$Group)
    process { [Lab.Machine]::Forward($PSCmdlet) }
}

function Get-NetFirewallPortFilter {
    [CmdletBinding()]
    param([Parameter(ValueFromPipeline)]$AssociatedNetFirewallRule)
    process { [Lab.Machine]::Forward($PSCmdlet) }
}
