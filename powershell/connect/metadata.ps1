# Asks the cloud's metadata service what this instance is called. It changes nothing.

# Not Invoke-RestMethod, which in 5.1 cannot be told to pass a proxy by. A proxy would answer for its own instance.
function Request-MetadataOnce([string]$Method, [string]$Path, [hashtable]$Headers) {
    $request = [Net.WebRequest]::Create("http://169.254.169.254/$Path")
    $request.Proxy = $null
    $request.AllowAutoRedirect = $false
    $request.Timeout = 3000
    $request.ReadWriteTimeout = 3000
    $request.Method = $Method
    if ($Method -eq 'PUT') { $request.ContentLength = 0 }
    foreach ($name in $Headers.Keys) { $request.Headers.Add([string]$name, [string]$Headers[$name]) }
    $response = $request.GetResponse()
    try {
        [Text.Encoding]::UTF8.GetString([IO.BinaryReader]::new($response.GetResponseStream()).ReadBytes(4096))
    } finally {
        $response.Close()
    }
}

# Each of these services throttles, and is briefly away while its host is serviced.
function Request-Metadata([string]$Method, [string]$Path, [hashtable]$Headers) {
    try { return Request-MetadataOnce $Method $Path $Headers } catch { Start-Sleep -Seconds 1 }
    Request-MetadataOnce $Method $Path $Headers
}

function Get-InstanceMetadata([string]$Cloud, [string[]]$Paths) {
    try {
        $headers = @{ Metadata = 'true' }
        if ($Cloud -eq 'gcp') { $headers = @{ 'Metadata-Flavor' = 'Google' } }
        if ($Cloud -eq 'aws') {
            $token = Request-Metadata 'PUT' 'latest/api/token' @{ 'X-aws-ec2-metadata-token-ttl-seconds' = '60' }
            $headers = @{ 'X-aws-ec2-metadata-token' = $token }
        }
        @{ values = @(foreach ($path in $Paths) { Request-Metadata 'GET' $path $headers }) }
    } catch {
        @{ failure = [string]$_.Exception.GetBaseException().Message }
    }
}
