# The machine's trusted root certificates.

function Get-TrustState([string[]]$Thumbprints, [string]$RecordPath) {
    @{
        present = @($Thumbprints | Where-Object { Test-Path -LiteralPath "Cert:\LocalMachine\Root\$_" })
        record = Read-FileTail $RecordPath 1MB
    }
}

function Write-TrustRecord([string]$Path, [string[]]$Thumbprints) {
    $file = Resolve-NativePath $Path
    if ($Thumbprints.Count -eq 0) { return [IO.File]::Delete($file) }
    [IO.File]::WriteAllText($file, (ConvertTo-Json -InputObject ([ordered]@{ version = 1; thumbprints = $Thumbprints }) -Compress))
}

# The record names a certificate from before its import until after its removal, so an interruption orphans none.
function Update-Trust([object[]]$Import, [string[]]$Remove, [string[]]$Keep, [string]$RecordPath) {
    Write-TrustRecord $RecordPath @($Keep + $Remove)
    foreach ($certificate in $Import) {
        $file = [IO.Path]::Combine($WorkFolder, "$($certificate.thumbprint).cer")
        [IO.File]::WriteAllBytes($file, [Convert]::FromBase64String($certificate.der))
        try {
            $null = Import-Certificate -FilePath $file -CertStoreLocation 'Cert:\LocalMachine\Root'
        } finally {
            [IO.File]::Delete($file)
        }
    }
    foreach ($thumbprint in $Remove) {
        $path = "Cert:\LocalMachine\Root\$thumbprint"
        if (Test-Path -LiteralPath $path) { Remove-Item -LiteralPath $path -Force }
    }
    Write-TrustRecord $RecordPath $Keep
    @{}
}
