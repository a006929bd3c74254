# The hybrid overlay's side on the host. The start-up task loads this file too, so it uses nothing from common.ps1.
# $Settings is render's OverlayNetwork.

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

function Wait-OverlayNetwork([string]$Name, [int]$Seconds) {
    $timer = [Diagnostics.Stopwatch]::StartNew()
    while ($true) {
        $isLastTry = $timer.Elapsed.TotalSeconds -ge $Seconds
        $network = $null
        # HNS refuses calls while it rebuilds the adapter.
        try { $network = Find-OverlayNetwork $Name } catch { if ($isLastTry) { throw } }
        if ($network -or $isLastTry) { return $network }
        Start-Sleep -Milliseconds 500
    }
}

function Find-SourceVip($Network) {
    foreach ($endpoint in @(Get-HnsEndpoint)) {
        if ((Get-HnsField $endpoint 'Name') -ne 'VIPEndpoint') { continue }
        if ((Get-HnsField $endpoint 'VirtualNetwork') -eq $Network.id) { return Get-HnsField $endpoint 'IPAddress' }
    }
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
        $null = $endpoint | Remove-HnsEndpoint
        throw
    }
    $address = Find-SourceVip $Network
    if (-not $address) { throw 'HNS gave the source VIP endpoint no address.' }
    $address
}

function Get-StaleOverlayConfig($Settings, $Network, [string]$SourceVip) {
    foreach ($config in $Settings.configs) {
        $text = $config.template.Replace('@SUBNET@', $Network.subnet).Replace('@SOURCE_VIP@', $SourceVip)
        $text = $text.Replace('@MANAGEMENT_IP@', $Network.managementIp)
        $file = Resolve-OverlayPath $config.path
        if ([IO.File]::Exists($file) -and [IO.File]::ReadAllText($file).Equals($text)) { continue }
        @{ path = [string]$config.path; file = $file; text = $text; service = [string]$config.service }
    }
}

# containerd watches the CNI folder, so it must never see half a file.
function Write-WholeFile([string]$File, [string]$Text) {
    $temporary = "$File.tmp"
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
    $network = Wait-OverlayNetwork $Settings.name 0
    $sourceVip = ''
    $stale = @($Settings.configs)
    if ($network) {
        $sourceVip = [string](Find-SourceVip $network)
        $stale = @(Get-StaleOverlayConfig $Settings $network $sourceVip)
    }
    @{ exists = [bool]$network; sourceVip = $sourceVip; staleConfigs = @($stale | ForEach-Object { [string]$_.path }) }
}

function Sync-OverlayNetwork($Settings, [int]$WaitSeconds) {
    $network = Wait-OverlayNetwork $Settings.name $WaitSeconds
    if (-not $network) { return @{ exists = $false; written = @() } }
    $lock = Open-OverlayLock $Settings.lockFile
    try {
        $sourceVip = Find-SourceVip $network
        if (-not $sourceVip) { $sourceVip = New-SourceVip $network }
        $stale = @(Get-StaleOverlayConfig $Settings $network $sourceVip)
        foreach ($config in $stale) { $null = Update-OverlayConfig $Settings $config }
        Remove-OldOverlayCertificate $Settings.certificateFolder
        @{ exists = $true; written = @($stale | ForEach-Object { $_.path }) }
    } finally {
        $lock.Dispose()
    }
}

function Get-PresentHnsNetwork([string[]]$Names) {
    @{ names = @($Names | Where-Object { Get-NamedHnsNetwork $_ }) }
}

# Each removal rebuilds the adapter. The command goes on although SSH is cut.
function Remove-NamedHnsNetwork([string[]]$Names) {
    foreach ($name in $Names) {
        foreach ($network in @(Get-NamedHnsNetwork $name)) { $null = $network | Remove-HnsNetwork }
    }
    @{}
}
