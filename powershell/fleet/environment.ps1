# Keeps a copy of services' environments during a change. It stays in each service's own key, which is
# closed to ordinary users wherever the environment holds a password.

function Get-EnvironmentKey([string]$Name) {
    "HKLM:\SYSTEM\CurrentControlSet\Services\$Name"
}

function Save-ServiceEnvironment([string[]]$Names, [bool]$KeepEarlierCopy) {
    foreach ($name in $Names) {
        $key = Get-EnvironmentKey $name
        $entries = Get-RegistryValue $key 'Environment'
        if (-not $entries -or ($KeepEarlierCopy -and (Get-RegistryValue $key 'WinnodeEnvironment'))) { continue }
        # Not through a cmdlet, whose parameters the Module Logging policy records.
        $open = [Microsoft.Win32.Registry]::LocalMachine.OpenSubKey("SYSTEM\CurrentControlSet\Services\$name", $true)
        try { $open.SetValue('WinnodeEnvironment', [string[]]$entries) } finally { $open.Close() }
    }
}

function Get-SavedEnvironment([string[]]$Names) {
    $entries = foreach ($name in $Names) {
        foreach ($entry in (Get-RegistryValue (Get-EnvironmentKey $name) 'WinnodeEnvironment')) { [string]$entry }
    }
    @{ entries = @($entries) }
}

function Remove-SavedEnvironment([string[]]$Names) {
    foreach ($name in $Names) {
        $key = Get-EnvironmentKey $name
        if (Get-RegistryValue $key 'WinnodeEnvironment') { Remove-ItemProperty -LiteralPath $key -Name 'WinnodeEnvironment' }
    }
}
