# A GET through the download's proxy, which trusts the machine's root store.
#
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

function New-WebProxy($Proxy) {
    if ($Proxy.url -notlike 'http://*') { throw (New-Refusal "Windows PowerShell cannot use the proxy $($Proxy.url), only an http:// one") }
    $webProxy = [Net.WebProxy]::new([Uri]$Proxy.url)
    if ($Proxy.user -or $Proxy.password) { $webProxy.Credentials = [Net.NetworkCredential]::new([string]$Proxy.user, [string]$Proxy.password) }
    $webProxy
}

# Close alone would read on in a body that is not wanted.
function Close-HttpReply($Reply) {
    $Reply.request.Abort()
    $Reply.response.Close()
}

# .NET's own redirects would drop the login within its origin too, and would go from https to http.
function Open-HttpReply($Download, [long]$Offset, [int]$TimeoutMs) {
    # .NET Framework's own default may stop at TLS 1.0.
    [Net.ServicePointManager]::SecurityProtocol = [Net.ServicePointManager]::SecurityProtocol -bor [Net.SecurityProtocolType]::Tls12
    $address = [Uri]$Download.url
    $login = $Download.login
    foreach ($followed in 0..10) {
        $request = [Net.HttpWebRequest]::CreateHttp($address)
        $request.Proxy = if ($Download.proxy) { New-WebProxy $Download.proxy } else { $null }
        $request.AllowAutoRedirect = $false
        $request.UserAgent = 'winnode'
        $request.Timeout = $TimeoutMs
        $request.ReadWriteTimeout = $TimeoutMs
        if ($Offset -gt 0) { $request.AddRange($Offset) }
        if ($login) { $request.Headers.Add('Authorization', $login) }
        try {
            $response = $request.GetResponse()
        } catch [Net.WebException] {
            $response = $_.Exception.Response
            if (-not $response) { throw }
        }
        $reply = @{ request = $request; response = $response; status = [int]$response.StatusCode }
        $location = $response.Headers['Location']
        if ($reply.status -notin 301, 302, 303, 307, 308 -or -not $location) { return $reply }
        Close-HttpReply $reply
        $next = $null
        if (-not [Uri]::TryCreate($address, [string]$location, [ref]$next) -or $next.Scheme -notin 'http', 'https') {
            throw (New-Refusal 'it redirects to no web address')
        }
        if ($address.Scheme -eq 'https' -and $next.Scheme -eq 'http') { throw (New-Refusal "it redirects to http://$($next.Authority), which has no TLS") }
        if ($next.Scheme -ne $address.Scheme -or $next.Authority -ne $address.Authority) { $login = '' }
        $address = $next
    }
    throw (New-Refusal 'it redirects more than 10 times')
}
