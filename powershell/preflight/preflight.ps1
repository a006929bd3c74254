# Reads who listens on a node's ports, which of its services exist, what about the machine may harm a node,
# and whether the API server is in reach. It changes nothing.

function Get-PortListener([int[]]$Ports) {
    # Asking for one port is an error when it is free.
    $connections = @(Get-NetTCPConnection -State Listen | Where-Object { [int]$_.LocalPort -in $Ports })
    foreach ($connection in $connections) {
        $listener = @{ port = [int]$connection.LocalPort; processId = [int]$connection.OwningProcess; name = ''; path = '' }
        $process = Get-Process -Id $listener.processId -ErrorAction SilentlyContinue
        if ($process) {
            $listener.name = [string]$process.ProcessName
            $listener.path = [string]$process.Path
        }
        $listener
    }
}

function Get-ExistingService([string[]]$Names) {
    foreach ($name in $Names) {
        $service = Get-CimInstance -ClassName Win32_Service -Filter "Name='$name'"
        if (-not $service) { continue }
        @{
            name = $name
            running = $service.State -ne 'Stopped'
            commandLine = [string]$service.PathName
            managed = [bool](Get-RegistryValue "HKLM:\SYSTEM\CurrentControlSet\Services\$name" 'WinnodeFiles')
        }
    }
}

function Get-MachineTraits {
    $defender = Get-CimInstance -ClassName Win32_Service -Filter "Name='WinDefend'"
    # An address on one of HNS's own adapters has lived through the change already.
    $static = @(Get-NetIPAddress | Where-Object { [string]$_.PrefixOrigin -eq 'Manual' -and $_.InterfaceAlias -notlike 'vEthernet*' })
    @{
        # This process was started with Bypass, so any other policy is Group Policy's.
        executionPolicy = [string](Get-ExecutionPolicy)
        hasWmic = Test-Path -LiteralPath "$env:SystemRoot\System32\wbem\WMIC.exe"
        defenderRuns = [bool]$defender -and $defender.State -eq 'Running'
        staticAddresses = @($static | ForEach-Object { [string]$_.IPAddress })
        keepsStaticAddress = 1 -eq (Get-RegistryValue 'HKLM:\SYSTEM\CurrentControlSet\Services\hns\State' 'DeviceLessNicDisabled')
    }
}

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
            if ($client.ConnectAsync($address, [int]$Peer.port).Wait($TimeoutMs)) { return $client }
        } catch {
            $failure = $_.Exception.GetBaseException()
        }
        $client.Close()
    }
    throw $failure
}

# It sends no credential, so any certificate will do here. The client judges the one that was shown.
function Open-TlsStream($Stream, [string]$HostName) {
    $acceptAny = [Net.Security.RemoteCertificateValidationCallback] { $true }
    $tls = [Net.Security.SslStream]::new($Stream, $false, $acceptAny)
    # .NET Framework's own default may stop at TLS 1.0, and Server 2019 has no 1.3.
    $tls.AuthenticateAsClient($HostName, $null, [Security.Authentication.SslProtocols]::Tls12, $false)
    $tls
}

# The proxy's status. It reads byte by byte, so that nothing of the tunnel is consumed.
function Request-ProxyTunnel($Stream, [string]$Head) {
    $bytes = [Text.Encoding]::ASCII.GetBytes($Head)
    $Stream.Write($bytes, 0, $bytes.Length)
    $answer = ''
    while ($answer.Length -lt 8192 -and $answer -notmatch '\r?\n\r?\n$' -and ($byte = $Stream.ReadByte()) -ge 0) {
        $answer += [char]$byte
    }
    if ($answer -match '^HTTP/1\.[01] (\d{3})') { [int]$Matches[1] } else { 0 }
}

function Test-ApiServerOnce($Server, $Proxy, [int]$TimeoutMs) {
    $result = @{ stage = 'connect'; socketError = ''; message = ''; proxyStatus = 0; certificate = '' }
    $client = $null
    try {
        $firstPeer = $Server
        if ($Proxy) { $firstPeer = $Proxy }
        $client = Connect-TcpPeer $firstPeer $TimeoutMs
        $client.ReceiveTimeout = $TimeoutMs
        $client.SendTimeout = $TimeoutMs
        $stream = $client.GetStream()
        if ($Proxy) {
            $result.stage = 'tunnel'
            if ($Proxy.tls) { $stream = Open-TlsStream $stream $Proxy.host }
            $result.proxyStatus = Request-ProxyTunnel $stream $Proxy.head
            if ($result.proxyStatus -lt 200 -or $result.proxyStatus -gt 299) { return $result }
        }
        $result.stage = 'handshake'
        $tls = Open-TlsStream $stream $Server.host
        $result.certificate = [Convert]::ToBase64String($tls.RemoteCertificate.GetRawCertData())
        $result.stage = 'done'
    } catch {
        $cause = $_.Exception.GetBaseException()
        $result.message = [string]$cause.Message
        if ($cause -is [Net.Sockets.SocketException]) { $result.socketError = [string]$cause.SocketErrorCode }
    } finally {
        if ($client) { $client.Close() }
    }
    $result
}

function Test-ApiServerPath($Server, $Proxy, [int]$TimeoutMs) {
    $timer = [Diagnostics.Stopwatch]::StartNew()
    $result = Test-ApiServerOnce $Server $Proxy $TimeoutMs
    # A quick failure may be one backend of a load balancer.
    if ($result.stage -ne 'done' -and $timer.ElapsedMilliseconds -lt $TimeoutMs) {
        Start-Sleep -Milliseconds 300
        $result = Test-ApiServerOnce $Server $Proxy $TimeoutMs
    }
    $result
}

# A user who is no administrator may be refused a part, and should still hear about the others.
function Get-PreflightState([int[]]$Ports, [string[]]$Services, $Server, $Proxy, [int]$TimeoutMs) {
    $state = @{ listeners = @(); services = @(); probe = $null; unread = @{} }
    try { $state.listeners = @(Get-PortListener $Ports) } catch { $state.unread.listeners = [string]$_.Exception.Message }
    try { $state.services = @(Get-ExistingService $Services) } catch { $state.unread.services = [string]$_.Exception.Message }
    try { $state.machine = Get-MachineTraits } catch { $state.unread.machine = [string]$_.Exception.Message }
    if ($Server) { $state.probe = Test-ApiServerPath $Server $Proxy $TimeoutMs }
    $state
}
