function Resolve-LabSecuredPath([string]$Path, [bool]$IsLiteral) {
    $provider = $drive = $null
    $inner = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Path, [ref]$provider, [ref]$drive)
    # -Path takes brackets for a wildcard, and -LiteralPath finds no registry key.
    if (($IsLiteral -and $provider.Name -eq 'Registry') -or (-not $IsLiteral -and $Path -match '\[.+\]')) {
        throw [Management.Automation.ItemNotFoundException]"Cannot find path '$inner' because it does not exist."
    }
    if ($provider.Name -ne 'Registry') { return [Lab.Paths]::Windows($inner) }
    $inner.Replace('/', '\') -replace '^HKEY_LOCAL_MACHINE', 'HKLM:'
}

function Get-Acl {
    [CmdletBinding()]
    param([Parameter(Position = 0)][string[]]$Path, [string[]]$LiteralPath)
    foreach ($item in $Path + $LiteralPath) {
        if (-not $item) { continue }
        try { [Lab.SecurityDescriptor]::Read((Resolve-LabSecuredPath $item ([bool]$LiteralPath))) }
        catch { $PSCmdlet.WriteError([Management.Automation.ErrorRecord]::new($_.Exception.GetBaseException(), 'GetAcl', 'NotSpecified', $item)) }
    }
}

function Set-Acl {
    [CmdletBinding(SupportsShouldProcess)]
    param([Parameter(Position = 0)][string[]]$Path, [string[]]$LiteralPath, [Parameter(Mandatory, Position = 1, ValueFromPipeline)]$AclObject)
    foreach ($item in $Path + $LiteralPath) {
        if (-not $item) { continue }
        try { $AclObject.Write((Resolve-LabSecuredPath $item ([bool]$LiteralPath)), $true) }
        catch { $PSCmdlet.WriteError([Management.Automation.ErrorRecord]::new($_.Exception.GetBaseException(), 'SetAcl', 'PermissionDenied', $item)) }
    }
}
