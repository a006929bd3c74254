# The pod network's side on the host. The start-up task loads this file too, so it uses nothing from common.ps1.
# $Settings is an OverlayNetwork.

function Resolve-OverlayPath([string]$Path) {
    $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Path)
}

# HNS leaves out a field that has no value, and strict mode makes reading a missing one an error.
function Get-HnsField($Object, [string]$Name) {
    if ($null -ne $Object -and $Object.PSObject.Properties[$Name]) { $Object.$Name }
}

# The HNS cmdlets come with the Containers feature.
function Get-NamedHnsNetwork([string]$Name) {
    if (-not (Get-Command -Name Get-HnsNetwork -ErrorAction SilentlyContinue)) { return }
    Get-HnsNetwork | Where-Object { (Get-HnsField $_ 'Name') -eq $Name }
}

# Nothing until the network has its addresses.
function Find-OverlayNetwork([string]$Name) {
    foreach ($network in @(Get-NamedHnsNetwork $Name)) {
        $subnet = Get-HnsField (Get-HnsField $network 'Subnets' | Select-Object -First 1) 'AddressPrefix'
        $managementIp = Get-HnsField $network 'ManagementIP'
        if ($subnet -and $managementIp) {
            return @{ id = [string]$network.ID; subnet = [string]$subnet; managementIp = [string]$managementIp }
        }
    }
}

# HNS refuses calls now and then while a network is made or removed.
function Invoke-HnsPatiently([scriptblock]$HnsCall) {
    $patience = [Diagnostics.Stopwatch]::StartNew()
    while ($true) {
        try { return & $HnsCall } catch { if ($patience.Elapsed.TotalSeconds -ge 30) { throw } }
        Start-Sleep -Milliseconds 500
    }
}

function Find-EndpointAddress($Network, [string]$Name) {
    foreach ($endpoint in @(Get-HnsEndpoint)) {
        if ((Get-HnsField $endpoint 'Name') -ne $Name) { continue }
        if ((Get-HnsField $endpoint 'VirtualNetwork') -eq $Network.id) { return Get-HnsField $endpoint 'IPAddress' }
    }
}

function Get-SubnetAddress([string]$Subnet, [int]$Offset) {
    $first, $bits = $Subnet -split '/'
    $number = [long]$Offset
    if ($Offset -lt 0) { $number += [long]1 -shl (32 - [int]$bits) }
    $shift = 24
    foreach ($part in $first -split '\.') { $number += [long]$part -shl $shift; $shift -= 8 }
    (24, 16, 8, 0 | ForEach-Object { ($number -shr $_) -band 255 }) -join '.'
}

function Find-SourceVip($Settings, $Network) {
    $offset = Get-HnsField $Settings 'vipOffset'
    if ($offset) { return Get-SubnetAddress $Network.subnet $offset }
    $endpoint = Get-HnsField $Settings 'vipEndpoint'
    if (-not $endpoint) { $endpoint = 'VIPEndpoint' }
    Find-EndpointAddress $Network $endpoint
}

# Windows' own module can list and remove endpoints but not make one, so this calls the function behind it.
function Send-HnsRequest([string]$Path, [hashtable]$Body) {
    $text = '[MarshalAs(UnmanagedType.LPWStr)]'
    $signature = "[DllImport(`"vmcompute.dll`")] public static extern void HNSCall($text string method, " +
        "$text string path, $text string request, $text out string response);"
    $hns = Add-Type -MemberDefinition $signature -Namespace Winnode -Name Hns -PassThru
    $response = ''
    $hns::HNSCall('POST', $Path, [string](ConvertTo-Json -InputObject $Body -Compress), [ref]$response)
    $reply = ConvertFrom-Json -InputObject $response
    if (-not (Get-HnsField $reply 'Success')) { throw "HNS refused ${Path}: $(Get-HnsField $reply 'Error')" }
    Get-HnsField $reply 'Output'
}

# kube-proxy needs an address of the pod network to send service traffic from.
function New-SourceVip($Network) {
    $endpoint = Send-HnsRequest '/endpoints' @{ Name = 'VIPEndpoint'; VirtualNetwork = $Network.id }
    try {
        $null = Send-HnsRequest "/endpoints/$($endpoint.ID)/attach" @{ SystemType = 'Host'; CompartmentId = 1 }
    } catch {
        # The next run would take a leftover endpoint for an attached one.
        $null = Invoke-HnsPatiently { $endpoint | Remove-HnsEndpoint }
        throw
    }
    $address = Find-EndpointAddress $Network 'VIPEndpoint'
    if (-not $address) { throw 'HNS gave the source VIP endpoint no address.' }
    $address
}

function Get-StaleOverlayConfig($Settings, $Network, [string]$SourceVip) {
    foreach ($config in $Settings.configs) {
        $text = $config.template.Replace('@SUBNET@', $Network.subnet).Replace('@SOURCE_VIP@', $SourceVip)
        $text = $text.Replace('@MANAGEMENT_IP@', $Network.managementIp)
        $file = Resolve-OverlayPath $config.path.Replace('@SOURCE_VIP@', $SourceVip)
        if ([IO.File]::Exists($file) -and [IO.File]::ReadAllText($file).Equals($text)) { continue }
        @{ path = [string]$config.path; file = $file; text = $text; service = [string]$config.service }
    }
}

# containerd watches the CNI folder, so it must never see half a file.
function Write-WholeFile([string]$File, [string]$Text) {
    $temporary = "$File.tmp"
    $null = [IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($File))
    [IO.File]::WriteAllText($temporary, $Text)
    if ([IO.File]::Exists($File)) {
        [IO.File]::Replace($temporary, $File, [NullString]::Value)
    } else {
        [IO.File]::Move($temporary, $File)
    }
}

function Get-OverlayServiceStatus([string]$Name) {
    $service = Get-Service -Name $Name -ErrorAction SilentlyContinue
    if (-not $service) { return 'Absent' }
    try { [string]$service.Status } finally { $service.Dispose() }
}

# Stopping comes first: a run cut short then never leaves a service on an old config that looks current.
function Update-OverlayConfig($Settings, $Config) {
    $hasService = $Config.service -and (Get-OverlayServiceStatus $Config.service) -ne 'Absent'
    if ($hasService) { Stop-Service -Name $Config.service -Force -WarningAction SilentlyContinue }
    try {
        Write-WholeFile $Config.file $Config.text
    } finally {
        # Starting it would also start an overlay service that someone has stopped.
        if ($hasService -and (Get-OverlayServiceStatus $Settings.overlayService) -ne 'Stopped') {
            Start-Service -Name $Config.service -WarningAction SilentlyContinue
        }
    }
}

# The overlay gets a new certificate every day and deletes none. Their names sort by time.
function Remove-OldOverlayCertificate([string]$Folder) {
    $dated = @(Get-ChildItem -LiteralPath $Folder | Where-Object { $_.Name -match '^ovnkube-client-\d[\d-]*\.pem$' })
    foreach ($file in @($dated | Sort-Object -Property Name -Descending | Select-Object -Skip 2)) {
        Remove-Item -LiteralPath $file.FullName -Force -ErrorAction SilentlyContinue
    }
}

# The start-up task and a run over SSH may meet.
function Open-OverlayLock([string]$Path) {
    $timer = [Diagnostics.Stopwatch]::StartNew()
    while ($true) {
        try {
            return [IO.File]::Open((Resolve-OverlayPath $Path), 'OpenOrCreate', 'ReadWrite', 'None')
        } catch {
            $isHeld = $_.Exception.GetBaseException().GetType() -eq [IO.IOException]
            if (-not $isHeld -or $timer.Elapsed.TotalSeconds -ge 60) { throw }
        }
        Start-Sleep -Milliseconds 200
    }
}

function Get-OverlayState($Settings) {
    $network = Invoke-HnsPatiently { Find-OverlayNetwork $Settings.name }
    $id = ''
    $sourceVip = ''
    $stale = @($Settings.configs)
    if ($network) {
        $id = $network.id
        $sourceVip = [string](Invoke-HnsPatiently { Find-SourceVip $Settings $network })
        $stale = @(Get-StaleOverlayConfig $Settings $network $sourceVip)
    }
    @{ exists = [bool]$network; id = $id; sourceVip = $sourceVip; staleConfigs = @($stale | ForEach-Object { [string]$_.path }) }
}

# The network with its source VIP, or nothing while the plugin has yet to make either.
function Complete-OverlayNetwork($Settings) {
    $network = Find-OverlayNetwork $Settings.name
    if (-not $network) { return }
    if ($network.id -eq (Get-HnsField $Settings 'formerId')) { throw 'The one from before the reboot has not been replaced.' }
    $network.sourceVip = Find-SourceVip $Settings $network
    if ($network.sourceVip) { return $network }
    if (Get-HnsField $Settings 'vipEndpoint') { throw "It has no endpoint $($Settings.vipEndpoint)." }
    $network.sourceVip = New-SourceVip $network
    $network
}

function Sync-OverlayNetwork($Settings, [int]$WaitSeconds) {
    $timer = [Diagnostics.Stopwatch]::StartNew()
    while ($true) {
        $problem = ''
        $network = $null
        $lock = Open-OverlayLock $Settings.lockFile
        try {
            try { $network = Complete-OverlayNetwork $Settings } catch { $problem = $_.Exception.Message }
            if ($network) {
                $stale = @(Get-StaleOverlayConfig $Settings $network $network.sourceVip)
                foreach ($config in $stale) { $null = Update-OverlayConfig $Settings $config }
                if ($Settings.certificateFolder) { Remove-OldOverlayCertificate $Settings.certificateFolder }
                return @{ exists = $true; written = @($stale | ForEach-Object { $_.path.Replace('@SOURCE_VIP@', $network.sourceVip) }) }
            }
        } finally {
            $lock.Dispose()
        }
        if ($timer.Elapsed.TotalSeconds -ge $WaitSeconds) { return @{ exists = $false; written = @(); problem = $problem } }
        Start-Sleep -Milliseconds 500
    }
}

function Get-PresentHnsNetwork([string[]]$Names) {
    @{ names = @(foreach ($name in $Names) { if (Invoke-HnsPatiently { Get-NamedHnsNetwork $name }) { $name } }) }
}

# Each removal rebuilds the adapter. The command goes on although SSH is cut.
function Remove-NamedHnsNetwork([string[]]$Names) {
    foreach ($name in $Names) {
        $null = Invoke-HnsPatiently { foreach ($network in @(Get-NamedHnsNetwork $name)) { $network | Remove-HnsNetwork } }
    }
    @{}
}
