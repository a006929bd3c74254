# Reads who listens on a node's ports, which of its services exist, what about the machine may harm a node,
# and whether the API server is in reach. It changes nothing. Needs sockets.ps1.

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

function Test-ApiServerOnce($Server, $Proxy, [int]$TimeoutMs) {
    $result = @{ stage = 'connect'; socketError = ''; message = ''; proxyStatus = 0; certificate = '' }
    # It sends no credential, so any certificate will do here. The client judges the one that was shown.
    $acceptAny = { $true }
    $client = $null
    try {
        $firstPeer = $Server
        if ($Proxy) { $firstPeer = $Proxy }
        $client = Connect-TcpPeer $firstPeer $TimeoutMs
        $stream = $client.GetStream()
        if ($Proxy) {
            $result.stage = 'tunnel'
            if ($Proxy.tls) { $stream = Open-TlsStream $stream $Proxy.host $acceptAny }
            $result.proxyStatus = (Send-HttpHead $stream $Proxy.head).status
            if ($result.proxyStatus -lt 200 -or $result.proxyStatus -gt 299) { return $result }
        }
        $result.stage = 'handshake'
        $tls = Open-TlsStream $stream $Server.host $acceptAny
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
