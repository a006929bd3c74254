# Plain sockets, since the web cmdlets follow WinINET's proxy settings and the kubelet does not.

function Connect-TcpPeer($Peer, [int]$TimeoutMs) {
    $timedOut = [Net.Sockets.SocketException]::new([int][Net.Sockets.SocketError]::TimedOut)
    $lookup = [Net.Dns]::GetHostAddressesAsync([string]$Peer.host)
    if (-not $lookup.Wait($TimeoutMs)) { throw $timedOut }
    $failure = $timedOut
    foreach ($address in @($lookup.Result | Select-Object -First 3)) {
        # Without a family, .NET Framework makes an IPv4 socket.
        $client = [Net.Sockets.TcpClient]::new($address.AddressFamily)
        try {
            $client.ReceiveTimeout = $TimeoutMs
            $client.SendTimeout = $TimeoutMs
            if ($client.ConnectAsync($address, [int]$Peer.port).Wait($TimeoutMs)) { return $client }
        } catch {
            $failure = $_.Exception.GetBaseException()
        }
        $client.Close()
    }
    throw $failure
}

function Open-TlsStream($Stream, [string]$HostName, [scriptblock]$IsTrusted) {
    $tls = [Net.Security.SslStream]::new($Stream, $false, [Net.Security.RemoteCertificateValidationCallback]$IsTrusted)
    # .NET Framework's own default may stop at TLS 1.0, and Server 2019 has no 1.3.
    $tls.AuthenticateAsClient($HostName, $null, [Security.Authentication.SslProtocols]::Tls12, $false)
    $tls
}

# The status is 0 for an answer that is not HTTP. It reads byte by byte, so that nothing after the head is consumed.
function Send-HttpHead($Stream, [string]$Head) {
    $bytes = [Text.Encoding]::ASCII.GetBytes($Head)
    $Stream.Write($bytes, 0, $bytes.Length)
    $answer = ''
    $timer = [Diagnostics.Stopwatch]::StartNew()
    while ($answer.Length -lt 32KB -and $timer.ElapsedMilliseconds -lt 30000 -and ($byte = $Stream.ReadByte()) -ge 0) {
        $answer += [char]$byte
        if ($byte -eq 10 -and $answer -match '\n\r?\n$') { break }
    }
    $status = if ($answer -match '^HTTP/1\.[01] (\d{3})') { [int]$Matches[1] } else { 0 }
    @{ status = $status; head = $answer }
}
