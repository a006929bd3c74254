# Needs service-state.ps1 and service-control.ps1. Keeps a copy of services' environments during a change.
# It stays in each service's own key, which is closed to ordinary users wherever the environment holds a password.

function Save-ServiceEnvironment([string[]]$Names, [bool]$KeepEarlierCopy) {
    foreach ($name in $Names) {
        if ($KeepEarlierCopy -and (Get-ServiceValue $name 'WinnodeEnvironment')) { continue }
        Set-ServiceValue $name 'WinnodeEnvironment' @(Get-ServiceList $name 'Environment') 'MultiString'
    }
}

function Get-SavedEnvironment([string[]]$Names) {
    @{ entries = @(foreach ($name in $Names) { Get-ServiceList $name 'WinnodeEnvironment' }) }
}

function Remove-SavedEnvironment([string[]]$Names) {
    foreach ($name in $Names) { Set-ServiceValue $name 'WinnodeEnvironment' $null }
}
