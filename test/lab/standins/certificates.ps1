function Import-Certificate {
    [CmdletBinding(SupportsShouldProcess)]
    param([Parameter(Mandatory, Position = 0)][string]$FilePath, [Parameter(Mandatory)][string]$CertStoreLocation)
    if ($CertStoreLocation -notmatch '^Cert:\\?LocalMachine\\Root\\?$') { throw "Cannot find path '$CertStoreLocation' because it does not exist." }
    $file = [IO.File]::ReadAllBytes($PSCmdlet.GetUnresolvedProviderPathFromPSPath($FilePath))
    [Security.Cryptography.X509Certificates.X509Certificate2]::new([byte[]][Lab.Machine]::Call('certificates.add', @{ file = $file }))
}
