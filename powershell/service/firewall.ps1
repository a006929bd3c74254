# Each service has at most one rule, which opens its inbound TCP ports.

function Get-FirewallRuleName([string]$Service) {
    "winnode-$($Service.ToLowerInvariant())"
}

# One query for all services, as each takes a good part of a second.
function Get-OwnFirewallRule {
    Get-NetFirewallRule -Name 'winnode-*' -ErrorAction SilentlyContinue
}

function Get-ServiceFirewall([string]$Service, $Rules) {
    foreach ($rule in $Rules) {
        if ($rule.Name -ne (Get-FirewallRuleName $Service)) { continue }
        $filter = $rule | Get-NetFirewallPortFilter
        $effect = "$($rule.Enabled) $($rule.Direction) $($rule.Action) $($filter.Protocol)"
        return @{ allows = $effect -eq 'True Inbound Allow TCP'; ports = @($filter.LocalPort | ForEach-Object { [string]$_ }) }
    }
    $null
}

function Set-ServiceFirewall([string]$Service, [string[]]$Ports) {
    $ruleName = Get-FirewallRuleName $Service
    if (Get-NetFirewallRule -Name $ruleName -ErrorAction SilentlyContinue) { Remove-NetFirewallRule -Name $ruleName }
    if ($Ports.Count -eq 0) { return }
    [void](New-NetFirewallRule -Name $ruleName -DisplayName "$Service (winnode)" -Direction Inbound -Action Allow -Protocol TCP -LocalPort $Ports)
}
