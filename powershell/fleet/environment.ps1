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
        [void](New-ItemProperty -LiteralPath $key -Name 'WinnodeEnvironment' -Value ([string[]]$entries) -PropertyType 'MultiString' -Force)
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
