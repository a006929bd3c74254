# What a node's own files say about it. Private keys and tokens never leave the host.

function Read-NodeFile([string]$Path) {
    try { Read-FileTail $Path 1MB } catch {
        # The kubelet's current certificate is a link, whose target may be gone.
        if ($_.Exception.GetBaseException() -is [IO.FileNotFoundException]) { return $null }
        throw
    }
}

function Select-FirstMatch($Text, [string]$Pattern) {
    if ($null -eq $Text) { return $null }
    [regex]::Match($Text, $Pattern).Groups[1].Value
}

function Get-NodeState($Paths) {
    $certificate = '(-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----)'
    $kubeconfig = Read-NodeFile $Paths.kubeconfig
    @{
        record = Read-NodeFile $Paths.record
        previousRecord = Read-NodeFile "$($Paths.record).winnode-old"
        clientCertificate = Select-FirstMatch (Read-NodeFile $Paths.clientCertificate) $certificate
        servingCertificate = Select-FirstMatch (Read-NodeFile $Paths.servingCertificate) $certificate
        server = Select-FirstMatch $kubeconfig 'server"?:\s*"?(https://[^\s"]+)'
        caData = Select-FirstMatch $kubeconfig 'certificate-authority-data"?:\s*"?([A-Za-z0-9+/=]+)'
        hasBootstrapKubeconfig = [IO.File]::Exists((Resolve-NativePath $Paths.bootstrapKubeconfig))
    }
}

function Get-KubeletConfigText([string]$Path) {
    @{ current = Read-FileTail $Path 1MB; previous = Read-FileTail "$Path.winnode-old" 1MB }
}
