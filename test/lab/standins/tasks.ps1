function New-ScheduledTaskAction {
    [CmdletBinding()]
    param(
        [Parameter(Mandatory, Position = 0)][string]$Execute,
        [Parameter(Position = 1)][ValidateNotNullOrEmpty()][string]$Argument,
        [Parameter(Position = 2)][ValidateNotNullOrEmpty()][string]$WorkingDirectory
    )
    [Lab.Machine]::Forward($PSCmdlet)
}

function New-ScheduledTaskTrigger {
    [CmdletBinding()]
    param(
        [Parameter(Mandatory, ParameterSetName = 'Startup')][switch]$AtStartup,
        [Parameter(Mandatory, ParameterSetName = 'Once')][switch]$Once,
        [Parameter(Mandatory, ParameterSetName = 'Once')][datetime]$At,
        [Parameter(ParameterSetName = 'Once')][timespan]$RepetitionInterval,
        [Parameter(ParameterSetName = 'Once')][timespan]$RepetitionDuration,
        [timespan]$RandomDelay
    )
    [Lab.Machine]::Forward($PSCmdlet)
}

function New-ScheduledTaskPrincipal {
    [CmdletBinding()]
    param(
        [Parameter(Mandatory, Position = 0)][string]$UserId,
        [ValidateSet('None', 'Password', 'S4U', 'Interactive', 'Group', 'ServiceAccount', 'InteractiveOrPassword')][string]$LogonType,
        [ValidateSet('Limited', 'Highest')][string]$RunLevel
    )
    [Lab.Machine]::Forward($PSCmdlet)
}

function New-ScheduledTaskSettingsSet {
    [CmdletBinding()]
    param(
        [switch]$AllowStartIfOnBatteries, [switch]$DontStopIfGoingOnBatteries, [switch]$StartWhenAvailable, [switch]$Hidden,
        [switch]$Disable, [timespan]$ExecutionTimeLimit, [ValidateSet('IgnoreNew')][string]$MultipleInstances,
        [int]$RestartCount, [timespan]$RestartInterval, [ValidateRange(0, 10)][int]$Priority
    )
    [Lab.Machine]::Forward($PSCmdlet)
}

function Register-ScheduledTask {
    [CmdletBinding()]
    param(
        [Parameter(Mandatory, Position = 0)][string]$TaskName, [string]$TaskPath, [string]$Description,
        [Parameter(Mandatory)][object[]]$Action, [object[]]$Trigger, $Principal, $Settings,
        [string]$User, [ValidateSet('Limited', 'Highest')][string]$RunLevel, [switch]$Force
    )
    [Lab.Machine]::Forward($PSCmdlet)
}

function Get-ScheduledTask {
    [CmdletBinding()]
    param([Parameter(Position = 0)][string[]]$TaskName, [Parameter(Position = 1)][string[]]$TaskPath)
    [Lab.Machine]::Forward($PSCmdlet)
}

function Get-ScheduledTaskInfo {
    [CmdletBinding()]
    param([Parameter(Mandatory, Position = 0, ValueFromPipelineByPropertyName)][string[]]$TaskName, [string[]]$TaskPath)
    process { [Lab.Machine]::Forward($PSCmdlet) }
}

function Start-ScheduledTask {
    [CmdletBinding()]
    param([Parameter(Mandatory, Position = 0, ValueFromPipelineByPropertyName)][string[]]$TaskName, [string[]]$TaskPath)
    process { [Lab.Machine]::Forward($PSCmdlet) }
}

function Stop-ScheduledTask {
    [CmdletBinding()]
    param([Parameter(Mandatory, Position = 0, ValueFromPipelineByPropertyName)][string[]]$TaskName, [string[]]$TaskPath)
    process { [Lab.Machine]::Forward($PSCmdlet) }
}

function Enable-ScheduledTask {
    [CmdletBinding()]
    param([Parameter(Mandatory, Position = 0, ValueFromPipelineByPropertyName)][string[]]$TaskName, [string[]]$TaskPath)
    process { [Lab.Machine]::Forward($PSCmdlet) }
}

function Disable-ScheduledTask {
    [CmdletBinding()]
    param([Parameter(Mandatory, Position = 0, ValueFromPipelineByPropertyName)][string[]]$TaskName, [string[]]$TaskPath)
    process { [Lab.Machine]::Forward($PSCmdlet) }
}

# It asks first, which fails with no one to answer.
function Unregister-ScheduledTask {
    [CmdletBinding(SupportsShouldProcess, ConfirmImpact = 'High')]
    param([Parameter(Mandatory, Position = 0, ValueFromPipelineByPropertyName)][string[]]$TaskName, [string[]]$TaskPath)
    process { if ($PSCmdlet.ShouldProcess("$TaskName")) { [Lab.Machine]::Forward($PSCmdlet) } }
}
