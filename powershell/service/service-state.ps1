# Needs firewall.ps1. Reads services from the registry and CIM, since sc.exe's text is translated.
# winnode keeps its own notes as Winnode* values in the service's key, so they go when the service does.

function Get-ServiceKey([string]$Name) {
    "HKLM:\SYSTEM\CurrentControlSet\Services\$Name"
}

function Get-ServiceValue([string]$Name, [string]$Value) {
    Get-RegistryValue (Get-ServiceKey $Name) $Value
}

# The entries of a multi-string value, one by one.
function Get-ServiceList([string]$Name, [string]$Value) {
    foreach ($entry in (Get-ServiceValue $Name $Value)) { if ($entry) { [string]$entry } }
}

# $null if there is no such service. A name cannot hold a quote or a backslash: the client checks.
function Get-ServiceStatus([string]$Name) {
    Get-CimInstance -ClassName Win32_Service -Filter "Name='$Name'"
}

function Test-ServiceStopped([string]$Name) {
    $status = Get-ServiceStatus $Name
    -not $status -or $status.State -eq 'Stopped'
}

# Every service that runs and depends on this one, in an order in which they can be stopped.
function Get-RunningDependent([string]$Name) {
    $service = Get-Service -Name $Name
    $running = @()
    # A handle left open would keep a deleted service marked for deletion.
    try {
        foreach ($dependent in $service.DependentServices) {
            if ([string]$dependent.Status -ne 'Stopped') { $running += [string]$dependent.Name }
            $dependent.Dispose()
        }
    } finally {
        $service.Dispose()
    }
    $ordered = @()
    foreach ($dependentName in $running) {
        foreach ($next in @(Get-RunningDependent $dependentName) + $dependentName) {
            if ($next -notin $ordered) { $ordered += [string]$next }
        }
    }
    $ordered
}

# Values may be secrets, so only their hashes leave the host.
function Get-EnvironmentDigest([string]$Name) {
    $sha256 = New-Sha256
    foreach ($entry in @(Get-ServiceList $Name 'Environment')) {
        @{ name = $entry.Split('=')[0]; sha256 = ConvertTo-Hex $sha256.ComputeHash([Text.Encoding]::UTF8.GetBytes($entry)) }
    }
}

function Get-ServiceFileDigest([string]$Path) {
    if (-not (Test-Path -LiteralPath $Path -PathType Leaf)) { return @{ path = $Path; sha256 = $null } }
    $stream = [IO.File]::Open((Resolve-NativePath $Path), 'Open', 'Read', 'ReadWrite, Delete')
    try { @{ path = $Path; sha256 = ConvertTo-Hex (New-Sha256).ComputeHash($stream) } } finally { $stream.Dispose() }
}

function Get-InstalledService([string]$Name, $Status) {
    $failureActions = Get-ServiceValue $Name 'FailureActions'
    @{
        state = [string]$Status.State
        processId = [long]$Status.ProcessId
        exitCode = [long]$Status.ExitCode
        commandLine = [string](Get-ServiceValue $Name 'ImagePath')
        start = [int](Get-ServiceValue $Name 'Start')
        delayed = [bool](Get-ServiceValue $Name 'DelayedAutostart')
        account = [string](Get-ServiceValue $Name 'ObjectName')
        dependsOn = @(Get-ServiceList $Name 'DependOnService')
        description = [string](Get-ServiceValue $Name 'Description')
        environment = @(Get-EnvironmentDigest $Name)
        failureActions = if ($failureActions) { ConvertTo-Hex $failureActions } else { '' }
        failureFlag = [bool](Get-ServiceValue $Name 'FailureActionsOnNonCrashFailures')
        markedForDeletion = [bool](Get-ServiceValue $Name 'DeleteFlag')
        # With -LiteralPath, Get-Acl finds no registry key.
        keySddl = [string](Get-Acl -Path (Get-ServiceKey $Name)).Sddl
        runningDependents = @(Get-RunningDependent $Name | ForEach-Object { [string]$_ })
        startedWith = [string](Get-ServiceValue $Name 'WinnodeStartedWith')
        files = @(Get-ServiceList $Name 'WinnodeFiles')
        logFile = [string](Get-ServiceValue $Name 'WinnodeLogFile')
    }
}

function Read-ServiceInventory([string[]]$Names, [string[]]$Files, [bool]$HashRecordedFiles) {
    $rules = @(Get-OwnFirewallRule)
    $paths = @($Files)
    $services = @()
    foreach ($name in $Names) {
        $status = Get-ServiceStatus $name
        $installed = $null
        if ($status) { $installed = Get-InstalledService $name $status }
        if ($installed -and $HashRecordedFiles) { $paths += $installed.files }
        $services += @{ name = $name; installed = $installed; firewall = Get-ServiceFirewall $name $rules }
    }
    @{ services = $services; files = @(foreach ($path in $paths) { Get-ServiceFileDigest $path }) }
}

# A command that outlived its connection may delete a service, a firewall rule or a file just as we read it.
function Get-ServiceInventory([string[]]$Names, [string[]]$Files, [bool]$HashRecordedFiles) {
    foreach ($attempt in 1..5) {
        try { return Read-ServiceInventory $Names $Files $HashRecordedFiles } catch { if ($attempt -eq 5) { throw } }
        Start-Sleep -Milliseconds 200
    }
}
