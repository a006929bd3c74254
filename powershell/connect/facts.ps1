# What `winnode connect` reports. It changes nothing.

# Over SSH, WMI refuses a user who is no administrator. That user should still learn the rest.
function Get-CimFact([bool]$Required, [scriptblock]$Query) {
    try { & $Query } catch { if ($Required) { throw } }
}

# The reference for MSFT_NetRoute lists no InterfaceMetric, and strict mode makes reading a missing property an error.
function Get-RouteCost($Route) {
    $cost = [long]$Route.RouteMetric
    if ($Route.PSObject.Properties['InterfaceMetric']) { $cost += [long]$Route.InterfaceMetric }
    $cost
}

function Get-AddressFacts([bool]$Required) {
    $addresses = @(Get-CimFact $Required { Get-NetIPAddress } | Where-Object {
            $_.IPAddress -notmatch '^(127\.|169\.254\.|::1$|fe80:)'
        })
    $primary = $null
    # Windows sends by the lowest sum of the two metrics. A host without a default route has no primary address.
    $routes = @(Get-CimFact $Required { Get-NetRoute -DestinationPrefix '0.0.0.0/0' -ErrorAction SilentlyContinue } |
            Sort-Object { Get-RouteCost $_ })
    foreach ($route in $routes) {
        $primary = $addresses | Where-Object {
            $_.InterfaceIndex -eq $route.InterfaceIndex -and $_.IPAddress -notmatch ':' -and -not $_.SkipAsSource
        } | Select-Object -First 1 | ForEach-Object { [string]$_.IPAddress }
        if ($primary) { break }
    }
    @{ all = @($addresses | ForEach-Object { ([string]$_.IPAddress).Split('%')[0] }); primary = [string]$primary }
}

function Get-HostFacts {
    $administrator = [bool](Test-Administrator)
    $windows = 'HKLM:\SOFTWARE\Microsoft\Windows NT\CurrentVersion'
    $tcpip = 'HKLM:\SYSTEM\CurrentControlSet\Services\Tcpip\Parameters'
    $build = [int](Get-RegistryValue $windows 'CurrentBuildNumber')
    $addresses = Get-AddressFacts $administrator
    $facts = @{
        hostName = [string](Get-RegistryValue $tcpip 'Hostname')
        dnsSuffix = [string](Get-RegistryValue $tcpip 'Domain')
        machineId = [string](Get-RegistryValue 'HKLM:\SOFTWARE\Microsoft\Cryptography' 'MachineGuid')
        # Where a kubelet reads it. Older ones ask WMI, as is done below if this is missing.
        systemUuid = ([string](Get-RegistryValue 'HKLM:\SYSTEM\HardwareConfig' 'LastConfig')).Trim([char[]]'{}').ToUpperInvariant()
        os = @{
            name = [string](Get-RegistryValue $windows 'ProductName')
            version = '{0}.{1}.{2}' -f [int](Get-RegistryValue $windows 'CurrentMajorVersionNumber'),
                [int](Get-RegistryValue $windows 'CurrentMinorVersionNumber'), $build
            build = $build
            revision = [int](Get-RegistryValue $windows 'UBR')
        }
        architecture = [string]$env:PROCESSOR_ARCHITECTURE
        powerShellVersion = [string]$PSVersionTable.PSVersion
        user = [string]$env:USERNAME
        administrator = $administrator
        addresses = $addresses.all
        primaryAddress = $addresses.primary
        processors = [int]$env:NUMBER_OF_PROCESSORS
        memoryBytes = 0
        freeBytes = 0
    }
    foreach ($system in @(Get-CimFact $administrator { Get-CimInstance -ClassName Win32_ComputerSystem })) {
        $facts.hostName = [string]$system.DNSHostName
        $facts.processors = [int]$system.NumberOfLogicalProcessors
        $facts.memoryBytes = [long]$system.TotalPhysicalMemory
    }
    foreach ($product in @(Get-CimFact $administrator { Get-CimInstance -ClassName Win32_ComputerSystemProduct })) {
        if (-not $facts.systemUuid) { $facts.systemUuid = [string]$product.UUID }
    }
    foreach ($disk in @(Get-CimFact $administrator { Get-CimInstance -ClassName Win32_LogicalDisk -Filter "DeviceID='$env:SystemDrive'" })) {
        $facts.freeBytes = [long]$disk.FreeSpace
    }
    $facts.clockMs = [DateTimeOffset]::new((Get-Date).ToUniversalTime()).ToUnixTimeMilliseconds()
    $facts
}
