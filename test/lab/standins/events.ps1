function Get-WinEvent {
    [CmdletBinding(DefaultParameterSetName = 'Log')]
    param(
        [Parameter(Mandatory, Position = 0, ParameterSetName = 'Log')][string[]]$LogName,
        [Parameter(Mandatory, ParameterSetName = 'Hash')][hashtable]$FilterHashtable,
        [ValidateRange(1, [int]::MaxValue)][int]$MaxEvents = [int]::MaxValue,
        [switch]$Oldest
    )
    $filter = if ($FilterHashtable) { $FilterHashtable } else { @{ LogName = $LogName } }
    $known = @{ LogName = 'Application', 'Security', 'Setup', 'System'; ProviderName = 'EventLog', 'Service Control Manager', 'User32' }
    foreach ($field in 'LogName', 'ProviderName') {
        foreach ($name in @($filter[$field] | Where-Object { $_ -and $_ -notin $known[$field] })) {
            $kind = $field -replace 'Name'
            $unknown = [Exception]::new("There is not an event $($kind.ToLower()) on the localhost computer that matches `"$name`".")
            $PSCmdlet.WriteError([Management.Automation.ErrorRecord]::new($unknown, "NoMatching${kind}sFound", 'ObjectNotFound', $name))
        }
    }
    $events = @([Lab.Machine]::Call('events.read', @{ logs = @($filter['LogName']); oldestFirst = [bool]$Oldest }))
    foreach ($field in 'ProviderName', 'Id', 'Level') {
        if ($filter.ContainsKey($field)) { $events = @($events | Where-Object { $_.$field -in $filter[$field] }) }
    }
    if ($filter.ContainsKey('StartTime')) { $events = @($events | Where-Object { $_.TimeCreated -ge $filter['StartTime'] }) }
    if ($events.Count -gt 0) { return $events | Select-Object -First $MaxEvents }
    $nothing = [Exception]::new('No events were found that match the specified selection criteria.')
    $PSCmdlet.WriteError([Management.Automation.ErrorRecord]::new($nothing, 'NoMatchingEventsFound', 'ObjectNotFound', $null))
}
