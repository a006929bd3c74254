# Reads features, the host's name and its boot identity. It changes nothing.

# Boot time is no identity, as it moves with the clock. Where Windows keeps no count of boots,
# the mark that Initialize-Reboot leaves stands in.
function Get-BootIdentity {
    $counter = 'HKLM:\SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management\PrefetchParameters'
    $count = Get-RegistryValue $counter 'BootId'
    if ($null -ne $count) { return [string]$count }
    Get-RegistryValue 'HKLM:\SOFTWARE\winnode-boot' 'Mark'
}

function Get-FeatureInstallState([string[]]$Names) {
    if ($Names.Count -eq 0) { return }
    try {
        $found = @(Get-WindowsFeature -Name $Names)
    } catch [Management.Automation.CommandNotFoundException] {
        throw (New-Failure 'NOT_WINDOWS_SERVER' 'The host has no Get-WindowsFeature, which every Windows Server has.')
    }
    foreach ($name in $Names) {
        $state = 'Unknown'
        foreach ($feature in $found) {
            if ($feature -and $feature.Name -eq $name) { $state = [string]$feature.InstallState }
        }
        @{ name = $name; state = $state }
    }
}

function Get-HostNameState {
    # COMPUTERNAME is cut to 15 characters.
    $active = [string](Get-CimInstance -ClassName Win32_ComputerSystem).DNSHostName
    $pending = [string](Get-RegistryValue 'HKLM:\SYSTEM\CurrentControlSet\Services\Tcpip\Parameters' 'NV Hostname')
    if (-not $pending) { $pending = $active }
    @{ active = $active; pending = $pending }
}

function Get-PendingRebootSign($HostNames) {
    $windows = 'HKLM:\SOFTWARE\Microsoft\Windows\CurrentVersion'
    $serverManager = 'HKLM:\SOFTWARE\Microsoft\ServerManager\ServicingStorage\ServerComponentCache'
    $sessionManager = 'HKLM:\SYSTEM\CurrentControlSet\Control\Session Manager'
    if (Test-Path -LiteralPath "$windows\Component Based Servicing\RebootPending") { 'servicing' }
    if (Get-RegistryValue $serverManager 'RestartRequired') { 'server-manager' }
    if (Test-Path -LiteralPath "$windows\WindowsUpdate\Auto Update\RebootRequired") { 'windows-update' }
    if (Get-RegistryValue $sessionManager 'PendingFileRenameOperations') { 'file-renames' }
    if ($HostNames.active -ne $HostNames.pending) { 'rename' }
}

function Get-SshdStartType {
    $start = Get-RegistryValue 'HKLM:\SYSTEM\CurrentControlSet\Services\sshd' 'Start'
    if ($null -eq $start) { 'absent' } elseif ($start -eq 4) { 'disabled' } elseif ($start -eq 3) { 'demand' } else { 'auto' }
}

function Get-FeatureState([string[]]$Names) {
    $hostNames = Get-HostNameState
    @{
        features = @(Get-FeatureInstallState $Names)
        hostName = $hostNames.active
        pendingHostName = $hostNames.pending
        bootId = Get-BootIdentity
        pendingReboot = @(Get-PendingRebootSign $hostNames)
        sshdStart = Get-SshdStartType
    }
}
