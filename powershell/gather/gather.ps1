# Reads what a bundle holds. It changes nothing, and the client masks secrets before it writes anything.

function Get-GatheredService([string[]]$Names) {
    $services = foreach ($name in $Names) {
        $service = Get-CimInstance -ClassName Win32_Service -Filter "Name='$name'"
        if (-not $service) {
            @{ name = $name; state = 'Absent' }
            continue
        }
        $key = "HKLM:\SYSTEM\CurrentControlSet\Services\$name"
        $summary = @{
            name = $name
            state = [string]$service.State
            startMode = [string]$service.StartMode
            account = [string]$service.StartName
            processId = [long]$service.ProcessId
            exitCode = [long]$service.ExitCode
            commandLine = [string]$service.PathName
        }
        # A key that holds a proxy password is closed to all but administrators.
        try {
            $summary.dependsOn = @(foreach ($entry in (Get-RegistryValue $key 'DependOnService')) { [string]$entry })
            $summary.environment = @(foreach ($entry in (Get-RegistryValue $key 'Environment')) { [string]$entry })
        } catch {
            $summary.problem = [string]$_.Exception.Message
        }
        $summary
    }
    @{ items = @($services) }
}

function Get-GatheredEvent([string]$LogName, [string]$Property, [object[]]$Values, [int]$MaxEvents) {
    $filter = @{ LogName = $LogName }
    if ($Property -eq 'ProviderName') { $filter[$Property] = [string[]]$Values } else { $filter[$Property] = [int[]]$Values }
    try {
        $records = @(Get-WinEvent -FilterHashtable $filter -MaxEvents $MaxEvents)
    } catch {
        if ($_.FullyQualifiedErrorId -notlike 'NoMatchingEventsFound*') { throw }
        $records = @()
    }
    $items = foreach ($record in $records) {
        $message = [string]$record.Message
        @{
            time = $record.TimeCreated.ToUniversalTime().ToString('o')
            id = [int]$record.Id
            level = [int]$record.Level
            provider = [string]$record.ProviderName
            message = $message.Substring(0, [Math]::Min($message.Length, 4000))
        }
    }
    @{ items = @($items) }
}

# HNS objects differ from build to build and nest deeply, so each goes as JSON of a bounded depth.
function Get-GatheredHns {
    @{
        networks = @(Get-HnsNetwork | Select-Object -First 50 | ForEach-Object { ConvertTo-Json -InputObject $_ -Depth 6 -Compress })
        endpoints = @(Get-HnsEndpoint | Select-Object -First 300 | ForEach-Object { ConvertTo-Json -InputObject $_ -Depth 6 -Compress })
    }
}

function Get-GatheredFile([string]$Path, [int]$MaxBytes) {
    if (-not (Test-Path -LiteralPath $Path -PathType Leaf)) { return @{ files = @() } }
    $size = [long](Get-Item -LiteralPath $Path -Force).Length
    @{ files = @(@{ path = $Path; size = $size; text = [string](Read-FileTail $Path $MaxBytes) }) }
}

# The newest files of one folder. Links are passed over, as one could lead to a key.
function Get-GatheredLog([string]$Path, [int]$MaxBytes, [int]$MaxFiles) {
    if (-not (Test-Path -LiteralPath $Path -PathType Container)) { return @{ files = @() } }
    $newest = @(Get-ChildItem -LiteralPath $Path -File |
            Where-Object { -not ($_.Attributes -band [IO.FileAttributes]::ReparsePoint) } |
            Sort-Object -Property LastWriteTimeUtc -Descending |
            Select-Object -First $MaxFiles)
    $files = foreach ($item in $newest) {
        $file = @{ path = "$Path\$($item.Name)"; size = [long]$item.Length }
        try { $file.text = [string](Read-FileTail $file.path $MaxBytes) } catch { $file.problem = [string]$_.Exception.GetBaseException().Message }
        $file
    }
    @{ files = @($files) }
}
