# A GET with the node's proxy and CAs. Needs sockets.ps1.
#
# WebRequest would not do: .NET Framework's cannot reach an https:// proxy, and its no-proxy rules are not the kubelet's.
# A login is given to no cmdlet, so that the Module Logging policy cannot record it.

# For what another try would not mend.
function New-Refusal([string]$Reason) {
    $exception = [Exception]::new($Reason)
    $exception.Data['Refusal'] = $true
    $exception
}

function Test-Refusal($Record) {
    $Record.Exception.GetBaseException().Data.Contains('Refusal')
}

function ConvertTo-HttpAddress([string]$Url) {
    if ($Url -cnotmatch '^[Hh][Tt][Tt][Pp][Ss]?://[!-~]+\z') { throw (New-Refusal 'it redirects to no web address') }
    $uri = [Uri]::new($Url)
    @{
        url = $Url; host = $uri.DnsSafeHost; port = $uri.Port; tls = $uri.Scheme -eq 'https'
        authority = $uri.Authority; endpoint = "$($uri.Host):$($uri.Port)"; origin = "$($uri.Scheme)://$($uri.Authority)"
        # Not PathAndQuery, which may undo escapes that a signed address depends on.
        target = $Url -replace '#.*' -replace '^[^/]+//[^/?]*/?', '/'
    }
}

function Test-InNetwork([Net.IPAddress]$Address, [string]$Network) {
    $start = $null
    if ($Network -notmatch '^\[?([\d.]+\.\d+|[\da-f.:]*:[\da-f.:]*)\]?(?:/(\d{1,3}))?$') { return $false }
    if (-not [Net.IPAddress]::TryParse($Matches[1], [ref]$start) -or $start.AddressFamily -ne $Address.AddressFamily) { return $false }
    $own = $Address.GetAddressBytes()
    $other = $start.GetAddressBytes()
    $bits = if ($Matches[2]) { [int]$Matches[2] } else { 8 * $own.Length }
    if ($bits -gt 8 * $own.Length) { return $false }
    for ($index = 0; 8 * $index -lt $bits; $index++) {
        if (($own[$index] -bxor $other[$index]) -shr [Math]::Max(0, 8 * ($index + 1) - $bits)) { return $false }
    }
    $true
}

# The same rules as selectProxy in core.
function Test-NoProxy($Address, [string]$Entry) {
    if ($Entry -match '^(\[.+\]|[^:]+):(\d{1,5})$') {
        if ([int]$Matches[2] -ne $Address.port) { return $false }
        $Entry = $Matches[1]
    }
    if ($Entry -eq '*') { return $true }
    $ip = $null
    if ([Net.IPAddress]::TryParse($Address.host, [ref]$ip)) { return Test-InNetwork $ip $Entry }
    $suffix = $Entry -replace '^\*?\.' -replace '\.$'
    $suffix -ne '' -and ".$($Address.host.TrimEnd('.'))".EndsWith(".$suffix")
}

function Select-Proxy($Address, $Terms) {
    foreach ($entry in $Terms.noProxy) { if (Test-NoProxy $Address $entry) { return $null } }
    if ($Address.tls) { $Terms.httpsProxy } else { $Terms.httpProxy }
}

# On a fresh host the node's CAs are not in the store yet.
function Test-SignedByOneOf($Certificate, $Shown, [string[]]$Cas) {
    $chain = [Security.Cryptography.X509Certificates.X509Chain]::new()
    $chain.ChainPolicy.RevocationMode = 'NoCheck'
    $chain.ChainPolicy.VerificationFlags = 'AllowUnknownCertificateAuthority'
    [void]$chain.ChainPolicy.ApplicationPolicy.Add([Security.Cryptography.Oid]::new('1.3.6.1.5.5.7.3.1'))
    $known = $chain.ChainPolicy.ExtraStore
    foreach ($ca in $Cas) { [void]$known.Add([Security.Cryptography.X509Certificates.X509Certificate2]::new([Convert]::FromBase64String($ca))) }
    foreach ($element in $Shown.ChainElements) { [void]$known.Add($element.Certificate) }
    if (-not $chain.Build($Certificate)) { return $false }
    # With that flag, Build also accepts a chain that ends at any other CA, or at none.
    foreach ($element in $chain.ChainElements) {
        if ($Cas -ccontains [Convert]::ToBase64String($element.Certificate.GetRawCertData())) { return $true }
    }
    $false
}

function Open-TrustedStream($Stream, $Peer, [string[]]$TrustedCas) {
    $verdict = @{ trusted = $true }
    try {
        Open-TlsStream $Stream $Peer.host {
            param($From, $Certificate, $Chain, $Problems)
            $verdict.trusted = "$Problems" -eq 'None' -or
                ("$Problems" -eq 'RemoteCertificateChainErrors' -and (Test-SignedByOneOf $Certificate $Chain $TrustedCas))
            $verdict.trusted
        }
    } catch {
        if ($verdict.trusted) { throw }
        throw (New-Refusal "the certificate of $($Peer.authority) is for another name, has expired, or is from a CA that is not in trustedCas")
    }
}

function Get-HttpHeader($Reply, [string]$Name) {
    [regex]::Match($Reply.head, "(?im)^${Name}:[ \t]*(.*?)[ \t\r]*$").Groups[1].Value
}

# The caller closes the reply's client.
function Send-HttpGet($Address, [string]$Headers, $Terms) {
    $proxy = Select-Proxy $Address $Terms
    $peer = if ($proxy) { ConvertTo-HttpAddress $proxy.url } else { $Address }
    $client = Connect-TcpPeer $peer $Terms.stallTimeoutMs
    try {
        $stream = $client.GetStream()
        if ($peer.tls) { $stream = Open-TrustedStream $stream $peer $Terms.trustedCas }
        $target = $Address.target
        $proxyLogin = if ($proxy -and $proxy.login) { "Proxy-Authorization: $($proxy.login)`r`n" } else { '' }
        if ($proxy -and $Address.tls) {
            $tunnel = Send-HttpHead $stream "CONNECT $($Address.endpoint) HTTP/1.1`r`nHost: $($Address.endpoint)`r`n$proxyLogin`r`n"
            if ($tunnel.status -notin 200..299) { throw "the proxy $($peer.authority) answered with HTTP $($tunnel.status)" }
            $stream = Open-TrustedStream $stream $Address $Terms.trustedCas
        } elseif ($proxy) {
            $target = $Address.origin + $target
            $Headers += $proxyLogin
        }
        $Headers += "User-Agent: winnode`r`nAccept-Encoding: identity`r`nConnection: close`r`n"
        $reply = Send-HttpHead $stream "GET $target HTTP/1.1`r`nHost: $($Address.authority)`r`n$Headers`r`n"
        if ($reply.status -eq 0) { throw "$($peer.authority) gave no HTTP answer" }
        $reply + @{ client = $client; stream = $stream }
    } catch {
        $client.Close()
        throw
    }
}

# Follows redirects. From the first one that leaves the origin, the login stays behind.
function Open-HttpReply([string]$Url, [string]$Login, [long]$Offset, $Terms) {
    $address = ConvertTo-HttpAddress $Url
    $range = if ($Offset -gt 0) { "Range: bytes=$Offset-`r`n" } else { '' }
    foreach ($followed in 0..10) {
        $authorization = if ($Login) { "Authorization: $Login`r`n" } else { '' }
        $reply = Send-HttpGet $address "$range$authorization" $Terms
        $location = Get-HttpHeader $reply 'Location'
        if ($reply.status -notin 301, 302, 303, 307, 308 -or -not $location) { return $reply }
        $reply.client.Close()
        if ($location -notmatch '^\w+:') { $location = [Uri]::new([Uri]::new($address.url), $location).AbsoluteUri }
        $next = ConvertTo-HttpAddress $location
        if ($address.tls -and -not $next.tls) { throw (New-Refusal "it redirects to $($next.origin), which has no TLS") }
        if ($next.origin -ne $address.origin) { $Login = '' }
        $address = $next
    }
    throw (New-Refusal 'it redirects more than 10 times')
}

function Read-ChunkLength($Stream) {
    $line = ''
    while ($line.Length -lt 256 -and ($byte = $Stream.ReadByte()) -ge 0) {
        $line += [char]$byte
        if ($byte -eq 10 -and $line -match '^\s*([\da-f]{1,12})\b') { return [Convert]::ToInt64($Matches[1], 16) }
    }
    throw 'the answer was cut off'
}
